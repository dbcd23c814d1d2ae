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

	"github.com/spf13/cobra"

	"github.com/fake-emr/fake-emr/internal/control"
)

type statusFlags struct {
	JSON           bool
	Region, Search string
	Limit          int
}

func statusCommand() *cobra.Command {
	var c statusFlags
	command := remoteCommand("status", "List clusters and applications, and why each is in its state", 0, 0, c.run)
	flags := command.Flags()
	flags.BoolVar(&c.JSON, "json", false, "print one JSON object")
	flags.StringVar(&c.Region, "region", "", "list only the region of this `NAME`")
	flags.StringVar(&c.Search, "search", "", "list only what has this `TEXT` in its name or id")
	flags.IntVar(&c.Limit, "limit", 20, "list the newest `N` of each kind in each region")
	return command
}

// report is the overview with the newest clusters and applications of each region.
type report struct {
	control.Overview
	Clusters     []control.Summary `json:"clusters"`
	Applications []control.Summary `json:"applications"`
}

func (c *statusFlags) run(server *remote, _ []string) error {
	var r report
	if err := server.call(http.MethodGet, "overview", nil, &r.Overview); err != nil {
		return err
	}
	r.Regions = slices.DeleteFunc(r.Regions, func(region control.Region) bool { return c.Region != "" && region.Name != c.Region })
	for _, region := range r.Regions {
		for kind, into := range map[string]*[]control.Summary{"cluster": &r.Clusters, "application": &r.Applications} {
			query := url.Values{"kind": {kind}, "region": {region.Name}, "search": {c.Search}, "limit": {strconv.Itoa(c.Limit)}}
			var list control.List
			if err := server.call(http.MethodGet, "resources?"+query.Encode(), nil, &list); err != nil {
				return err
			}
			*into = append(*into, list.Items...)
		}
	}
	if c.JSON {
		return printLines(r)
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	clock := r.Clock.Now.Format(time.DateTime) + " UTC, " + r.Clock.Timing + " timing"
	if r.Clock.Paused {
		clock += ", paused"
	}
	printRow(out, "Account", r.Account)
	printRow(out, "Console", strings.TrimRight(server.client().URL, "/")+control.Prefix+"?account="+r.Account)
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
