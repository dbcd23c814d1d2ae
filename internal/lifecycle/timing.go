package lifecycle

import (
	"fmt"
	"math"
	"time"
)

// Time is a moment of simulated time, in milliseconds since the Unix epoch. Zero means unset.
type Time int64

// Never is a time that is not reached.
const Never Time = math.MaxInt64

// Day is the unit in which ended resources are kept.
const Day = 24 * time.Hour

// Add returns t+d.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// AddSeconds adds a span that a user configured. One too long to matter is cut to a thousand years.
func (t Time) AddSeconds(seconds int64) Time { return t + Time(min(seconds, 1000*365*86400)*1000) }

// AddMinutes is AddSeconds for minutes.
func (t Time) AddMinutes(minutes int64) Time { return t.AddSeconds(min(minutes, math.MaxInt32) * 60) }

// Sub returns t-u.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t-u) * time.Millisecond }

// UTC returns t as a time.Time.
func (t Time) UTC() time.Time { return time.UnixMilli(int64(t)).UTC() }

// Ptr returns t as the SDK holds a timestamp: nil if unset.
func (t Time) Ptr() *time.Time {
	if t == 0 {
		return nil
	}
	return new(t.UTC())
}

// Timing says how long simulated work takes. It never scales what the user configured.
type Timing struct {
	Name string
	// OnRead lets a read finish work, and counts Work from submission instead of from its start.
	OnRead bool

	Fulfil      time.Duration // instances are requested, until they exist
	Provision   time.Duration // they exist, until they can bootstrap
	Bootstrap   time.Duration
	Reconfigure time.Duration
	Shutdown    time.Duration // of a cluster, or of the instances that a shrink removes
	ScaleOut    time.Duration // managed scaling sees a shortfall, until it acts
	ScaleIn     time.Duration
	Handover    time.Duration // a short state: a step about to start, a cancel, a policy attaching
	Work        time.Duration // a step, job run or notebook
	Start       time.Duration // an application, a session, or a job run's workers

	// A self-terminating cluster that has run out of steps ends this long after it was first
	// read, or this long unread.
	LingerRead, LingerUnread time.Duration
}

// Profile returns a timing profile by name.
func Profile(name string) (*Timing, error) {
	const s = time.Second
	switch name {
	case "instant", "":
		return &Timing{Name: "instant", OnRead: true, Work: 2 * s, LingerRead: 3 * s, LingerUnread: 45 * s}, nil
	case "quick":
		return &Timing{
			Name: name, Fulfil: s, Provision: 2 * s, Bootstrap: 2 * s, Reconfigure: 2 * s, Shutdown: 2 * s,
			ScaleOut: s, ScaleIn: 3 * s, Handover: s, Work: 3 * s, Start: 2 * s,
		}, nil
	case "realistic":
		return &Timing{
			Name: name, Fulfil: 23 * s, Provision: 247 * s, Bootstrap: 60 * s, Reconfigure: 120 * s, Shutdown: 120 * s,
			ScaleOut: 60 * s, ScaleIn: 300 * s, Handover: 5 * s, Work: 60 * s, Start: 30 * s,
		}, nil
	}
	return nil, fmt.Errorf("unknown timing %q: use instant, quick or realistic", name)
}
