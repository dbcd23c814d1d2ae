package main

import (
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/spf13/pflag"

	"github.com/fake-emr/fake-emr/internal/runner"
	"github.com/fake-emr/fake-emr/internal/server"
)

// sparkFlags say how work is really run, and how S3 is reached on its behalf.
type sparkFlags struct {
	SparkHome, SparkMaster, UpstreamCredentials string
	SparkRuns                                   int
}

func (f *sparkFlags) define(flags *pflag.FlagSet) {
	flags.StringVar(&f.SparkHome, "spark-home", "", "really run Spark work, with the Spark in `DIR`; callers can then run code")
	flags.StringVar(&f.SparkMaster, "spark-master", "", "run it on the master at `URL` instead of local[*]")
	flags.IntVar(&f.SparkRuns, "spark-runs", 2, "run at most `N` at once; the rest wait in order")
	flags.StringVar(&f.UpstreamCredentials, "upstream-credentials", "test:test", "read scripts and write logs with the keys `ID:SECRET`")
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
