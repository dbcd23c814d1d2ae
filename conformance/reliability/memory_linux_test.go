package reliability

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/fake-emr/fake-emr/internal/testbin"
	"github.com/fake-emr/fake-emr/internal/tour"
)

// Eighty requests arrive at once. Their bodies alone are half as much again as the cap, and some decode to far more than their size.
func TestLargeRequestsShareAMemoryCap(t *testing.T) {
	t.Parallel()
	const limit = 320 << 20
	p := testbin.Start(t, "--in-memory", "--quiet")
	c := tour.Remote(p.URL)
	const size = 8<<20 - 100
	bodies := []string{
		`{"Name":"` + strings.Repeat("x", size) + `"}`, `{"Steps":[` + strings.Repeat("{},", size/3) + `{}]}`, `{"x":` + strings.Repeat("[", size),
		`{"Instances":{"InstanceGroups":[` + strings.Repeat("{},", 99_000) + `{}]}}`,
	}
	var flood sync.WaitGroup
	for i := range 80 {
		flood.Go(func() {
			if reply := c.Send(tour.EMR("RunJobFlow", bodies[i%len(bodies)])); reply.Status != http.StatusBadRequest {
				t.Errorf("%d %.200s", reply.Status, reply.Body)
			}
		})
	}
	for range 50 {
		ok(t, c.Send(tour.EMR("RunJobFlow", tour.ThreeNodes)))
	}
	flood.Wait()
	peak, err := testbin.Memory(p.Cmd.Process.Pid, "VmHWM")
	check(t, err)
	if t.Logf("the server peaked at %d MiB", peak>>20); peak > limit {
		t.Errorf("that is more than %d MiB", limit>>20)
	}
}
