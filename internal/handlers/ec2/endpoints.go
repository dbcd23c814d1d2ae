package ec2

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"
)

const (
	gatewayEndpoint = "Gateway"
	fullAccess      = `{"Version":"2008-10-17","Statement":[{"Effect":"Allow","Principal":"*","Action":"*","Resource":"*"}]}`
)

type endpointView struct {
	*endpoint
	owned
	ID       string     `xml:"vpcEndpointId" filter:"vpc-endpoint-id"`
	State    string     `xml:"state" filter:"vpc-endpoint-state"`
	Region   string     `xml:"serviceRegion" filter:"service-region"`
	Family   string     `xml:"ipAddressType" filter:"ip-address-type"`
	Since    time.Time  `xml:"creationTimestamp"`
	Managed  bool       `xml:"requesterManaged"`
	GroupSet []groupTag `xml:"groupSet>item"`
}

type groupTag struct {
	ID   string `xml:"groupId"`
	Name string `xml:"groupName"`
}

func (e *endpoint) view(c call) endpointView {
	v := endpointView{endpoint: e, owned: owned{c.Account}, ID: e.ID, State: "available", Region: c.Region, Family: "ipv4", Since: e.Created.UTC()}
	for _, id := range e.Groups {
		v.GroupSet = append(v.GroupSet, groupTag{id, stored[*group](c.Tx, id).Name})
	}
	return v
}

// endpointUses reports whether an endpoint of the VPC has a subnet or a security group.
func endpointUses(c call, vpcID, id string) bool {
	return slices.ContainsFunc(under[*endpoint](c.Tx, vpcID), func(e *endpoint) bool {
		return slices.Contains(e.Subnets, id) || slices.Contains(e.Groups, id)
	})
}

// check judges an endpoint as it would be after a request.
func (e *endpoint) check(c call) error {
	isGateway := e.Type == gatewayEndpoint
	switch {
	case !json.Valid([]byte(e.Policy)):
		return refuse("InvalidPolicyDocument", "The policy document is not valid JSON.")
	case isGateway && !slices.ContainsFunc(prefixLists(c.Region), func(l prefixList) bool { return l.Name == e.Service }):
		return refuse("InvalidServiceName", "The Vpc Endpoint Service '%s' does not exist, or has no gateway endpoints", e.Service)
	case isGateway && len(e.Subnets)+len(e.Groups) > 0:
		return refuse("InvalidParameter", "Subnet IDs and security group IDs are not supported for Gateway type VPC Endpoints.")
	case !isGateway && len(e.Tables) > 0:
		return refuse("InvalidParameter", "Route table IDs are only supported for Gateway type VPC Endpoints.")
	}
	for _, other := range under[*endpoint](c.Tx, e.VPC) {
		for _, id := range other.Tables {
			if other.ID != e.ID && other.Service == e.Service && slices.Contains(e.Tables, id) {
				return refuse("RouteAlreadyExists", "route table %s already has a route with destination-prefix-list-id %s", id, prefixListID(e.Service))
			}
		}
	}
	return cmp.Or(checkMembers[*routeTable](c, e.VPC, e.Tables), checkMembers[*subnet](c, e.VPC, e.Subnets), checkMembers[*group](c, e.VPC, e.Groups))
}

func checkMembers[T interface {
	row
	Facet() string
}](c call, vpcID string, ids []string) error {
	for _, id := range ids {
		r, err := get[T](c, id)
		if err != nil {
			return err
		}
		if r.Facet() != vpcID {
			return differentNetworks(id, "the endpoint")
		}
	}
	return nil
}

// edited returns a set of ids with some added and some removed.
func edited(ids, added, removed []string) []string {
	all := slices.Concat(slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(removed, id) }), added)
	slices.Sort(all)
	return slices.Compact(all)
}

// endpointSettings are what both creating and modifying an endpoint take.
type endpointSettings struct {
	PolicyDocument string `range:"0..20480"`
	PrivateDNS     *bool  `query:"PrivateDnsEnabled"`
}

func (in *endpointSettings) apply(e *endpoint) {
	e.Policy = cmp.Or(in.PolicyDocument, e.Policy, fullAccess)
	if in.PrivateDNS != nil {
		e.PrivateDNS = *in.PrivateDNS
	}
}

type createVpcEndpointInput struct {
	vpcRef
	tagged
	endpointSettings
	ServiceName     string   `query:",required" range:"1..255"`
	VpcEndpointType string   `pattern:"Gateway|Interface"`
	Tables          []string `query:"RouteTableId"`
	Subnets         []string `query:"SubnetId"`
	Groups          []string `query:"SecurityGroupId"`
	ClientToken     string   `range:"0..128"`
}

type endpointOutput struct {
	Endpoint endpointView `xml:"vpcEndpoint"`
}

