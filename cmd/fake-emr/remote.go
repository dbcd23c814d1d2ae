package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fake-emr/fake-emr/internal/control"
)

// remote is the flags by which a subcommand finds a running server.
type remote struct {
	URL       string `name:"url" placeholder:"URL" help:"The server's URL. The default follows --listen."`
	Listen    string `default:"${listen}" placeholder:"HOST:PORT" help:"The address that the server listens on (default ${default})."`
	Account   string `placeholder:"ID" help:"The account, of 12 digits (default 123456789012)."`
	SecretKey string `placeholder:"KEY" help:"The server's secret key, if it has one."`
}

func (r *remote) client() *control.Client {
	transport := &http.Transport{DialContext: (&net.Dialer{Timeout: 5 * time.Second}).DialContext, ResponseHeaderTimeout: 2 * time.Minute}
	return &control.Client{HTTP: &http.Client{Transport: transport}, URL: cmp.Or(r.URL, localURL(r.Listen)), Account: r.Account, SecretKey: r.SecretKey}
}

func (r *remote) call(method, path string, input, output any) error {
	return r.client().Do(context.Background(), method, path, input, output)
}

// print copies an answer to standard output as it arrives.
func (r *remote) print(path string) error {
	body, err := r.client().Open(context.Background(), http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(os.Stdout, body)
	return err
}

// send posts a file, or standard input for "-".
func (r *remote) send(method, path, file string, output any) error {
	source := os.Stdin
	if file != "-" {
		var err error
		if source, err = os.Open(file); err != nil {
			return err
		}
		defer source.Close()
	}
	if err := r.call(method, path, io.Reader(source), output); err != nil {
		return fmt.Errorf("%s: %w", source.Name(), err)
	}
	return nil
}

// printLines writes each item as one line of JSON.
func printLines[T any](items []T) error {
	var text []byte
	for _, item := range items {
		line, err := json.Marshal(item, json.Deterministic(true))
		if err != nil {
			return err
		}
		text = append(append(text, line...), '\n')
	}
	_, err := os.Stdout.Write(text)
	return err
}

type healthCommand struct {
	remote `embed:""`
}

func (c *healthCommand) Run() error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var health control.Health
	if err := c.client().Do(ctx, http.MethodGet, "health", nil, &health); err != nil {
		return err
	}
	if health.Status != "ok" {
		return fmt.Errorf("%s is not a fake-emr", c.client().URL)
	}
	fmt.Println(health.Status)
	return nil
}
