package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/fake-emr/fake-emr/internal/document"
)

// file is the document that --catalog takes.
type file struct {
	Releases []struct {
		Label string `json:"label"`
		// Like names a release whose applications this one starts from.
		Like         string            `json:"like"`
		Applications map[string]string `json:"applications"`
		Serverless   *bool             `json:"serverless"`
	} `json:"releases"`
	InstanceTypes []struct {
		Type         string  `json:"type"`
		VCPU         int32   `json:"vcpu"`
		MemoryGB     float32 `json:"memoryGB"`
		StorageGB    int32   `json:"storageGB"`
		Disks        int32   `json:"disks"`
		Architecture string  `json:"architecture"`
		Family       string  `json:"family"`
	} `json:"instanceTypes"`
}

func (f *file) Check() *document.Fault {
	label, name := regexp.MustCompile(`^emr-(spark-)?\d{1,3}\.\d{1,3}(\.\d{1,3})?(-\w+)?$`), regexp.MustCompile(`^[a-z0-9-]+\.[a-z0-9-]+$`)
	for i, r := range f.Releases {
		at := fmt.Sprintf("/releases/%d", i)
		switch {
		case !label.MatchString(r.Label):
			return document.Faultf(at+"/label", "%q is not a label such as emr-7.15.0", r.Label)
		case r.Like != "" && Builtin().Release(r.Like) == nil:
			return document.Faultf(at+"/like", "%q is not a built-in release", r.Like)
		case r.Like == "" && len(r.Applications) == 0:
			return document.Faultf(at, "needs applications, or like")
		}
	}
	for i, t := range f.InstanceTypes {
		at := fmt.Sprintf("/instanceTypes/%d", i)
		switch {
		case !name.MatchString(t.Type):
			return document.Faultf(at+"/type", "%q is not a type such as m9g.xlarge", t.Type)
		case t.VCPU < 1 || t.VCPU > 10_000:
			return document.Faultf(at+"/vcpu", "must be between 1 and 10000")
		case t.MemoryGB <= 0:
			return document.Faultf(at+"/memoryGB", "must be more than 0")
		case t.StorageGB < 0 || t.Disks < 0:
			return document.Faultf(at, "storageGB and disks must not be negative")
		case !slices.Contains([]string{"", "X86_64", "AARCH64"}, t.Architecture):
			return document.Faultf(at+"/architecture", "must be X86_64 or AARCH64")
		}
	}
	return nil
}

// Extend returns the built-in catalogue with the releases and types of a YAML or JSON document
// added. An entry with a built-in name replaces that one.
func Extend(data []byte) (*Catalog, error) {
	var f file
	if err := document.Decode(data, &f); err != nil {
		return nil, err
	}
	var moreReleases []*Release
	for _, in := range f.Releases {
		versions := map[string]string{}
		if like := Builtin().Release(in.Like); like != nil {
			for _, app := range like.Applications {
				versions[app.Name] = app.Version
			}
		}
		maps.Copy(versions, in.Applications)
		r := &Release{Label: in.Label, Version: VersionOf(in.Label), Clusters: true, Listed: true, Serverless: in.Serverless == nil || *in.Serverless}
		for _, name := range slices.Sorted(maps.Keys(versions)) {
			r.Applications = append(r.Applications, Application{name, versions[name]})
		}
		moreReleases = append(moreReleases, r)
	}
	var moreTypes []*InstanceType
	for _, in := range f.InstanceTypes {
		moreTypes = append(moreTypes, &InstanceType{
			Name: in.Type, VCPU: in.VCPU, MemoryGB: in.MemoryGB, StorageGB: in.StorageGB, Disks: in.Disks,
			Family: cmp.Or(in.Family, "GENERAL_CURRENT_GEN"), Architecture: cmp.Or(in.Architecture, "X86_64"),
			Only64Bit: true, EBSOptimizable: true, EBSOptimized: true, EBSOnly: in.Disks == 0,
		})
	}
	return build(moreReleases, moreTypes), nil
}
