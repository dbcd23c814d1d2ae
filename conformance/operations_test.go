package conformance

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless"

	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/server"
)

var writeDocs = flag.Bool("write-docs", false, "rewrite docs/operations.md")

// Every operation of the SDK's clients is in the table, and some test here calls it.
func TestEveryOperationIsServedAndCalled(t *testing.T) {
	t.Parallel()
	var source strings.Builder
	for _, path := range must(filepath.Glob("*_test.go")) {
		source.Write(must(os.ReadFile(path)))
	}
	for _, sdk := range []struct {
		service, field string
		client         any
	}{
		{"elasticmapreduce", "emr", &emr.Client{}}, {"emr-serverless", "serverless", &emrserverless.Client{}}, {"cloudcontrolapi", "cloud", &cloudcontrol.Client{}},
	} {
		services := server.Services()
		table := services[slices.IndexFunc(services, func(s *handlers.Service) bool { return s.Name == sdk.service })].Operations
		operations := 0
		for method := range reflect.TypeOf(sdk.client).Methods() {
			if method.Name == "Options" {
				continue
			}
			operations++
			if !slices.ContainsFunc(table, func(op handlers.Operation) bool { return op.Input == method.Type.In(2).Elem() }) {
				t.Errorf("the %s table lacks %s", sdk.service, method.Name)
			}
			call := regexp.MustCompile(fmt.Sprintf(`\.%[1]s\.%[2]s\b|New%[2]sPaginator\(\w+\.%[1]s\b`, sdk.field, method.Name))
			if !call.MatchString(source.String()) {
				t.Errorf("no conformance test calls %s %s", sdk.service, method.Name)
			}
		}
		if operations != len(table) {
			t.Errorf("the SDK has %d %s operations and the table %d", operations, sdk.service, len(table))
		}
	}
}

func TestOperationsDocIsCurrent(t *testing.T) {
	t.Parallel()
	const path = "../docs/operations.md"
	var doc strings.Builder
	doc.WriteString("# Operations\n\n<!-- Generated from the operation tables by: go test ./conformance -run OperationsDoc -write-docs -->\n\n" +
		"Any other operation of these services gets a 400 `UnknownOperationException` that names it.\n" +
		"The rate limits apply only under `--strict`, for each account and region, as a burst and a refill per second.\n")
	for _, s := range server.Services() {
		fmt.Fprintf(&doc, "\n## %s (%d)\n\n", s.Title, len(s.Operations))
		byRate, rates := map[handlers.Rate][]string{}, []handlers.Rate{}
		for _, op := range s.Operations {
			if byRate[op.Rate] == nil {
				rates = append(rates, op.Rate)
			}
			byRate[op.Rate] = append(byRate[op.Rate], op.Name)
		}
		list := func(rate handlers.Rate) string { return strings.Join(slices.Sorted(slices.Values(byRate[rate])), ", ") }
		if len(rates) == 1 {
			doc.WriteString(list(rates[0]) + ".\n")
			continue
		}
		doc.WriteString("| Operations | Rate limit, each |\n|---|---|\n")
		for _, rate := range rates {
			fmt.Fprintf(&doc, "| %s | %s |\n", list(rate), describeRate(rate))
		}
		if s.Rate.Burst > 0 {
			fmt.Fprintf(&doc, "\nAll together: %s.\n", describeRate(s.Rate))
		}
	}
	if *writeDocs {
		(&world{T: t}).ok(os.WriteFile(path, []byte(doc.String()), 0o644))
	}
	if strings.ReplaceAll(string(must(os.ReadFile(path))), "\r", "") != doc.String() {
		t.Error("docs/operations.md is out of date; its first lines say how to generate it")
	}
}

func describeRate(rate handlers.Rate) string {
	if rate.Burst == 0 {
		return "none"
	}
	return fmt.Sprintf("%d, then %g/s", rate.Burst, rate.PerSecond)
}
