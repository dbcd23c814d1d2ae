package ec2

import "cmp"

// maxRules is the most to which AWS raises the quota of a group, in each direction.
const maxRules = 1000

type ruleView struct {
	*rule
	ID         string `xml:"securityGroupRuleId" filter:"security-group-rule-id"`
	ARN        string `xml:"securityGroupRuleArn"`
	Owner      string `xml:"groupOwnerId"`
	Referenced *peer  `xml:"referencedGroupInfo"`
}

func (r *rule) view(c call) ruleView {
	v := ruleView{rule: r, ID: r.ID, ARN: arnOf(c, r), Owner: c.Account}
	if r.Peer.Group != "" {
		v.Referenced = &r.Peer
	}
	return v
}

// flows returns the group's rules by what they allow.
func (g *group) flows(c call) map[flow]*rule {
	flows := map[flow]*rule{}
	for _, r := range under[*rule](c.Tx, g.ID) {
		flows[r.flow] = r
	}
	return flows
}

// rule returns one of the group's rules by its id.
func (g *group) rule(c call, id string) (*rule, error) {
	r, err := get[*rule](c, id)
	if err == nil && r.Group != g.ID {
		err = r.class().notFound(id)
	}
	return r, err
}

type authorization struct {
	permissionInput
	tagged
}

type authorized struct {
	done
	Rules []ruleView `xml:"securityGroupRuleSet>item"`
}

func (in *authorization) authorize(c call, egress bool) (*authorized, error) {
	g, rules, err := in.rules(c, egress)
	tags, badTags := in.tagsFor(&rule{})
	if err := cmp.Or(err, badTags); err != nil {
		return nil, err
	}
	if len(in.Permissions) == 0 && len(rules) == 0 {
		return nil, refuse("MissingParameter", "The request must contain the parameter ipPermissions")
	}
	flows := g.flows(c)
	for _, r := range rules {
		if old := flows[r.flow]; old != nil && old.ID == "" {
			return nil, invalid("The same permission must not appear multiple times")
		} else if old != nil {
			return nil, r.duplicate()
		}
		if err := g.checkPeer(c, r); err != nil {
			return nil, err
		}
		flows[r.flow] = r
	}
	count := 0
	for f := range flows {
		if f.Egress == egress {
			count++
		}
	}
	if count > maxRules {
		return nil, refuse("RulesPerSecurityGroupLimitExceeded", "The maximum number of rules per security group has been reached.")
	}
	out := &authorized{done: done{true}}
	for _, r := range rules {
		out.Rules = append(out.Rules, add(c, r, tags).view(c))
	}
	return out, nil
}

type (
	authorizeSecurityGroupIngressInput struct{ authorization }
	authorizeSecurityGroupEgressInput  struct{ authorization }
)

func authorizeSecurityGroupIngress(c call, in *authorizeSecurityGroupIngressInput) (*authorized, error) {
	return in.authorize(c, false)
}

func authorizeSecurityGroupEgress(c call, in *authorizeSecurityGroupEgressInput) (*authorized, error) {
	return in.authorize(c, true)
}

// described names a rule by its id, and gives it a description.
type described struct {
	ID          string `query:"SecurityGroupRuleId,required"`
	Description string
}

// existing returns the stored rules that a request names, as permissions or by id, with the
// description that it gives each.
func (in *permissionInput) existing(c call, egress bool, named []described) (map[*rule]string, error) {
	g, rules, err := in.rules(c, egress)
	if err != nil {
		return nil, err
	}
	found, flows := map[*rule]string{}, g.flows(c)
	for _, r := range rules {
		if flows[r.flow] == nil {
			return nil, refuse("InvalidPermission.NotFound", "The specified rule does not exist in this security group.")
		}
		found[flows[r.flow]] = r.Description
	}
	for _, d := range named {
		r, err := g.rule(c, d.ID)
		if err == nil && r.Egress != egress {
			err = r.class().notFound(d.ID)
		}
		if err := cmp.Or(err, checkText(d.Description, "rule", "description")); err != nil {
			return nil, err
		}
		found[r] = d.Description
	}
	return found, nil
}

