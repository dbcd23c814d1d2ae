package server

import (
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"github.com/fake-emr/fake-emr/internal/apierr"
)

// hopHeader marks a request that a fake-emr has forwarded, so that an upstream which leads back here is not a loop.
const hopHeader = "X-Fake-Emr-Forwarded"

// connectTimeout is well inside the minute after which the AWS CLI gives up, so that its user sees the cause.
const connectTimeout = 10 * time.Second

// proxy streams requests to the upstream. The Host header, path and query go as they came,
// because the client's signature covers them.
func (s *Server) proxy(upstream *url.URL) http.Handler {
	refuse := func(w http.ResponseWriter, r *http.Request, problem string) {
		s.aws.Explain(w, r, apierr.New(http.StatusFailedDependency, "UpstreamUnavailable", "fake-emr: the upstream %s %s", upstream.Redacted(), problem))
	}
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = upstream.Scheme, upstream.Host, r.In.URL.RawQuery
			r.Out.Header.Set(hopHeader, "1")
			// ReverseProxy has dropped these, which the signature may cover.
			for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
				r.Out.Header[name] = r.In.Header[name]
			}
		},
		Transport: &http.Transport{
			DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext, TLSHandshakeTimeout: connectTimeout,
			MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, DisableCompression: true, ExpectContinueTimeout: time.Second,
		},
		FlushInterval: 10 * time.Millisecond,
		ErrorLog:      s.log,
		ErrorHandler:  func(w http.ResponseWriter, r *http.Request, err error) { refuse(w, r, "did not answer: "+err.Error()) },
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(hopHeader) != "" {
			refuse(w, r, "leads back to a fake-emr")
			return
		}
		// An object may take longer than an API call. Not every writer has deadlines.
		stream, deadline := http.NewResponseController(w), time.Now().Add(time.Hour)
		_, _ = stream.SetReadDeadline(deadline), stream.SetWriteDeadline(deadline)
		proxy.ServeHTTP(w, r)
	})
}
