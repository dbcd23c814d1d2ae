# A reusable module, on the newest release and on instance types that it looks up.

data "aws_emr_release_labels" "spark" {
  filters {
    prefix      = "emr-7"
    application = "Spark"
  }

  lifecycle {
    postcondition {
      condition     = length(self.release_labels) > 1 && alltrue([for label in self.release_labels : startswith(label, "emr-7.")])
      error_message = "The prefix was not honoured."
    }

    postcondition {
      condition     = split(".", self.release_labels[0])[1] == tostring(max([for label in self.release_labels : split(".", label)[1]]...))
      error_message = "The newest release is not first."
    }
  }
}

data "aws_emr_supported_instance_types" "newest" {
  release_label = data.aws_emr_release_labels.spark.release_labels[0]

  lifecycle {
    postcondition {
      condition     = one([for t in self.supported_instance_types : t.vcpu if t.type == "r5.2xlarge"]) == 8
      error_message = "r5.2xlarge is not listed once, with 8 vCPUs."
    }
  }
}

locals {
  workers = [for t in data.aws_emr_supported_instance_types.newest.supported_instance_types :
    { instance_type = t.type, weight = t.vcpu / 4, disk = 32 * t.vcpu } if contains(["r5.xlarge", "r5.2xlarge"], t.type)
  ]
}

resource "aws_vpc" "main" {
  cidr_block = "10.${var.generation}.0.0/16"
  tags       = local.tags
}

resource "aws_subnet" "main" {
  for_each          = { a = 0, b = 1 }
  vpc_id            = aws_vpc.main.id
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 8, each.value)
  availability_zone = "us-east-1${each.key}"
  tags              = local.tags
}

module "emr" {
  source  = "./emr"
  name    = "warehouse-${var.generation}"
  release = data.aws_emr_supported_instance_types.newest.release_label
  subnets = [for subnet in aws_subnet.main : subnet.id]
  tags    = local.tags

  fleets = {
    primary = { on_demand = 1, types = [{ instance_type = "m5.xlarge" }], on_demand_strategy = "lowest-price" }
    core    = { on_demand = 2, types = local.workers, on_demand_strategy = "lowest-price" }
    task    = { spot = var.updated ? 6 : 2, types = local.workers, spot_strategy = "price-capacity-optimized" }
  }

  scaling = { minimum = 2, maximum = 16 }
}

module "disabled" {
  source  = "./emr"
  enabled = false
  name    = "unused"
}
