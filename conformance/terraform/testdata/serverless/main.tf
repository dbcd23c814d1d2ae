# Serverless applications, through their own API and through Cloud Control.

locals {
  key = "arn:aws:kms:us-east-1:123456789012:key/11111111-2222-3333-4444-555555555555"
}

resource "aws_emrserverless_application" "full" {
  name          = "full-${var.generation}"
  type          = "spark"
  release_label = var.updated ? "emr-7.2.0" : "emr-7.1.0"
  architecture  = var.updated ? "ARM64" : "X86_64"
  tags          = local.tags

  auto_start_configuration {
    enabled = !var.updated
  }

  auto_stop_configuration {
    enabled              = true
    idle_timeout_minutes = var.updated ? 45 : 20
  }

  image_configuration {
    image_uri = "123456789012.dkr.ecr.us-east-1.amazonaws.com/spark:${local.tags.stage}"
  }

  initial_capacity {
    initial_capacity_type = "Driver"

    initial_capacity_config {
      worker_count = 1

      worker_configuration {
        cpu    = "2 vCPU"
        memory = "8 GB"
      }
    }
  }

  initial_capacity {
    initial_capacity_type = "Executor"

    initial_capacity_config {
      worker_count = var.updated ? 4 : 2

      worker_configuration {
        cpu    = "4 vCPU"
        memory = "16 GB"
        disk   = "40 GB"
      }
    }
  }

  maximum_capacity {
    cpu    = var.updated ? "96 vCPU" : "64 vCPU"
    memory = "512 GB"
    disk   = "2000 GB"
  }

  interactive_configuration {
    livy_endpoint_enabled = var.updated
    studio_enabled        = true
  }

  job_level_cost_allocation_configuration {
    enabled = !var.updated
  }

  monitoring_configuration {
    cloudwatch_logging_configuration {
      enabled                = true
      encryption_key_arn     = local.key
      log_group_name         = "/emr/${local.tags.stage}"
      log_stream_name_prefix = "jobs"

      log_types {
        name   = "SPARK_DRIVER"
        values = ["STDOUT", "STDERR"]
      }
    }

    managed_persistence_monitoring_configuration {
      enabled            = true
      encryption_key_arn = local.key
    }

    prometheus_monitoring_configuration {
      remote_write_url = "https://aps-workspaces.us-east-1.amazonaws.com/workspaces/ws-11111111-2222-3333-4444-555555555555/api/v1/remote_write"
    }

    s3_monitoring_configuration {
      log_uri            = "s3://logs/${local.tags.stage}/"
      encryption_key_arn = local.key
    }
  }

  network_configuration {
    subnet_ids         = ["subnet-0a1b2c3d4e5f60718", "subnet-0f1e2d3c4b5a69788"]
    security_group_ids = ["sg-0aaaaaaaaaaaaaaa1"]
  }

  runtime_configuration {
    classification = "spark-defaults"
    properties     = { "spark.executor.cores" = var.updated ? "4" : "2" }
  }

  scheduler_configuration {
    max_concurrent_runs   = var.updated ? 20 : 10
    queue_timeout_minutes = 120
  }
}

# What the server fills in must not show as a change, and nor must a block that is taken away.
resource "aws_emrserverless_application" "bare" {
  name          = "bare-${var.generation}"
  type          = "hive"
  release_label = var.updated ? "emr-7.1.0" : "emr-6.15.0"
}

resource "aws_emrserverless_application" "trimmed" {
  name          = "trimmed-${var.generation}"
  type          = "spark"
  release_label = "emr-7.1.0"

  dynamic "scheduler_configuration" {
    for_each = var.updated ? [] : [5]
    content {
      max_concurrent_runs = scheduler_configuration.value
    }
  }
}

resource "aws_cloudcontrolapi_resource" "application" {
  type_name = "AWS::EMRServerless::Application"

  desired_state = jsonencode({
    Name                  = "controlled-${var.generation}"
    Type                  = "Spark"
    ReleaseLabel          = "emr-7.1.0"
    AutoStopConfiguration = { Enabled = true, IdleTimeoutMinutes = var.updated ? 45 : 20 }
    MaximumCapacity       = { Cpu = "16 vCPU", Memory = "64 GB" }
    Tags                  = [for key, value in local.tags : { Key = key, Value = value }]
  })
}

resource "aws_cloudcontrolapi_resource" "security" {
  type_name = "AWS::EMR::SecurityConfiguration"

  desired_state = jsonencode({
    Name                  = "controlled-${var.generation}"
    SecurityConfiguration = { InstanceMetadataServiceConfiguration = { MinimumInstanceMetadataServiceVersion = 2, HttpPutResponseHopLimit = 1 } }
  })
}

# The provider never compares desired_state with what it reads, so an empty plan alone would not show a lost update.
data "aws_cloudcontrolapi_resource" "application" {
  type_name  = aws_cloudcontrolapi_resource.application.type_name
  identifier = aws_cloudcontrolapi_resource.application.id

  lifecycle {
    postcondition {
      condition     = jsondecode(self.properties).AutoStopConfiguration.IdleTimeoutMinutes == (var.updated ? 45 : 20)
      error_message = "The idle timeout does not read back."
    }

    postcondition {
      condition     = { for tag in jsondecode(self.properties).Tags : tag.Key => tag.Value } == { for key, value in local.tags : key => value }
      error_message = "The tags do not read back."
    }
  }
}
