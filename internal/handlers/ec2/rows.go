// Package ec2 stores the networks and key pairs that EMR configurations create. It carries no traffic.
package ec2

import (
	"net/netip"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// object is what every row shares. A row's xml tags give the members that EC2 reports as they
// are stored; its view adds the rest.
type object struct {
	lifecycle.Row `xml:"-"`
	Tags          []tag `xml:"tagSet>item"`
}

type tag struct {
	Key   string `xml:"key" query:",required"`
	Value string `xml:"value"`
}

// member is an object that is listed by its VPC.
type member struct {
	object
	VPC string `xml:"vpcId,omitempty"`
}

// Facet implements lifecycle.Faceted.
func (m *member) Facet() string { return m.VPC }

type vpc struct {
	object
	Range   netip.Prefix `xml:"cidrBlock"`
	Tenancy string       `xml:"instanceTenancy"`
	// Main is the association of the main route table.
	Main                                   string `xml:"-"`
	DNSSupport, DNSHostnames, UsageMetrics bool   `xml:"-"`
}

type networkACL struct{ member }

type subnet struct {
	member
	Range        netip.Prefix `xml:"cidrBlock"`
	Zone         string       `xml:"availabilityZone"`
	MapPublicIP  bool         `xml:"mapPublicIpOnLaunch"`
	DNS64        bool         `xml:"enableDns64"`
	HostnameType string       `xml:"privateDnsNameOptionsOnLaunch>hostnameType"`
	ARecord      bool         `xml:"privateDnsNameOptionsOnLaunch>enableResourceNameDnsARecord"`
	AAAARecord   bool         `xml:"privateDnsNameOptionsOnLaunch>enableResourceNameDnsAAAARecord"`
	// Association is empty for a subnet that uses the main route table.
	Association string `xml:"-"`
}

type group struct {
	member
	Name        string `xml:"groupName"`
	Description string `xml:"groupDescription"`
}

type rule struct {
	object
	Group string `xml:"groupId"`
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
	Peer       string `xml:"-"`
}

// Facet lists rules by their group.
func (r *rule) Facet() string { return r.Group }

// gateway is an internet gateway. Its VPC is the one to which it is attached, if any.
type gateway struct{ member }

type routeTable struct {
	member
	Routes []route `xml:"-"`
}

type route struct {
	destination
	target
}

type destination struct {
	DestinationCidrBlock     string `xml:"destinationCidrBlock,omitempty"`
	DestinationIpv6CidrBlock string `xml:"destinationIpv6CidrBlock,omitempty"`
	DestinationPrefixList    string `xml:"destinationPrefixListId,omitempty" query:"DestinationPrefixListId"`
}

type target struct {
	Gateway           string `xml:"gatewayId,omitempty" query:"GatewayId"`
	NATGateway        string `xml:"natGatewayId,omitempty" query:"NatGatewayId"`
	TransitGateway    string `xml:"transitGatewayId,omitempty" query:"TransitGatewayId"`
	EgressOnlyGateway string `xml:"egressOnlyInternetGatewayId,omitempty" query:"EgressOnlyInternetGatewayId"`
	Peering           string `xml:"vpcPeeringConnectionId,omitempty" query:"VpcPeeringConnectionId"`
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
	Service     string   `xml:"serviceName"`
	Type        string   `xml:"vpcEndpointType"`
	Policy      string   `xml:"policyDocument"`
	PrivateDNS  bool     `xml:"privateDnsEnabled"`
	Tables      []string `xml:"routeTableIdSet>item"`
	Subnets     []string `xml:"subnetIdSet>item"`
	Groups      []string `xml:"-"`
	ClientToken string   `xml:"-"`
}

type keyPair struct {
	object
	Name        string `xml:"keyName"`
	Type        string `xml:"keyType"`
	Fingerprint string `xml:"keyFingerprint"`
	PublicKey   string `xml:"-"`
}

// Facet lists key pairs by their name.
func (k *keyPair) Facet() string { return k.Name }

func (*vpc) Kind() string         { return "ec2-vpc" }
func (*networkACL) Kind() string  { return "ec2-network-acl" }
func (*subnet) Kind() string      { return "ec2-subnet" }
func (*group) Kind() string       { return "ec2-security-group" }
func (*rule) Kind() string        { return "ec2-security-group-rule" }
func (*gateway) Kind() string     { return "ec2-internet-gateway" }
func (*routeTable) Kind() string  { return "ec2-route-table" }
func (*association) Kind() string { return "ec2-route-table-association" }
func (*endpoint) Kind() string    { return "ec2-vpc-endpoint" }
func (*keyPair) Kind() string     { return "ec2-key-pair" }
