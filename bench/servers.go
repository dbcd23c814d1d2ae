package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fake-emr/fake-emr/internal/testbin"
	"github.com/fake-emr/fake-emr/internal/tour"
)

// target is a server process that has answered.
type target struct {
	tour.Client
	pid int
	// startUp is from launching it to its first answer.
	startUp time.Duration
	stop    func()
}

// launch runs a server on a free port, which arguments receives, and asks it for a list of clusters until it answers.
func (s *session) launch(program string, arguments func(port string) []string) *target {
	listener := must(new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0"))
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	check(listener.Close())
	t := &target{Client: tour.Remote("http://127.0.0.1:" + port)}
	cmd := exec.Command(program, arguments(port)...)
	log := must(os.CreateTemp(s.dir, "log"))
	cmd.Env, cmd.Stdout, cmd.Stderr = append(testbin.Environment(t.URL), "BARE_PORT="+port), log, log
	first := tour.EMR("ListClusters", "{}")
	t.HTTP(first) // builds the table outside the timing
	t.startUp = timed(func() {
		check(cmd.Start())
		t.pid, t.stop = cmd.Process.Pid, sync.OnceFunc(func() {
			_ = errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait(), log.Close(), os.Remove(log.Name())) // moto exits non-zero
		})
		s.cleanUp = append(s.cleanUp, t.stop)
		for deadline := time.Now().Add(2 * time.Minute); t.Send(first).Status != http.StatusOK; time.Sleep(100 * time.Microsecond) {
			if time.Now().After(deadline) {
				check(fmt.Errorf("%s did not answer", program))
			}
		}
	})
	return t
}

func (s *session) fake(flags ...string) *target {
	return s.launch(must(testbin.Binary()), func(port string) []string { return append([]string{"--listen", "127.0.0.1:" + port}, flags...) })
}

func (s *session) durable() *target { return s.fake("--data-dir", must(os.MkdirTemp(s.dir, "data"))) }

func (s *session) moto() *target {
	return s.launch("moto_server", func(port string) []string { return []string{"-H", "127.0.0.1", "-p", port} })
}

func (s *session) bare(reply string) *target {
	path := filepath.Join(s.dir, "reply")
	check(os.WriteFile(path, []byte(reply), 0o600))
	return s.launch(must(os.Executable()), func(string) []string { return []string{"-bare", path} })
}

// serveBare is the least that net/http can do for the same exchange: read the request, and send fixed bytes.
func serveBare(path string) {
	body := must(os.ReadFile(path))
	check(http.ListenAndServe("127.0.0.1:"+os.Getenv("BARE_PORT"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/x-amz-json-1.1")
		w.Header().Set("X-Amzn-Requestid", "00000000-0000-4000-8000-000000000000")
		_, _ = w.Write(body)
	})))
}

func (t *target) memory() int64 { return must(testbin.Memory(t.pid, "VmRSS")) }

func refusal(reply tour.Reply) error {
	if reply.Status != http.StatusOK {
		return fmt.Errorf("%d %.500s", reply.Status, reply.Body)
	}
	return nil
}

func ok(reply tour.Reply) tour.Reply {
	check(refusal(reply))
	return reply
}

// fill sends n requests over eight connections, and returns the first one's reply.
func fill(c tour.Client, n int, request func(i string) tour.Request) tour.Reply {
	first := ok(c.Send(request("0")))
	var group errgroup.Group
	for worker := range 8 {
		group.Go(func() error {
			for i := 1 + worker; i < n; i += 8 {
				if err := refusal(c.Send(request(strconv.Itoa(i)))); err != nil {
					return err
				}
			}
			return nil
		})
	}
	check(group.Wait())
	return first
}

// fillClusters gives each cluster a name of its own, as real ones have.
func fillClusters(c tour.Client, n int) (first string) {
	return fill(c, n, func(i string) tour.Request {
		return tour.EMR("RunJobFlow", strings.Replace(tour.ThreeNodes, `"cluster"`, `"cluster-`+i+`"`, 1))
	}).Text("JobFlowId")
}

// fillSteps runs n steps on a cluster, and returns the first.
func fillSteps(c tour.Client, cluster string, n int) (first string) {
	for ; n > 0; n -= 250 {
		first = cmp.Or(first, ok(c.Send(tour.AddSteps(cluster, min(n, 250)))).Text("StepIds"))
		ok(c.Send(tour.OnCluster("ListSteps", cluster)))
	}
	return first
}
