package ec2

import (
	"net/http"
	"net/netip"
	"strings"

	"github.com/fake-emr/fake-emr/internal/apierr"
	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
	"github.com/fake-emr/fake-emr/internal/wire"
)

// Service returns EC2. inUse reports whether something outside EC2 needs a subnet or a security group.
func Service(inUse func(tx *engine.Tx, id string) bool) *handlers.Service {
	return &handlers.Service{
		Name: "ec2", Title: "EC2", Version: "2016-11-15", Companion: true,
		Protocol: &wire.Query{Namespace: "http://ec2.amazonaws.com/doc/2016-11-15/", EC2: true},
		Kinds: []lifecycle.Resource{
			(*vpc)(nil), (*networkACL)(nil), (*subnet)(nil), (*group)(nil), (*rule)(nil),
			(*gateway)(nil), (*routeTable)(nil), (*association)(nil), (*endpoint)(nil), (*keyPair)(nil),
		},
		Operations: []handlers.Operation{
			handlers.Op(createVpc), handlers.Op(describeVpcs), handlers.Op(deleteVpc),
			handlers.Op(describeVpcAttribute), handlers.Op(modifyVpcAttribute), handlers.Op(describeNetworkAcls),

			handlers.Op(createSubnet), handlers.Op(describeSubnets), handlers.Op(modifySubnetAttribute), handlers.Op(guard(inUse).deleteSubnet),
			handlers.Op(describeAvailabilityZones), handlers.Op(describeNetworkInterfaces),

			handlers.Op(createSecurityGroup), handlers.Op(describeSecurityGroups), handlers.Op(guard(inUse).deleteSecurityGroup),
			handlers.Op(authorizeSecurityGroupIngress), handlers.Op(authorizeSecurityGroupEgress),
			handlers.Op(revokeSecurityGroupIngress), handlers.Op(revokeSecurityGroupEgress),
			handlers.Op(updateSecurityGroupRuleDescriptionsIngress), handlers.Op(updateSecurityGroupRuleDescriptionsEgress),
			handlers.Op(describeSecurityGroupRules), handlers.Op(modifySecurityGroupRules),

			handlers.Op(createInternetGateway), handlers.Op(describeInternetGateways), handlers.Op(deleteInternetGateway),
			handlers.Op(attachInternetGateway), handlers.Op(detachInternetGateway),

			handlers.Op(createRouteTable), handlers.Op(describeRouteTables), handlers.Op(deleteRouteTable),
			handlers.Op(associateRouteTable), handlers.Op(disassociateRouteTable), handlers.Op(replaceRouteTableAssociation),
			handlers.Op(createRoute), handlers.Op(replaceRoute), handlers.Op(deleteRoute),

			handlers.Op(createVpcEndpoint), handlers.Op(describeVpcEndpoints), handlers.Op(modifyVpcEndpoint), handlers.Op(deleteVpcEndpoints),
			handlers.Op(describePrefixLists),

			handlers.Op(createKeyPair), handlers.Op(importKeyPair), handlers.Op(describeKeyPairs), handlers.Op(deleteKeyPair),
			handlers.Op(createTags), handlers.Op(deleteTags), handlers.Op(describeTags),
		},
	}
}

// guard is Service's inUse.
type guard func(tx *engine.Tx, id string) bool

type call = *handlers.Call

// row is anything that this package stores.
type row interface {
	lifecycle.Resource
	class() class
	common() *object
}

// add enters a row and gives it its id.
func add[T row](c call, r T, tags []tag) T {
	c.Add(r, nil)
	o := r.common()
	o.ID, o.Tags = lifecycle.Hex(r.class().prefix, c.IDs.Number(o.Seq, 0)), tags
	return r
}

// partID returns the id of something that lives and dies with a row.
func partID(c call, prefix string, owner row) string {
	return lifecycle.Hex(prefix, c.IDs.Number(owner.Base().Seq, 1))
}

func get[T row](c call, id string) (T, error) {
	r, ok := engine.Get[T](c.Tx, id)
	if !ok {
		return r, r.class().notFound(id)
	}
	return r, nil
}

func (k class) notFound(id string) *apierr.Error {
	return refuse(k.code+".NotFound", "The %s '%.255s' does not exist", k.noun, id)
}

// done is the output of an operation that only succeeds.
type done struct {
	Return bool `xml:"return"`
}

// change looks a row up, edits it and stores it. An edit that fails must have changed nothing.
func change[T row](c call, id string, edit func(T) error) (*done, error) {
	r, err := get[T](c, id)
	if err == nil {
		err = edit(r)
	}
	if err != nil {
		return nil, err
	}
	c.Touch(r)
	return &done{true}, nil
}

func removeAll[T row](c call, rows []T) {
	for _, r := range rows {
		c.Remove(r)
	}
}

func resourceType(r row) string { return strings.TrimPrefix(r.Kind(), kindPrefix) }

func arnOf(c call, r row) string { return c.ARN("ec2", resourceType(r)+"/"+r.Base().ID) }

// flag is a boolean attribute, in a request or a reply.
type flag struct {
	Value bool `xml:"value" query:",required"`
}

func (f *flag) apply(to *bool) {
	if f != nil {
		*to = f.Value
	}
}

// parseRange returns a CIDR block in its canonical form, as EC2 stores it.
func parseRange(text, parameter string, ipv6 bool) (netip.Prefix, error) {
	block, err := netip.ParsePrefix(text)
	if err != nil || block.Addr().Is6() != ipv6 {
		return block, invalid("Value (%.64s) for parameter %s is invalid. This is not a valid CIDR block.", text, parameter)
	}
	return block.Masked(), nil
}

// canonicalise rewrites a CIDR block, if there is one, by parseRange.
func canonicalise(text *string, parameter string, ipv6 bool) error {
	if *text == "" {
		return nil
	}
	block, err := parseRange(*text, parameter, ipv6)
	*text = block.String()
	return err
}

// networkSized reports whether a VPC or a subnet may have the block.
func networkSized(block netip.Prefix) bool { return block.Bits() >= 16 && block.Bits() <= 28 }

// given counts the values that are not empty.
func given(values ...string) (n int) {
	for _, v := range values {
		if v != "" {
			n++
		}
	}
	return n
}

func refuse(code, format string, args ...any) *apierr.Error {
	return apierr.New(http.StatusBadRequest, code, format, args...)
}

func invalid(format string, args ...any) error {
	return refuse("InvalidParameterValue", format, args...)
}

func hasDependencies(noun, id string) error {
	return refuse("DependencyViolation", "The %s '%s' has dependencies and cannot be deleted.", noun, id)
}

func differentNetworks(a, b string) error {
	return invalid("%s and %s belong to different networks", a, b)
}
