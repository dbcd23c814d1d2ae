package ec2

import "github.com/fake-emr/fake-emr/internal/engine"

type gatewayRef struct {
	Gateway string `query:"InternetGatewayId,required"`
}

type gatewayView struct {
	*object
	owned
	ID          string       `xml:"internetGatewayId" filter:"internet-gateway-id"`
	Attachments []attachment `xml:"attachmentSet>item" filter:"attachment."`
}

type attachment struct {
	VPC   string `xml:"vpcId" filter:"vpc-id"`
	State string `xml:"state" filter:"state"`
}

func (g *gateway) view(c call) gatewayView {
	v := gatewayView{object: &g.object, owned: owned{c.Account}, ID: g.ID}
	if g.VPC != "" {
		v.Attachments = []attachment{{g.VPC, "available"}}
	}
	return v
}

type createInternetGatewayInput struct{ tagged }

type gatewayOutput struct {
	Gateway gatewayView `xml:"internetGateway"`
}

func createInternetGateway(c call, in *createInternetGatewayInput) (*gatewayOutput, error) {
	g := &gateway{}
	err := in.create(c, g)
	return &gatewayOutput{g.view(c)}, err
}

type describeInternetGatewaysInput struct {
	listing
	IDs []string `query:"InternetGatewayId"`
}

type gatewayList struct {
	Items []gatewayView `xml:"internetGatewaySet>item"`
	more
}

func describeInternetGateways(c call, in *describeInternetGatewaysInput) (*gatewayList, error) {
	views, end, err := describe(c, in.listing, in.IDs, (*gateway).view,
		index[*gateway]{"internet-gateway-id", byID[*gateway]}, index[*gateway]{"attachment.vpc-id", under[*gateway]})
	return &gatewayList{views, end}, err
}

type attachInternetGatewayInput struct {
	gatewayRef
	vpcRef
}

func attachInternetGateway(c call, in *attachInternetGatewayInput) (*done, error) {
	return change(c, in.Gateway, func(g *gateway) error {
		switch _, err := get[*vpc](c, in.VPC); {
		case err != nil:
			return err
		case g.VPC != "":
			return refuse("Resource.AlreadyAssociated", "resource %s is already attached to network %s", g.ID, g.VPC)
		case engine.Count[*gateway](c.Tx, in.VPC) > 0:
			return invalid("Network %s already has an internet gateway attached", in.VPC)
		}
		g.VPC = in.VPC
		return nil
	})
}

type detachInternetGatewayInput attachInternetGatewayInput

func detachInternetGateway(c call, in *detachInternetGatewayInput) (*done, error) {
	return change(c, in.Gateway, func(g *gateway) error {
		if g.VPC == "" || g.VPC != in.VPC {
			return refuse("Gateway.NotAttached", "resource %s is not attached to network %.255s", g.ID, in.VPC)
		}
		g.VPC = ""
		return nil
	})
}

type deleteInternetGatewayInput struct{ gatewayRef }

func deleteInternetGateway(c call, in *deleteInternetGatewayInput) (*done, error) {
	return change(c, in.Gateway, func(g *gateway) error {
		if g.VPC != "" {
			return hasDependencies("internetGateway", g.ID)
		}
		c.Remove(g)
		return nil
	})
}
