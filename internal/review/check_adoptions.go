package review

import (
	"fmt"
	"reflect"
	"slices"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// checkAdoptions looks at each hand-written entry with machines that a pool takes over in this write. Where
// the pool names it in perDomain, all that would roll or shrink it is refused. Where only the names happen to fit, a roll is warned of.
func (c *change) checkAdoptions() {
	for _, e := range c.next.Entries() {
		before, existed := c.previous[e.Name]
		// An entry that has been rebuilt from its MachineDeployment has no class, and nothing to compare.
		p, wasHandWritten := c.next.PoolOf(e), existed && entries.Pool(before) == "" && before.Class != ""
		if p == nil || entries.IsLeaving(e) || !wasHandWritten || c.live.CountOf(e.Name) == 0 {
			continue
		}
		path, named := placement.PoolPath(p.Name), placement.PerDomain(p, e.FailureDomain).Entry != ""
		for _, d := range c.rollingDifferences(before, e, path) {
			if named {
				c.refuse(refusal.NotAdoptable.Forbidden(d.path, "the entry %s has %s, so adopting it would replace its %s; give the pool the same, or name the entry in replaces instead",
					e.Name, d.had, words.Count(c.live.CountOf(e.Name), "Machine")))
			} else {
				c.warn("the pool %s takes over the entry %s, which has %s, so its machines are replaced; to keep them, mend %s", p.Name, e.Name, d.had, d.path)
			}
		}
		state, had := c.live.Entry(e), c.live.Entry(before).Asked()
		if state.Phase == pool.Surplus {
			state.Bounds.Max = state.Target
		}
		if size := poolField(e, e, "replicas"); named && state.Bounds.Max < had {
			c.refuse(refusal.NotAdoptable.Forbidden(size, "the entry %s has %s, and the pool allows %d in %s; raise this, or that domain's weight in perDomain",
				e.Name, words.Count(had, "replica"), state.Bounds.Max, e.FailureDomain))
		}
	}
}

// checkRenamedEntries warns of a change to an entry in perDomain. It looks like tidying up, and replaces the domain's Machines.
func (c *change) checkRenamedEntries() {
	for _, e := range c.next.Entries() {
		p, before := c.next.PoolOf(e), c.old.PoolOf(e)
		startsLeaving := entries.IsLeaving(e) && !entries.IsLeaving(c.previous[e.Name])
		if p == nil || before == nil || !startsLeaving || c.live.CountOf(e.Name) == 0 {
			continue
		}
		domain := e.FailureDomain
		name := placement.EntryName(p, domain)
		if renamed := name != e.Name && placement.EntryName(before, domain) == e.Name; renamed && slices.Contains(c.next.Layout.PoolDomains(p), domain) {
			c.warn("the pool %s moves from the entry %s to %s, which replaces %s in %s; to keep the entry, name it in the pool's perDomain",
				p.Name, e.Name, name, words.Count(c.live.CountOf(e.Name), "Machine"), domain)
		}
	}
}

// mismatch is a field of a pool, with what the adopted entry had there.
type mismatch struct {
	path *field.Path
	had  string
}

// rollingDifferences lists those that would replace the entry's Machines.
func (c *change) rollingDifferences(before, e entry, path *field.Path) (found []mismatch) {
	if before.Class != e.Class {
		found = append(found, mismatch{path.Child("class"), "the class " + before.Class})
	}
	hasMachineSpec := len(ptr.Deref(c.next.Layout.Domain(e.FailureDomain), api.FailureDomain{}).MachineSpec) > 0
	if took := placement.TakesMachineSpec(before.Metadata.Annotations); hasMachineSpec && took != placement.TakesMachineSpec(e.Metadata.Annotations) {
		found = append(found, mismatch{path.Child("domainMachineSpec"), fmt.Sprint("domainMachineSpec: ", took)})
	}
	path = path.Child("machineDeployment")
	had, has := overridesOf(c.withDefaults(before)), overridesOf(c.withDefaults(e))
	for _, name := range sets.List(sets.KeySet(had).Union(sets.KeySet(has))) {
		if !reflect.DeepEqual(had[name], has[name]) {
			found = append(found, mismatch{path.Child("variables", "overrides").Key(name), "another value for the variable " + name})
		}
	}
	if e.Rollout.After.After(before.Rollout.After.Time) {
		found = append(found, mismatch{path.Child("rollout", "after"), "an earlier rollout.after, or none"})
	}
	if c.old.HasUsersOnDelete(before) && !c.next.HasUsersOnDelete(e) && c.live.CountOutdated(e.Name) > 0 {
		found = append(found, mismatch{path.Child("rollout", "strategy"), "outdated Machines under the OnDelete strategy"})
	}
	return found
}

// overridesOf decodes an entry's overrides, but for its domain, which a pool gives in another way.
func overridesOf(e entry) map[string]any {
	values := map[string]any{}
	for _, v := range e.Variables.Overrides {
		var value any
		_ = utiljson.Unmarshal(v.Value.Raw, &value) // it has come from JSON
		values[v.Name] = value
	}
	delete(values, api.FailureDomainVariable)
	return values
}
