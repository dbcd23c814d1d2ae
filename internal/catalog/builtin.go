package catalog

import (
	_ "embed"
	"iter"
	"strconv"
	"strings"
)

var (
	//go:embed releases.txt
	releasesText string
	//go:embed instance-types.txt
	typesText string
)

func records(text string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for line := range strings.Lines(text) {
			if !strings.HasPrefix(line, "#") && !yield(strings.Fields(line)) {
				return
			}
		}
	}
}

func readReleases() (all []*Release) {
	for f := range records(releasesText) {
		has := func(flag string) bool { return strings.Contains(f[1], flag) }
		r := &Release{Label: f[0], Version: VersionOf(f[0]), Clusters: has("c"), Listed: has("l"), Serverless: has("s")}
		r.Applications = make([]Application, 0, strings.Count(f[2], "="))
		for pair := range strings.SplitSeq(f[2], ",") {
			name, version, _ := strings.Cut(pair, "=")
			r.Applications = append(r.Applications, Application{name, version})
		}
		all = append(all, r)
	}
	return all
}

func readTypes() (all []*InstanceType) {
	for f := range records(typesText) {
		has := func(flag string) bool { return strings.Contains(f[6], flag) }
		t := &InstanceType{
			Name: f[0], VCPU: int32(number(f[1])), MemoryGB: float32(number(f[2])), StorageGB: int32(number(f[3])), Disks: int32(number(f[4])),
			Family: f[5], Architecture: "X86_64", Only64Bit: has("6"), EBSOptimizable: has("o"), EBSOptimized: has("d"), EBSOnly: has("e"),
			since: f[7], missing: f[8],
		}
		if has("a") {
			t.Architecture = "AARCH64"
		}
		all = append(all, t)
	}
	return all
}

func number(text string) float64 {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(err) // embedded, and read by every test
	}
	return n
}
