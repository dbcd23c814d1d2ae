package runner

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

func logOf(t *testing.T, a *archive, job lifecycle.Job) (string, bool) {
	t.Helper()
	var text strings.Builder
	found, err := a.copy(t.Context(), &text, job, lifecycle.Stdout, false)
	if err != nil {
		t.Fatal(err)
	}
	return text.String(), found
}

func TestLongLogKeepsBothEnds(t *testing.T) {
	a, job := newArchive(t.TempDir(), log.Default()), lifecycle.Job{Account: "1", ID: "s-1", Attempt: 1, Run: 1}
	r := a.add(job)
	out := r.live[lifecycle.Stdout]
	_, _ = io.WriteString(out, "first")
	const filler = 2 * headLimit
	for range filler >> 15 {
		_, _ = out.Write(bytes.Repeat([]byte("#"), 1<<15))
	}
	_, _ = io.WriteString(out, "last\n")
	live, _ := logOf(t, a, job)
	a.seal(r)
	sealed, _ := logOf(t, a, job)
	gap := fmt.Sprintf("\nfake-emr: %d bytes are left out here.\n", filler-strings.Count(sealed, "#"))
	if got := strings.ReplaceAll(sealed, "#", ""); live != sealed || got != "first"+gap+"last\n" || len(sealed) > headLimit+2*tailLimit+len(gap) {
		t.Errorf("got %d bytes live and %d sealed, with %q", len(live), len(sealed), got)
	}
}

func TestArchiveIsBoundedAcrossRestarts(t *testing.T) {
	dir := t.TempDir()
	job := func(n int) lifecycle.Job { return lifecycle.Job{Account: "1", ID: "run", Attempt: n, Run: 7} }
	var a *archive
	for n := 1; n <= 3; n++ {
		a = newArchive(dir, log.Default())
		a.limit = 10
		r := a.add(job(n))
		_, _ = fmt.Fprintf(r.live[lifecycle.Stdout], "try%d\n", n)
		a.seal(r)
	}
	for n, want := range map[int]string{1: "", 2: "try2\n", 3: "try3\n"} {
		if got, found := logOf(t, a, job(n)); got != want || found != (want != "") {
			t.Errorf("attempt %d: got %q, %t; want %q", n, got, found, want)
		}
	}
	namesake := job(3)
	namesake.Run++
	if text, found := logOf(t, a, namesake); found {
		t.Errorf("another run with the same id has the log %q", text)
	}
	a.forget("1")
	if left, err := os.ReadDir(filepath.Join(dir, logsFolder)); err != nil || len(left) > 0 {
		t.Errorf("a reset left %v, %v", left, err)
	}
}
