package ec2

import (
	"cmp"
	"net/netip"

	"github.com/fake-emr/fake-emr/internal/engine"
)

type vpcRef struct {
	VPC string `query:"VpcId,required"`
}

// ipamInput is what neither a VPC nor a subnet can have here: IPv6, or addresses from a pool.
type ipamInput struct {
	Ipv6CidrBlock string `query:",unserved"`
	IPv4Pool      string `query:"Ipv4IpamPoolId,unserved"`
	IPv6Pool      string `query:"Ipv6IpamPoolId,unserved"`
}

type vpcView struct {
	*vpc
	owned
	ID        string     `xml:"vpcId" filter:"vpc-id"`
	State     string     `xml:"state" filter:"state"`
	DHCP      string     `xml:"dhcpOptionsId" filter:"dhcp-options-id"`
	IsDefault bool       `xml:"isDefault" filter:"is-default"`
	Block     blockState `xml:"cidrBlockAssociationSet>item" filter:"cidr-block-association."`
}

type blockState struct {
	ID    string       `xml:"associationId" filter:"association-id"`
	Range netip.Prefix `xml:"cidrBlock" filter:"cidr-block"`
	State string       `xml:"cidrBlockState>state" filter:"state"`
}

func (v *vpc) view(c call) vpcView {
	return vpcView{
		vpc: v, owned: owned{c.Account}, ID: v.ID, State: "available", DHCP: "default",
		Block: blockState{partID(c, "vpc-cidr-assoc-", v), v.Range, "associated"},
	}
}

type createVpcInput struct {
	tagged
	ipamInput
	AmazonProvidedIpv6CidrBlock bool   `query:",unserved"`
	CidrBlock                   string `query:",required"`
	InstanceTenancy             string `pattern:"|default|dedicated|host"`
}

type vpcOutput struct {
	VPC vpcView `xml:"vpc"`
}

// createVpc also makes the network ACL, main route table and security group that every VPC has.
func createVpc(c call, in *createVpcInput) (*vpcOutput, error) {
	block, err := parseRange(in.CidrBlock, "cidrBlock", false)
	if err != nil {
		return nil, err
	}
	if !networkSized(block) {
		return nil, refuse("InvalidVpc.Range", "The CIDR '%s' is invalid.", in.CidrBlock)
	}
	v := &vpc{Range: block, Tenancy: cmp.Or(in.InstanceTenancy, "default"), DNSSupport: true}
	if err := in.create(c, v); err != nil {
		return nil, err
	}
	add(c, &networkACL{member{VPC: v.ID}}, nil)
	v.Main = add(c, &association{Table: add(c, newRouteTable(v), nil).ID}, nil).ID
	g := add(c, &group{member: member{VPC: v.ID}, Name: defaultGroup, Description: "default VPC security group"}, nil)
	add(c, &rule{Group: g.ID, flow: flow{Protocol: "-1", From: -1, To: -1, Peer: peer{g.ID, c.Account}}}, nil)
	g.allowEgress(c)
	return &vpcOutput{v.view(c)}, nil
}

type describeVpcsInput struct {
	listing
	IDs []string `query:"VpcId"`
}

type vpcList struct {
	Items []vpcView `xml:"vpcSet>item"`
	more
}

func describeVpcs(c call, in *describeVpcsInput) (*vpcList, error) {
	views, end, err := describe(c, in.listing, in.IDs, (*vpc).view, index[*vpc]{"vpc-id", byID[*vpc]})
	return &vpcList{views, end}, err
}

type vpcAttributes struct {
	VPC          string `xml:"vpcId" query:"VpcId,required"`
	DNSSupport   *flag  `xml:"enableDnsSupport" query:"EnableDnsSupport"`
	DNSHostnames *flag  `xml:"enableDnsHostnames" query:"EnableDnsHostnames"`
	UsageMetrics *flag  `xml:"enableNetworkAddressUsageMetrics" query:"EnableNetworkAddressUsageMetrics"`
}

type describeVpcAttributeInput struct {
	vpcRef
	Attribute string `query:",required"`
}

