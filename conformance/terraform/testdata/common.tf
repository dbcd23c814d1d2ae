# Copied into every root.

provider "aws" {}

variable "updated" {
  description = "Changes whatever the provider can change in place."
  type        = bool
  default     = false
}

variable "generation" {
  description = "Goes into arguments that the provider cannot change, and so forces replacement."
  type        = number
  default     = 1
}

locals {
  # The update changes one tag, removes one and adds one.
  tags = var.updated ? { stage = "second", added = "two words" } : { stage = "first", removed = "soon" }
}
