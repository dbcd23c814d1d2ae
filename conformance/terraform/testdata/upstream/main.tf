# The bucket, key and role live in the upstream, and the cluster in fake-emr.

resource "aws_kms_key" "logs" {
  description             = "Cluster logs"
  deletion_window_in_days = 7
}

resource "aws_s3_bucket" "logs" {
  bucket        = "cluster-logs"
  force_destroy = true

  # moto 5.1 drops the tags in a CreateBucket request, but keeps those that are added later.
  tags = var.updated ? local.tags : {}
}

resource "aws_s3_object" "script" {
  bucket  = aws_s3_bucket.logs.id
  key     = "scripts/install me.sh"
  content = "#!/bin/sh\n"
}

resource "aws_iam_role" "service" {
  name = "service"

  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "elasticmapreduce.amazonaws.com" } }]
  })
}

resource "aws_emr_cluster" "main" {
  name                      = "logged"
  release_label             = "emr-7.1.0"
  service_role              = aws_iam_role.service.arn
  log_uri                   = "s3://${aws_s3_bucket.logs.id}/emr/"
  log_encryption_kms_key_id = aws_kms_key.logs.arn
  tags                      = local.tags

  ec2_attributes {
    instance_profile = "EMR_EC2_DefaultRole"
  }

  master_instance_group {
    instance_type = "m5.xlarge"
  }

  bootstrap_action {
    name = "install"
    path = "s3://${aws_s3_bucket.logs.id}/${aws_s3_object.script.key}"
  }
}
