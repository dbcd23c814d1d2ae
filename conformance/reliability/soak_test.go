package reliability

import (
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/fake-emr/fake-emr/internal/server"
	"github.com/fake-emr/fake-emr/internal/state"
	"github.com/fake-emr/fake-emr/internal/tour"
)

// Every ten simulated days, a lap builds one of everything and takes it down. Once the first have expired, nothing grows.
func TestSoakIsBounded(t *testing.T) {
	dir := t.TempDir()
	_, c := start(t, server.Options{DataDir: dir})
	ok(t, c.Control(http.MethodPost, "clock/pause", ""))
	steps, lap := slices.DeleteFunc(tour.Steps(), func(s tour.Step) bool { return s.Reads() && s.Operation != "ListInstances" }), 0
	after := func(laps int) (rows int, file int64, heap uint64) {
		for range laps {
			lap++
			check(t, tour.NewLap(lap).Walk(c, steps))
			advance(t, c, "240h")
		}
		info, err := os.Stat(filepath.Join(dir, state.FileName))
		check(t, err)
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return strings.Count(snapshot(t, c), `"kind"`), info.Size(), memory.HeapAlloc
	}
	rows, file, heap := after(15)
	laterRows, laterFile, laterHeap := after(*soakLaps)
	t.Logf("rows %d then %d, file %d then %d, heap %d then %d", rows, laterRows, file, laterFile, heap, laterHeap)
	// The event log is the one thing that is still filling, and it stops at about 4 MB.
	if laterRows != rows || laterFile > 2*file || laterHeap > heap+6<<20 {
		t.Error("something grows")
	}
	advance(t, c, "1440h")
	if left := strings.Count(snapshot(t, c), `"kind"`); left != 3 {
		t.Errorf("%d rows are left; want only the ledger, the rules and the public access setting", left)
	}
}

var soakLaps = flag.Int("laps", 15, "how many laps of the tour the soak adds after warming up")
