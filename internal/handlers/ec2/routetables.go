package ec2

import (
	"cmp"
	"slices"

	"github.com/fake-emr/fake-emr/internal/engine"
)

type tableRef struct {
	Table string `query:"RouteTableId,required"`
}

type tableView struct {
	*routeTable
	owned
	ID           string            `xml:"routeTableId" filter:"route-table-id"`
	RouteSet     []routeView       `xml:"routeSet>item" filter:"route."`
	Associations []associationView `xml:"associationSet>item" filter:"association."`
	Propagating  struct{}          `xml:"propagatingVgwSet"`
}

type associationView struct {
	ID      string `xml:"routeTableAssociationId" filter:"route-table-association-id"`
	Table   string `xml:"routeTableId" filter:"route-table-id"`
	Subnet  string `xml:"subnetId,omitempty" filter:"subnet-id"`
	Gateway string `xml:"-" filter:"gateway-id"` // never set: gateways have no route tables here
	Main    bool   `xml:"main" filter:"main"`
	State   string `xml:"associationState>state"`
}

const associated = "associated"

func (t *routeTable) view(c call) tableView {
	v := tableView{routeTable: t, owned: owned{c.Account}, ID: t.ID, RouteSet: t.routeViews(c)}
	for _, a := range under[*association](c.Tx, t.ID) {
		v.Associations = append(v.Associations, associationView{ID: a.ID, Table: t.ID, Subnet: a.Subnet, Main: a.Subnet == "", State: associated})
	}
	return v
}

func newRouteTable(v *vpc) *routeTable {
	local := route{destination{DestinationCidrBlock: v.Range.String()}, target{Gateway: localGateway}}
	return &routeTable{member: member{VPC: v.ID}, Routes: []route{local}}
}

type createRouteTableInput struct {
	vpcRef
	tagged
	ClientToken string `range:"0..128"`
}

type tableOutput struct {
	Table tableView `xml:"routeTable"`
}

func createRouteTable(c call, in *createRouteTableInput) (*tableOutput, error) {
	v, err := get[*vpc](c, in.VPC)
	if err != nil {
		return nil, err
	}
	for _, t := range under[*routeTable](c.Tx, v.ID) {
		if in.ClientToken != "" && t.ClientToken == in.ClientToken {
			return &tableOutput{t.view(c)}, nil
		}
	}
	t := newRouteTable(v)
	t.ClientToken = in.ClientToken
	if err := in.create(c, t); err != nil {
		return nil, err
	}
	return &tableOutput{t.view(c)}, nil
}

type describeRouteTablesInput struct {
	listing
	IDs []string `query:"RouteTableId"`
}

type tableList struct {
	Items []tableView `xml:"routeTableSet>item"`
	more
}

func describeRouteTables(c call, in *describeRouteTablesInput) (*tableList, error) {
	indexes := append([]index[*routeTable]{
		{"association.route-table-association-id", tableOfAssociation}, {"association.subnet-id", tableOfSubnet},
	}, inVPC[*routeTable]("route-table-id")...)
	views, end, err := describe(c, in.listing, in.IDs, (*routeTable).view, indexes...)
	return &tableList{views, end}, err
}

func tableOfAssociation(tx *engine.Tx, id string) []*routeTable {
	if a, ok := engine.Get[*association](tx, id); ok {
		return byID[*routeTable](tx, a.Table)
	}
	return nil
}

func tableOfSubnet(tx *engine.Tx, id string) []*routeTable {
	if s, ok := engine.Get[*subnet](tx, id); ok {
		return tableOfAssociation(tx, s.Association)
	}
	return nil
}

type deleteRouteTableInput struct{ tableRef }

func deleteRouteTable(c call, in *deleteRouteTableInput) (*done, error) {
	return change(c, in.Table, func(t *routeTable) error {
		if engine.Count[*association](c.Tx, t.ID) > 0 {
			return hasDependencies("routeTable", t.ID)
		}
		for _, e := range under[*endpoint](c.Tx, t.VPC) {
			if slices.Contains(e.Tables, t.ID) {
				e.Tables = edited(e.Tables, nil, []string{t.ID})
				c.Touch(e)
			}
		}
		c.Remove(t)
		return nil
	})
}

type associateRouteTableInput struct {
	tableRef
	Gateway string `query:"GatewayId,unserved"`
	subnetRef
}

type associationOutput struct {
	ID    string `xml:"associationId,omitempty"`
	NewID string `xml:"newAssociationId,omitempty"`
	State string `xml:"associationState>state"`
}

func associateRouteTable(c call, in *associateRouteTableInput) (*associationOutput, error) {
	t, err := get[*routeTable](c, in.Table)
	s, noSubnet := get[*subnet](c, in.Subnet)
	switch err = cmp.Or(err, noSubnet); {
	case err != nil:
		return nil, err
	case s.VPC != t.VPC:
		return nil, differentNetworks("route table "+t.ID, "subnet "+s.ID)
	case s.Association == "":
		t.associate(c, s.ID)
	case stored[*association](c.Tx, s.Association).Table != t.ID:
		return nil, refuse("Resource.AlreadyAssociated", "the specified association for route table %s conflicts with an existing association", t.ID)
	}
	return &associationOutput{ID: s.Association, State: associated}, nil
}

// associate makes the table a subnet's, or with no subnet the main one, and returns the association's id.
func (t *routeTable) associate(c call, subnetID string) string {
	id := add(c, &association{Table: t.ID, Subnet: subnetID}, nil).ID
	if s, ok := engine.Get[*subnet](c.Tx, subnetID); ok {
		s.Association = id
		c.Touch(s)
	} else {
		v := stored[*vpc](c.Tx, t.VPC)
		v.Main = id
		c.Touch(v)
	}
	return id
}

type disassociateRouteTableInput struct {
	Association string `query:"AssociationId,required"`
}

func disassociateRouteTable(c call, in *disassociateRouteTableInput) (*done, error) {
	return change(c, in.Association, func(a *association) error {
		if a.Subnet == "" {
			return invalid("cannot disassociate the main route table association %s", a.ID)
		}
		s := stored[*subnet](c.Tx, a.Subnet)
		s.Association = ""
		c.Touch(s)
		c.Remove(a)
		return nil
	})
}

type replaceRouteTableAssociationInput struct {
	disassociateRouteTableInput
	tableRef
}

func replaceRouteTableAssociation(c call, in *replaceRouteTableAssociationInput) (*associationOutput, error) {
	old, err := get[*association](c, in.Association)
	t, noTable := get[*routeTable](c, in.Table)
	if err := cmp.Or(err, noTable); err != nil {
		return nil, err
	}
	if stored[*routeTable](c.Tx, old.Table).VPC != t.VPC {
		return nil, differentNetworks("route table association "+old.ID, "route table "+t.ID)
	}
	c.Remove(old)
	return &associationOutput{NewID: t.associate(c, old.Subnet), State: associated}, nil
}
