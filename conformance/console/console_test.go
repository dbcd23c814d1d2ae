//go:build clients

// Package console drives the console in headless Chromium, and runs 'fake-emr status'.
package console

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/testbin"
)

func node(t testing.TB, url string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testbin.Tool(t, "node"), args...)
	cmd.Env, cmd.Stderr = append(testbin.Environment(url), "CHROMIUM="+testbin.Tool(t, "chromium"), "NODE_NO_WARNINGS=1"), t.Output()
	return cmd
}

func TestInChromium(t *testing.T) {
	cmd := node(t, testbin.Start(t, "--in-memory", "--timing", "realistic").URL, "--test-reporter=spec", "console.test.js")
	cmd.Stdout = cmd.Stderr
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
}

// launch makes a cluster through plain HTTP.
func launch(url, account, name string) error {
	quoted, err := json.Marshal(name)
	if err != nil {
		return err
	}
	request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(`{"Name":`+string(quoted)+`,"ReleaseLabel":"emr-7.5.0",
		"ServiceRole":"EMR_DefaultRole","JobFlowRole":"EMR_EC2_DefaultRole",
		"Instances":{"MasterInstanceType":"m5.xlarge","SlaveInstanceType":"m5.xlarge","InstanceCount":3,"KeepJobFlowAliveWhenNoSteps":true}}`))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-amz-json-1.1")
	request.Header.Set("X-Amz-Target", "ElasticMapReduce.RunJobFlow")
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential="+account+"/20270101/us-east-1/elasticmapreduce/aws4_request, SignedHeaders=host, Signature=0")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("RunJobFlow: %s: %s", response.Status, body)
	}
	return err
}

func TestStatus(t *testing.T) {
	server := testbin.Start(t, "--in-memory")
	status := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), server.Cmd.Path, append([]string{"status"}, args...)...)
		cmd.Env, cmd.Stderr = testbin.Environment(server.URL), t.Output()
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		if strings.ContainsFunc(string(out), func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
			t.Errorf("status %v could steer a terminal: %q", args, out)
		}
		return string(out)
	}
	if got := status(); !strings.Contains(got, "Clusters: none\n") {
		t.Errorf("an empty account gives\n%s", got)
	}
	hostile := "a\u009b2J\r\n\tb\u202e\U000e0001"
	for _, name := range []string{"oldest", "etl", hostile} {
		if err := launch(server.URL, "123456789012", name); err != nil {
			t.Fatal(err)
		}
	}
	table := strings.Join(strings.Fields(status("--limit", "2")), " ")
	for _, want := range []string{"Clusters: 3 WAITING (2 of 3 listed)", " etl WAITING ", "Cluster ready to run steps.", strconv.Quote(hostile), "3 logged, 0 failed"} {
		if !strings.Contains(table, want) {
			t.Errorf("no %s in %s", want, table)
		}
	}
	var report struct {
		control.Overview
		Clusters []control.Summary `json:"clusters"`
	}
	if err := json.Unmarshal([]byte(status("--json")), &report); err != nil {
		t.Fatal(err)
	}
	if len(report.Clusters) != 3 || report.Clusters[0].Name != hostile || report.Regions[0].Counts["cluster"]["WAITING"] != 3 {
		t.Errorf("got %+v", report)
	}
}

// BenchmarkListPage reports the median time from navigation until the list is painted, for a small
// account and a large one, and the time of a search that finds only the large one's oldest cluster.
func BenchmarkListPage(b *testing.B) {
	const small, large = "000000000100", "000000100000" // named for their sizes
	url := testbin.Start(b, "--in-memory").URL
	for _, account := range []string{small, large} {
		var filling errgroup.Group
		filling.SetLimit(http.DefaultMaxIdleConnsPerHost)
		size, _ := strconv.Atoi(account)
		for i := range size {
			filling.Go(func() error { return launch(url, account, fmt.Sprintf("etl-%06d", i)) })
		}
		if err := filling.Wait(); err != nil {
			b.Fatal(err)
		}
	}

	browser := node(b, url, "loadtime.js")
	requests, _ := browser.StdinPipe() // these fail only after Start
	answers, _ := browser.StdoutPipe()
	if err := browser.Start(); err != nil {
		b.Fatal(err)
	}
	defer func() {
		_, _ = requests.Close(), browser.Wait() // a failure has shown as a missing answer
	}()
	lines := bufio.NewReader(answers)
	load := func(query string) (millis float64) {
		fmt.Fprintln(requests, url+control.Prefix+"?account="+query)
		if _, err := fmt.Fscanln(lines, &millis); err != nil {
			b.Fatal(err)
		}
		return millis
	}
	load(small) // Chromium's first page is slow

	var few, many, searches []float64
	for b.Loop() {
		few, many = append(few, load(small)), append(many, load(large))
		searches = append(searches, load(large+"&search=etl-000000"))
	}
	median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(few), "ms/100")
	b.ReportMetric(median(many), "ms/100k")
	b.ReportMetric(median(searches), "ms/search-100k")
	b.ReportMetric(median(many)/median(few), "ratio")
}
