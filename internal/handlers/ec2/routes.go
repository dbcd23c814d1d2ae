package ec2

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fake-emr/fake-emr/internal/engine"
)

const (
	localGateway = "local"
	// maxRoutes is the most to which AWS raises the quota of a table.
	maxRoutes = 1000
)

type routeView struct {
	route
	State  string `xml:"state" filter:"state"`
	Origin string `xml:"origin" filter:"origin"`
}

// routeViews adds the routes of gateway endpoints to the table's own, of which the first is the local one.
func (t *routeTable) routeViews(c call) (views []routeView) {
	for _, r := range t.Routes {
		v := routeView{r, "active", "CreateRoute"}
		if !t.reaches(c.Tx, r.target) {
			v.State = "blackhole"
		}
		views = append(views, v)
	}
	views[0].Origin = "CreateRouteTable"
	for _, e := range under[*endpoint](c.Tx, t.VPC) {
		if slices.Contains(e.Tables, t.ID) {
			r := route{destination{DestinationPrefixList: prefixListID(e.Service)}, target{Gateway: e.ID}}
			views = append(views, routeView{r, "active", "CreateRoute"})
		}
	}
	return views
}

func (t target) toInternet() bool { return strings.HasPrefix(t.Gateway, "igw-") }

// reaches reports whether a target is in the table's VPC. Only internet gateways are stored, so
// any other target is taken on trust.
func (t *routeTable) reaches(tx *engine.Tx, to target) bool {
	g, ok := engine.Get[*gateway](tx, to.Gateway)
	return !to.toInternet() || ok && g.VPC == t.VPC
}

// routeRef names a route by its table and destination.
type routeRef struct {
	tableRef
	destination
}

// edit changes the table, given the route's place in it or -1.
func (in *routeRef) edit(c call, edit func(t *routeTable, at int) error) (*done, error) {
	if given(in.DestinationCidrBlock, in.DestinationIpv6CidrBlock, in.DestinationPrefixList) != 1 {
		return nil, refuse("MissingParameter", "The request must contain exactly one of destinationCidrBlock, destinationIpv6CidrBlock and destinationPrefixListId")
	}
	if err := cmp.Or(canonicalise(&in.DestinationCidrBlock, "destinationCidrBlock", false),
		canonicalise(&in.DestinationIpv6CidrBlock, "destinationIpv6CidrBlock", true)); err != nil {
		return nil, err
	}
	return change(c, in.Table, func(t *routeTable) error {
		return edit(t, slices.IndexFunc(t.Routes, func(r route) bool { return r.destination == in.destination }))
	})
}

func (d destination) text() string {
	return cmp.Or(d.DestinationCidrBlock, d.DestinationIpv6CidrBlock, d.DestinationPrefixList)
}

type routeInput struct {
	routeRef
	target
	LocalTarget bool
	Instance    string `query:"InstanceId,unserved"`
	Endpoint    string `query:"VpcEndpointId,unserved"`
	Outpost     string `query:"LocalGatewayId,unserved"`
	Carrier     string `query:"CarrierGatewayId,unserved"`
	CoreNetwork string `query:"CoreNetworkArn,unserved"`
}

func (in *routeInput) checkTarget(c call, t *routeTable) error {
	if given(in.Gateway, in.NATGateway, in.TransitGateway, in.EgressOnlyGateway, in.Peering, in.Interface) != 1 {
		return refuse("MissingParameter", "The request must contain exactly one of gatewayId, natGatewayId, networkInterfaceId, "+
			"vpcPeeringConnectionId, egressOnlyInternetGatewayId and transitGatewayId")
	}
	if t.reaches(c.Tx, in.target) {
		return nil
	}
	if _, ok := engine.Get[*gateway](c.Tx, in.Gateway); !ok {
		return class{code: "InvalidGatewayID", noun: "gateway ID"}.notFound(in.Gateway)
	}
	return differentNetworks("route table "+t.ID, "network gateway "+in.Gateway)
}

type createRouteInput struct{ routeInput }

func createRoute(c call, in *createRouteInput) (*done, error) {
	return in.edit(c, func(t *routeTable, at int) error {
		switch err := in.checkTarget(c, t); {
		case err != nil:
			return err
		case at >= 0 && t.Routes[at].target != in.target:
			return refuse("RouteAlreadyExists", "The route identified by %s already exists.", in.text())
		case at >= 0:
		case len(t.Routes) > maxRoutes:
			return refuse("RouteLimitExceeded", "The maximum number of routes has been reached.")
		default:
			t.Routes = append(t.Routes, route{in.destination, in.target})
		}
		return nil
	})
}

type replaceRouteInput struct{ routeInput }

func replaceRoute(c call, in *replaceRouteInput) (*done, error) {
	if in.LocalTarget {
		in.Gateway = localGateway
	}
	return in.edit(c, func(t *routeTable, at int) error {
		if at < 0 {
			return invalid("There is no route defined for '%s' in the route table. Use CreateRoute instead.", in.text())
		}
		err := in.checkTarget(c, t)
		if err == nil {
			t.Routes[at].target = in.target
		}
		return err
	})
}

type deleteRouteInput struct{ routeRef }

func deleteRoute(c call, in *deleteRouteInput) (*done, error) {
	return in.edit(c, func(t *routeTable, at int) error {
		switch at {
		case -1:
			return refuse("InvalidRoute.NotFound", "no route with destination-cidr-block %s in route table %s", in.text(), t.ID)
		case 0:
			return invalid("cannot remove local route %s in route table %s", in.text(), t.ID)
		}
		t.Routes = slices.Delete(t.Routes, at, at+1)
		return nil
	})
}
