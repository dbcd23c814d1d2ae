# Instance fleets and managed scaling, with roles and subnets that the server has never seen.

resource "aws_emr_cluster" "weighted" {
  name          = "weighted-${var.generation}"
  release_label = "emr-5.36.0"
  service_role  = "EMR_DefaultRole"
  tags          = local.tags

  ec2_attributes {
    subnet_ids       = ["subnet-0a1b2c3d4e5f60718", "subnet-0f1e2d3c4b5a69788"]
    instance_profile = "EMR_EC2_DefaultRole"
  }

  master_instance_fleet {
    target_on_demand_capacity = 1

    instance_type_configs {
      instance_type = "m4.xlarge"
    }
  }

  core_instance_fleet {
    name                      = "mixed core"
    target_on_demand_capacity = 2
    target_spot_capacity      = 2

    dynamic "instance_type_configs" {
      for_each = { "m3.xlarge" = { weight = 1, bid = 75 }, "m4.xlarge" = { weight = 1, bid = 100 }, "m4.2xlarge" = { weight = 2, bid = 100 } }
      content {
        instance_type                              = instance_type_configs.key
        weighted_capacity                          = instance_type_configs.value.weight
        bid_price_as_percentage_of_on_demand_price = instance_type_configs.value.bid

        ebs_config {
          type                 = "gp2"
          size                 = 80
          volumes_per_instance = 1
        }
      }
    }

    launch_specifications {
      spot_specification {
        allocation_strategy      = "capacity-optimized"
        block_duration_minutes   = 0
        timeout_action           = "SWITCH_TO_ON_DEMAND"
        timeout_duration_minutes = 15
      }
    }
  }

  lifecycle {
    postcondition {
      condition     = self.core_instance_fleet[0].provisioned_on_demand_capacity >= 2 && self.core_instance_fleet[0].provisioned_spot_capacity >= 2
      error_message = "The core fleet has not reached its targets."
    }
  }
}

resource "aws_emr_instance_fleet" "task" {
  cluster_id                = aws_emr_cluster.weighted.id
  target_on_demand_capacity = var.updated ? 2 : 1
  target_spot_capacity      = var.updated ? 4 : 1

  instance_type_configs {
    instance_type                              = "m4.xlarge"
    weighted_capacity                          = 1
    bid_price_as_percentage_of_on_demand_price = 100

    ebs_config {
      type                 = "gp2"
      size                 = 80
      volumes_per_instance = 2
    }
  }

  instance_type_configs {
    instance_type     = "m4.2xlarge"
    weighted_capacity = 2
    bid_price         = "0.40"

    configurations {
      classification = "yarn-site"
      properties     = { "yarn.nodemanager.resource.cpu-vcores" = "8" }
    }
  }

  launch_specifications {
    on_demand_specification {
      allocation_strategy = "lowest-price"
    }

    spot_specification {
      allocation_strategy      = "capacity-optimized"
      block_duration_minutes   = 0
      timeout_action           = "TERMINATE_CLUSTER"
      timeout_duration_minutes = 15
    }
  }
}

resource "aws_emr_managed_scaling_policy" "weighted" {
  cluster_id = aws_emr_cluster.weighted.id

  compute_limits {
    unit_type              = "InstanceFleetUnits"
    minimum_capacity_units = 2
    maximum_capacity_units = 20
  }
}

resource "aws_emr_cluster" "three_primaries" {
  name                   = "three-primaries-${var.generation}"
  release_label          = "emr-7.5.0"
  applications           = ["Hadoop", "Spark"]
  service_role           = "EMR_DefaultRole"
  termination_protection = !var.updated
  placement_group_config = [{ instance_role = "MASTER", placement_strategy = "SPREAD" }]

  ec2_attributes {
    subnet_id        = "subnet-0a1b2c3d4e5f60718"
    instance_profile = "EMR_EC2_DefaultRole"
  }

  master_instance_fleet {
    target_on_demand_capacity = 3

    instance_type_configs {
      instance_type = "m5.xlarge"
    }
  }

  core_instance_fleet {
    target_on_demand_capacity = 4

    instance_type_configs {
      instance_type = "m5.xlarge"
    }
  }
}

resource "aws_emr_managed_scaling_policy" "advanced" {
  cluster_id                    = aws_emr_cluster.three_primaries.id
  scaling_strategy              = "ADVANCED"
  utilization_performance_index = 50

  compute_limits {
    unit_type                       = "InstanceFleetUnits"
    minimum_capacity_units          = 4
    maximum_capacity_units          = 12
    maximum_core_capacity_units     = 6
    maximum_ondemand_capacity_units = 8
  }
}
