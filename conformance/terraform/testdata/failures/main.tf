# A rule fails "broken", "transient" ends by itself, and the test terminates the other two.

resource "aws_emr_cluster" "this" {
  for_each                          = toset(["terminated", "broken", "transient"])
  name                              = each.key
  release_label                     = "emr-7.1.0"
  service_role                      = "EMR_DefaultRole"
  keep_job_flow_alive_when_no_steps = each.key != "transient"

  ec2_attributes {
    instance_profile = "EMR_EC2_DefaultRole"
  }

  master_instance_group {
    instance_type = "m5.xlarge"
  }

  core_instance_group {
    instance_type = "m5.xlarge"
  }

  bootstrap_action {
    name = "install"
    path = "s3://scripts/install.sh"
  }
}

resource "aws_emr_cluster" "fleets" {
  name          = "fleets"
  release_label = "emr-7.1.0"
  service_role  = "EMR_DefaultRole"

  ec2_attributes {
    instance_profile = "EMR_EC2_DefaultRole"
  }

  master_instance_fleet {
    target_on_demand_capacity = 1

    instance_type_configs {
      instance_type = "m5.xlarge"
    }
  }

  core_instance_fleet {
    target_on_demand_capacity = 1

    instance_type_configs {
      instance_type = "m5.xlarge"
    }
  }
}

resource "aws_emr_instance_fleet" "task" {
  cluster_id           = aws_emr_cluster.fleets.id
  target_spot_capacity = 1

  instance_type_configs {
    instance_type = "m5.xlarge"
  }
}

resource "aws_emr_managed_scaling_policy" "fleets" {
  cluster_id = aws_emr_cluster.fleets.id

  compute_limits {
    unit_type              = "InstanceFleetUnits"
    minimum_capacity_units = 1
    maximum_capacity_units = 4
  }
}
