// Package ec2 stores the networks and key pairs that EMR configurations create. It carries no traffic.
package ec2

import (
	"net/netip"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// object is what every row shares. A row's xml tags give the members that EC2 reports as they
// are stored; its view adds the rest. The filter tags are described in filter.go.
type object struct {
	lifecycle.Row `xml:"-"`
	Tags          []tag `xml:"tagSet>item"`
}

func (o *object) common() *object { return o }

type tag struct {
	Key   string `xml:"key" query:",required" range:"1..128"`
	Value string `xml:"value" range:"0..256"`
}

// member is an object that is listed by its VPC.
type member struct {
	object
	VPC string `xml:"vpcId,omitempty" filter:"vpc-id"`
}

// Facet implements lifecycle.Faceted.
func (m *member) Facet() string { return m.VPC }

type vpc struct {
	object
	Range   netip.Prefix `xml:"cidrBlock" filter:"cidr,cidr-block"`
	Tenancy string       `xml:"instanceTenancy"`
	// Main is the association of the main route table.
	Main                                   string `xml:"-"`
	DNSSupport, DNSHostnames, UsageMetrics bool   `xml:"-"`
}

type networkACL struct{ member }

type subnet struct {
	member
	Range        netip.Prefix `xml:"cidrBlock" filter:"cidr,cidr-block"`
	Zone         string       `xml:"availabilityZone" filter:"availability-zone"`
	MapPublicIP  bool         `xml:"mapPublicIpOnLaunch" filter:"map-public-ip-on-launch"`
	DNS64        bool         `xml:"enableDns64"`
	HostnameType string       `xml:"privateDnsNameOptionsOnLaunch>hostnameType"`
	ARecord      bool         `xml:"privateDnsNameOptionsOnLaunch>enableResourceNameDnsARecord"`
	AAAARecord   bool         `xml:"privateDnsNameOptionsOnLaunch>enableResourceNameDnsAAAARecord"`
	// Association is empty for a subnet that uses the main route table.
	Association string `xml:"-"`
}

type group struct {
	member
	Name        string `xml:"groupName" filter:"group-name"`
	Description string `xml:"groupDescription" filter:"description"`
}

type rule struct {
	object
	Group string `xml:"groupId" filter:"group-id"`
	flow
	Description string `xml:"description,omitempty"`
}

// flow is what makes a rule differ from the others of its group.
type flow struct {
	Egress   bool   `xml:"isEgress"`
	Protocol string `xml:"ipProtocol"`
	From     int32  `xml:"fromPort"`
	To       int32  `xml:"toPort"`
	// One of these is set.
	IPv4       string `xml:"cidrIpv4,omitempty"`
	IPv6       string `xml:"cidrIpv6,omitempty"`
	PrefixList string `xml:"prefixListId,omitempty"`
	Peer       peer   `xml:"-"`
}

// peer is a security group that a rule names.
type peer struct {
	Group string `xml:"groupId" filter:"group-id"`
	Owner string `xml:"userId" filter:"user-id"`
}

// Facet lists rules by their group.
func (r *rule) Facet() string { return r.Group }

// gateway is an internet gateway. Its VPC is the one to which it is attached, if any.
type gateway struct{ member }

type routeTable struct {
	member
	Routes      []route `xml:"-"`
	ClientToken string  `xml:"-"`
}

type route struct {
	destination
	target
}

type destination struct {
	DestinationCidrBlock     string `xml:"destinationCidrBlock,omitempty" filter:"destination-cidr-block"`
	DestinationIpv6CidrBlock string `xml:"destinationIpv6CidrBlock,omitempty" filter:"destination-ipv6-cidr-block"`
	DestinationPrefixList    string `xml:"destinationPrefixListId,omitempty" filter:"destination-prefix-list-id" query:"DestinationPrefixListId"`
}

type target struct {
	Gateway           string `xml:"gatewayId,omitempty" filter:"gateway-id" query:"GatewayId"`
	NATGateway        string `xml:"natGatewayId,omitempty" filter:"nat-gateway-id" query:"NatGatewayId"`
	TransitGateway    string `xml:"transitGatewayId,omitempty" filter:"transit-gateway-id" query:"TransitGatewayId"`
	EgressOnlyGateway string `xml:"egressOnlyInternetGatewayId,omitempty" filter:"egress-only-internet-gateway-id" query:"EgressOnlyInternetGatewayId"`
	Peering           string `xml:"vpcPeeringConnectionId,omitempty" filter:"vpc-peering-connection-id" query:"VpcPeeringConnectionId"`
	Interface         string `xml:"networkInterfaceId,omitempty" query:"NetworkInterfaceId"`
}

// association ties a route table to a subnet, or with no subnet makes it its VPC's main one.
type association struct {
	object
	Table, Subnet string
}

// Facet lists associations by their route table.
func (a *association) Facet() string { return a.Table }

type endpoint struct {
	member
	Service     string   `xml:"serviceName" filter:"service-name"`
	Type        string   `xml:"vpcEndpointType" filter:"vpc-endpoint-type"`
	Policy      string   `xml:"policyDocument"`
	PrivateDNS  bool     `xml:"privateDnsEnabled"`
	Tables      []string `xml:"routeTableIdSet>item"`
	Subnets     []string `xml:"subnetIdSet>item"`
	Groups      []string `xml:"-"`
	ClientToken string   `xml:"-"`
}

type keyPair struct {
	object
	Name        string `xml:"keyName" filter:"key-name"`
	Type        string `xml:"keyType"`
	Fingerprint string `xml:"keyFingerprint" filter:"fingerprint"`
	PublicKey   string `xml:"-"`
}

// Facet lists key pairs by their name.
func (k *keyPair) Facet() string { return k.Name }

// class is how EC2 speaks of a kind of row.
type class struct {
	prefix string // of its ids
	// code and noun make the error for an id that does not exist.
	code, noun string
}

// kindPrefix and the ResourceType of a TagSpecification make a row's Kind.
const kindPrefix = "ec2-"

func (*vpc) Kind() string         { return kindPrefix + "vpc" }
func (*networkACL) Kind() string  { return kindPrefix + "network-acl" }
func (*subnet) Kind() string      { return kindPrefix + "subnet" }
func (*group) Kind() string       { return kindPrefix + "security-group" }
func (*rule) Kind() string        { return kindPrefix + "security-group-rule" }
func (*gateway) Kind() string     { return kindPrefix + "internet-gateway" }
func (*routeTable) Kind() string  { return kindPrefix + "route-table" }
func (*association) Kind() string { return kindPrefix + "route-table-association" }
func (*endpoint) Kind() string    { return kindPrefix + "vpc-endpoint" }
func (*keyPair) Kind() string     { return kindPrefix + "key-pair" }

func (*vpc) class() class        { return class{"vpc-", "InvalidVpcID", "vpc ID"} }
func (*networkACL) class() class { return class{"acl-", "InvalidNetworkAclID", "networkAcl ID"} }
func (*subnet) class() class     { return class{"subnet-", "InvalidSubnetID", "subnet ID"} }
func (*group) class() class      { return class{"sg-", "InvalidGroup", "security group"} }
func (*rule) class() class {
	return class{"sgr-", "InvalidSecurityGroupRuleId", "security group rule ID"}
}
func (*gateway) class() class    { return class{"igw-", "InvalidInternetGatewayID", "internetGateway ID"} }
func (*routeTable) class() class { return class{"rtb-", "InvalidRouteTableID", "routeTable ID"} }
func (*association) class() class {
	return class{"rtbassoc-", "InvalidAssociationID", "association ID"}
}
func (*endpoint) class() class { return class{"vpce-", "InvalidVpcEndpointId", "Vpc Endpoint Id"} }
func (*keyPair) class() class  { return class{"key-", "InvalidKeyPair", "key pair"} }
