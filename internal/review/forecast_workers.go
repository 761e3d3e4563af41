package review

import (
	"fmt"
	"reflect"

	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// forecastWorkers says how many of each pool's Machines a write outdates, and where. Only a plan sees what other patches make of a variable.
func (c *change) forecastWorkers() (lines []string) {
	old, s := c.old, c.next
	before := entries.ByName(old.Entries())
	outdated := map[string][]entries.Entry{}
	for _, e := range s.Entries() {
		if was, existed := before[e.Name]; existed && entries.Pool(e) != "" && !entries.IsLeaving(e) && outdates(old, s, was, e) {
			outdated[entries.Pool(e)] = append(outdated[entries.Pool(e)], e)
		}
	}
	if len(outdated) == 0 {
		return nil
	}
	for _, p := range s.Layout.WorkerPools {
		var where words.Tally
		for _, e := range outdated[p.Name] {
			where.Add(min(c.live.CountOf(e.Name), s.Size(e).Bounds.Max), e.FailureDomain)
		}
		if where.Total == 0 {
			continue
		}
		format := "this edit replaces %s of the pool %s, in all its domains together: %s"
		if e := outdated[p.Name][0]; s.TakesTurns(e) {
			format = "this edit replaces %s of the pool %s, one domain at a time: %s"
		} else if s.HasGate(e) {
			format = "this edit outdates %s of the pool %s, and each stays until you replace it: %s"
		}
		lines = append(lines, fmt.Sprintf(format, words.Count(where.Total, "Machine"), p.Name, where))
	}
	return lines
}

// outdates reports whether an edit is sure to change what an entry's Machines are made from.
func outdates(old, s *cluster.State, was, e entries.Entry) bool {
	built := func(s *cluster.State, e entries.Entry) api.FailureDomain {
		d := ptr.Deref(s.Layout.Domain(e.FailureDomain), api.FailureDomain{})
		if !placement.TakesMachineSpec(e.Metadata.Annotations) || len(d.MachineSpec) == 0 {
			d.MachineSpec = nil
		}
		if len(d.NodeLabels) == 0 {
			d.NodeLabels = nil
		}
		return api.FailureDomain{NodeLabels: d.NodeLabels, MachineSpec: d.MachineSpec}
	}
	upgraded := old.Cluster.Spec.Topology.Version != s.Cluster.Spec.Topology.Version
	return upgraded || e.Rollout.After.After(was.Rollout.After.Time) || !reflect.DeepEqual(built(old, was), built(s, e))
}
