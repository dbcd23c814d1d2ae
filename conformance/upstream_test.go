package conformance

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/fake-emr/fake-emr/emrtest"
	"github.com/fake-emr/fake-emr/internal/server"
)

// upstreamOf serves the handler until the test ends, as the upstream.
func upstreamOf(t *testing.T, handler http.HandlerFunc) option {
	upstream := httptest.NewServer(handler)
	t.Cleanup(upstream.Close)
	return upstreamAt(upstream.URL)
}

func upstreamAt(address string) option {
	return func(o *server.Options) { o.Upstream = must(url.Parse(address)) }
}

func (w *world) s3Client() *s3.Client {
	return s3.NewFromConfig(w.fake.Config(), func(o *s3.Options) { o.UsePathStyle, o.Retryer = true, aws.NopRetryer{} })
}

// resigned returns the Authorization header that a request, as it has arrived, ought to have.
func resigned(r *http.Request) string {
	_, names, _ := strings.Cut(r.Header.Get("Authorization"), "SignedHeaders=")
	names, _, _ = strings.Cut(names, ",")
	again := &http.Request{Method: r.Method, URL: r.URL, Host: r.Host, ContentLength: r.ContentLength, Header: http.Header{}}
	for name := range strings.SplitSeq(names, ";") {
		if name != "host" && name != "content-length" {
			again.Header[http.CanonicalHeaderKey(name)] = r.Header.Values(name)
		}
	}
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	credentials := aws.Credentials{AccessKeyID: "123456789012", SecretAccessKey: "fake-emr"}
	at, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	if err := signer.SignHTTP(r.Context(), credentials, again, r.Header.Get("X-Amz-Content-Sha256"), "s3", "us-east-1", at); err != nil {
		return err.Error()
	}
	return again.Header.Get("Authorization")
}

func TestUpstreamGetsSignaturesIntact(t *testing.T) {
	// It answers with the key and the size that it saw, if the signature holds.
	verify := func(w http.ResponseWriter, r *http.Request) {
		size, err := io.Copy(io.Discard, r.Body)
		if err != nil || resigned(r) != r.Header.Get("Authorization") {
			http.Error(w, "<Error><Code>SignatureDoesNotMatch</Code></Error>", http.StatusForbidden)
			return
		}
		w.Header().Set("ETag", fmt.Sprintf("%+q %d %q", r.URL.Path, size, r.Header.Get("Expect")))
	}
	run(t, func(w *world) {
		c := w.s3Client()
		put := func(key string, size int, options ...func(*s3.Options)) string {
			in := &s3.PutObjectInput{Bucket: new("b"), Key: &key, Body: bytes.NewReader(make([]byte, size)), Metadata: map[string]string{"a": "b  c"}}
			return *must(c.PutObject(w.Context(), in, options...)).ETag
		}
		for _, key := range []string{"a//b", "a b+c", "../x", "./", "/lead", "100%", "a%2Fb", "q?x=1;y#z", "é~*'()=,:@&$", "_fake/health"} {
			w.equal(put(key, 3), fmt.Sprintf(`%+q 3 ""`, "/b/"+key))
		}
		w.equal(put("empty", 0), `"/b/empty" 0 ""`)
		w.equal(put("large", 9<<20), `"/b/large" 9437184 "100-continue"`) // past the limit on EMR's own requests
		must(c.GetObject(w.Context(), &s3.GetObjectInput{Bucket: new("b"), Key: new("k"), VersionId: new("a b+c;d/é")}))
		w.equal(put("proxied", 1, s3.WithAPIOptions(smithyhttp.SetHeaderValue("X-Forwarded-For", "192.0.2.1"))), `"/b/proxied" 1 ""`)
	}, upstreamOf(t, verify))
}

// dialRaw returns a connection on which a test writes HTTP by hand.
func (w *world) dialRaw() (net.Conn, *bufio.Reader) {
	conn := must(new(net.Dialer).DialContext(w.Context(), "tcp", strings.TrimPrefix(w.fake.URL, "http://")))
	w.Cleanup(func() { conn.Close() })
	w.ok(conn.SetDeadline(time.Now().Add(time.Minute))) // turns a deadlock into a failure
	return conn, bufio.NewReader(conn)
}

// Each side sends its second half only once the other has seen the first, so buffering would deadlock.
func TestUpstreamStreamsBothWays(t *testing.T) {
	t.Parallel()
	arrived, received := make(chan string), make(chan struct{})
	halves := func(w http.ResponseWriter, r *http.Request) {
		half := make([]byte, 1<<16)
		for range 2 {
			n, _ := io.ReadFull(r.Body, half)
			arrived <- fmt.Sprint(r.Host, " ", n)
		}
		w.Header().Set("Content-Length", "6")
		fmt.Fprint(w, "one")
		_ = http.NewResponseController(w).Flush()
		<-received
		fmt.Fprint(w, "two")
	}
	w := ownWorld(t, httptest.NewUnstartedServer(nil), upstreamOf(t, halves))
	conn, replies := w.dialRaw()
	fmt.Fprintf(conn, "PUT /k HTTP/1.1\r\nHost: b.s3.localhost\r\nContent-Length: %d\r\n\r\n", 2<<16)
	for range 2 {
		must(conn.Write(make([]byte, 1<<16)))
		w.equal(<-arrived, "b.s3.localhost 65536")
	}
	response, err := http.ReadResponse(replies, nil)
	w.ok(err)
	defer response.Body.Close()
	w.equal(string(must(io.ReadAll(io.LimitReader(response.Body, 3)))), "one")
	close(received)
	w.equal(string(must(io.ReadAll(response.Body))), "two")
}

