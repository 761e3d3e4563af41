package review

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

// checkManualDomains refuses an edit that takes a domain from a manual pool while that has Machines there which are not marked.
func (c *change) checkManualDomains(p poolInput) {
	before := c.old.Layout.Pool(p.Name)
	if before == nil || p.FailureDomains == nil {
		return // a domain that has Machines cannot be undeclared
	}
	for _, state := range p.stored {
		listed := placement.MayUse(before, state.Domain)
		dropped := listed && !placement.MayUse(p.WorkerPool, state.Domain)
		if dropped && state.Manual && !isReplaced(p.WorkerPool, state) {
			c.refuseUnmarked(placement.PoolPath(p.Name).Child("failureDomains"), "dropping "+state.Domain, c.unmarked(state.Name))
		}
	}
}

// checkStaysManual refuses an edit that makes a manual pool automatic as a side effect, such as a rollout.after that hides its class's OnDelete.
func (c *change) checkStaysManual(p poolInput) {
	before := c.old.Layout.Pool(p.Name)
	if before == nil || !c.old.IsManualPool(before) || c.next.IsManualPool(p.WorkerPool) {
		return
	}
	meant := p.MachineDeletion != before.MachineDeletion || p.MachineDeployment.Rollout.Strategy.Type != before.MachineDeployment.Rollout.Strategy.Type
	if !meant && slices.ContainsFunc(p.stored, func(s pool.EntryState) bool { return s.Live.Machines > 0 }) {
		c.refuse(refusal.InvalidPool.Required(placement.PoolPath(p.Name).Child("machineDeletion"),
			"the pool has been Manual by default, and would not be after this edit; set Manual to keep its Machines, or Automatic to let them be deleted"))
	}
}

// unmarked names the Machines that keep a manual entry from being dropped. Marking an outdated or failed Machine starts
// its replacement, so a successor that has no Node yet does not count.
func (c *change) unmarked(name string) (names []string) {
	r := entries.ReplacementOf(c.previous[name])
	for _, m := range ptr.Deref(c.live.Deployment(name), engine.Deployment{}).Machines {
		successor := r.UnderWay() && m.State == engine.Starting && !m.CreatedAt.Before(r.Since)
		if m.ActiveUnmarked() && !successor {
			names = append(names, m.Name)
		}
	}
	return names
}

// refuseUnmarked refuses an edit that deletes these Machines of a manual pool, if there are any.
func (c *change) refuseUnmarked(path *field.Path, edit string, machines []string) {
	if len(machines) == 0 {
		return
	}
	command := c.next.Kubectl(slices.Concat([]string{"annotate", "machine"}, machines, []string{clusterv1.DeleteMachineAnnotation + "="})...)
	c.refuse(refusal.NotMarked.Forbidden(path, "%s would delete %s of a pool whose machineDeletion is Manual; once their data is safe, mark them with: %s",
		edit, words.Count(len(machines), "Machine"), command))
}
