//go:build unix

package reliability

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/fake-emr/fake-emr/internal/testbin"
	"github.com/fake-emr/fake-emr/internal/tour"
)

var kills = flag.Int("kills", 5, "how many times to kill the server")

// writer makes one chain of changes in an account of its own, so that what the account must
// hold follows from how many of them were acknowledged.
type writer struct {
	client       tour.Client
	cluster, app string
	// acknowledged counts the changes that were answered. One more may have been made unanswered.
	acknowledged int
}

const (
	stepsPerCall = 3
	kindsOfWork  = 5
)

// change returns the nth change. Each kind writes several rows or deletes one.
func (w *writer) change(n int) tour.Request {
	round := strconv.Itoa(n / kindsOfWork)
	switch n % kindsOfWork {
	case 0:
		return tour.EMR("RunJobFlow", strings.Replace(tour.ThreeNodes, `{`, `{"Steps":[`+tour.SparkStep+`,`+tour.SparkStep+`,`+tour.SparkStep+`],`, 1))
	case 1:
		return tour.StartJobRun(w.app, "t"+round)
	case 2:
		return tour.EMR("CreateSecurityConfiguration", `{"Name":"sc","SecurityConfiguration":"{}"}`)
	case 3:
		return tour.EMR("AddTags", `{"ResourceId":"`+w.cluster+`","Tags":[{"Key":"a","Value":"`+round+`"},{"Key":"b","Value":"`+round+`"}]}`)
	}
	return tour.EMR("DeleteSecurityConfiguration", `{"Name":"sc"}`)
}

// stored returns how many changes the account holds, and fails if they are not a whole prefix of the chain.
func (w *writer) stored(t *testing.T) int {
	t.Helper()
	rows := snapshot(t, w.client)
	count := func(kind string) int { return strings.Count(rows, `"kind":"`+kind+`"`) }
	clusters, runs, configurations := count("cluster")-1, count("job-run"), count("security-configuration")
	tags, _ := ok(t, w.client.Send(tour.OnCluster("DescribeCluster", w.cluster))).JSON()["Cluster"].(map[string]any)["Tags"].([]any)
	if count("step") != clusters*stepsPerCall {
		t.Fatalf("a half-made launch: %d clusters have %d steps", clusters, count("step"))
	}
	for _, n := range []int{w.acknowledged, w.acknowledged + 1} {
		made := func(kind int) int { return (n + kindsOfWork - 1 - kind) / kindsOfWork }
		wantTags := "[]"
		if last := made(3) - 1; last >= 0 {
			wantTags = fmt.Sprintf("[map[Key:a Value:%d] map[Key:b Value:%[1]d]]", last)
		}
		if clusters == made(0) && runs == made(1) && configurations == made(2)-made(4) && fmt.Sprint(tags) == wantTags {
			return n
		}
	}
	t.Fatalf("after %d acknowledged changes: %d clusters, %d job runs, %d security configurations, tags %v", w.acknowledged, clusters, runs, configurations, tags)
	return 0
}

func newWriter(t *testing.T, url string, account int) *writer {
	t.Helper()
	w := &writer{client: tour.Remote(url)}
	w.client.Account = strconv.Itoa(100000000000 + account)
	w.cluster = ok(t, w.client.Send(tour.EMR("RunJobFlow", tour.ThreeNodes))).Text("JobFlowId")
	w.app = ok(t, w.client.Send(tour.CreateApplication("t"))).Text("applicationId")
	return w
}

// write goes on until a change is not acknowledged, and returns that reply.
func (w *writer) write(progress func()) tour.Reply {
	for range 100_000 {
		reply := w.client.Send(w.change(w.acknowledged))
		if reply.Status != http.StatusOK {
			return reply
		}
		w.acknowledged++
		progress()
	}
	return tour.Reply{Status: http.StatusOK, Body: "the server never stopped"}
}

func TestKillsLoseNothing(t *testing.T) {
	t.Parallel()
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	p := testbin.Start(t, "--data-dir", dir, "--quiet")
	var writers []*writer
	for account := range 8 {
		writers = append(writers, newWriter(t, p.URL, account))
	}
	total, unanswered := 0, 0
	for range *kills {
		var group sync.WaitGroup
		progress := make(chan struct{}, 1<<20)
		for _, w := range writers {
			group.Go(func() {
				if reply := w.write(func() { progress <- struct{}{} }); reply.Status != 0 {
					t.Errorf("%d %s", reply.Status, reply.Body)
				}
			})
		}
		stopped := make(chan struct{})
		go func() { group.Wait(); close(stopped) }()
		for range 1 + random.IntN(120) {
			select {
			case <-progress:
			case <-stopped:
			}
		}
		p.Kill()
		<-stopped

		p, total = testbin.Start(t, "--data-dir", dir, "--quiet"), 0
		for _, w := range writers {
			w.client.URL = p.URL
			n := w.stored(t)
			unanswered += n - w.acknowledged
			w.acknowledged, total = n, total+n
		}
	}
	t.Logf("%d kills: all %d changes are whole, %d of them made but never answered", *kills, total, unanswered)
}

func TestFullDiskAcknowledgesNothing(t *testing.T) {
	t.Parallel()
	binary, err := testbin.Binary()
	check(t, err)
	dir := t.TempDir()
	// A limit on file size fails the store's writes as a full disk does.
	limited := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -f 600 && exec "$@"`, "sh", binary, "--listen", "127.0.0.1:0", "--data-dir", dir, "--quiet")
	var log strings.Builder
	limited.Env, limited.Stderr = testbin.Environment("http://127.0.0.1:0"), &log
	p, err := testbin.Watch(limited)
	check(t, err)
	w := newWriter(t, p.URL, 0)
	if reply := w.write(func() {}); reply.Status != http.StatusServiceUnavailable && reply.Status != 0 {
		t.Fatalf("the failed write was answered with %d %s", reply.Status, reply.Body)
	}
	if err := p.Wait(); err == nil || !strings.Contains(log.String(), "cannot write to "+dir) {
		t.Fatalf("the server ended with %v, and said: %s", err, &log)
	}
	w.client.URL = testbin.Start(t, "--data-dir", dir).URL
	if n := w.stored(t); n != w.acknowledged || n == 0 {
		t.Errorf("%d changes were acknowledged and %d stored", w.acknowledged, n)
	}
}

func TestWorkCarriesOnAfterAKill(t *testing.T) {
	t.Parallel()
	args := []string{"--data-dir", t.TempDir(), "--timing", "realistic"}
	p := testbin.Start(t, args...)
	c := tour.Remote(p.URL)
	cluster := ok(t, c.Send(tour.EMR("RunJobFlow", tour.ThreeNodes))).Text("JobFlowId")
	ok(t, c.Send(tour.AddSteps(cluster, 1)))
	advance(t, c, "340s")
	p.Kill()

	c = tour.Remote(testbin.Start(t, args...).URL)
	for _, want := range []string{"RUNNING", "COMPLETED"} {
		if got := ok(t, c.Send(tour.OnCluster("ListSteps", cluster))).Text("State"); got != want {
			t.Errorf("the step is %s, want %s", got, want)
		}
		advance(t, c, "1m")
	}
}
