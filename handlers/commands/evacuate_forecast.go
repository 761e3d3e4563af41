package commands

import (
	"fmt"
	"slices"

	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
)

// totals count what becomes of a Cluster's Machines by the time that all have moved.
type totals struct {
	// kept are those that stay in the evacuated domains.
	made, kept, deleted int32
	// stuck says what would keep the moves from ending.
	stuck []string
}

// totalsOf is for a survey of a write that evacuates these domains, or ends that.
func totalsOf(s review.Survey, domains []string) (t totals) {
	if s.State == nil {
		return t
	}
	for _, g := range status.SubjectOf(s.Outcome).Table().Groups {
		p := s.State.Layout.Pool(g.Name)
		manual := g.Kind == status.Pool && p != nil && s.State.IsManualPool(p)
		for domain, c := range g.Domains {
			after := c.Wanted
			if c.Kept || manual {
				after = max(c.Wanted, c.Machines)
			}
			t.made += max(0, after-c.Machines)
			t.deleted += max(0, c.Machines-after)
			if s.State.Layout.IsEvacuated(domain) && slices.Contains(domains, domain) {
				t.kept += min(after, c.Machines)
			}
		}
	}
	t.stuck = stayingMembers(s, domains)
	for _, n := range notesBeforeWrite(s) {
		if n.Kind() == status.KindStuck {
			t.stuck = append(t.stuck, n.Message)
		}
	}
	return t
}

func (t totals) cells() []string {
	return []string{fmt.Sprint(t.made), fmt.Sprint(t.kept), fmt.Sprint(t.deleted)}
}

// notesBeforeWrite returns the notes that hold for a write that is yet to be stored. What is moving,
// and what the provider offers, is known only once the controllers have seen it.
func notesBeforeWrite(s review.Survey) []status.Note {
	if wait := s.Rebalance.Wait; wait == controlplane.Withdrawal || wait.EndedBy() == controlplane.InfrastructureProvider {
		s.Rebalance.Wait = ""
	}
	return slices.DeleteFunc(status.Notes(s), func(n status.Note) bool { return n.Moving })
}

const dryRun = "This was a dry run: nothing has changed.\n"

// forecast says what the write of one Cluster will move.
func (e Evacuate) forecast(s review.Survey, stranded []status.Note) string {
	closing := "\nFollow it with: " + words.Command("faultline", "status", "-n", e.Cluster.Namespace, e.Cluster.Name, "--watch") + "\n"
	if e.DryRun {
		closing = "\n" + dryRun
	} else if e.Wait {
		closing = "\n"
	}
	notes := notesBeforeWrite(s)
	for _, note := range status.OfWarnings(s.Forecast) {
		if !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	subject := status.SubjectOf(s.Outcome)
	table := subject.Table()
	subject.JudgeAsWanted(&table)
	return table.Text("MACHINES", beforeAndAfter) + status.Lines(append(notes, stranded...)) + closing
}

func beforeAndAfter(c status.Count) string {
	switch {
	case c.Kept:
		return fmt.Sprint(c.Machines, " kept")
	case c.Machines == c.Wanted:
		return fmt.Sprint(c.Wanted)
	}
	return fmt.Sprint(c.Machines, " -> ", c.Wanted)
}
