package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/plan/manifests"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// noteSchedule shows a schedule that is closed today, and warns of a control plane that does not wait with the workers.
func (c *clusterPlan) noteSchedule() {
	s := c.outcome.state()
	if s.Closure.IsClosed() {
		c.Notes = append(c.Notes, status.ClosedNote(s))
	}
	if ahead := review.ControlPlaneGoesAhead(s); ahead != "" && slices.ContainsFunc(c.Changes, change.replacesControlPlane) {
		c.warn("ControlPlane", "%s", ahead)
	}
}

// staging returns the Clusters that a planned one selects to go first, or nil.
func (c *clusterPlan) staging() *placement.Staging {
	if c == nil || c.outcome == nil || c.outcome.state() == nil {
		return nil
	}
	staging, _ := placement.StagingOf(c.outcome.state().Layout.Rollout.After, c.Namespace)
	return staging
}

// orderClusters works out which Clusters go before which, and how long each rollout takes at least. all has the unchanged ones too.
func (p *Plan) orderClusters(all map[client.ObjectKey]*manifests.Cluster) {
	planned := map[string]*clusterPlan{}
	for _, c := range p.clusters {
		if c == nil || c.outcome == nil || c.outcome.state() == nil {
			continue
		}
		planned[client.ObjectKey{Namespace: c.Namespace, Name: c.Name}.String()] = c
		if staging := c.staging(); staging != nil {
			for key, other := range all {
				if staging.Selects(other.Object) {
					c.After = append(c.After, key.String())
				}
			}
			slices.Sort(c.After)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(planned)) {
		c := planned[name]
		if c.waitsFor(name, planned, sets.New[string]()) {
			c.warn("Cycle", "rollout.after leads back to this Cluster, so its rollout would wait for good; change that or the labels, so that one Cluster goes first")
		}
	}
	done := sets.New[*clusterPlan]()
	for _, name := range slices.Sorted(maps.Keys(planned)) {
		planned[name].addUpTime(planned, done)
	}
}

// waitsFor reports whether a Cluster goes before this one, directly or through others.
func (c *clusterPlan) waitsFor(name string, planned map[string]*clusterPlan, visited sets.Set[string]) bool {
	return slices.ContainsFunc(c.After, func(earlier string) bool {
		if visited.Has(earlier) {
			return false
		}
		return earlier == name || planned[earlier] != nil && planned[earlier].waitsFor(name, planned, visited.Insert(earlier))
	})
}

func (c *clusterPlan) addUpTime(planned map[string]*clusterPlan, done sets.Set[*clusterPlan]) {
	if done.Has(c) || c.turns == 0 {
		return
	}
	done.Insert(c)
	r := c.outcome.state().Layout.Rollout
	var before int64
	for _, name := range c.After {
		// One that this edit does not roll may have soaked long ago.
		if earlier := planned[name]; earlier != nil && earlier.disruptive() {
			earlier.addUpTime(planned, done)
			before = max(before, earlier.LeastSeconds+int64(r.After.SoakSeconds))
		}
	}
	c.LeastSeconds = before + int64(c.turns-1)*int64(r.SoakSeconds)
	c.Approvals = map[api.RolloutApproval]int{api.Manual: c.turns - 1, api.BeforeEachDomain: c.turns}[r.Approval]
}

// timing words what lies on the way of a Cluster's rollout.
func (c *clusterPlan) timing() string {
	var sentences []string
	if staging := c.staging(); staging != nil {
		text := "They start after the Clusters with " + staging.String()
		if len(c.After) > 0 {
			text += " (" + words.List(c.After) + ")"
		}
		if staging.Soak > 0 {
			text += " have soaked for " + staging.Soak.String()
		}
		sentences = append(sentences, text+".")
	}
	if c.LeastSeconds > 0 {
		sentences = append(sentences, fmt.Sprintf("The soaks on the way add up to at least %s.", time.Duration(c.LeastSeconds)*time.Second))
	}
	if c.Approvals > 0 {
		sentences = append(sentences, fmt.Sprintf("The rollout needs %s.", words.Count(c.Approvals, "approval")))
	}
	if len(sentences) == 0 {
		return ""
	}
	return refusal.Printable(strings.Join(sentences, " ")) + "\n"
}
