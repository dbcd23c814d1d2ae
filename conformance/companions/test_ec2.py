"""EC2's errors, filters and paging, as boto3 sees them. Each test has an account of its own."""

import base64
import contextlib
import hashlib
import itertools

import boto3
import pytest
from botocore.exceptions import ClientError
from cryptography.hazmat.primitives import serialization as keys

ACCOUNTS = itertools.count(100000000000)


def client(account, region="us-east-1"):
    return boto3.client(
        "ec2", region, aws_access_key_id=account, aws_secret_access_key="test"
    )


@pytest.fixture
def account():
    return str(next(ACCOUNTS))


@pytest.fixture
def ec2(account):
    return client(account)


@pytest.fixture
def vpc(ec2):
    return new_vpc(ec2)


def new_vpc(ec2):
    return ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]


def new_subnet(ec2, vpc, block, **more):
    return ec2.create_subnet(VpcId=vpc, CidrBlock=block, **more)["Subnet"]["SubnetId"]


def new_group(ec2, vpc, name):
    return ec2.create_security_group(VpcId=vpc, GroupName=name, Description=name)[
        "GroupId"
    ]


def where(**filters):
    return [
        {"Name": name.replace("_", "-"), "Values": values}
        for name, values in filters.items()
    ]


@contextlib.contextmanager
def refused(code):
    with pytest.raises(ClientError) as caught:
        yield
    assert caught.value.response["Error"]["Code"] == code


def test_a_vpc_belongs_to_one_account_and_region(account, ec2, vpc):
    assert ec2.describe_vpcs(VpcIds=[vpc])["Vpcs"][0]["OwnerId"] == account
    for elsewhere in client(account, "eu-west-1"), client("999999999999"):
        with refused("InvalidVpcID.NotFound"):
            elsewhere.describe_vpcs(VpcIds=[vpc])


def test_a_refused_vpc_is_not_made(ec2):
    reserved = [{"ResourceType": "vpc", "Tags": [{"Key": "aws:x", "Value": ""}]}]
    for code, request in [
        ("InvalidVpc.Range", {"CidrBlock": "10.0.0.0/8"}),
        ("InvalidParameterValue", {"CidrBlock": "ten"}),
        ("InvalidParameterValue", {"TagSpecifications": reserved}),
        ("UnsupportedOperation", {"AmazonProvidedIpv6CidrBlock": True}),
        ("DryRunOperation", {"DryRun": True}),
    ]:
        with refused(code):
            ec2.create_vpc(**{"CidrBlock": "10.0.0.0/16", **request})
    assert ec2.describe_vpcs()["Vpcs"] == []


def test_subnets_fit_their_vpc_and_zone(ec2, vpc):
    subnet = ec2.create_subnet(
        VpcId=vpc, CidrBlock="10.0.1.9/24", AvailabilityZoneId="use1-az2"
    )["Subnet"]
    assert (subnet["CidrBlock"], subnet["AvailabilityZone"]) == (
        "10.0.1.0/24",
        "us-east-1b",
    )
    assert subnet["AvailableIpAddressCount"] == 251
    with refused("InvalidSubnet.Conflict"):
        new_subnet(ec2, vpc, "10.0.0.0/20")
    with refused("InvalidSubnet.Range"):
        new_subnet(ec2, vpc, "10.1.0.0/24")
    with refused("InvalidParameterValue"):
        new_subnet(ec2, vpc, "10.0.2.0/24", AvailabilityZone="eu-west-1a")


def test_zones(account):
    ec2 = client(account, "ap-southeast-2")
    zones = ec2.describe_availability_zones(Filters=where(zone_name=["*a", "*c"]))[
        "AvailabilityZones"
    ]
    assert [z["ZoneId"] for z in zones] == ["apse2-az1", "apse2-az3"]


