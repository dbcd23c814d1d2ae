package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/fake-emr/fake-emr/internal/control"
)

type statusCommand struct {
	remote `embed:""`
	JSON   bool   `name:"json" env:"-" help:"Print one JSON object."`
	Region string `env:"-" placeholder:"NAME" help:"List only this region."`
	Search string `env:"-" placeholder:"TEXT" help:"List only what has this in its name or id."`
	Limit  int    `env:"-" default:"20" help:"How many of the newest to list, of each kind in each region."`
}

// report is the overview with the newest clusters and applications of each region.
type report struct {
	control.Overview
	Clusters     []control.Summary `json:"clusters"`
	Applications []control.Summary `json:"applications"`
}

func (c *statusCommand) Run() error {
	var r report
	if err := c.call(http.MethodGet, "overview", nil, &r.Overview); err != nil {
		return err
	}
	r.Regions = slices.DeleteFunc(r.Regions, func(region control.Region) bool { return c.Region != "" && region.Name != c.Region })
	for _, region := range r.Regions {
		for kind, into := range map[string]*[]control.Summary{"cluster": &r.Clusters, "application": &r.Applications} {
			query := url.Values{"kind": {kind}, "region": {region.Name}, "search": {c.Search}, "limit": {strconv.Itoa(c.Limit)}}
			var list control.List
			if err := c.call(http.MethodGet, "resources?"+query.Encode(), nil, &list); err != nil {
				return err
			}
			*into = append(*into, list.Items...)
		}
	}
	if c.JSON {
		return printEscaped(r)
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	clock := r.Clock.Now.Format(time.DateTime) + " UTC, " + r.Clock.Timing + " timing"
	if r.Clock.Paused {
		clock += ", paused"
	}
	printRow(out, "Account", r.Account)
	printRow(out, "Console", strings.TrimRight(c.client().URL, "/")+control.Prefix+"?account="+r.Account)
	printRow(out, "Clock", clock)
	printRow(out, "Rules", strconv.Itoa(r.Rules))
	printRow(out, "Calls", fmt.Sprintf("%d logged, %d failed", r.Calls.Kept, r.Calls.Failed))
	r.printKind(out, "cluster", r.Clusters)
	r.printKind(out, "application", r.Applications)
	return out.Flush()
}

func (r *report) printKind(out io.Writer, kind string, items []control.Summary) {
	counts, total := map[string]int{}, 0
	for _, region := range r.Regions {
		for state, n := range region.Counts[kind] {
			counts[state], total = counts[state]+n, total+n
		}
	}
	var parts []string
	for _, state := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[state], state))
	}
	heading := strings.ToUpper(kind[:1]) + kind[1:] + "s: " + cmp.Or(strings.Join(parts, ", "), "none")
	if len(items) < total {
		heading += fmt.Sprintf(" (%d of %d listed)", len(items), total)
	}
	printRow(out)
	printRow(out, heading)
	if len(items) > 0 {
		printRow(out, "REGION", "ID", "NAME", "STATE", "AGE", "WHY")
	}
	for _, item := range items {
		why := shorten(item.Why, 100)
		if item.Rule != "" {
			why = strings.TrimSpace(why + " [" + shorten(item.Rule, 40) + "]")
		}
		age := r.Clock.Now.Sub(item.Created).Truncate(time.Second)
		printRow(out, item.Region, item.ID, shorten(item.Name, 40), item.State, max(age, 0).String(), why)
	}
}

// printEscaped prints JSON in which nothing can steer a terminal. JSON itself escapes only the first 32 controls.
func printEscaped(v any) error {
	data, err := json.Marshal(v, json.Deterministic(true))
	if err != nil {
		return err
	}
	var line []byte
	for _, r := range string(data) {
		if strconv.IsPrint(r) {
			line = utf8.AppendRune(line, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			line = fmt.Appendf(line, `\u%04x`, unit)
		}
	}
	_, err = os.Stdout.Write(append(line, '\n'))
	return err
}

func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

// printRow quotes any cell that could forge a row or steer the terminal.
func printRow(out io.Writer, cells ...string) {
	for i, cell := range cells {
		if strings.ContainsFunc(cell, func(r rune) bool { return !strconv.IsPrint(r) }) {
			cells[i] = strconv.Quote(cell)
		}
	}
	fmt.Fprintln(out, strings.Join(cells, "\t"))
}