func TestUpstreamDecidesWhetherToContinue(t *testing.T) {
	picky := func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/refused" {
			w.WriteHeader(http.StatusForbidden)
		} else if _, err := io.Copy(io.Discard, r.Body); err == nil {
			w.WriteHeader(http.StatusCreated)
		}
	}
	run(t, func(w *world) {
		for path, want := range map[string][]int{"/refused": {403}, "/taken": {100, 201}} {
			conn, replies := w.dialRaw()
			fmt.Fprintf(conn, "PUT %s HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: 4\r\n\r\n", path)
			var got []int
			for len(got) == 0 || got[len(got)-1] == http.StatusContinue {
				response, err := http.ReadResponse(replies, nil)
				w.ok(err)
				w.ok(response.Body.Close())
				if got = append(got, response.StatusCode); len(got) == 1 && got[0] == http.StatusContinue {
					fmt.Fprint(conn, "body")
				}
			}
			w.equal(got, want)
		}
	}, upstreamOf(t, picky))
}

func TestUpstreamTakesTheCompanionsButNotEMR(t *testing.T) {
	// It refuses every request, quoting its body.
	quote := func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusTeapot)
		fmt.Fprintf(w, "<ErrorResponse><Error><Code>Upstream</Code><Message>%s</Message></Error></ErrorResponse>", r.PostFormValue("Action"))
	}
	run(t, func(w *world) {
		ctx, config := w.Context(), w.fake.Config()
		w.refused(errorOf(sts.NewFromConfig(config).GetCallerIdentity(ctx, nil)), 418, "Upstream", "GetCallerIdentity")
		w.refused(errorOf(iam.NewFromConfig(config).ListRoles(ctx, nil)), 418, "Upstream", "ListRoles")
		reply, _ := w.tryEC2("DescribeVpcs", "") // unsigned, so its body has been read before it is forwarded
		w.equal(reply.one("Message"), "DescribeVpcs")
		w.equal(len(must(w.emr.ListClusters(ctx, nil)).Clusters), 0)
	}, upstreamOf(t, quote))
}

func TestUpstreamThatHangsUpIsNotRetried(t *testing.T) {
	run(t, func(w *world) {
		w.refused(errorOf(w.s3Client().ListBuckets(w.Context(), nil)), 424, "UpstreamUnavailable", "fake-emr: the upstream http://127.0.0.1:…")
	}, upstreamOf(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
}

func TestUpstreamThatIsDownIsNamed(t *testing.T) {
	const nowhere = "http://127.0.0.1:0" // a port on which nothing can listen
	run(t, func(w *world) {
		message := "fake-emr: the upstream " + nowhere + " did not answer: …"
		w.refused(errorOf(w.s3Client().ListBuckets(w.Context(), nil)), 424, "UpstreamUnavailable", message)
		w.refused(errorOf(sts.NewFromConfig(w.fake.Config()).GetCallerIdentity(w.Context(), nil)), 424, "UpstreamUnavailable", message)
	}, upstreamAt(nowhere))
}

// ownWorld starts one in-memory server behind a front whose address the caller knows beforehand.
func ownWorld(t *testing.T, front *httptest.Server, apply option) *world {
	var options server.Options
	apply(&options)
	s := must(server.New(options))
	front.Config.Handler = s
	front.Start()
	t.Cleanup(func() {
		front.Close()
		if err := s.Close(0); err != nil {
			t.Error(err)
		}
	})
	return (&world{T: t}).using(emrtest.Connect(t, front.URL), "us-east-1")
}

func TestUpstreamLoopIsRefused(t *testing.T) {
	t.Parallel()
	front := httptest.NewUnstartedServer(nil)
	self := "http://" + front.Listener.Addr().String()
	w := ownWorld(t, front, upstreamAt(self))
	w.refused(errorOf(w.s3Client().ListBuckets(w.Context(), nil)), 424, "UpstreamUnavailable", "fake-emr: the upstream "+self+" leads back to a fake-emr")
}

func TestUnservedServiceNamesItselfAndTheFlag(t *testing.T) {
	run(t, func(w *world) {
		in := &s3.PutObjectInput{Bucket: new("b"), Key: new("k"), Body: strings.NewReader("text")}
		w.refused(errorOf(w.s3Client().PutObject(w.Context(), in)), 400, "UnsupportedService", "fake-emr does not serve the s3 service. Start it with --upstream URL…")
		w.refused(errorOf(w.iamIn("us-east-1").ListUsers(w.Context(), nil)), 400, "UnknownOperationException", `fake-emr does not serve the IAM operation "ListUsers".…`)
	})
}
