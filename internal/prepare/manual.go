package prepare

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
	"github.com/capi-faultline/faultline/pkg/api"
)

// isManual reports whether a slot's Machines go only by name. An entry of a manual pool stays so when another pool replaces that.
func (c *change) isManual(p *api.WorkerPool, slot pool.EntryState) bool {
	return c.next.IsManualPool(p) || isReplaced(p, slot) && c.old.IsManual(c.previous[slot.Name])
}

// refuseDroppedDomains refuses an edit that takes a domain from a manual pool while that has Machines there which are not marked.
func (c *change) refuseDroppedDomains(p *api.WorkerPool, have []pool.EntryState) {
	before := c.old.Layout.Pool(p.Name)
	if before == nil || p.FailureDomains == nil {
		return // a domain that has Machines cannot be undeclared
	}
	for _, slot := range have {
		listed := before.FailureDomains == nil || slices.Contains(before.FailureDomains, slot.Domain)
		if slot.Manual && !isReplaced(p, slot) && listed && !slices.Contains(p.FailureDomains, slot.Domain) {
			c.refuseUnmarked(placement.PoolPath(p.Name).Child("failureDomains"), "dropping "+slot.Domain, c.unmarked(slot.Name))
		}
	}
}

// refuseLapse refuses an edit that makes a manual pool automatic as a side effect, such as a rollout.after that hides its class's OnDelete.
func (c *change) refuseLapse(p *api.WorkerPool, have []pool.EntryState) {
	before := c.old.Layout.Pool(p.Name)
	if before == nil || !c.old.IsManualPool(before) || c.next.IsManualPool(p) {
		return
	}
	meant := p.MachineDeletion != before.MachineDeletion || p.MachineDeployment.Rollout.Strategy.Type != before.MachineDeployment.Rollout.Strategy.Type
	c.verdict.Destructive = true
	if !meant && slices.ContainsFunc(have, func(s pool.EntryState) bool { return s.Live.Machines > 0 }) {
		c.refuse(refusal.InvalidPool.Required(placement.PoolPath(p.Name).Child("machineDeletion"),
			"the pool has been Manual by default, and would not be after this edit; set Manual to keep its Machines, or Automatic to let them be deleted"))
	}
}

// unmarked names the Machines that keep a manual entry from being dropped. Marking an outdated or failed Machine starts
// its replacement, so a successor that has no Node yet does not count.
func (c *change) unmarked(name string) (names []string) {
	r := entries.ReplacementOf(c.previous[name])
	for _, m := range ptr.Deref(c.deployment(name), engine.Deployment{}).Machines {
		successor := r.Machine != "" && m.State == engine.Starting && !m.CreatedAt.Before(r.Since)
		if m.State != engine.Deleting && !m.Marked && !successor {
			names = append(names, m.Name)
		}
	}
	return names
}

// refuseUnmarked refuses an edit that deletes these Machines of a manual pool, if there are any.
func (c *change) refuseUnmarked(path *field.Path, edit string, machines []string) {
	c.verdict.Destructive = true
	if len(machines) == 0 {
		return
	}
	command := c.next.Kubectl(slices.Concat([]string{"annotate", "machine"}, machines, []string{clusterv1.DeleteMachineAnnotation + "="})...)
	c.refuse(refusal.NotMarked.Forbidden(path, "%s would delete %s of a pool whose machineDeletion is Manual; once their data is safe, mark them with: %s",
		edit, words.Count(len(machines), "Machine"), command))
}
