data "aws_iam_policy_document" "trust" {
  for_each = toset(["elasticmapreduce", "ec2"])

  statement {
    sid     = local.tags.stage
    actions = ["sts:AssumeRole"]

    principals {
      type        = "Service"
      identifiers = ["${each.key}.amazonaws.com"]
    }
  }
}

locals {
  data_access = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = var.updated ? ["s3:*"] : ["s3:GetObject", "s3:ListBucket"], Resource = "*" }]
  })
}

resource "aws_iam_role" "service" {
  name               = "service-${var.generation}"
  path               = "/emr/"
  assume_role_policy = data.aws_iam_policy_document.trust["elasticmapreduce"].json
  tags               = local.tags
}

resource "aws_iam_role" "nodes" {
  name                 = "nodes-${var.generation}"
  assume_role_policy   = data.aws_iam_policy_document.trust["ec2"].json
  max_session_duration = var.updated ? 7200 : 3600
}

resource "aws_iam_role_policy" "service" {
  role   = aws_iam_role.service.id
  policy = local.data_access
}

resource "aws_iam_policy" "data" {
  name   = "data-${var.generation}"
  policy = local.data_access
  tags   = local.tags
}

resource "aws_iam_role_policy_attachment" "nodes" {
  role       = aws_iam_role.nodes.name
  policy_arn = aws_iam_policy.data.arn
}

resource "aws_iam_instance_profile" "nodes" {
  name = "nodes-${var.generation}"
  role = aws_iam_role.nodes.name
  tags = local.tags
}