type revocation struct {
	permissionInput
	IDs []string `query:"SecurityGroupRuleId"`
}

func (in *revocation) revoke(c call, egress bool) (*done, error) {
	var named []described
	for _, id := range in.IDs {
		named = append(named, described{ID: id})
	}
	rules, err := in.existing(c, egress, named)
	for r := range rules {
		c.Remove(r)
	}
	return &done{true}, err
}

type (
	revokeSecurityGroupIngressInput struct{ revocation }
	revokeSecurityGroupEgressInput  struct{ revocation }
)

func revokeSecurityGroupIngress(c call, in *revokeSecurityGroupIngressInput) (*done, error) {
	return in.revoke(c, false)
}

func revokeSecurityGroupEgress(c call, in *revokeSecurityGroupEgressInput) (*done, error) {
	return in.revoke(c, true)
}

type redescription struct {
	permissionInput
	Rules []described `query:"SecurityGroupRuleDescription"`
}

func (in *redescription) update(c call, egress bool) (*done, error) {
	rules, err := in.existing(c, egress, in.Rules)
	for r, description := range rules {
		r.Description = description
		c.Touch(r)
	}
	return &done{true}, err
}

type (
	updateSecurityGroupRuleDescriptionsIngressInput struct{ redescription }
	updateSecurityGroupRuleDescriptionsEgressInput  struct{ redescription }
)

func updateSecurityGroupRuleDescriptionsIngress(c call, in *updateSecurityGroupRuleDescriptionsIngressInput) (*done, error) {
	return in.update(c, false)
}

func updateSecurityGroupRuleDescriptionsEgress(c call, in *updateSecurityGroupRuleDescriptionsEgressInput) (*done, error) {
	return in.update(c, true)
}

type describeSecurityGroupRulesInput struct {
	listing
	IDs []string `query:"SecurityGroupRuleId"`
}

type ruleList struct {
	Items []ruleView `xml:"securityGroupRuleSet>item"`
	more
}

func describeSecurityGroupRules(c call, in *describeSecurityGroupRulesInput) (*ruleList, error) {
	views, end, err := describe(c, in.listing, in.IDs, (*rule).view,
		index[*rule]{"security-group-rule-id", byID[*rule]}, index[*rule]{"group-id", under[*rule]})
	return &ruleList{views, end}, err
}

type modifySecurityGroupRulesInput struct {
	groupRef
	Updates []struct {
		ID   string `query:"SecurityGroupRuleId,required"`
		Rule struct {
			ports
			CidrIpv4, CidrIpv6, Description string
			PrefixList                      string `query:"PrefixListId" range:"0..255"`
			Group                           string `query:"ReferencedGroupId"`
		} `query:"SecurityGroupRule,required"`
	} `query:"SecurityGroupRule,required"`
}

func modifySecurityGroupRules(c call, in *modifySecurityGroupRulesInput) (*done, error) {
	g, err := in.group(c)
	if err != nil {
		return nil, err
	}
	updates := map[*rule]*rule{}
	for _, u := range in.Updates {
		old, err := g.rule(c, u.ID)
		if err != nil {
			return nil, err
		}
		s := source{IPv4: u.Rule.CidrIpv4, IPv6: u.Rule.CidrIpv6, PrefixList: u.Rule.PrefixList, Group: u.Rule.Group, Description: u.Rule.Description}
		if s.Group == old.Peer.Group {
			s.Owner = old.Peer.Owner
		}
		if updates[old], err = g.newRule(c, old.Egress, u.Rule.ports, s); err == nil {
			err = g.checkPeer(c, updates[old])
		}
		if err != nil {
			return nil, err
		}
	}
	seen := map[flow]bool{}
	for _, r := range under[*rule](c.Tx, g.ID) {
		if r = cmp.Or(updates[r], r); seen[r.flow] {
			return nil, r.duplicate()
		}
		seen[r.flow] = true
	}
	for old, r := range updates {
		old.flow, old.Description = r.flow, r.Description
		c.Touch(old)
	}
	return &done{true}, nil
}
