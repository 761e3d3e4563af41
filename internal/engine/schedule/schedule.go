// Package schedule decides when Machines may be replaced at all: inside a window, outside every freeze, and while the user has not paused that.
package schedule

import (
	"slices"
	"time"

	"github.com/capi-faultline/faultline/internal/engine"
)

// Schedule is a Cluster's. The zero value is always open.
type Schedule struct {
	Windows []Window
	Freezes []Freeze
	// Pause is nil unless the user has run faultline rollout pause.
	Pause *Pause
}

// Window is open from each of its starts for its duration, which a change of daylight saving time leaves as it is.
type Window struct {
	Starts   Recurrence
	Duration time.Duration
}

// Recurrence is a cron schedule.
type Recurrence interface {
	// Next returns the first time after this one, or zero if there is none.
	Next(time.Time) time.Time
}

// Freeze includes From, and not Until.
type Freeze struct{ From, Until time.Time }

// Pause is the user's. With no Until it lasts until they end it.
type Pause struct {
	Until  time.Time `json:"until,omitzero"`
	Reason string    `json:"reason,omitempty"`
}

// Lasts reports whether there is a pause, and it has not ended by itself.
func (p *Pause) Lasts(now time.Time) bool {
	return p != nil && (p.Until.IsZero() || now.Before(p.Until))
}

// Cause is why a schedule is closed.
type Cause string

// The causes, gravest first.
const (
	Paused         Cause = "Paused"
	Frozen         Cause = "Frozen"
	OutsideWindows Cause = "OutsideWindows"
)

// Closure is how a schedule stands at one time. The zero value is open.
type Closure struct {
	Cause Cause
	// Ends is when the pause or the freeze does, and Opens when the schedule is next open. Each is zero if no time is known.
	Ends, Opens time.Time
	// Reason is the pause's.
	Reason string
}

// IsClosed reports whether nothing may start.
func (c Closure) IsClosed() bool { return c.Cause != "" }

// At says how the schedule stands.
func (s Schedule) At(now time.Time) Closure {
	switch thaw := s.FreezeEnd(now); {
	case s.Pause.Lasts(now) && s.Pause.Until.IsZero():
		return Closure{Cause: Paused, Reason: s.Pause.Reason}
	case s.Pause.Lasts(now):
		return Closure{Cause: Paused, Reason: s.Pause.Reason, Ends: s.Pause.Until, Opens: s.firstOpen(s.Pause.Until)}
	case !thaw.IsZero():
		return Closure{Cause: Frozen, Ends: thaw, Opens: s.firstOpen(thaw)}
	case !s.nextInWindow(now).Equal(now):
		return Closure{Cause: OutsideWindows, Opens: s.firstOpen(now)}
	}
	return Closure{}
}

// FreezeEnd returns when the present freeze ends, with any that follow it without a gap. It is zero outside a freeze.
func (s Schedule) FreezeEnd(now time.Time) (end time.Time) {
	for {
		i := slices.IndexFunc(s.Freezes, func(f Freeze) bool { return !now.Before(f.From) && now.Before(f.Until) })
		if i < 0 {
			return end
		}
		now, end = s.Freezes[i].Until, s.Freezes[i].Until
	}
}

// firstOpen returns the first time from this one on that is in a window and in no freeze. Each round passes a freeze.
func (s Schedule) firstOpen(from time.Time) time.Time {
	for {
		from = s.nextInWindow(from)
		thaw := s.FreezeEnd(from)
		if thaw.IsZero() {
			return from
		}
		from = thaw
	}
}

// nextInWindow returns a time itself if it is in a window, and otherwise the next start of one.
func (s Schedule) nextInWindow(at time.Time) (next time.Time) {
	if len(s.Windows) == 0 {
		return at
	}
	for _, w := range s.Windows {
		if start := w.firstStartThatLastsPast(at); !start.IsZero() {
			next = engine.Earlier(next, engine.Later(start, at))
		}
	}
	return next
}

func (w Window) firstStartThatLastsPast(at time.Time) time.Time {
	return w.Starts.Next(at.Add(-w.Duration))
}

// OpenSince returns when a schedule that is open last became so, or a later time before now. It is zero for one that always was.
func (s Schedule) OpenSince(now time.Time) (since time.Time) {
	for _, w := range s.Windows {
		if start := w.firstStartThatLastsPast(now); !start.After(now) {
			since = engine.Earlier(since, start)
		}
	}
	for _, f := range s.Freezes {
		if !f.Until.After(now) {
			since = engine.Later(since, f.Until)
		}
	}
	return since
}

// NextChange returns when At may next give another answer. It is zero if that needs an edit.
func (s Schedule) NextChange(now time.Time) time.Time {
	c := s.At(now)
	if c.Cause == Paused || c.Cause == Frozen {
		return c.Ends
	}
	next := c.Opens
	for _, f := range s.Freezes {
		if f.From.After(now) {
			next = engine.Earlier(next, f.From)
		}
	}
	for _, w := range s.Windows {
		if !c.IsClosed() {
			next = engine.Earlier(next, w.closes(now))
		}
	}
	return next
}

// closes returns when a window that is open closes, or zero. Where each start comes before the last has ended, it looks only so far ahead.
func (w Window) closes(now time.Time) (end time.Time) {
	const mostStarts = 1000
	start := w.firstStartThatLastsPast(now)
	for i := 0; i < mostStarts && !start.IsZero() && !start.After(engine.Later(now, end)); i++ {
		start, end = w.Starts.Next(start), start.Add(w.Duration)
	}
	return end
}
