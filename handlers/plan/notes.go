package plan

import (
	"bytes"
	"fmt"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/handlers/plan/manifests"
	"github.com/capi-faultline/faultline/internal/status"
)

// warn adds a warning, unless the plan has it already.
func (c *clusterPlan) warn(reason status.Reason, format string, args ...any) {
	if n := (status.Note{Reason: reason, Warning: true, Message: fmt.Sprintf(format, args...)}); !slices.Contains(c.Notes, n) {
		c.Notes = append(c.Notes, n)
	}
}

// inform adds a note that asks for no change to the files.
func (c *clusterPlan) inform(reason status.Reason, format string, args ...any) {
	c.Notes = append(c.Notes, status.Note{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

const incompletePrefix = "the plan is incomplete: "

func (c *clusterPlan) markIncomplete(format string, args ...any) {
	c.Incomplete = true
	c.warn("Incomplete", incompletePrefix+format, args...)
}

// kindOf is the word that a note's line starts with.
func kindOf(n status.Note) string {
	if !n.Warning && !n.Moving {
		return string(status.KindNote)
	}
	return string(n.Kind())
}

// noteAdmission tells what the webhooks have said.
func (c *clusterPlan) noteAdmission() {
	now := c.outcome
	for _, p := range now.moves {
		c.Notes = append(c.Notes, status.MoveNote(p))
	}
	c.Notes = slices.Concat(c.Notes, status.OfWarnings(manifests.Unexpanded(c.source)), status.OfWarnings(now.warnings))
	for _, domain := range now.emptied {
		c.warn("DependsOnLive", "removing the domain %s is refused until it is empty; unless that has been done, "+
			"first merge an edit that gives it weight: 0 and controlPlane: false, which makes the moves that are shown", domain)
	}
	if now.dependsOnLive {
		c.inform("DependsOnLive", "the rules about changes depend on live Machines: these were taken to be where the earlier files put them, with each autoscaled "+
			"pool at its minimum; --live reads the real ones")
	}
}

// noteChangedDefaults warns of a variable whose default has changed, since the files do not say whether the Cluster gets the new one.
func (c *clusterPlan) noteChangedDefaults(old *outcome) {
	named := func(list []clusterv1.ClusterVariable, name string) int {
		return slices.IndexFunc(list, func(v clusterv1.ClusterVariable) bool { return v.Name == name })
	}
	stored := old.state().Cluster.Spec.Topology.Variables
	for _, v := range c.outcome.state().Cluster.Spec.Topology.Variables {
		i := named(stored, v.Name)
		differs := i >= 0 && !bytes.Equal(stored[i].Value.Raw, v.Value.Raw)
		isDefaulted := named(c.source.Object.Spec.Topology.Variables, v.Name) < 0
		mayHaveBeenDefaulted := c.dumped || named(c.earlier.Object.Spec.Topology.Variables, v.Name) < 0
		if differs && isDefaulted && mayHaveBeenDefaulted {
			c.warn("DependsOnLive", "the variable %s is planned with its present default; a server-side apply keeps the one that the Cluster has stored", v.Name)
		}
	}
}
