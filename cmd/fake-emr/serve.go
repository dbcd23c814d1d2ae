package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/server"
)

const (
	defaultListen = "127.0.0.1:4599"
	// shutdownGrace is well within the ten seconds that Docker allows.
	shutdownGrace = 2 * time.Second
)

type serveFlags struct {
	serverFlags
	Listen, DataDir string
	InMemory, Quiet bool
}

func serveCommand() *cobra.Command {
	var c serveFlags
	command := &cobra.Command{
		Use: "fake-emr", Long: "A local emulator of Amazon EMR and EMR Serverless. With no command, it serves.",
		RunE: func(*cobra.Command, []string) error { return c.run() },
	}
	flags := command.Flags()
	flags.StringVar(&c.Listen, "listen", defaultListen, "listen on `HOST:PORT`; port 0 picks one")
	flags.StringVar(&c.DataDir, "data-dir", ".fake-emr", "keep the store in `DIR`")
	flags.BoolVar(&c.InMemory, "in-memory", false, "keep everything in memory, and ignore --data-dir")
	flags.BoolVar(&c.Quiet, "quiet", false, "log no requests")
	c.define(flags)
	twin(flags)
	return command
}

func (c *serveFlags) run() error {
	options, err := c.options()
	if err != nil {
		return err
	}
	where := "in memory"
	if !c.InMemory {
		if c.DataDir == "" {
			return errors.New("--data-dir is empty; name a folder, or pass --in-memory")
		}
		if options.DataDir, err = filepath.Abs(c.DataDir); err != nil {
			return err
		}
		where = "in " + options.DataDir
	}
	log := newLog(os.Stderr)
	defer log.flush()
	options.Log, options.LogRequests = log, !c.Quiet

	stopped, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer cancel()
	running, err := start(c.Listen, options, &c.Spark)
	if err != nil {
		return err
	}
	credentials, secret := "any credentials", "test"
	if options.SecretKey != "" {
		credentials, secret = "the secret key", `"$FAKE_EMR_SECRET_KEY"`
	}
	fmt.Printf("fake-emr is listening on %s\nState is kept %s. Timing is %s, and the seed is %d.\nThe console is at %s%s\n"+
		"Point a client at it with %s:\n  export AWS_ENDPOINT_URL=%[1]s AWS_REGION=us-east-1 AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=%[8]s\n",
		running.url, where, options.Timing, options.Seed, running.url, control.Prefix, credentials, secret)
	select {
	case <-stopped.Done():
	case err = <-running.ended:
	}
	return errors.Join(err, running.Close(shutdownGrace))
}

// runningServer is a server on its listener.
type runningServer struct {
	*server.Server
	url   string
	ended chan error
}

// start binds the port before it opens the store, so that a taken port leaves no folder behind.
func start(address string, options server.Options, spark *sparkFlags) (*runningServer, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen HOST:PORT", err)
	}
	if err := spark.attach(&options, listener.Addr()); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	s, err := server.New(options)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	running := &runningServer{Server: s, url: localURL(listener.Addr().String()), ended: make(chan error, 1)}
	go func() { running.ended <- s.Serve(listener) }()
	return running, nil
}

// localURL returns the URL by which this machine reaches a listening address.
func localURL(address string) string {
	if host, port, err := net.SplitHostPort(address); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	return "http://" + address
}
