package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// checkEjectable refuses a Cluster in the middle of a move or a spill, since nothing would ever end that,
// and one in the middle of a rollout, since without its gates every outdated Machine would be replaced at once.
func (p *Plan) checkEjectable() error {
	if len(p.clusters) == 0 {
		return errors.New("the files hold no Cluster to eject")
	}
	var errs []error
	for _, c := range p.clusters {
		for _, name := range c.movingPools() {
			errs = append(errs, fmt.Errorf("the pool %s of the Cluster %s/%s is in the middle of a move, so its old entries and its extra machines would stay for good; "+
				"wait until %s shows no move, and eject the Cluster as it is stored then", name, c.Namespace, c.Name, words.Command("faultline", "status", "-n", c.Namespace, c.Name)))
		}
		if c.outcome != nil && len(c.outcome.state().Layout.WorkerPools) > 0 && c.rolls() {
			errs = append(errs, fmt.Errorf("the Cluster %s/%s has a rollout that is under way, waits or is paused, so without its gates all its domains could roll at once; "+
				"let it end, or revert the change, and eject the Cluster as it is stored then", c.Namespace, c.Name))
		}
	}
	return errors.Join(errs...)
}

// rolls reports whether anything shows that a Cluster has outdated workers, or is replacing one. Before the first turn, only its
// conditions or its Machines do.
func (c *clusterPlan) rolls() bool {
	stored := []*clusterv1.Cluster{c.source.Object}
	if c.earlier != nil {
		stored = append(stored, c.earlier.Object)
	}
	for _, object := range stored {
		inTurnOrPaused := cluster.TurnOf(object).UnderWay() || cluster.PauseOf(object) != nil
		resized := slices.ContainsFunc(entries.Of(object), entries.IsResized)
		if inTurnOrPaused || resized || status.IsRolling(object) {
			return true
		}
	}
	return c.outcome.real != nil && c.outcome.real.live.CountWhere(func(m *clusterv1.Machine) bool {
		return cluster.IsPooled(m) && cluster.IsOutdated(m)
	}) > 0
}

func (c *clusterPlan) movingPools() []string {
	if c.outcome == nil {
		return nil
	}
	moving, admitted := sets.New[string](), entries.ByName(entries.Of(c.outcome.admitted))
	for _, e := range slices.Concat(entries.Of(c.outcome.admitted), entries.Of(c.source.Object)) {
		// A move that was stored in format 1 may show only in an entry that asks for more than its share.
		share, generated := admitted[e.Name]
		surplus := c.dumped && generated && entries.SizeOf(e, nil).Bounds.Min > entries.SizeOf(share, nil).Bounds.Min
		if entries.IsMoving(e) || surplus || entries.StateOf(e).Spill.Extra > 0 {
			moving.Insert(entries.Pool(e))
		}
	}
	return sets.List(moving.Delete(""))
}

// eject returns the Cluster with its pools as plain entries. The domains stay declared: without their
// patches the machines would be replaced.
func (c *clusterPlan) eject() *clusterv1.Cluster {
	l, uneven := c.outcome.state().Layout, sets.New[string]()
	for _, peers := range unevenPeers(c.outcome.state()) {
		uneven.Insert(entries.Pool(c.outcome.state().Entries()[peers[0]]))
	}
	for _, name := range sets.List(uneven) {
		if !c.dumped {
			c.warn("DependsOnLive", "the pool %s does not divide evenly, and a live Cluster may hold the remainder in other domains; "+
				"to be sure, eject it as it is stored, from kubectl get -o yaml", name)
		}
	}
	cluster := withoutProgressAnnotations(c.outcome.admitted.DeepCopy())
	t := &cluster.Spec.Topology
	if !classes.UsesFaultline(c.outcome.state().ClusterClass) {
		return cluster
	}
	for i := range t.Workers.MachineDeployments {
		e := &t.Workers.MachineDeployments[i]
		p := l.Pool(entries.Pool(*e))
		entries.StripAll(e)
		if p != nil {
			e.Rollout = p.MachineDeployment.Rollout
		}
	}
	for _, p := range l.WorkerPools {
		if c.outcome.state().IsManualPool(&p) {
			c.warn("Placement", "the pool %s has machineDeletion: Manual, and a hand-written entry has nothing like it; Cluster API may delete its Machines from now on", p.Name)
		}
	}
	for i, v := range t.Variables {
		var fields map[string]json.RawMessage
		if v.Name == api.PlacementVariable && json.Unmarshal(v.Value.Raw, &fields) == nil {
			delete(fields, "workerPools")
			delete(fields, "rollout")
			t.Variables[i].Value.Raw, _ = json.Marshal(fields) // it has come from JSON
		}
	}
	return cluster
}
