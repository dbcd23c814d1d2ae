data "aws_partition" "current" {}

locals {
  instances = toset(var.enabled ? ["this"] : [])

  roles = var.enabled ? {
    service = { principal = "elasticmapreduce", policy = "AmazonElasticMapReduceRole" }
    nodes   = { principal = "ec2", policy = "AmazonElasticMapReduceforEC2Role" }
  } : {}
}

resource "aws_iam_role" "this" {
  for_each = local.roles
  name     = "${var.name}-${each.key}"
  tags     = var.tags

  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "${each.value.principal}.${data.aws_partition.current.dns_suffix}" } }]
  })
}

resource "aws_iam_role_policy_attachment" "this" {
  for_each   = local.roles
  role       = aws_iam_role.this[each.key].name
  policy_arn = "arn:${data.aws_partition.current.partition}:iam::aws:policy/service-role/${each.value.policy}"
}

resource "aws_iam_instance_profile" "this" {
  for_each = local.instances
  name     = var.name
  role     = aws_iam_role.this["nodes"].name
  tags     = var.tags
}

resource "aws_emr_cluster" "this" {
  for_each                          = local.instances
  name                              = var.name
  release_label                     = var.release
  applications                      = ["Spark", "Hive"]
  service_role                      = aws_iam_role.this["service"].arn
  termination_protection            = false
  keep_job_flow_alive_when_no_steps = true
  tags                              = var.tags

  ec2_attributes {
    subnet_ids       = var.subnets
    instance_profile = aws_iam_instance_profile.this[each.key].arn
  }

  dynamic "bootstrap_action" {
    for_each = ["mount", "warm"]
    content {
      name = bootstrap_action.value
      path = "s3://scripts/${bootstrap_action.value}.sh"
    }
  }

  master_instance_fleet {
    name                      = "${var.name}-primary"
    target_on_demand_capacity = var.fleets.primary.on_demand

    dynamic "instance_type_configs" {
      for_each = var.fleets.primary.types
      content {
        instance_type = instance_type_configs.value.instance_type
      }
    }

    dynamic "launch_specifications" {
      for_each = var.fleets.primary.on_demand_strategy[*]
      content {
        on_demand_specification {
          allocation_strategy = launch_specifications.value
        }
      }
    }
  }

  core_instance_fleet {
    name                      = "${var.name}-core"
    target_on_demand_capacity = var.fleets.core.on_demand
    target_spot_capacity      = var.fleets.core.spot

    dynamic "instance_type_configs" {
      for_each = var.fleets.core.types
      content {
        instance_type                              = instance_type_configs.value.instance_type
        weighted_capacity                          = instance_type_configs.value.weight
        bid_price_as_percentage_of_on_demand_price = 100

        dynamic "ebs_config" {
          for_each = instance_type_configs.value.disk[*]
          content {
            type = "gp3"
            size = ebs_config.value
          }
        }
      }
    }

    launch_specifications {
      dynamic "on_demand_specification" {
        for_each = var.fleets.core.on_demand_strategy[*]
        content {
          allocation_strategy = on_demand_specification.value
        }
      }
    }
  }

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_emr_instance_fleet" "this" {
  for_each                  = local.instances
  cluster_id                = aws_emr_cluster.this[each.key].id
  name                      = "${var.name}-task"
  target_on_demand_capacity = var.fleets.task.on_demand
  target_spot_capacity      = var.fleets.task.spot

  dynamic "instance_type_configs" {
    for_each = var.fleets.task.types
    content {
      instance_type                              = instance_type_configs.value.instance_type
      weighted_capacity                          = instance_type_configs.value.weight
      bid_price_as_percentage_of_on_demand_price = 100

      dynamic "ebs_config" {
        for_each = instance_type_configs.value.disk[*]
        content {
          type = "gp3"
          size = ebs_config.value
        }
      }
    }
  }

  launch_specifications {
    dynamic "spot_specification" {
      for_each = var.fleets.task.spot_strategy[*]
      content {
        allocation_strategy      = spot_specification.value
        timeout_action           = "SWITCH_TO_ON_DEMAND"
        timeout_duration_minutes = 20
      }
    }
  }
}

resource "aws_emr_managed_scaling_policy" "this" {
  for_each   = var.scaling == null ? toset([]) : local.instances
  cluster_id = aws_emr_cluster.this[each.key].id

  compute_limits {
    unit_type                       = "InstanceFleetUnits"
    minimum_capacity_units          = var.scaling.minimum
    maximum_capacity_units          = var.scaling.maximum
    maximum_core_capacity_units     = var.scaling.minimum
    maximum_ondemand_capacity_units = var.scaling.minimum
  }
}
