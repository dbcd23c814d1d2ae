package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/fake-emr/fake-emr/internal/control"
)

// remote is the flags by which a subcommand finds a running server.
type remote struct{ URL, Listen, Account, SecretKey string }

// remoteCommand returns a subcommand that calls a running server. It takes from least to most
// arguments, and run gets the absent ones as empty strings.
func remoteCommand(use, summary string, least, most int, run func(r *remote, args []string) error) *cobra.Command {
	var r remote
	command := &cobra.Command{Use: use, Short: summary, Args: cobra.RangeArgs(least, most), RunE: func(_ *cobra.Command, args []string) error {
		return run(&r, append(args, make([]string, most-len(args))...))
	}}
	flags := command.Flags()
	flags.StringVar(&r.URL, "url", "", "the server's `URL`, if --listen does not give it")
	flags.StringVar(&r.Listen, "listen", defaultListen, "the `HOST:PORT` that the server listens on")
	flags.StringVar(&r.Account, "account", "", "the account's `ID`, of 12 digits")
	flags.StringVar(&r.SecretKey, "secret-key", "", "the server's secret `KEY`, if it has one")
	twin(flags)
	return command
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

// printLines writes each item as one line of JSON in which nothing can steer a terminal. JSON
// itself escapes only the first 32 controls.
func printLines[T any](items ...T) error {
	var text []byte
	for _, item := range items {
		line, err := json.Marshal(item, json.Deterministic(true))
		if err != nil {
			return err
		}
		for _, r := range string(line) {
			if ' ' <= r && r <= '~' || strconv.IsPrint(r) {
				text = utf8.AppendRune(text, r)
				continue
			}
			for _, unit := range utf16.AppendRune(nil, r) {
				text = fmt.Appendf(text, `\u%04x`, unit)
			}
		}
		text = append(text, '\n')
	}
	_, err := os.Stdout.Write(text)
	return err
}

func healthCommand() *cobra.Command {
	return remoteCommand("health", "Exit 0 if the server answers", 0, 0, func(r *remote, _ []string) error {
		if err := r.checkHealth(); err != nil {
			return err
		}
		fmt.Println("ok")
		return nil
	})
}

func (r *remote) checkHealth() error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var health control.Health
	if err := r.client().Do(ctx, http.MethodGet, "health", nil, &health); err != nil {
		return err
	}
	if health.Status != "ok" {
		return fmt.Errorf("%s is not a fake-emr", r.client().URL)
	}
	return nil
}
