package prepare

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/pool"
	"github.com/capi-faultline/faultline/internal/rollout"
	"github.com/capi-faultline/faultline/internal/words"
)

// gatePools shuts the gate of every pool's entry whose turn it is not.
func (c *change) gatePools() {
	turn := rollout.TurnOf(c.old.Cluster)
	if !rollout.Gated(c.next.Layout) {
		c.ungate()
		return
	}
	if approval, given := c.old.Cluster.Annotations[rollout.ApprovedAnnotation]; given && c.next.Cluster.Annotations[rollout.ApprovedAnnotation] == "" {
		metav1.SetMetaDataAnnotation(&c.next.Cluster.ObjectMeta, rollout.ApprovedAnnotation, approval) // no manifest holds it
	}
	if c.write.Advance || c.edited {
		members := c.members()
		r := pool.Roll(rollout.PolicyOf(c.next, turn), turn, members, c.moment())
		for i := range c.next.Entries() {
			if e := &c.next.Entries()[i]; r.Gates[e.Name] == pool.Shut {
				entries.Shut(e, c.next.WorkerClass(e.Class))
			}
		}
		turn, c.verdict.Rollout = r.Turn, &r
		// A gate that is shut in the middle of a surge costs a machine.
		first := slices.ContainsFunc(members, func(m pool.Member) bool { return m.Gate == pool.Ungated })
		c.verdict.Destructive = c.verdict.Destructive || first || turn.Stage != ""
	}
	rollout.Store(c.next.Cluster, turn)
	unreadable := sets.New[string]()
	for _, read := range c.write.Sets {
		unreadable.Insert(read.Unreadable)
	}
	for _, why := range sets.List(unreadable.Delete("")) {
		c.warn("a revert would roll every domain, since %s", why)
	}
	if len(c.next.Cluster.Spec.Topology.Workers.MachinePools) > 0 {
		c.warn("MachinePools are not gated, and they upgrade together while faultline has raised the Cluster's upgrade-concurrency")
	}
}

// members lists the entries that a rollout has charge of: the pools', unless their own strategy is OnDelete.
func (c *change) members() (members []pool.Member) {
	for _, e := range c.next.Entries() {
		if entries.Pool(e) == "" || c.next.OwnOnDelete(e) {
			continue
		}
		m := c.live.Member(e, c.write.Sets[e.Name], c.write.Now)
		m.Evacuated, m.Gate = c.next.Layout.IsEvacuated(m.Domain), c.storedGate(e.Name)
		members = append(members, m)
	}
	return members
}

func (c *change) storedGate(name string) pool.Gate {
	before, stored := c.previous[name]
	switch {
	case entries.IsShut(before):
		return pool.Shut
	case stored && entries.Pool(before) != "" && rollout.Gated(c.old.Layout) && before.Class != "" && !c.old.OwnOnDelete(before):
		return pool.Open
	}
	return pool.Ungated
}

// ungate is for a Cluster whose pools roll all at once. Entries that are leaving keep their gates, since rolling them would be in vain.
func (c *change) ungate() {
	rollout.Store(c.next.Cluster, pool.Turn{})
	var outdated int32
	for i := range c.next.Entries() {
		e := &c.next.Entries()[i]
		if entries.IsLeaving(*e) && c.next.Layout.Pool(entries.Pool(*e)) != nil {
			continue
		}
		if entries.Ungate(e); entries.IsShut(c.previous[e.Name]) {
			outdated += c.live.Outdated(e.Name)
		}
	}
	if outdated > 0 {
		c.warn("without the gates of OneDomainAtATime, Cluster API now replaces %s in all domains together", words.Count(outdated, "outdated Machine"))
	}
}
