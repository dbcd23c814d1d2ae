package cluster

import (
	"cmp"
	"encoding/binary"
	"iter"
	"net/netip"
	"slices"
	"strconv"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

// Network is where a cluster's instances are.
type Network struct {
	// Zone is empty if nothing chose one.
	Zone string
	// Subnet is the one chosen from those requested, if any were.
	Subnet string
	// Range is the subnet's, if the companion EC2 knows it.
	Range   netip.Prefix
	Private bool
}

// Zone is the cluster's availability zone.
func (c *Cluster) Zone() string {
	if c.Network.Zone == "" {
		return c.Region + "a"
	}
	return c.Network.Zone
}

// instancePart is a part of a cluster's id space that its pools do not reach.
const instancePart = 255

// Instance is one member of a batch.
type Instance struct {
	*Batch
	Pool    *Pool
	Ordinal int
	cluster *Cluster
	base    uint64
}

func (c *Cluster) instance(e *lifecycle.Env, p *Pool, b *Batch, ordinal int) Instance {
	return Instance{b, p, ordinal, c, e.IDs.Number(c.Seq, instancePart)}
}

func (i Instance) number() uint64 { return lifecycle.Mix(i.base + uint64(i.Ordinal)) }

// ID is the instance's id in EMR.
func (i Instance) ID() string { return "ci-" + lifecycle.Base36(lifecycle.Mix(i.number()), 13) }

// EC2ID is its id in EC2.
func (i Instance) EC2ID() string { return lifecycle.Hex("i-", i.number()) }

// VolumeID is the id of one of its volumes.
func (i Instance) VolumeID(n int) string {
	return lifecycle.Hex("vol-", lifecycle.Mix(i.number()+uint64(n)+1))
}

// PrivateIP is its address in the subnet, or in the default VPC's range.
func (i Instance) PrivateIP() netip.Addr {
	if subnet := i.cluster.Network.Range; subnet.IsValid() {
		return i.addressIn(subnet)
	}
	return i.addressIn(netip.PrefixFrom(netip.AddrFrom4([4]byte{172, 31}), 16))
}

// PublicIP is its public address, if it has one. It is in 198.18.0.0/15, which is reserved for
// tests, so a client that tries it reaches no stranger.
func (i Instance) PublicIP() (netip.Addr, bool) {
	return i.addressIn(netip.PrefixFrom(netip.AddrFrom4([4]byte{198, 18}), 15)), !i.cluster.Network.Private
}

// addressIn gives a cluster's instances consecutive addresses, leaving out the five that AWS reserves.
func (i Instance) addressIn(network netip.Prefix) netip.Addr {
	usable := uint64(1)<<(32-network.Bits()) - 5
	start := network.Masked().Addr().As4()
	binary.BigEndian.PutUint32(start[:], binary.BigEndian.Uint32(start[:])+4+uint32((i.base%usable+uint64(i.Ordinal))%usable))
	return netip.AddrFrom4(start)
}

// PrivateDNS is its name within the VPC.
func (i Instance) PrivateDNS() string {
	return i.dns("ip-", i.PrivateIP(), ".ec2.internal", ".compute.internal")
}

// PublicDNS is its public name, or empty.
func (i Instance) PublicDNS() string {
	if address, ok := i.PublicIP(); ok {
		return i.dns("ec2-", address, ".compute-1.amazonaws.com", ".compute.amazonaws.com")
	}
	return ""
}

func (i Instance) dns(prefix string, address netip.Addr, inVirginia, elsewhere string) string {
	name := append(make([]byte, 0, 96), prefix...)
	for _, part := range address.As4() {
		name = append(strconv.AppendUint(name, uint64(part), 10), '-')
	}
	if name = name[:len(name)-1]; i.cluster.Region == "us-east-1" {
		return string(append(name, inVirginia...))
	}
	return string(name) + "." + i.cluster.Region + elsewhere
}

// Primary returns the first primary node that exists or, once all are gone, the one that went last.
func (c *Cluster) Primary(e *lifecycle.Env) (primary Instance, ok bool) {
	p := c.Pool(Master)
	for i := range p.Batches {
		if b := &p.Batches[i]; b.State != Awaiting && (!ok || primary.Ended != 0 && (b.Ended == 0 || b.Ended > primary.Ended)) {
			primary, ok = c.instance(e, p, b, b.First), true
		}
	}
	return primary, ok
}

// Instances yields the instances of the batches that pass keep, in launch order, from an ordinal on.
func (c *Cluster) Instances(e *lifecycle.Env, from int, keep func(*Pool, *Batch) bool) iter.Seq[Instance] {
	var batches []Instance
	for _, p := range c.Pools {
		for i := range p.Batches {
			if b := &p.Batches[i]; b.First+b.Count > from && keep(p, b) {
				batches = append(batches, c.instance(e, p, b, max(b.First, from)))
			}
		}
	}
	slices.SortFunc(batches, func(a, b Instance) int { return cmp.Compare(a.First, b.First) })
	return func(yield func(Instance) bool) {
		for _, instance := range batches {
			for ; instance.Ordinal < instance.First+instance.Count; instance.Ordinal++ {
				if !yield(instance) {
					return
				}
			}
		}
	}
}

// Exists reports whether the batch's instances have come to exist and not ended.
func (b *Batch) Exists() bool { return b.State != Awaiting && b.Ended == 0 }

// FindInstances returns the existing instances with the ids, of either form, and the first id that it could not find.
// With a pool, it looks only there.
func (c *Cluster) FindInstances(e *lifecycle.Env, within *Pool, ids []string) (found []Instance, missing string) {
	if len(ids) == 0 {
		return nil, ""
	}
	wanted := make(map[string]bool, len(ids))
	for _, id := range ids {
		wanted[id] = true
	}
	for instance := range c.Instances(e, 0, func(p *Pool, b *Batch) bool { return (within == nil || p == within) && b.Exists() }) {
		if ec2, own := instance.EC2ID(), instance.ID(); wanted[ec2] || wanted[own] {
			delete(wanted, ec2)
			delete(wanted, own)
			if found = append(found, instance); len(wanted) == 0 {
				return found, ""
			}
		}
	}
	return found, cmp.Or(ids[slices.IndexFunc(ids, func(id string) bool { return wanted[id] })], `""`)
}

func (c *Cluster) ordinals(e *lifecycle.Env, p *Pool, ids []string) (ordinals []int) {
	found, _ := c.FindInstances(e, p, ids)
	for _, instance := range found {
		ordinals = append(ordinals, instance.Ordinal)
	}
	return ordinals
}

// change applies fn to instances that were found together, a run of neighbours at a time.
func change(instances []Instance, fn func(*Pool, *Batch)) {
	for len(instances) > 0 {
		first, count := instances[0], 1
		for count < len(instances) && instances[count].Batch == first.Batch && instances[count].Ordinal == first.Ordinal+count {
			count++
		}
		fn(first.Pool, first.Pool.isolate(first.Ordinal, count))
		instances = instances[count:]
	}
}
