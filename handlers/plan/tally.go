package plan

import (
	"fmt"
	"math"
	"strings"
)

// span is a number of Machines that is known only within bounds.
type span struct {
	Least int64 `json:"least"`
	Most  int64 `json:"most"`
}

// unbounded is the Most of a span that has no upper bound.
const unbounded = math.MaxInt32

func exactly[N int | int32 | int64](n N) span { return span{int64(n), int64(n)} }

func (s span) plus(other span) span {
	return span{min(s.Least+other.Least, unbounded), min(s.Most+other.Most, unbounded)}
}

// or covers both spans.
func (s span) or(other span) span { return span{min(s.Least, other.Least), max(s.Most, other.Most)} }

func (s span) String() string {
	switch {
	case s.Least == s.Most:
		return fmt.Sprint(s.Least)
	case s.Most > unbounded/2: // it may have had a number taken off it
		return fmt.Sprint(s.Least, " or more")
	}
	return fmt.Sprint(s.Least, " to ", s.Most)
}

// tally counts what happens to Machines. One that moves to another entry is created there and deleted here.
type tally struct {
	Created  span `json:"created"`
	Replaced span `json:"replaced"`
	Deleted  span `json:"deleted"`
	// Waiting counts a manual pool's Machines that become outdated, and stay until they are marked.
	Waiting int64 `json:"waiting,omitempty"`
}

func (t tally) plus(other tally) tally {
	return tally{t.Created.plus(other.Created), t.Replaced.plus(other.Replaced), t.Deleted.plus(other.Deleted), t.Waiting + other.Waiting}
}

func (t tally) or(other tally) tally {
	return tally{t.Created.or(other.Created), t.Replaced.or(other.Replaced), t.Deleted.or(other.Deleted), max(t.Waiting, other.Waiting)}
}

func (t tally) disruptive() bool { return t.Replaced.Most+t.Deleted.Most > 0 }

const waitingToBeMarked = "waiting to be marked"

func (t tally) String() string {
	text := fmt.Sprintf("%s created, %s replaced, %s deleted", t.Created, t.Replaced, t.Deleted)
	if t.Waiting > 0 {
		text += fmt.Sprintf(", %d %s", t.Waiting, waitingToBeMarked)
	}
	return text
}

// brief leaves out what is zero.
func (t tally) brief() string {
	var parts []string
	add := func(n span, what action) {
		if n != (span{}) {
			parts = append(parts, n.String()+" "+string(what))
		}
	}
	add(t.Created, created)
	add(t.Replaced, replaced)
	add(t.Deleted, deleted)
	add(exactly(t.Waiting), waitingToBeMarked)
	return strings.Join(parts, ", ")
}

func total(changes []change) (t tally) {
	for _, c := range changes {
		t = t.plus(c.Totals)
	}
	return t
}