def test_filters_and_pages(ec2, vpc):
    new_subnet(ec2, new_vpc(ec2), "10.0.0.0/24")
    subnets = [new_subnet(ec2, vpc, f"10.0.{i}.0/24") for i in range(7)]
    ec2.create_tags(Resources=subnets[1:3], Tags=[{"Key": "tier", "Value": "private"}])

    def pages(**filters):
        found = ec2.get_paginator("describe_subnets").paginate(
            Filters=where(**filters), MaxResults=5
        )
        return [[s["SubnetId"] for s in page["Subnets"]] for page in found]

    assert (
        pages(vpc_id=[vpc]) == pages(vpc_id=[vpc + "*"]) == [subnets[:5], subnets[5:]]
    )
    assert pages(**{"tag:tier": ["pri*"]}) == [subnets[1:3]]
    assert pages(tag_key=["tier"], cidrBlock=["10.0.2.0/24", "10.0.3.0/24"]) == [
        subnets[2:3]
    ]
    assert pages(subnet_id=["subnet-0"]) == [[]]
    tags = ec2.describe_tags(Filters=where(resource_id=subnets[:2]))["Tags"]
    assert tags == [
        {
            "ResourceId": subnets[1],
            "ResourceType": "subnet",
            "Key": "tier",
            "Value": "private",
        }
    ]
    with refused("InvalidParameterValue"):
        pages(colour=["red"])
    with refused("InvalidPaginationToken"):
        ec2.describe_subnets(NextToken="x")


def test_tagging_is_all_or_nothing(ec2, vpc):
    with refused("InvalidSubnetID.NotFound"):
        ec2.create_tags(Resources=[vpc, "subnet-0"], Tags=[{"Key": "a", "Value": "1"}])
    with refused("TagLimitExceeded"):
        ec2.create_tags(
            Resources=[vpc], Tags=[{"Key": str(i), "Value": ""} for i in range(51)]
        )
    ec2.create_tags(
        Resources=[vpc], Tags=[{"Key": "b", "Value": "1"}, {"Key": "c", "Value": "1"}]
    )
    ec2.delete_tags(
        Resources=[vpc], Tags=[{"Key": "b", "Value": "2"}, {"Key": "c", "Value": "1"}]
    )
    assert ec2.describe_vpcs()["Vpcs"][0]["Tags"] == [{"Key": "b", "Value": "1"}]


def test_a_group_that_a_rule_names_is_kept(account, ec2, vpc):
    master, core = new_group(ec2, vpc, "master"), new_group(ec2, vpc, "core")
    permission = {
        "IpProtocol": "tcp",
        "FromPort": 0,
        "ToPort": 65535,
        "IpRanges": [{"CidrIp": "10.0.0.0/8", "Description": "inside"}],
        "Ipv6Ranges": [{"CidrIpv6": "::/0"}],
        "PrefixListIds": [],
        "UserIdGroupPairs": [{"GroupId": core, "UserId": account}],
    }
    ec2.authorize_security_group_ingress(GroupId=master, IpPermissions=[permission])
    (found,) = ec2.describe_security_groups(
        Filters=where(**{"ip-permission.group-id": [core]})
    )["SecurityGroups"]
    assert (found["GroupId"], found["IpPermissions"]) == (master, [permission])
    with refused("DependencyViolation"):
        ec2.delete_security_group(GroupId=core)
    ec2.revoke_security_group_ingress(
        GroupId=master, IpPermissions=found["IpPermissions"]
    )
    ec2.delete_security_group(GroupId=core)


def test_refused_groups_and_rules(ec2, vpc):
    group, stranger = new_group(ec2, vpc, "emr"), new_group(ec2, new_vpc(ec2), "emr")
    with refused("InvalidGroup.Duplicate"):
        new_group(ec2, vpc, "emr")
    (default,) = ec2.describe_security_groups(
        Filters=where(vpc_id=[vpc], group_name=["default"])
    )["SecurityGroups"]
    with refused("CannotDelete"):
        ec2.delete_security_group(GroupId=default["GroupId"])
    good = {
        "IpProtocol": "tcp",
        "FromPort": 22,
        "ToPort": 22,
        "IpRanges": [{"CidrIp": "0.0.0.0/0"}],
    }
    for code, change in [
        ("InvalidParameterValue", {}),
        ("InvalidParameterValue", {"ToPort": 65536}),
        ("InvalidParameterValue", {"IpProtocol": "smtp"}),
        ("InvalidParameterValue", {"IpRanges": [{"CidrIp": "::/0"}]}),
        (
            "InvalidParameterValue",
            {"IpRanges": [{"CidrIp": "10.0.0.0/8", "Description": "it's"}]},
        ),
        (
            "InvalidGroup.NotFound",
            {"IpRanges": [], "UserIdGroupPairs": [{"GroupId": stranger}]},
        ),
    ]:
        with refused(code):
            ec2.authorize_security_group_ingress(
                GroupId=group, IpPermissions=[good, good | change]
            )
    assert (
        ec2.describe_security_groups(GroupIds=[group])["SecurityGroups"][0][
            "IpPermissions"
        ]
        == []
    )


