package server

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/handlers/admin"
)

// admitBrowser keeps web pages from driving the server. It answers the request itself unless it returns true.
//
// Programs may use any host name. A browser may use only the console and the control API, only
// from the console's own origin, and only under a name that no stranger's DNS can point here.
func (s *Server) admitBrowser(w http.ResponseWriter, r *http.Request) bool {
	if !fromBrowser(r.Header) && r.URL.Path != "/_fake" {
		return true
	}
	isGet := r.Method == http.MethodGet
	site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
	sameOrigin := site == "same-origin" || site == "none" || site == "" && (origin == "" || origin == "http://"+r.Host)
	var problem string
	switch {
	case isGet && (r.URL.Path == "/" || r.URL.Path == "/_fake"):
		http.Redirect(w, r, control.Prefix, http.StatusFound)
		return false
	case !s.trustedHost(r.Host):
		problem = "a browser must reach fake-emr by localhost or an IP address, or by a name given to --allow-host"
	case !strings.HasPrefix(r.URL.Path, control.Prefix):
		problem = "fake-emr does not serve AWS requests from a browser"
	case !sameOrigin && (!isGet || r.URL.Path != control.Prefix): // a link to the console may come from anywhere
		problem = "fake-emr refuses cross-origin requests"
	default:
		return true
	}
	admin.WriteError(w, control.Errorf(http.StatusForbidden, "%s", problem))
	return false
}

// fromBrowser looks for headers that browsers send and SDKs do not. Under a rebound name on plain
// HTTP a GET has no Origin or Sec-Fetch headers, and a page may replace the User-Agent, but it
// cannot remove Accept-Language. Node's fetch sends that too, with a Sec-Fetch-Mode that no page can.
func fromBrowser(h http.Header) bool {
	agent := h["User-Agent"]
	return h["Origin"] != nil || h["Sec-Fetch-Site"] != nil || h["Accept-Language"] != nil && h["Sec-Fetch-Mode"] == nil ||
		len(agent) > 0 && strings.HasPrefix(agent[0], "Mozilla/")
}

func (s *Server) trustedHost(hostPort string) bool {
	host := strings.ToLower((&url.URL{Host: hostPort}).Hostname())
	_, err := netip.ParseAddr(host)
	return err == nil || host == "localhost" || strings.HasSuffix(host, ".localhost") ||
		slices.ContainsFunc(s.options.AllowHosts, func(allowed string) bool { return strings.EqualFold(allowed, host) })
}