func createVpcEndpoint(c call, in *createVpcEndpointInput) (*endpointOutput, error) {
	if _, err := get[*vpc](c, in.VPC); err != nil {
		return nil, class{code: "InvalidVpcId", noun: "Vpc Id"}.notFound(in.VPC)
	}
	for _, e := range under[*endpoint](c.Tx, in.VPC) {
		if in.ClientToken != "" && e.ClientToken == in.ClientToken {
			return &endpointOutput{e.view(c)}, nil
		}
	}
	e := &endpoint{
		member: member{VPC: in.VPC}, Service: in.ServiceName, Type: cmp.Or(in.VpcEndpointType, gatewayEndpoint), ClientToken: in.ClientToken,
		Tables: edited(nil, in.Tables, nil), Subnets: edited(nil, in.Subnets, nil), Groups: edited(nil, in.Groups, nil),
	}
	if e.Type != gatewayEndpoint && len(e.Groups) == 0 {
		e.Groups = []string{under[*group](c.Tx, e.VPC)[0].ID} // the default group is the oldest
	}
	in.apply(e)
	if err := e.check(c); err != nil {
		return nil, err
	}
	err := in.create(c, e)
	return &endpointOutput{e.view(c)}, err
}

type describeVpcEndpointsInput struct {
	listing
	IDs []string `query:"VpcEndpointId"`
}

type endpointList struct {
	Items []endpointView `xml:"vpcEndpointSet>item"`
	more
}

func describeVpcEndpoints(c call, in *describeVpcEndpointsInput) (*endpointList, error) {
	views, end, err := describe(c, in.listing, in.IDs, (*endpoint).view, inVPC[*endpoint]("vpc-endpoint-id")...)
	return &endpointList{views, end}, err
}

type modifyVpcEndpointInput struct {
	ID string `query:"VpcEndpointId,required"`
	endpointSettings
	ResetPolicy   bool
	AddTables     []string `query:"AddRouteTableId"`
	RemoveTables  []string `query:"RemoveRouteTableId"`
	AddSubnets    []string `query:"AddSubnetId"`
	RemoveSubnets []string `query:"RemoveSubnetId"`
	AddGroups     []string `query:"AddSecurityGroupId"`
	RemoveGroups  []string `query:"RemoveSecurityGroupId"`
}

func modifyVpcEndpoint(c call, in *modifyVpcEndpointInput) (*done, error) {
	return change(c, in.ID, func(e *endpoint) error {
		after := *e
		if in.ResetPolicy {
			after.Policy = ""
		}
		in.apply(&after)
		after.Tables = edited(e.Tables, in.AddTables, in.RemoveTables)
		after.Subnets = edited(e.Subnets, in.AddSubnets, in.RemoveSubnets)
		after.Groups = edited(e.Groups, in.AddGroups, in.RemoveGroups)
		err := after.check(c)
		if err == nil {
			*e = after
		}
		return err
	})
}

type deleteVpcEndpointsInput struct {
	IDs []string `query:"VpcEndpointId,required"`
}

type failure struct {
	ID      string `xml:"resourceId"`
	Code    string `xml:"error>code"`
	Message string `xml:"error>message"`
}

type failures struct {
	Items []failure `xml:"unsuccessful>item"`
}

func deleteVpcEndpoints(c call, in *deleteVpcEndpointsInput) (*failures, error) {
	var out failures
	for _, id := range edited(nil, in.IDs, nil) {
		if e, err := get[*endpoint](c, id); err == nil {
			c.Remove(e)
		} else {
			out.Items = append(out.Items, failure{id, "InvalidVpcEndpoint.NotFound", e.class().notFound(id).Message})
		}
	}
	return &out, nil
}

type prefixList struct {
	ID    string `xml:"prefixListId" filter:"prefix-list-id"`
	Name  string `xml:"prefixListName" filter:"prefix-list-name"`
	Range string `xml:"cidrSet>item"`
}

// prefixLists returns those of the services that have gateway endpoints. Their ranges are the
// ones that RFC 5737 keeps for documentation.
func prefixLists(region string) (lists []prefixList) {
	for i, service := range strings.Fields("s3 dynamodb s3express") {
		name := "com.amazonaws." + region + "." + service
		lists = append(lists, prefixList{prefixListID(name), name, []string{"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24"}[i]})
	}
	return lists
}

func prefixListID(service string) string {
	return fmt.Sprintf("pl-%08x", crc32.ChecksumIEEE([]byte(service)))
}

type describePrefixListsInput struct {
	Filters []filter `query:"Filter"`
	IDs     []string `query:"PrefixListId"`
}

type prefixListList struct {
	Items []prefixList `xml:"prefixListSet>item"`
}

func describePrefixLists(c call, in *describePrefixListsInput) (*prefixListList, error) {
	lists := prefixLists(c.Region)
	for _, id := range in.IDs {
		if !slices.ContainsFunc(lists, func(l prefixList) bool { return l.ID == id }) {
			return nil, class{code: "InvalidPrefixListId", noun: "prefix list ID"}.notFound(id)
		}
	}
	if len(in.IDs) > 0 {
		in.Filters = append(in.Filters, filter{"prefix-list-id", in.IDs})
	}
	lists, err := filtered(lists, in.Filters)
	return &prefixListList{lists}, err
}
