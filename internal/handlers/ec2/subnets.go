package ec2

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

type subnetRef struct {
	Subnet string `query:"SubnetId,required"`
}

type subnetView struct {
	*subnet
	owned
	ID           string `xml:"subnetId" filter:"subnet-id"`
	ARN          string `xml:"subnetArn" filter:"subnet-arn"`
	State        string `xml:"state" filter:"state"`
	ZoneID       string `xml:"availabilityZoneId" filter:"availability-zone-id"`
	Free         int    `xml:"availableIpAddressCount" filter:"available-ip-address-count"`
	DefaultForAz bool   `xml:"defaultForAz" filter:"default-for-az"`
	AssignIPv6   bool   `xml:"assignIpv6AddressOnCreation"`
	IPv6Native   bool   `xml:"ipv6Native" filter:"ipv6-native"`
}

func (s *subnet) view(c call) subnetView {
	const reserved = 5 // the first four addresses and the last
	return subnetView{
		subnet: s, owned: owned{c.Account}, ID: s.ID, ARN: arnOf(c, s), State: "available",
		ZoneID: zoneID(c.Region, s.Zone), Free: 1<<(32-s.Range.Bits()) - reserved,
	}
}

type createSubnetInput struct {
	vpcRef
	tagged
	ipamInput
	CidrBlock        string `query:",required"`
	AvailabilityZone string
	ZoneID           string `query:"AvailabilityZoneId"`
	OutpostArn       string `query:",unserved"`
}

type subnetOutput struct {
	Subnet subnetView `xml:"subnet"`
}

func createSubnet(c call, in *createSubnetInput) (*subnetOutput, error) {
	v, err := get[*vpc](c, in.VPC)
	block, badBlock := parseRange(in.CidrBlock, "cidrBlock", false)
	zone, badZone := in.zone(c.Region)
	if err := cmp.Or(err, badBlock, badZone); err != nil {
		return nil, err
	}
	if !networkSized(block) || block.Bits() < v.Range.Bits() || !v.Range.Contains(block.Addr()) {
		return nil, refuse("InvalidSubnet.Range", "The CIDR '%s' is invalid.", in.CidrBlock)
	}
	if slices.ContainsFunc(under[*subnet](c.Tx, v.ID), func(s *subnet) bool { return s.Range.Overlaps(block) }) {
		return nil, refuse("InvalidSubnet.Conflict", "The CIDR '%s' conflicts with another subnet", in.CidrBlock)
	}
	s := &subnet{member: member{VPC: v.ID}, Range: block, Zone: zone, HostnameType: "ip-name"}
	if err := in.create(c, s); err != nil {
		return nil, err
	}
	return &subnetOutput{s.view(c)}, nil
}

// zone accepts any letter up to f, because which of them a region has depends on the account.
func (in *createSubnetInput) zone(region string) (string, error) {
	for _, letter := range zoneLetters {
		name := region + string(letter)
		if cmp.Or(in.AvailabilityZone, name) == name && (in.ZoneID == "" || in.ZoneID == zoneID(region, name)) {
			return name, nil
		}
	}
	return "", invalid("Value (%.64s) for parameter availabilityZone is invalid. Subnets can currently only be created in the availability zones of %s.",
		cmp.Or(in.AvailabilityZone, in.ZoneID), region)
}

type describeSubnetsInput struct {
	listing
	IDs []string `query:"SubnetId"`
}

type subnetList struct {
	Items []subnetView `xml:"subnetSet>item"`
	more
}

func describeSubnets(c call, in *describeSubnetsInput) (*subnetList, error) {
	views, end, err := describe(c, in.listing, in.IDs, (*subnet).view, inVPC[*subnet]("subnet-id")...)
	return &subnetList{views, end}, err
}

type modifySubnetAttributeInput struct {
	subnetRef
	MapPublicIP  *flag  `query:"MapPublicIpOnLaunch"`
	DNS64        *flag  `query:"EnableDns64"`
	ARecord      *flag  `query:"EnableResourceNameDnsARecordOnLaunch"`
	AAAARecord   *flag  `query:"EnableResourceNameDnsAAAARecordOnLaunch"`
	HostnameType string `query:"PrivateDnsHostnameTypeOnLaunch" pattern:"ip-name|resource-name"`
	AssignIPv6   flag   `query:"AssignIpv6AddressOnCreation"`
}

