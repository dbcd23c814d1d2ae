package reliability

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fake-emr/fake-emr/emrtest"
	"github.com/fake-emr/fake-emr/internal/server"
	"github.com/fake-emr/fake-emr/internal/tour"
)

func TestBadInput(t *testing.T) {
	t.Parallel()
	_, c := start(t, server.Options{})
	ok(t, c.Control(http.MethodPost, "clock/pause", ""))
	before := snapshot(t, c)
	launch := func(more string) tour.Request {
		return tour.EMR("RunJobFlow", strings.Replace(tour.ThreeNodes, "{", "{"+more+",", 1))
	}
	for name, test := range map[string]struct {
		request tour.Request
		status  int
		want    string
	}{
		"malformed":     {tour.EMR("RunJobFlow", `{"Name":`), 400, `{"__type":"SerializationException","Message":"The request body is not valid JSON, at byte 8."}`},
		"not an object": {tour.EMR("ListClusters", `[]`), 400, "must be an object"},
		"wrong type":    {launch(`"StepConcurrencyLevel":"two"`), 400, "The value at '/StepConcurrencyLevel' must be a 32-bit integer."},
		"bad timestamp": {tour.EMR("ListClusters", `{"CreatedAfter":1e300}`), 400, "The value at '/CreatedAfter' must be a timestamp."},
		"missing": {tour.EMR("RunJobFlow", `{}`), 400, `{"__type":"ValidationException","message":"2 validation errors detected: ` +
			`Value null at 'instances' failed to satisfy constraint: Member must not be null; Value null at 'name' failed to satisfy constraint: Member must not be null"}`},
		"bad enum":         {launch(`"PlacementGroupConfigs":[{"InstanceRole":"MASTER","PlacementStrategy":"spread"}]`), 400, "Value 'spread' at 'placementGroupConfigs.1.member.placementStrategy' failed"},
		"password":         {launch(`"KerberosAttributes":{"Realm":"R","KdcAdminPassword":"hunter2\u0000"}`), 400, "Value at 'kerberosAttributes.kdcAdminPassword' failed"},
		"out of range":     {tour.Serverless("ListApplications", "?maxResults=0"), 400, `{"message":"1 validation error detected: Value at 'maxResults' failed to satisfy constraint: Member must have value greater than or equal to 1"}`},
		"not a number":     {tour.Serverless("ListApplications", "?maxResults=many"), 400, "The value of 'maxResults' must be a 32-bit integer."},
		"unknown":          {tour.EMR("LaunchRocket", `{}`), 400, `UnknownOperationException","Message":"fake-emr does not serve the EMR operation \"LaunchRocket\"`},
		"too large":        {launch(`"AdditionalInfo":"` + strings.Repeat("x", 9<<20) + `"`), 413, "larger than 8 MiB"},
		"too deep":         {launch(`"Configurations":` + strings.Repeat(`[{"Configurations":`, 40) + "[]" + strings.Repeat("}]", 40)), 400, "nests more than 64 levels"},
		"too deep to skip": {launch(`"Unknown":` + strings.Repeat("[", 1<<20)), 400, "nests more than 64 levels"},
		"too many values":  {launch(`"Steps":[` + strings.Repeat("{},", 1<<20) + `{}]`), 400, "more than 200000 JSON tokens"},
		"too many nodes":   {tour.EMR("RunJobFlow", strings.Replace(tour.ThreeNodes, ":3,", ":2000000000,", 1)), 400, "at most 100000 instances"},
	} {
		reply := c.Send(test.request)
		if reply.Status != test.status || !strings.Contains(reply.Body, test.want) || strings.Contains(reply.Body, "hunter2") {
			t.Errorf("%s: got %d %.400s\nwant %d %s", name, reply.Status, reply.Body, test.status, test.want)
		}
	}
	if snapshot(t, c) != before {
		t.Error("a refusal changed the account")
	}
	// AWS's largest: 256 steps of 10,240 characters each.
	step := strings.Replace(tour.SparkStep, "job.py", strings.Repeat("x", 10_000), 1)
	ok(t, c.Send(launch(`"Steps":[`+strings.Repeat(step+",", 255)+step+`]`)))
}

