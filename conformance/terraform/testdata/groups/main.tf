# Instance groups, with roles, subnets and security groups that the server has never seen.

locals {
  service_role = "arn:aws:iam::123456789012:role/emr/service"
  profile      = "arn:aws:iam::123456789012:instance-profile/nodes"
  subnet       = "subnet-0a1b2c3d4e5f60718"

  scaling = jsonencode({
    Constraints = { MinCapacity = 1, MaxCapacity = var.updated ? 6 : 4 }
    Rules = [{
      Name        = "grow"
      Description = "Add a node when memory runs short"
      Action      = { SimpleScalingPolicyConfiguration = { AdjustmentType = "CHANGE_IN_CAPACITY", ScalingAdjustment = 1, CoolDown = 600 } }
      Trigger = {
        CloudWatchAlarmDefinition = {
          Namespace          = "AWS/ElasticMapReduce"
          MetricName         = "YARNMemoryAvailablePercentage"
          Statistic          = "AVERAGE"
          ComparisonOperator = "LESS_THAN"
          Threshold          = 12.5
          Unit               = "PERCENT"
          Period             = 300
          EvaluationPeriods  = 2
        }
      }
    }]
  })

  # Properties is empty at one level and Configurations is absent at the other: both must read back so.
  environments = jsonencode([for name in ["hadoop-env", "spark-env"] : {
    Classification = name
    Properties     = {}
    Configurations = [{ Classification = "export", Properties = { TZ = var.updated ? "UTC" : "Europe/London" } }]
  }])
}

# An old release, old instance types, and a scaling policy with no scaling role.
resource "aws_emr_cluster" "scaled" {
  name                              = "scaled-${var.generation}"
  release_label                     = "emr-4.6.0"
  applications                      = ["Spark"]
  service_role                      = local.service_role
  additional_info                   = jsonencode({ instanceAwsClientConfiguration = { proxyHost = "proxy.invalid", proxyPort = 3128 } })
  termination_protection            = false
  keep_job_flow_alive_when_no_steps = true
  ebs_root_volume_size              = 100
  configurations_json               = replace(local.environments, "Europe/London", "UTC")
  tags                              = local.tags

  ec2_attributes {
    subnet_id                         = local.subnet
    instance_profile                  = local.profile
    emr_managed_master_security_group = "sg-0aaaaaaaaaaaaaaa1"
    emr_managed_slave_security_group  = "sg-0aaaaaaaaaaaaaaa1"
  }

  master_instance_group {
    instance_type = "m4.large"
  }

  core_instance_group {
    instance_type      = "c4.large"
    instance_count     = var.updated ? 3 : 1
    bid_price          = "0.30"
    autoscaling_policy = local.scaling

    ebs_config {
      type                 = "gp2"
      size                 = 48
      volumes_per_instance = 1
    }
  }

  bootstrap_action {
    name = "greet"
    path = "s3://elasticmapreduce/bootstrap-actions/run-if"
    args = ["instance.isMaster=true", "echo hello from the primary"]
  }
}

resource "aws_emr_instance_group" "plain" {
  cluster_id     = aws_emr_cluster.scaled.id
  name           = "a plain task group"
  instance_type  = "m5.xlarge"
  instance_count = var.updated ? 2 : 1
}

resource "aws_emr_security_configuration" "kerberos" {
  name = "kerberos-${var.generation}"

  # Unevenly spaced, because the provider compares the text.
  configuration = <<-JSON
    { "AuthenticationConfiguration":  {"KerberosConfiguration": {
        "Provider": "ClusterDedicatedKdc", "ClusterDedicatedKdcConfiguration": {"TicketLifetimeInHours": 12} } } }
  JSON
}

resource "aws_emr_security_configuration" "prefixed" {
  name_prefix   = "metadata-${var.generation}-"
  configuration = jsonencode({ InstanceMetadataServiceConfiguration = { MinimumInstanceMetadataServiceVersion = 2, HttpPutResponseHopLimit = 1 } })
}

