package ec2

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// permission is EC2's older form of security group rules, in requests and replies: one protocol
// and port range, with any number of sources.
type permission struct {
	ports
	IPv4   []source `xml:"ipRanges>item" query:"IpRanges"`
	IPv6   []source `xml:"ipv6Ranges>item" query:"Ipv6Ranges"`
	Lists  []source `xml:"prefixListIds>item" query:"PrefixListIds"`
	Groups []source `xml:"groups>item"`
	// Sources is all four lists together, for filters.
	Sources []source `xml:"-" query:",unserved" filter:"."`
}

type ports struct {
	Protocol string `xml:"ipProtocol" query:"IpProtocol" filter:"protocol"`
	From     *int32 `xml:"fromPort" query:"FromPort" filter:"from-port"`
	To       *int32 `xml:"toPort" query:"ToPort" filter:"to-port"`
}

// source is the other end of a rule. It has one of a range, a prefix list and a group.
type source struct {
	IPv4        string `xml:"cidrIp,omitempty" query:"CidrIp" filter:"cidr"`
	IPv6        string `xml:"cidrIpv6,omitempty" query:"CidrIpv6" filter:"ipv6-cidr"`
	PrefixList  string `xml:"prefixListId,omitempty" query:"PrefixListId" range:"0..255" filter:"prefix-list-id"`
	Group       string `xml:"groupId,omitempty" query:"GroupId" range:"0..255" filter:"group-id"`
	Owner       string `xml:"userId,omitempty" query:"UserId" range:"0..255" filter:"user-id"`
	Description string `xml:"description,omitempty"`
}

// permissionsOf groups one direction's rules by protocol and ports.
func permissionsOf(rules []*rule, egress bool) (all []permission) {
	places := map[flow]int{}
	for _, r := range rules {
		if r.Egress != egress {
			continue
		}
		key := flow{Protocol: r.Protocol, From: r.From, To: r.To}
		if _, ok := places[key]; !ok {
			places[key], all = len(all), append(all, permission{ports: r.ports()})
		}
		p := &all[places[key]]
		list := &p.Groups
		switch {
		case r.IPv4 != "":
			list = &p.IPv4
		case r.IPv6 != "":
			list = &p.IPv6
		case r.PrefixList != "":
			list = &p.Lists
		}
		s := source{r.IPv4, r.IPv6, r.PrefixList, r.Peer.Group, r.Peer.Owner, r.Description}
		*list, p.Sources = append(*list, s), append(p.Sources, s)
	}
	return all
}

func (f *flow) ports() ports {
	if highestPort(f.Protocol) == 0 {
		return ports{Protocol: f.Protocol}
	}
	return ports{f.Protocol, &f.From, &f.To}
}

// highestPort is zero for a protocol whose rules have no ports. Those of ICMP are its type and code.
func highestPort(protocol string) int32 {
	switch protocol {
	case "tcp", "udp":
		return 65535
	case "icmp", "icmpv6":
		return 255
	}
	return 0
}

// protocolName returns a protocol as EC2 reports it: four by name, and the rest by number.
func protocolName(text string) (string, error) {
	name := strings.ToLower(text)
	name = cmp.Or(map[string]string{"6": "tcp", "17": "udp", "1": "icmp", "58": "icmpv6", "all": "-1"}[name], name)
	if n, err := strconv.Atoi(name); highestPort(name) == 0 && (err != nil || n < -1 || n > 255) {
		return "", invalid("Invalid value '%.64s' for IP protocol. Unknown protocol.", text)
	}
	return name, nil
}

// flow returns the protocol and ports of a rule, as they are stored.
func (p ports) flow() (flow, error) {
	protocol, err := protocolName(p.Protocol)
	f, highest := flow{Protocol: protocol, From: -1, To: -1}, highestPort(protocol)
	if err != nil || highest == 0 || protocol == "icmpv6" && p.From == nil {
		return f, err
	}
	family, lowest := "TCP/UDP", int32(0)
	if strings.HasPrefix(protocol, "icmp") {
		family, lowest = "ICMP", -1
	}
	if p.From == nil || p.To == nil {
		return f, invalid("Invalid value 'Must specify both from and to ports with %s.' for portRange.", family)
	}
	f.From, f.To = *p.From, *p.To
	if min(f.From, f.To) < lowest || max(f.From, f.To) > highest || lowest == 0 && f.From > f.To {
		return f, invalid("Invalid %s port range(%d:%d)", family, f.From, f.To)
	}
	return f, nil
}

// newRule returns a rule of the group that is well formed, and not yet stored.
func (g *group) newRule(c call, egress bool, p ports, s source) (*rule, error) {
	if given(s.IPv4, s.IPv6, s.PrefixList, s.Group) != 1 {
		return nil, refuse("MissingParameter", "A rule must have exactly one of an IPv4 range, an IPv6 range, a prefix list id and a group id.")
	}
	f, err := p.flow()
	err = cmp.Or(err, canonicalise(&s.IPv4, "cidrIp", false), canonicalise(&s.IPv6, "cidrIpv6", true), checkText(s.Description, "rule", "description"))
	f.Egress, f.IPv4, f.IPv6, f.PrefixList = egress, s.IPv4, s.IPv6, s.PrefixList
	if s.Group != "" {
		f.Peer = peer{s.Group, cmp.Or(s.Owner, c.Account)}
	}
	return &rule{Group: g.ID, flow: f, Description: s.Description}, err
}

// checkPeer checks that a group which a rule names is in the same VPC. One in another account cannot be seen.
func (g *group) checkPeer(c call, r *rule) error {
	if r.Peer.Owner != c.Account {
		return nil
	}
	other, err := get[*group](c, r.Peer.Group)
	if err == nil && other.VPC != g.VPC {
		return refuse("InvalidGroup.NotFound", "You have specified two resources that belong to different networks.")
	}
	return err
}

// permissionInput names a group and some rules, as permissions or by the top-level parameters of one.
type permissionInput struct {
	groupRef
	ports
	IPv4                    string       `query:"CidrIp"`
	SourceSecurityGroupName string       `query:",unserved"`
	Permissions             []permission `query:"IpPermissions"`
}

func (in *permissionInput) rules(c call, egress bool) (g *group, rules []*rule, err error) {
	if g, err = in.group(c); err != nil {
		return nil, nil, err
	}
	all := in.Permissions
	if in.IPv4 != "" {
		all = append(all, permission{ports: in.ports, IPv4: []source{{IPv4: in.IPv4}}})
	}
	for _, p := range all {
		for _, s := range slices.Concat(p.IPv4, p.IPv6, p.Lists, p.Groups) {
			r, err := g.newRule(c, egress, p.ports, s)
			if err != nil {
				return nil, nil, err
			}
			rules = append(rules, r)
		}
	}
	return g, rules, nil
}

// duplicate is the error for a flow that its group has already. Terraform explains it by its code.
func (f *flow) duplicate() error {
	traffic := "ALL"
	if f.Protocol != "-1" {
		traffic = fmt.Sprintf("%s, from port: %d, to port: %d", strings.ToUpper(f.Protocol), f.From, f.To)
	}
	return refuse("InvalidPermission.Duplicate", `the specified rule "peer: %s, %s, ALLOW" already exists`,
		cmp.Or(f.IPv4, f.IPv6, f.PrefixList, f.Peer.Group), traffic)
}
