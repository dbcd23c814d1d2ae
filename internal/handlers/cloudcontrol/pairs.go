package cloudcontrol

import (
	"cmp"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/fake-emr/fake-emr/internal/engine"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// pair is how CloudFormation writes an entry of a map.
type pair[V any] struct {
	Key   string `cc:"required"`
	Value V      `cc:"required"`
}

func toMap[V any](pairs []pair[V]) map[string]V {
	if pairs == nil {
		return nil
	}
	m := make(map[string]V, len(pairs))
	for _, p := range pairs {
		m[p.Key] = p.Value
	}
	return m
}

func keysOf[V any](pairs []pair[V]) []string {
	return handlers.Map(pairs, func(p pair[V]) string { return p.Key })
}

// toPairs lists a map in the given order of keys, and any other keys after those, sorted.
func toPairs[V any](m map[string]V, order []string) (pairs []pair[V]) {
	place := func(key string) uint { return uint(slices.Index(order, key)) } // an absent key wraps round to last
	keys := slices.SortedFunc(maps.Keys(m), func(a, b string) int { return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a, b)) })
	for _, key := range keys {
		pairs = append(pairs, pair[V]{key, m[key]})
	}
	return pairs
}

// keyOrder remembers how a client ordered the lists that its API keeps as maps. Terraform patches
// by position, as in /Tags/0/Value, and in any other order that would change the wrong entry.
type keyOrder struct {
	lifecycle.Row
	Lists map[string][]string
}

func (*keyOrder) Kind() string { return "cloud-control-order" }

func orderOf(c *call, id string) map[string][]string {
	if order, ok := engine.Get[*keyOrder](c.Tx, "order "+id); ok {
		return order.Lists
	}
	return nil
}

func setOrder(c *call, id string, lists map[string][]string) {
	order, ok := engine.Get[*keyOrder](c.Tx, "order "+id)
	if !ok {
		order = &keyOrder{}
		c.Add(order, c.Find(id))
		order.ID = "order " + id
	}
	order.Lists = lists
	c.Touch(order)
}

// tagger changes one resource's tags through its API.
type tagger struct {
	add    func(map[string]string) error
	remove func([]string) error
}

// around changes the tags and then the rest. If either is refused, the tags are as they were.
func (t tagger) around(before, after []tagPair, rest func() error) error {
	from, to := tagMap(before), tagMap(after)
	err := t.move(from, to)
	if err == nil {
		err = rest()
	}
	if err != nil {
		_ = t.move(to, from) // back to tags that were valid
	}
	return err
}

func (t tagger) move(from, to map[string]string) error {
	gone := slices.DeleteFunc(slices.Sorted(maps.Keys(from)), func(key string) bool { _, kept := to[key]; return kept })
	changed := maps.Clone(to)
	maps.DeleteFunc(changed, func(key, value string) bool { old, had := from[key]; return had && old == value })
	var removeErr, addErr error
	if len(gone) > 0 {
		removeErr = t.remove(gone)
	}
	if len(changed) > 0 {
		addErr = t.add(changed)
	}
	return cmp.Or(removeErr, addErr)
}

// tagPair has a pointer so that an empty value is still written.
type tagPair = pair[*string]

func tagMap(tags []tagPair) map[string]string { return aws.ToStringMap(toMap(tags)) }
