data "aws_availability_zones" "all" {
  state = "available"
}

resource "aws_vpc" "main" {
  cidr_block           = "168.${var.generation}.0.0/16"
  enable_dns_hostnames = true
  tags                 = local.tags
}

resource "aws_subnet" "main" {
  count                   = 2
  vpc_id                  = aws_vpc.main.id
  cidr_block              = cidrsubnet(aws_vpc.main.cidr_block, 4, count.index)
  availability_zone       = data.aws_availability_zones.all.names[count.index]
  map_public_ip_on_launch = !var.updated
  tags                    = local.tags
}

resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
  tags   = local.tags

  # The provider would move it in place, after trying to delete the VPC that it is still attached to.
  lifecycle {
    replace_triggered_by = [aws_vpc.main.id]
  }
}

resource "aws_route_table" "public" {
  vpc_id = aws_vpc.main.id

  route {
    cidr_block = var.updated ? "192.0.2.0/24" : "0.0.0.0/0"
    gateway_id = aws_internet_gateway.main.id
  }
}

resource "aws_route_table" "private" {
  vpc_id = aws_vpc.main.id
  tags   = local.tags
}

resource "aws_route" "out" {
  route_table_id         = aws_route_table.private.id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = var.updated ? "nat-0aaaaaaaaaaaaaaa2" : "nat-0aaaaaaaaaaaaaaa1"
}

resource "aws_main_route_table_association" "main" {
  vpc_id         = aws_vpc.main.id
  route_table_id = var.updated ? aws_route_table.private.id : aws_route_table.public.id

  # The provider would move it in place, after trying to delete the table that is still the main one.
  lifecycle {
    replace_triggered_by = [aws_vpc.main.id]
  }
}

resource "aws_route_table_association" "second" {
  subnet_id      = aws_subnet.main[1].id
  route_table_id = var.updated ? aws_route_table.public.id : aws_route_table.private.id
}

resource "aws_vpc_endpoint" "s3" {
  vpc_id          = aws_vpc.main.id
  service_name    = "com.amazonaws.us-east-1.s3"
  route_table_ids = [var.updated ? aws_route_table.public.id : aws_route_table.private.id]
  tags            = local.tags
}

resource "aws_security_group" "nodes" {
  name                   = "nodes"
  vpc_id                 = aws_vpc.main.id
  revoke_rules_on_delete = true
  tags                   = local.tags

  ingress {
    protocol    = "-1"
    from_port   = 0
    to_port     = 0
    cidr_blocks = [aws_vpc.main.cidr_block]
    self        = var.updated
  }

  egress {
    protocol    = "-1"
    from_port   = 0
    to_port     = 0
    cidr_blocks = ["0.0.0.0/0"]
  }
}

resource "aws_security_group" "engine" {
  name_prefix = "engine-"
  vpc_id      = aws_vpc.main.id
  tags        = local.tags
}

resource "aws_security_group" "workspace" {
  vpc_id = aws_vpc.main.id
  tags   = local.tags
}

resource "aws_vpc_security_group_ingress_rule" "engine" {
  security_group_id            = aws_security_group.engine.id
  referenced_security_group_id = aws_security_group.workspace.id
  ip_protocol                  = "tcp"
  from_port                    = 18888
  to_port                      = var.updated ? 18889 : 18888
}

resource "aws_vpc_security_group_egress_rule" "engine" {
  security_group_id = aws_security_group.engine.id
  prefix_list_id    = aws_vpc_endpoint.s3.prefix_list_id
  ip_protocol       = "-1"
  tags              = local.tags
}

resource "aws_security_group_rule" "workspace" {
  security_group_id        = aws_security_group.workspace.id
  source_security_group_id = aws_security_group.engine.id
  type                     = "egress"
  protocol                 = "tcp"
  from_port                = 18888
  to_port                  = 18888
  description              = local.tags.stage
}

resource "aws_key_pair" "operators" {
  key_name   = "operators-${var.generation}"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f test"
  tags       = local.tags
}
