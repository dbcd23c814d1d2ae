package ec2

import (
	"net/netip"
	"slices"

	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// SubnetInfo is what EMR needs to know of a subnet.
type SubnetInfo struct {
	Range netip.Prefix
	Zone  string
	// Public says that it maps public addresses on launch, or has a route to an internet gateway.
	Public bool
}

// LookupSubnet returns a subnet of the current region.
func LookupSubnet(tx *engine.Tx, id string) (SubnetInfo, bool) {
	s, ok := engine.Get[*subnet](tx, id)
	if !ok {
		return SubnetInfo{}, false
	}
	link := s.Association
	if link == "" {
		link = stored[*vpc](tx, s.VPC).Main
	}
	t := stored[*routeTable](tx, stored[*association](tx, link).Table)
	routed := slices.ContainsFunc(t.Routes, func(r route) bool { return r.toInternet() && t.reaches(tx, r.target) })
	return SubnetInfo{Range: s.Range, Zone: s.Zone, Public: s.MapPublicIP || routed}, true
}

// OpenPorts returns the inbound port ranges of a security group that are open to every address.
func OpenPorts(tx *engine.Tx, groupID string) (ranges [][2]int32, ok bool) {
	if _, ok := engine.Get[*group](tx, groupID); !ok {
		return nil, false
	}
	for _, r := range under[*rule](tx, groupID) {
		switch {
		case r.Egress || r.IPv4 != "0.0.0.0/0" && r.IPv6 != "::/0":
		case r.Protocol == "-1":
			ranges = append(ranges, [2]int32{0, 65535})
		case r.Protocol == "tcp" || r.Protocol == "udp": // the others have no ports
			ranges = append(ranges, [2]int32{r.From, r.To})
		}
	}
	return ranges, true
}

// stored returns a row that another row names, and that therefore exists.
func stored[T lifecycle.Resource](tx *engine.Tx, id string) T {
	r, _ := engine.Get[T](tx, id)
	return r
}

// under returns the rows with a facet, oldest first.
func under[T lifecycle.Resource](tx *engine.Tx, facet string) []T {
	rows, _, _ := engine.Page(tx, engine.Query[T]{Facets: []string{facet}, OldestFirst: true})
	return rows
}
