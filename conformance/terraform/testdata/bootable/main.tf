# A cluster and a Studio, with the network and roles that they need.

resource "aws_emr_cluster" "main" {
  name          = "bootable"
  release_label = "emr-4.6.0"
  applications  = ["Spark"]
  service_role  = aws_iam_role.service.arn
  tags          = local.tags

  configurations_json = jsonencode([{
    Classification = "spark-env"
    Properties     = {}
    Configurations = [{ Classification = "export", Properties = { TZ = "UTC" } }]
  }])

  ec2_attributes {
    subnet_id                         = aws_subnet.main[0].id
    instance_profile                  = aws_iam_instance_profile.nodes.arn
    key_name                          = aws_key_pair.operators.key_name
    emr_managed_master_security_group = aws_security_group.nodes.id
    emr_managed_slave_security_group  = aws_security_group.nodes.id
  }

  master_instance_group {
    instance_type = "m5.xlarge"
  }

  core_instance_group {
    instance_type  = "m5.xlarge"
    instance_count = 1
  }

  bootstrap_action {
    name = "greet"
    path = "s3://elasticmapreduce/bootstrap-actions/run-if"
    args = ["instance.isMaster=true", "echo hello from the primary"]
  }

  lifecycle {
    postcondition {
      condition     = self.cluster_state == "WAITING" && self.master_public_dns != ""
      error_message = "The cluster is not ready."
    }
  }
}

resource "aws_emr_studio" "main" {
  name                        = var.updated ? "analysts" : "scientists"
  description                 = var.updated ? "Reports" : "Experiments"
  auth_mode                   = "SSO"
  default_s3_location         = var.updated ? "s3://notebooks/reports" : "s3://notebooks/experiments"
  vpc_id                      = aws_vpc.main.id
  subnet_ids                  = slice(aws_subnet.main[*].id, 0, var.updated ? 2 : 1)
  engine_security_group_id    = aws_security_group.engine.id
  workspace_security_group_id = aws_security_group.workspace.id
  service_role                = aws_iam_role.service.arn
  user_role                   = aws_iam_role.nodes.arn
  tags                        = local.tags
}

resource "aws_emr_studio_session_mapping" "by_name" {
  studio_id          = aws_emr_studio.main.id
  identity_type      = "GROUP"
  identity_name      = "analysts"
  session_policy_arn = var.updated ? aws_iam_policy.data.arn : "arn:aws:iam::aws:policy/ReadOnlyAccess"
}

resource "aws_emr_studio_session_mapping" "by_id" {
  studio_id          = aws_emr_studio.main.id
  identity_type      = "USER"
  identity_id        = "11111111-2222-3333-4444-555555555555"
  session_policy_arn = var.updated ? "arn:aws:iam::aws:policy/ReadOnlyAccess" : aws_iam_policy.data.arn
}

resource "aws_emr_block_public_access_configuration" "main" {
  block_public_security_group_rules = true

  dynamic "permitted_public_security_group_rule_range" {
    for_each = slice([22, 8443], 0, var.generation)
    content {
      min_range = permitted_public_security_group_rule_range.value
      max_range = permitted_public_security_group_rule_range.value
    }
  }
}