# The arguments that the other clusters leave out, and the step that turns on debug logging.
resource "aws_emr_cluster" "logged" {
  name                       = "logged-${var.generation}"
  release_label              = "emr-7.1.0"
  os_release_label           = "2023.3.20240219.0"
  applications               = ["hive", "Spark", "Hadoop"]
  service_role               = "EMR_DefaultRole"
  autoscaling_role           = "EMR_AutoScaling_DefaultRole"
  log_uri                    = "s3://logs/emr"
  log_encryption_kms_key_id  = "arn:aws:kms:us-east-1:123456789012:key/11111111-2222-3333-4444-555555555555"
  security_configuration     = aws_emr_security_configuration.kerberos.name
  scale_down_behavior        = "TERMINATE_AT_TASK_COMPLETION"
  step_concurrency_level     = var.updated ? 4 : 1
  visible_to_all_users       = !var.updated
  unhealthy_node_replacement = var.updated

  ec2_attributes {
    subnet_id                         = local.subnet
    instance_profile                  = "EMR_EC2_DefaultRole"
    key_name                          = "operators"
    emr_managed_master_security_group = "sg-0aaaaaaaaaaaaaaa1"
    emr_managed_slave_security_group  = "sg-0aaaaaaaaaaaaaaa2"
    service_access_security_group     = "sg-0aaaaaaaaaaaaaaa3"
    additional_master_security_groups = "sg-0bbbbbbbbbbbbbbb2,sg-0bbbbbbbbbbbbbbb1"
    additional_slave_security_groups  = "sg-0bbbbbbbbbbbbbbb3"
  }

  kerberos_attributes {
    realm              = "EC2.INTERNAL"
    kdc_admin_password = "not-a-secret"
  }

  auto_termination_policy {
    idle_timeout = var.updated ? 7200 : 3600
  }

  master_instance_group {
    name          = "primary"
    instance_type = "m6g.xlarge"

    ebs_config {
      type = "gp3"
      size = 64
    }
  }

  core_instance_group {
    name               = "core"
    instance_type      = "r6g.xlarge"
    instance_count     = var.updated ? 2 : 3
    autoscaling_policy = var.updated ? null : local.scaling

    ebs_config {
      type                 = "gp3"
      size                 = 128
      iops                 = 4000
      throughput           = 250
      volumes_per_instance = 2
    }
  }

  step {
    name              = "Set up debugging"
    action_on_failure = "TERMINATE_CLUSTER"

    hadoop_jar_step {
      jar  = "command-runner.jar"
      args = ["state-pusher-script"]
    }
  }

  step {
    name              = "Load"
    action_on_failure = "CONTINUE"

    hadoop_jar_step {
      jar        = "s3://code/load.jar"
      main_class = "org.example.Load"
      properties = { "load.mode" = "full" }
    }
  }
}

# Protection is on at first, and the update lifts it so that the cluster can be replaced.
resource "aws_emr_cluster" "three_primaries" {
  name                   = "three-primaries-${var.generation}"
  release_label          = "emr-5.24.1"
  service_role           = local.service_role
  termination_protection = !var.updated

  ec2_attributes {
    subnet_id        = local.subnet
    instance_profile = local.profile
  }

  master_instance_group {
    instance_type  = "m5.xlarge"
    instance_count = 3
  }

  core_instance_group {
    instance_type = "m5.xlarge"
  }
}

# This cluster stays while its task group is replaced.
resource "aws_emr_cluster" "host" {
  name             = "host"
  release_label    = "emr-6.15.0"
  service_role     = local.service_role
  autoscaling_role = "EMR_AutoScaling_DefaultRole"

  ec2_attributes {
    subnet_id        = local.subnet
    instance_profile = local.profile
  }

  dynamic "auto_termination_policy" {
    for_each = var.updated ? [] : [3600]
    content {
      idle_timeout = auto_termination_policy.value
    }
  }

  master_instance_group {
    instance_type = "m5.xlarge"
  }

  core_instance_group {
    instance_type = "m5.xlarge"
  }
}

resource "aws_emr_instance_group" "configured" {
  cluster_id          = aws_emr_cluster.host.id
  name                = "configured-${var.generation}"
  instance_type       = "c5.xlarge"
  instance_count      = var.updated ? 1 : 2
  bid_price           = "0.10"
  ebs_optimized       = true
  configurations_json = local.environments
  autoscaling_policy  = local.scaling

  ebs_config {
    type                 = "io1"
    size                 = 50
    iops                 = 1000
    volumes_per_instance = 2
  }

  lifecycle {
    postcondition {
      condition     = self.status == "RUNNING" && self.running_instance_count > 0
      error_message = "The group is not running."
    }
  }
}
