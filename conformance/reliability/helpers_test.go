package reliability

import (
	"net/http"
	"testing"

	"github.com/fake-emr/fake-emr/internal/server"
	"github.com/fake-emr/fake-emr/internal/tour"
)

// start returns a server in this process, and a client that calls it directly.
func start(t testing.TB, options server.Options) (*server.Server, tour.Client) {
	t.Helper()
	s, err := server.New(options)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close(0)) })
	return s, tour.InProcess(s)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ok(t testing.TB, reply tour.Reply) tour.Reply {
	t.Helper()
	if reply.Status != http.StatusOK {
		t.Fatalf("%d %s", reply.Status, reply.Body)
	}
	return reply
}

func snapshot(t testing.TB, c tour.Client) string {
	t.Helper()
	return ok(t, c.Control(http.MethodGet, "snapshot", "")).Body
}

func advance(t testing.TB, c tour.Client, by string) {
	t.Helper()
	ok(t, c.Control(http.MethodPost, "clock/advance", `{"by":"`+by+`"}`))
}