func describeVpcAttribute(c call, in *describeVpcAttributeInput) (*vpcAttributes, error) {
	v, err := get[*vpc](c, in.VPC)
	if err != nil {
		return nil, err
	}
	out := &vpcAttributes{VPC: v.ID}
	switch in.Attribute {
	case "enableDnsSupport":
		out.DNSSupport = &flag{v.DNSSupport}
	case "enableDnsHostnames":
		out.DNSHostnames = &flag{v.DNSHostnames}
	case "enableNetworkAddressUsageMetrics":
		out.UsageMetrics = &flag{v.UsageMetrics}
	default:
		return nil, invalid("Value (%.64s) for parameter attribute is invalid. Unknown attribute.", in.Attribute)
	}
	return out, nil
}

type modifyVpcAttributeInput vpcAttributes

func modifyVpcAttribute(c call, in *modifyVpcAttributeInput) (*done, error) {
	if in.DNSSupport != nil && in.DNSHostnames != nil {
		return nil, refuse("InvalidParameterCombination", "Fields for multiple attribute types specified: enableDnsHostnames, enableDnsSupport")
	}
	return change(c, in.VPC, func(v *vpc) error {
		in.DNSSupport.apply(&v.DNSSupport)
		in.DNSHostnames.apply(&v.DNSHostnames)
		in.UsageMetrics.apply(&v.UsageMetrics)
		return nil
	})
}

type deleteVpcInput struct{ vpcRef }

func deleteVpc(c call, in *deleteVpcInput) (*done, error) {
	return change(c, in.VPC, func(v *vpc) error {
		tx := c.Tx
		if engine.Count[*subnet](tx, v.ID)+engine.Count[*gateway](tx, v.ID)+engine.Count[*endpoint](tx, v.ID) > 0 ||
			engine.Count[*group](tx, v.ID) > 1 || engine.Count[*routeTable](tx, v.ID) > 1 {
			return hasDependencies("vpc", v.ID)
		}
		under[*group](tx, v.ID)[0].remove(c)
		removeAll(c, under[*networkACL](tx, v.ID))
		removeAll(c, under[*routeTable](tx, v.ID))
		c.Remove(stored[*association](tx, v.Main))
		c.Remove(v)
		return nil
	})
}

type aclView struct {
	*networkACL
	owned
	ID           string           `xml:"networkAclId" filter:"network-acl-id"`
	Default      bool             `xml:"default" filter:"default"`
	Entries      []aclEntry       `xml:"entrySet>item"`
	Associations []aclAssociation `xml:"associationSet>item" filter:"association."`
}

type aclEntry struct {
	Number   int    `xml:"ruleNumber"`
	Action   string `xml:"ruleAction"`
	Egress   bool   `xml:"egress"`
	Protocol string `xml:"protocol"`
	Range    string `xml:"cidrBlock"`
}

type aclAssociation struct {
	ID     string `xml:"networkAclAssociationId" filter:"association-id"`
	ACL    string `xml:"networkAclId" filter:"network-acl-id"`
	Subnet string `xml:"subnetId" filter:"subnet-id"`
}

// view shows the default ACL, which is the only one: it allows everything, for every subnet.
func (a *networkACL) view(c call) aclView {
	v := aclView{networkACL: a, owned: owned{c.Account}, ID: a.ID, Default: true}
	for _, egress := range []bool{true, false} {
		v.Entries = append(v.Entries, aclEntry{100, "allow", egress, "-1", anywhere}, aclEntry{32767, "deny", egress, "-1", anywhere})
	}
	for _, s := range under[*subnet](c.Tx, a.VPC) {
		v.Associations = append(v.Associations, aclAssociation{partID(c, "aclassoc-", s), a.ID, s.ID})
	}
	return v
}

type describeNetworkAclsInput struct {
	listing
	IDs []string `query:"NetworkAclId"`
}

type aclList struct {
	Items []aclView `xml:"networkAclSet>item"`
	more
}

func describeNetworkAcls(c call, in *describeNetworkAclsInput) (*aclList, error) {
	views, end, err := describe(c, in.listing, in.IDs, (*networkACL).view, inVPC[*networkACL]("network-acl-id")...)
	return &aclList{views, end}, err
}