func modifySubnetAttribute(c call, in *modifySubnetAttributeInput) (*done, error) {
	return change(c, in.Subnet, func(s *subnet) error {
		if in.AssignIPv6.Value {
			return invalid("Invalid value 'true' for assign-ipv6-address-on-creation. Cannot set it to true unless the subnet (%s) has an IPv6 CIDR block associated with it.", s.ID)
		}
		in.MapPublicIP.apply(&s.MapPublicIP)
		in.DNS64.apply(&s.DNS64)
		in.ARecord.apply(&s.ARecord)
		in.AAAARecord.apply(&s.AAAARecord)
		s.HostnameType = cmp.Or(in.HostnameType, s.HostnameType)
		return nil
	})
}

type deleteSubnetInput struct{ subnetRef }

func (inUse guard) deleteSubnet(c call, in *deleteSubnetInput) (*done, error) {
	return change(c, in.Subnet, func(s *subnet) error {
		if inUse(c.Tx, s.ID) || endpointUses(c, s.VPC, s.ID) {
			return hasDependencies("subnet", s.ID)
		}
		removeAll(c, byID[*association](c.Tx, s.Association))
		c.Remove(s)
		return nil
	})
}

const zoneLetters = "abcdef"

// zoneID returns an id such as apse2-az1.
func zoneID(region, zone string) string {
	for _, word := range []string{"north", "south", "east", "west", "central", "gov"} {
		region = strings.ReplaceAll(region, word, word[:1])
	}
	return strings.ReplaceAll(region, "-", "") + "-az" + strconv.Itoa(int(zone[len(zone)-1]-'a')+1)
}

type describeAvailabilityZonesInput struct {
	listing
	Names []string `query:"ZoneName"`
	IDs   []string `query:"ZoneId"`
}

type zoneView struct {
	Name   string `xml:"zoneName" filter:"zone-name"`
	ID     string `xml:"zoneId" filter:"zone-id"`
	State  string `xml:"zoneState" filter:"state"`
	Type   string `xml:"zoneType" filter:"zone-type"`
	OptIn  string `xml:"optInStatus" filter:"opt-in-status"`
	Region string `xml:"regionName" filter:"region-name"`
	Group  string `xml:"groupName" filter:"group-name"`
	Border string `xml:"networkBorderGroup" filter:"network-border-group"`
}

type zoneList struct {
	Items []zoneView `xml:"availabilityZoneInfo>item"`
}

// describeAvailabilityZones lists three zones, and gives any that a subnet may have when it is named.
func describeAvailabilityZones(c call, in *describeAvailabilityZonesInput) (*zoneList, error) {
	var zones []zoneView
	named := slices.Concat(in.Names, in.IDs)
	unknown := slices.Clone(named)
	for i, letter := range zoneLetters {
		name := c.Region + string(letter)
		z := zoneView{name, zoneID(c.Region, name), "available", "availability-zone", "opt-in-not-required", c.Region, c.Region + "-zg-1", c.Region}
		isThis := func(s string) bool { return s == z.Name || s == z.ID }
		if len(named) == 0 && i < 3 || slices.ContainsFunc(named, isThis) {
			zones, unknown = append(zones, z), slices.DeleteFunc(unknown, isThis)
		}
	}
	if len(unknown) > 0 {
		return nil, invalid("Invalid availability zone: [%.64s]", unknown[0])
	}
	zones, err := filtered(zones, in.Filters)
	return &zoneList{zones}, err
}

type describeNetworkInterfacesInput struct {
	IDs []string `query:"NetworkInterfaceId"`
}

type interfaceList struct {
	Items struct{} `xml:"networkInterfaceSet"`
}

// describeNetworkInterfaces finds none, as nothing here makes one. Terraform looks for strays
// before it deletes a subnet or a security group.
func describeNetworkInterfaces(_ call, in *describeNetworkInterfacesInput) (*interfaceList, error) {
	if len(in.IDs) > 0 {
		return nil, class{code: "InvalidNetworkInterfaceID", noun: "networkInterface ID"}.notFound(in.IDs[0])
	}
	return &interfaceList{}, nil
}
