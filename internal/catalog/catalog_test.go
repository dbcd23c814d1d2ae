package catalog

import (
	"slices"
	"testing"
)

func TestBuiltin(t *testing.T) {
	c := Builtin()
	listed := c.Listed()
	if first, last := listed[0].Label, listed[len(listed)-1].Label; len(listed) != 145 || first != "emr-7.14.0" || last != "emr-spark-8.1.0" {
		t.Errorf("%d labels, from %s to %s", len(listed), first, last)
	}
	if got := c.Release("emr-6.15.0").Application("SPARK"); *got != (Application{"Spark", "3.4.1"}) {
		t.Errorf("got %v", got)
	}
	for label, want := range map[string]bool{"emr-4.6.0": false, "emr-5.12.0": false, "emr-5.13.0": true, "emr-7.14.0": true, "emr-spark-8.1.0": true} {
		if got := slices.Contains(c.InstanceTypes(c.Release(label)), c.InstanceType("m5.xlarge")); got != want {
			t.Errorf("m5.xlarge on %s: %t", label, got)
		}
	}
}

const extension = `
releases:
  - {label: emr-7.15.0, like: emr-7.14.0, applications: {Spark: 3.6.0}}
instanceTypes:
  - {type: m9g.xlarge, vcpu: 4, memoryGB: 16, architecture: AARCH64}
  - {type: m5.xlarge, vcpu: 5, memoryGB: 16}
`

func TestExtend(t *testing.T) {
	c, err := Extend([]byte(extension))
	if err != nil {
		t.Fatal(err)
	}
	newest := c.Listed()[0]
	if newest.Label != "emr-7.15.0" || newest.Application("spark").Version != "3.6.0" || newest.Application("Hive") == nil || !newest.Serverless {
		t.Errorf("the newest release is %+v", newest)
	}
	if offered := c.InstanceTypes(newest); !slices.Contains(offered, c.InstanceType("m9g.xlarge")) || c.InstanceType("m5.xlarge").VCPU != 5 {
		t.Error("the types were not added and replaced")
	}
	if Builtin().Release("emr-7.15.0") != nil || Builtin().InstanceType("m5.xlarge").VCPU != 4 {
		t.Error("the built-in catalogue changed")
	}
}

func FuzzExtend(f *testing.F) {
	f.Add(extension)
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := Extend([]byte(text)); err == nil && len(c.Listed()) < len(Builtin().Listed()) {
			t.Error("an extension took releases away")
		}
	})
}