// Under synctest the server's timeouts cost no real time.
func TestStalledClientsAreCutOff(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		fake := emrtest.New(t, emrtest.WithoutListener())
		transport, _ := fake.Config().HTTPClient.(*http.Client).Transport.(*http.Transport)
		c := tour.Client{URL: fake.URL, Transport: transport}
		open := func(text string) net.Conn {
			conn, err := transport.DialContext(t.Context(), "tcp", "")
			check(t, err)
			t.Cleanup(func() { _ = conn.Close() })
			_, err = io.WriteString(conn, text)
			check(t, err)
			return conn
		}
		post := "POST / HTTP/1.1\r\nHost: x\r\nX-Amz-Target: ElasticMapReduce.ListClusters\r\n"
		stalled := map[string]net.Conn{
			"in its headers": open(post), "in its body": open(post + "Content-Length: 100\r\n\r\n{"),
			"without reading its reply": open(post + "\r\n"), "as a subscriber": open("GET /_fake/events?follow HTTP/1.1\r\nHost: x\r\n\r\n"),
		}
		for i := range 4 { // together these hold all the room for large bodies
			stalled[fmt.Sprint("in large body ", i)] = open(post + "Content-Length: 8388608\r\n\r\n{")
		}
		_, err := http.ReadResponse(bufio.NewReader(stalled["as a subscriber"]), nil) //nolint:bodyclose // it is to stall
		check(t, err)

		began := time.Now()
		ok(t, c.Send(tour.EMR("RunJobFlow", tour.ThreeNodes)))
		if waited := time.Since(began); waited > 0 {
			t.Errorf("another client waited %s", waited)
		}
		time.Sleep(2 * time.Minute)
		for name, conn := range stalled {
			_ = conn.SetReadDeadline(time.Now().Add(time.Second)) // this fails on a pipe that is closed, as it should be
			if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
				t.Errorf("a client stalled %s is still connected: %v", name, err)
			}
		}
		ok(t, c.Send(tour.EMR("RunJobFlow", strings.Replace(tour.ThreeNodes, "{", "{"+strings.Repeat(" ", 1<<20), 1))))
	})
}

func TestBrowsersCannotDriveTheServer(t *testing.T) {
	t.Parallel()
	_, c := start(t, server.Options{AllowHosts: []string{"emr.test"}})
	const chrome = "Mozilla/5.0 (X11; Linux x86_64) Chrome/140"
	type headers = map[string]string
	for _, test := range []struct {
		name, method, host, path string
		headers                  headers
		status                   int
	}{
		{"an SDK under any name", "GET", "emr.example.test:4599", "/applications", headers{"User-Agent": "Boto3/1.43"}, 200},
		{"curl under any name", "POST", "fake-emr:4599", "/_fake/reset", headers{"User-Agent": "curl/8"}, 200},
		{"Node's fetch under any name", "POST", "fake-emr:4599", "/_fake/reset", headers{"Accept-Language": "*", "Sec-Fetch-Mode": "cors"}, 200},
		{"the console", "POST", "localhost:4599", "/_fake/reset", headers{"User-Agent": chrome, "Origin": "http://localhost:4599", "Sec-Fetch-Site": "same-origin"}, 200},
		{"the console by address", "POST", "[::1]:4599", "/_fake/reset", headers{"User-Agent": chrome, "Origin": "http://[::1]:4599"}, 200},
		{"the console by an allowed name", "GET", "EMR.test", "/_fake/clock", headers{"User-Agent": chrome}, 200},
		{"the address typed bare", "GET", "localhost:4599", "/", headers{"User-Agent": chrome, "Sec-Fetch-Site": "none"}, 302},
		{"a form on another site", "POST", "localhost:4599", "/_fake/reset", headers{"Origin": "https://site.test", "Sec-Fetch-Site": "cross-site"}, 403},
		{"a page on another port", "POST", "localhost:4599", "/_fake/reset", headers{"Origin": "http://localhost:3000", "Sec-Fetch-Site": "same-site"}, 403},
		{"a sandboxed frame", "POST", "127.0.0.1:4599", "/_fake/reset", headers{"Origin": "null"}, 403},
		{"a simple request to AWS", "POST", "127.0.0.1:4599", "/applications", headers{"Origin": "https://site.test", "Content-Type": "text/plain"}, 403},
		{"a preflight", "OPTIONS", "127.0.0.1:4599", "/", headers{"Origin": "https://site.test"}, 403},
		{"an image tag", "GET", "127.0.0.1:4599", "/applications", headers{"User-Agent": chrome}, 403},
		{"a rebound name", "POST", "site.test:4599", "/_fake/reset", headers{"Origin": "http://site.test:4599"}, 403},
		{"a rebound read", "GET", "site.test:4599", "/_fake/snapshot", headers{"User-Agent": chrome}, 403},
		{"a rebound read in disguise", "GET", "localhost.site.test:4599", "/_fake/snapshot", headers{"User-Agent": "curl/8", "Accept-Language": "*"}, 403},
	} {
		request, err := http.NewRequestWithContext(t.Context(), test.method, "http://"+test.host+test.path, http.NoBody)
		check(t, err)
		for name, value := range test.headers {
			request.Header.Set(name, value)
		}
		if reply := c.Do(request); reply.Status != test.status { // in process: the names are never looked up
			t.Errorf("%s: got %d %s, want %d", test.name, reply.Status, reply.Body, test.status)
		}
	}
}
