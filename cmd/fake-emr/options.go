package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/fake-emr/fake-emr/internal/catalog"
	"github.com/fake-emr/fake-emr/internal/document"
	"github.com/fake-emr/fake-emr/internal/server"
)

// serverFlags are the flags that serve and exec share.
type serverFlags struct {
	Timing, Rules, Catalog, Seed string
	Upstream, Webhook, SecretKey string
	Strict                       bool
	AllowHost                    []string
	Spark                        sparkFlags
}

func (f *serverFlags) define(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.StringVar(&f.Timing, "timing", "instant", "the timing `PROFILE`: instant, quick or realistic")
	flags.StringVar(&f.Rules, "rules", "", "give every account the faults and outcomes in `FILE`")
	flags.StringVar(&f.Catalog, "catalog", "", "add the releases and instance types in `FILE`")
	flags.BoolVar(&f.Strict, "strict", false, "also enforce quotas and rate limits, and that roles and subnets exist")
	flags.StringVar(&f.Seed, "seed", "", "make ids from the number `N` instead of a random one")
	flags.StringVar(&f.Upstream, "upstream", "", "forward other AWS services to `URL`, and find s3:// there")
	flags.StringVar(&f.Webhook, "webhook", "", "post every event to `URL`")
	flags.StringSliceVar(&f.AllowHost, "allow-host", nil, "let a browser open the console under this host `NAME` too")
	flags.StringVar(&f.SecretKey, "secret-key", "", "serve only requests that are signed with this `KEY`")
	f.Spark.define(flags)
}

func (f *serverFlags) options() (options server.Options, err error) {
	options = server.Options{Timing: f.Timing, Strict: f.Strict, Seed: uint64(rand.Uint32()), AllowHosts: f.AllowHost, Version: versionText()}
	options.SecretKey = f.SecretKey
	if strings.ContainsFunc(f.SecretKey, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return options, errors.New("--secret-key must be printable ASCII without spaces, since it is sent in a header")
	}
	if f.Seed != "" {
		if options.Seed, err = strconv.ParseUint(f.Seed, 10, 64); err != nil {
			return options, fmt.Errorf("--seed must be a whole number, not %q", f.Seed)
		}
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
