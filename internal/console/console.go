// Package console holds the web console: one page of ES modules that is only a client of the control API.
package console

import (
	"embed"
	"net/http"
	"path"
)

//go:embed page
var files embed.FS

// policy lets the page load only its own files, and makes the browser refuse markup from a string.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Serve answers with the file that the path's last part names, or with the page if that is empty.
func Serve(w http.ResponseWriter, r *http.Request) {
	_, name := path.Split(r.URL.Path)
	if name == "" {
		name = "index.html"
	}
	content, err := files.ReadFile("page/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	// The mime package would ask the host, and Windows may call a script text/plain, which no browser runs.
	w.Header().Set("Content-Type", map[string]string{
		".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml",
	}[path.Ext(name)]+"; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Referrer-Policy", "same-origin")
	_, _ = w.Write(content) // the client has gone
}
