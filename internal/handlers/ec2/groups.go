package ec2

import (
	"cmp"
	"slices"
	"strings"
)

const (
	defaultGroup = "default"
	anywhere     = "0.0.0.0/0"
)

// groupRef names a security group. A name alone means one in the default VPC, and there is none.
type groupRef struct {
	Group     string `query:"GroupId"`
	GroupName string
}

func (in *groupRef) group(c call) (*group, error) {
	switch {
	case in.Group != "":
		return get[*group](c, in.Group)
	case in.GroupName != "":
		return nil, noDefaultVPC()
	}
	return nil, refuse("MissingParameter", "The request must contain the parameter groupName or groupId")
}

func noDefaultVPC() error { return refuse("VPCIdNotSpecified", "No default VPC for this user") }

// checkText checks the name or description of a group or a rule. The role is as EC2's error puts it.
func checkText(text, owner, role string) error {
	const marks = ". _-:/()#,@[]+=&;{}!$*"
	foreign := func(r rune) bool {
		return (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z') && !strings.ContainsRune(marks, r)
	}
	if len(text) > 255 || strings.ContainsFunc(text, foreign) {
		return invalid("Invalid %s %s. Valid %[2]ss are strings less than 256 characters from the following set:  a-zA-Z0-9%s", owner, role, marks)
	}
	return nil
}

type createSecurityGroupInput struct {
	tagged
	GroupName        string `query:",required" range:"1..255"`
	GroupDescription string `query:",required"`
	VPC              string `query:"VpcId"`
}

type groupOutput struct {
	done
	ID   string `xml:"groupId"`
	ARN  string `xml:"securityGroupArn"`
	Tags []tag  `xml:"tagSet>item"`
}

func createSecurityGroup(c call, in *createSecurityGroupInput) (*groupOutput, error) {
	if in.VPC == "" {
		return nil, noDefaultVPC()
	}
	_, err := get[*vpc](c, in.VPC)
	switch err = cmp.Or(err, checkText(in.GroupName, "security group", "name"), checkText(in.GroupDescription, "security group", "description")); {
	case err != nil:
		return nil, err
	case strings.HasPrefix(in.GroupName, "sg-"):
		return nil, invalid("Value (%s) for parameter GroupName is invalid. Group names may not be in the format sg-*.", in.GroupName)
	case in.GroupName == defaultGroup:
		return nil, invalid("Cannot use reserved security group name: default")
	case slices.ContainsFunc(under[*group](c.Tx, in.VPC), func(g *group) bool { return strings.EqualFold(g.Name, in.GroupName) }):
		return nil, refuse("InvalidGroup.Duplicate", "The security group '%s' already exists for VPC '%s'", in.GroupName, in.VPC)
	}
	g := &group{member: member{VPC: in.VPC}, Name: in.GroupName, Description: in.GroupDescription}
	if err := in.create(c, g); err != nil {
		return nil, err
	}
	g.allowEgress(c)
	return &groupOutput{done{true}, g.ID, arnOf(c, g), g.Tags}, nil
}

// allowEgress adds the rule with which every group starts.
func (g *group) allowEgress(c call) {
	add(c, &rule{Group: g.ID, flow: flow{Egress: true, Protocol: "-1", From: -1, To: -1, IPv4: anywhere}}, nil)
}

type groupView struct {
	*group
	owned
	ID      string       `xml:"groupId" filter:"group-id"`
	ARN     string       `xml:"securityGroupArn"`
	Ingress []permission `xml:"ipPermissions>item" filter:"ip-permission."`
	Egress  []permission `xml:"ipPermissionsEgress>item" filter:"egress.ip-permission."`
}

func (g *group) view(c call) groupView {
	rules := under[*rule](c.Tx, g.ID)
	return groupView{g, owned{c.Account}, g.ID, arnOf(c, g), permissionsOf(rules, false), permissionsOf(rules, true)}
}

type describeSecurityGroupsInput struct {
	listing
	IDs   []string `query:"GroupId"`
	Names []string `query:"GroupName"`
}

type groupList struct {
	Items []groupView `xml:"securityGroupInfo>item"`
	more
}

func describeSecurityGroups(c call, in *describeSecurityGroupsInput) (*groupList, error) {
	if len(in.Names) > 0 {
		return nil, noDefaultVPC()
	}
	views, end, err := describe(c, in.listing, in.IDs, (*group).view, inVPC[*group]("group-id")...)
	return &groupList{views, end}, err
}

type deleteSecurityGroupInput struct{ groupRef }

func (inUse guard) deleteSecurityGroup(c call, in *deleteSecurityGroupInput) (*done, error) {
	g, err := in.group(c)
	if err != nil {
		return nil, err
	}
	if g.Name == defaultGroup {
		return nil, refuse("CannotDelete", `the specified group: "%s" name: "default" cannot be deleted by a user`, g.ID)
	}
	namesIt := func(other *group) bool {
		return other != g && slices.ContainsFunc(under[*rule](c.Tx, other.ID), func(r *rule) bool { return r.Peer.Group == g.ID })
	}
	if inUse(c.Tx, g.ID) || endpointUses(c, g.VPC, g.ID) || slices.ContainsFunc(under[*group](c.Tx, g.VPC), namesIt) {
		return nil, refuse("DependencyViolation", "resource %s has a dependent object", g.ID)
	}
	g.remove(c)
	return &done{true}, nil
}

func (g *group) remove(c call) {
	removeAll(c, under[*rule](c.Tx, g.ID))
	c.Remove(g)
}
