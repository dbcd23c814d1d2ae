// Package catalog knows EMR's releases and instance types.
package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Release is one release label.
type Release struct {
	Label   string
	Version Version
	// Applications are in the order in which DescribeReleaseLabel gives them.
	Applications []Application
	// Clusters and Serverless say where the label can be used; Listed, that ListReleaseLabels has it.
	Clusters, Serverless, Listed bool
}

// Application is a program in a release.
type Application struct{ Name, Version string }

// Application finds a program by its name, in any letter case.
func (r *Release) Application(name string) *Application {
	for i := range r.Applications {
		if strings.EqualFold(r.Applications[i].Name, name) {
			return &r.Applications[i]
		}
	}
	return nil
}

// Version is a label's number, in a form that compares: 5.30.1 is 5_030_001.
type Version int

// V returns the Version of major.minor.0.
func V(major, minor int) Version { return Version(major*1_000_000 + minor*1000) }

// Major is the release series.
func (v Version) Major() int { return int(v / 1_000_000) }

// VersionOf reads the number in a label such as emr-7.2.0 or emr-spark-8.0-preview. It is zero if there is none.
func VersionOf(label string) (v Version) {
	number, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(label, "emr-"), "spark-"), "-")
	for range 3 {
		var part string
		part, number, _ = strings.Cut(number, ".")
		n, _ := strconv.Atoi(part) // a missing part is zero
		v = v*1000 + Version(n)
	}
	return v
}

// InstanceType is an EC2 instance type that EMR offers.
type InstanceType struct {
	Name                                             string
	VCPU, StorageGB, Disks                           int32
	MemoryGB                                         float32
	Family, Architecture                             string
	Only64Bit, EBSOptimizable, EBSOptimized, EBSOnly bool

	// since and missing are comma-separated labels without "emr-". With no since, every release has the type.
	since, missing string
}

// Supports reports whether a release offers the type. A series newer than the catalogue is
// taken to offer what the newest known one does.
func (t *InstanceType) Supports(r *Release) bool {
	if t.since == "" || r.Version.Major() > newestSeries {
		return true
	}
	if slices.Contains(strings.Split(t.missing, ","), strings.TrimPrefix(r.Label, "emr-")) {
		return false
	}
	for first := range strings.SplitSeq(t.since, ",") {
		// Nothing was recorded before 4.2.0.
		if v := VersionOf(first); v.Major() == r.Version.Major() && v <= max(r.Version, V(4, 2)) {
			return true
		}
	}
	return false
}

const newestSeries = 8

// Catalog is the built-in releases and instance types, and any that the user added. It does not change.
type Catalog struct {
	releases func() *releases
	types    func() *types
}

type releases struct {
	byLabel map[string]*Release
	listed  []*Release
}

type types struct {
	byName    map[string]*InstanceType
	sorted    []*InstanceType
	byRelease sync.Map // label to []*InstanceType
}

// Builtin returns the built-in catalogue. It is read at its first use, and shared.
func Builtin() *Catalog { return builtin() }

var builtin = sync.OnceValue(func() *Catalog { return build(nil, nil) })

func build(moreReleases []*Release, moreTypes []*InstanceType) *Catalog {
	return &Catalog{
		releases: sync.OnceValue(func() *releases { return indexReleases(append(readReleases(), moreReleases...)) }),
		types:    sync.OnceValue(func() *types { return indexTypes(append(readTypes(), moreTypes...)) }),
	}
}

func indexReleases(all []*Release) *releases {
	index := &releases{byLabel: make(map[string]*Release, len(all))}
	for _, r := range all {
		index.byLabel[r.Label] = r
	}
	index.listed = slices.DeleteFunc(all, func(r *Release) bool { return !r.Listed || index.byLabel[r.Label] != r })
	// AWS lists newest first, and then the emr-spark labels oldest first.
	rank := func(r *Release) Version {
		if strings.HasPrefix(r.Label, "emr-spark-") {
			return r.Version
		}
		return -r.Version
	}
	slices.SortStableFunc(index.listed, func(a, b *Release) int { return cmp.Compare(rank(a), rank(b)) })
	return index
}

func indexTypes(all []*InstanceType) *types {
	index := &types{byName: make(map[string]*InstanceType, len(all))}
	for _, t := range all {
		index.byName[t.Name] = t
	}
	index.sorted = slices.DeleteFunc(all, func(t *InstanceType) bool { return index.byName[t.Name] != t })
	return index
}

// Release returns a release, or nil.
func (c *Catalog) Release(label string) *Release { return c.releases().byLabel[label] }

// Listed returns the releases of ListReleaseLabels, in its order.
func (c *Catalog) Listed() []*Release { return c.releases().listed }

// InstanceType returns an instance type, or nil.
func (c *Catalog) InstanceType(name string) *InstanceType { return c.types().byName[name] }

// InstanceTypes returns the types that a release offers.
func (c *Catalog) InstanceTypes(r *Release) []*InstanceType {
	index := c.types()
	found, ok := index.byRelease.Load(r.Label)
	if !ok {
		found = slices.DeleteFunc(slices.Clone(index.sorted), func(t *InstanceType) bool { return !t.Supports(r) })
		index.byRelease.Store(r.Label, found)
	}
	list, _ := found.([]*InstanceType)
	return list
}
