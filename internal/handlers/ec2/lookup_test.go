package ec2

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// inNewVPC runs a test within one request to a new account.
func inNewVPC(t *testing.T, test func(c call, v *vpc)) {
	e := must(engine.Open(engine.Options{Settings: lifecycle.Settings{Timing: must(lifecycle.Profile("instant"))}}))
	defer e.Close()
	err := e.Do(handlers.DefaultAccount, handlers.DefaultRegion, "", func(tx *engine.Tx) error {
		c := &handlers.Call{Tx: tx}
		test(c, must(createVpc(c, &createVpcInput{CidrBlock: "10.0.0.0/16"})).VPC.vpc)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestSubnetIsPublicByItsRouteTableOrItsAddresses(t *testing.T) {
	inNewVPC(t, func(c call, v *vpc) {
		s := must(createSubnet(c, &createSubnetInput{vpcRef: vpcRef{v.ID}, CidrBlock: "10.0.1.0/24", AvailabilityZone: "us-east-1b"})).Subnet.subnet
		expect := func(when string, public bool) {
			want := SubnetInfo{netip.MustParsePrefix("10.0.1.0/24"), "us-east-1b", public}
			if got, _ := LookupSubnet(c.Tx, s.ID); got != want {
				t.Errorf("%s: got %v, want %v", when, got, want)
			}
		}
		expect("new", false)
		g, main := add(c, &gateway{member{VPC: v.ID}}, nil), under[*routeTable](c.Tx, v.ID)[0]
		main.Routes = append(main.Routes, route{destination{DestinationCidrBlock: anywhere}, target{Gateway: g.ID}})
		expect("routed by the main table", true)
		add(c, newRouteTable(v), nil).associate(c, s.ID)
		expect("with a table of its own", false)
		s.MapPublicIP = true
		expect("mapping public addresses", true)
	})
}

func TestOpenPortsAreInboundAndFromAnywhere(t *testing.T) {
	inNewVPC(t, func(c call, v *vpc) {
		id := under[*group](c.Tx, v.ID)[0].ID
		for _, f := range []flow{
			{Protocol: "tcp", From: 22, To: 23, IPv4: anywhere},
			{Protocol: "tcp", From: 80, To: 80, IPv4: "10.0.0.0/8"},
			{Protocol: "icmp", From: 8, To: -1, IPv4: anywhere},
			{Protocol: "-1", From: -1, To: -1, IPv6: "::/0"},
		} {
			add(c, &rule{Group: id, flow: f}, nil)
		}
		if got, _ := OpenPorts(c.Tx, id); !slices.Equal(got, [][2]int32{{22, 23}, {0, 65535}}) {
			t.Errorf("got %v", got)
		}
		if _, ok := OpenPorts(c.Tx, "sg-0"); ok {
			t.Error("found a group that does not exist")
		}
	})
}
