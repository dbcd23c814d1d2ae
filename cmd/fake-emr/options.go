package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"os"
	"strings"

	"github.com/fake-emr/fake-emr/internal/catalog"
	"github.com/fake-emr/fake-emr/internal/document"
	"github.com/fake-emr/fake-emr/internal/server"
)

// serverFlags are the flags that serve and exec share.
type serverFlags struct {
	Timing    string   `default:"instant" placeholder:"PROFILE" help:"How long simulated work takes: instant, quick or realistic."`
	Rules     string   `placeholder:"FILE" help:"Faults and outcomes for every account, in YAML or JSON."`
	Catalog   string   `placeholder:"FILE" help:"Releases and instance types to add to the built-in ones."`
	Strict    bool     `help:"Also enforce quotas, rate limits and per-release instance types, and that roles and subnets exist."`
	Seed      *uint64  `placeholder:"N" help:"Make ids reproducible. The default is random, and logged."`
	Upstream  string   `placeholder:"URL" help:"Forward requests for other AWS services here. It is also where s3:// is read and written."`
	Webhook   string   `placeholder:"URL" help:"Post every event here."`
	AllowHost []string `placeholder:"NAME" help:"A host name, besides localhost, under which a browser may open the console."`
	SecretKey string   `placeholder:"KEY" help:"Serve only requests that are signed with this secret access key."`

	Spark sparkFlags `embed:""`
}

func (f *serverFlags) options() (options server.Options, err error) {
	options = server.Options{Timing: f.Timing, Strict: f.Strict, Seed: uint64(rand.Uint32()), AllowHosts: f.AllowHost, Version: versionText()}
	options.SecretKey = f.SecretKey
	if strings.ContainsFunc(f.SecretKey, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return options, errors.New("--secret-key must be printable ASCII without spaces, since it is sent in a header")
	}
	if f.Seed != nil {
		options.Seed = *f.Seed
	}
	if options.Rules, err = readDocument("--rules", f.Rules, server.ParseRules); err != nil {
		return options, err
	}
	if options.Catalog, err = readDocument("--catalog", f.Catalog, catalog.Extend); err != nil {
		return options, err
	}
	if options.Webhook, err = parseURL("--webhook", f.Webhook); err != nil {
		return options, err
	}
	if options.Upstream, err = parseURL("--upstream", f.Upstream); err != nil {
		return options, err
	}
	if u := options.Upstream; u != nil && (strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.User != nil) {
		return options, fmt.Errorf("--upstream takes only a scheme, host and port, since signatures cover the rest; got %s", u.Redacted())
	}
	return options, nil
}

func readDocument[T any](flag, path string, parse func([]byte) (T, error)) (result T, err error) {
	if path == "" {
		return result, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return result, fmt.Errorf("%s: %w", flag, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, document.MaxSize+1))
	if err != nil {
		return result, fmt.Errorf("%s: %w", flag, err)
	}
	if result, err = parse(data); err != nil {
		return result, fmt.Errorf("%s: %w", path, err)
	}
	return result, nil
}

func parseURL(flag, text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, fmt.Errorf("%s must be a URL such as http://127.0.0.1:5000", flag)
	}
	return u, nil
}
