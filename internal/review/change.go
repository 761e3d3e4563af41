package review

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/schedule"
	"github.com/capi-faultline/faultline/internal/marks"
)

type entry = entries.Entry

// change is a write while a review works on it.
type change struct {
	input
	// object is a copy of the request's Cluster, which the review changes into what is to be stored.
	object *clusterv1.Cluster
	// next is that Cluster, read. It is nil until it has been, and if it cannot be.
	next *cluster.State
	out  Outcome

	// automatic lets faultline begin and end the evacuations that are its own to begin and end.
	automatic bool
	// carried lists the evacuations that go on although the write leaves them out.
	carried []string
	// edited says that the write changes something that the pools' entries depend on.
	edited bool
	// sent holds the generated entries that came with the write.
	sent []entry
	// baselines is what the pools are to return to after an evacuation.
	baselines evacuation.Baselines
	// ownMachines is how many Machines each entry has for its own domain meanwhile, by the entry's name.
	ownMachines  map[string]int32
	redefinition redefinition
	schedule     schedule.Schedule
	// going lists the Machines whose local volumes matter to a decision.
	going []engine.Machine
}

func newChange(in input) *change {
	return &change{input: in, object: in.cluster.DeepCopy(), baselines: evacuation.BaselinesOf(in.old.Cluster), ownMachines: map[string]int32{}}
}

// readNext reads the Cluster that is to be stored.
func (c *change) readNext(class *clusterv1.ClusterClass) {
	next, errs := cluster.Read(c.object, class)
	c.refuse(errs...)
	if next != nil {
		c.next, next.Live = next, c.live
	}
}

// leave is for a Cluster that moves to a ClusterClass without faultline. Its entries lose their gates, and the Cluster its marks.
func (c *change) leave() Outcome {
	c.next = cluster.Foreign(c.object, c.old.ClusterClass)
	c.next.Live = c.live
	c.removeGates()
	c.keepStored(marks.Cordons)
	cluster.StoreUpgradeSlots(c.object, c.old.Cluster, cluster.UpgradeSlots{})
	c.next.SetPlacesMembers(false)
	cluster.StoreExtraReplica(c.object, c.old.Cluster, false)
	c.checkDroppedEntries()
	for _, key := range []string{marks.Format, marks.Shares, marks.Returning, marks.Workloads, marks.Change} {
		delete(c.object.Annotations, key)
	}
	o := c.outcome()
	o.State = nil
	return o
}

func (c *change) outcome() Outcome {
	c.out.Cluster, c.out.State = c.object, c.next
	if c.Mode == Advance {
		c.out.nextChange = c.schedule.NextChange(c.today())
	}
	c.out.ReadFailed = c.out.ReadFailed || len(c.live.Reverts.Unreadable) > 0
	if !c.isNew() {
		c.out.difference = difference{old: c.old, next: c.next, resizes: c.edited, missedWrite: c.missedWrite}
	}
	return c.out
}

// takesStep reports whether the engines are asked at all. Otherwise the write leaves all that they have stored as it is.
func (c *change) takesStep() bool { return c.Mode == Advance || c.edited }

// moment describes the stored Cluster for the engines.
func (c *change) moment() engine.Moment {
	halted, lastWrite := c.isHalted() && !c.LookAhead, cluster.LastWrite(c.old.Cluster, c.Now)
	return engine.Moment{
		Now: c.Now, OpenSince: c.schedule.OpenSince(c.today()), LastWrite: lastWrite, WorkloadsSince: cmp.Or(c.live.Workloads.Since, lastWrite),
		Seen: cluster.IsSeen(c.old.Cluster) && !halted, Advance: c.Mode == Advance && !c.edited, Halted: halted,
	}
}

func (c *change) warn(format string, args ...any) {
	c.out.Warnings = append(c.out.Warnings, fmt.Sprintf(format, args...))
}

func (c *change) refuse(errs ...*field.Error) { c.out.Refusals = append(c.out.Refusals, errs...) }
