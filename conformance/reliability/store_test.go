package reliability

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/fake-emr/fake-emr/internal/server"
	"github.com/fake-emr/fake-emr/internal/state"
	"github.com/fake-emr/fake-emr/internal/tour"
)

// filled returns the path of a closed store that holds one of everything.
func filled(t *testing.T, then func(tour.Client, tour.Lap)) string {
	t.Helper()
	dir := t.TempDir()
	s, c := start(t, server.Options{DataDir: dir})
	ok(t, c.Control(http.MethodPost, "clock/pause", ""))
	lap := tour.NewLap(1)
	check(t, lap.Walk(c, tour.Building()))
	then(c, lap)
	check(t, s.Close(0))
	return filepath.Join(dir, state.FileName)
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func edit(t *testing.T, path string, change func(*bolt.Tx) error) {
	t.Helper()
	db, err := bolt.Open(path, 0o600, nil)
	check(t, err)
	check(t, db.Update(change))
	check(t, db.Close())
}

func TestBadStoreIsRefusedAndLeftUntouched(t *testing.T) {
	t.Parallel()
	good := read(t, filled(t, func(tour.Client, tour.Lap) {}))
	rewrite := func(change func([]byte) []byte) func(*testing.T, string) {
		return func(t *testing.T, path string) { check(t, os.WriteFile(path, change(bytes.Clone(good)), 0o600)) }
	}
	page := os.Getpagesize()
	for name, test := range map[string]struct {
		spoil func(*testing.T, string)
		want  string
	}{
		"locked": {func(t *testing.T, path string) { start(t, server.Options{DataDir: filepath.Dir(path)}) }, "is locked by another fake-emr"},
		"newer": {func(t *testing.T, path string) {
			edit(t, path, func(tx *bolt.Tx) error { return tx.Bucket([]byte("meta")).Put([]byte("format"), []byte("99")) })
		}, "has format 99"},
		"someone else's": {func(t *testing.T, path string) {
			edit(t, path, func(tx *bolt.Tx) error { return tx.DeleteBucket([]byte("meta")) })
		}, "not a fake-emr store"},
		"text":      {rewrite(func([]byte) []byte { return []byte("not a store\n") }), "is damaged"},
		"cut short": {rewrite(func(data []byte) []byte { return data[:3*page] }), "is damaged"},
		"zeroed":    {rewrite(func(data []byte) []byte { clear(data[2*page:]); return data }), "is damaged"},
		"one wrong letter": {rewrite(func(data []byte) []byte {
			return bytes.ReplaceAll(data, []byte("m5.xlarge"), []byte("m6.xlarge"))
		}), "fails its checksum"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), state.FileName)
			check(t, os.WriteFile(path, good, 0o600))
			test.spoil(t, path)
			before := read(t, path)
			_, err := server.New(server.Options{DataDir: filepath.Dir(path)})
			if err == nil || !strings.Contains(err.Error(), test.want) || !strings.Contains(err.Error(), path) {
				t.Errorf("got %v, want an error with the path and %q", err, test.want)
			}
			if !bytes.Equal(before, read(t, path)) {
				t.Error("the store was changed")
			}
		})
	}
}

func TestOnlyAFolderOfOurOwnIgnoresItself(t *testing.T) {
	t.Parallel()
	theirs := t.TempDir()
	ours := filepath.Join(theirs, "new", "data")
	start(t, server.Options{DataDir: ours})
	start(t, server.Options{DataDir: theirs})
	if got := string(read(t, filepath.Join(ours, ".gitignore"))); got != "*\n" {
		t.Errorf(".gitignore is %q", got)
	}
	if _, err := os.Stat(filepath.Join(theirs, ".gitignore")); err == nil {
		t.Error("a folder with the user's own files was hidden from git")
	}
}
