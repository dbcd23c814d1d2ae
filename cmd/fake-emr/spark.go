package main

import (
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/fake-emr/fake-emr/internal/runner"
	"github.com/fake-emr/fake-emr/internal/server"
)

// sparkFlags say how work is really run, and how S3 is reached on its behalf.
type sparkFlags struct {
	SparkHome           string `placeholder:"DIR" help:"Really run Spark steps and job runs, with the Spark installed here. Whoever can call the server can then run code."`
	SparkMaster         string `placeholder:"URL" help:"Run them on this Spark master instead of local[*]."`
	SparkRuns           int    `default:"2" placeholder:"N" help:"How many of them run at once (default ${default}). The rest wait in order."`
	UpstreamCredentials string `default:"test:test" placeholder:"ID:SECRET" help:"The keys with which scripts are read from the upstream and logs written to it (default ${default})."`
}

// attach gives a server at the address its runner, if there is anything for one to do.
func (f *sparkFlags) attach(options *server.Options, address net.Addr) (err error) {
	config := runner.Config{
		Master: f.SparkMaster, Runs: f.SparkRuns, DataDir: options.DataDir, Upstream: options.Upstream, Self: localURL(address.String()),
	}
	config.AccessKey, config.SecretKey, _ = strings.Cut(f.UpstreamCredentials, ":")
	switch tcp, _ := address.(*net.TCPAddr); {
	case config.AccessKey == "" || config.SecretKey == "":
		return errors.New("--upstream-credentials takes an access key id and its secret, as ID:SECRET")
	case f.SparkRuns < 1:
		return errors.New("--spark-runs must be at least 1")
	case f.SparkHome == "" && f.SparkMaster != "":
		return errors.New("--spark-master needs --spark-home, whose spark-submit it is given to")
	case f.SparkHome == "":
	case !tcp.IP.IsLoopback() && options.SecretKey == "":
		return fmt.Errorf("--spark-home lets whoever reaches %s run code here; set --secret-key (FAKE_EMR_SECRET_KEY), or listen on 127.0.0.1", address)
	default:
		if config.Home, err = runner.CheckSpark(f.SparkHome, f.SparkMaster); err != nil {
			return err
		}
	}
	if config.Needed() {
		options.Runner, options.Spark = runner.New(config), config.Home != ""
	}
	return nil
}
