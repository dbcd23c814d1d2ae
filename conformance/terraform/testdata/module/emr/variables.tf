variable "enabled" {
  type    = bool
  default = true
}

variable "name" {
  type = string
}

variable "release" {
  type    = string
  default = null
}

variable "subnets" {
  type    = list(string)
  default = []
}

variable "tags" {
  type    = map(string)
  default = {}
}

variable "fleets" {
  description = "The primary, core and task fleets."
  default     = {}

  type = map(object({
    on_demand          = optional(number, 0)
    spot               = optional(number, 0)
    on_demand_strategy = optional(string)
    spot_strategy      = optional(string)
    types              = list(object({ instance_type = string, weight = optional(number, 1), disk = optional(number) }))
  }))
}

variable "scaling" {
  type    = object({ minimum = number, maximum = number })
  default = null
}