def test_routes_and_the_main_table(ec2, vpc):
    def main():
        (table,) = ec2.describe_route_tables(
            Filters=where(vpc_id=[vpc], **{"association.main": ["true"]})
        )["RouteTables"]
        return table["RouteTableId"], table["Associations"][0][
            "RouteTableAssociationId"
        ]

    first, link = main()
    (second,) = {
        ec2.create_route_table(VpcId=vpc, ClientToken="once")["RouteTable"][
            "RouteTableId"
        ]
        for _ in range(2)
    }
    gateway = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
    with refused("InvalidParameterValue"):  # it is not attached
        ec2.create_route(
            RouteTableId=second, DestinationCidrBlock="0.0.0.0/0", GatewayId=gateway
        )
    with refused("RouteAlreadyExists"):
        ec2.create_route(
            RouteTableId=second,
            DestinationCidrBlock="10.0.0.0/16",
            NatGatewayId="nat-1",
        )
    with refused("InvalidRoute.NotFound"):
        ec2.delete_route(RouteTableId=second, DestinationCidrBlock="0.0.0.0/0")
    with refused("InvalidParameterValue"):
        ec2.disassociate_route_table(AssociationId=link)
    replaced = ec2.replace_route_table_association(
        AssociationId=link, RouteTableId=second
    )
    assert main() == (second, replaced["NewAssociationId"])
    ec2.delete_route_table(RouteTableId=first)
    ec2.delete_vpc(VpcId=vpc)


def test_an_endpoint_keeps_its_subnet_and_group(ec2, vpc):
    subnet, group = new_subnet(ec2, vpc, "10.0.0.0/24"), new_group(ec2, vpc, "emr")
    endpoint = ec2.create_vpc_endpoint(
        VpcId=vpc,
        VpcEndpointType="Interface",
        ServiceName="com.amazonaws.us-east-1.elasticmapreduce",
        SubnetIds=[subnet],
        SecurityGroupIds=[group],
    )["VpcEndpoint"]["VpcEndpointId"]
    with refused("DependencyViolation"):
        ec2.delete_subnet(SubnetId=subnet)
    with refused("DependencyViolation"):
        ec2.delete_security_group(GroupId=group)
    (failed,) = ec2.delete_vpc_endpoints(VpcEndpointIds=[endpoint, "vpce-0"])[
        "Unsuccessful"
    ]
    assert failed["ResourceId"] == "vpce-0"
    ec2.delete_subnet(SubnetId=subnet)


@pytest.mark.parametrize("kind", ["rsa", "ed25519"])
def test_key_pairs_are_real(ec2, kind):
    made = ec2.create_key_pair(KeyName="made", KeyType=kind)
    load = keys.load_pem_private_key if kind == "rsa" else keys.load_ssh_private_key
    private = load(made["KeyMaterial"].encode(), None)
    line = private.public_key().public_bytes(
        keys.Encoding.OpenSSH, keys.PublicFormat.OpenSSH
    )
    der = private.public_key().public_bytes(
        keys.Encoding.DER, keys.PublicFormat.SubjectPublicKeyInfo
    )
    (stored,) = ec2.describe_key_pairs(KeyNames=["made"], IncludePublicKey=True)[
        "KeyPairs"
    ]
    assert stored["PublicKey"] == line.decode() + " made\n"

    if kind == "rsa":
        pkcs8 = private.private_bytes(
            keys.Encoding.DER, keys.PrivateFormat.PKCS8, keys.NoEncryption()
        )
        created, imported = (
            hashlib.sha1(pkcs8).digest().hex(":"),
            hashlib.md5(der).digest().hex(":"),
        )
    else:
        created = imported = base64.b64encode(
            hashlib.sha256(base64.b64decode(line.split()[1])).digest()
        ).decode()
    assert made["KeyFingerprint"] == created
    rfc4716 = (
        b"---- BEGIN SSH2 PUBLIC KEY ----\nComment: x\n%s\n---- END SSH2 PUBLIC KEY ----\n"
        % line.split()[1]
    )
    for i, material in enumerate([line + b" me@host", base64.b64encode(der), rfc4716]):
        assert (
            ec2.import_key_pair(KeyName=str(i), PublicKeyMaterial=material)[
                "KeyFingerprint"
            ]
            == imported
        )
    with refused("InvalidKeyPair.Duplicate"):
        ec2.import_key_pair(KeyName="made", PublicKeyMaterial=line)
    with refused("InvalidKey.Format"):
        ec2.import_key_pair(KeyName="cut", PublicKeyMaterial=line[:40])
