package prepare

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/health"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

// scaleFromZeroLabels tells the cluster autoscaler the labels of a node that does not exist yet.
const scaleFromZeroLabels = "capacity.cluster-autoscaler.kubernetes.io/labels"

// newEntry returns a pool's entry for a slot, but for its size.
func (c *change) newEntry(p *api.WorkerPool, slot pool.EntryState) entry {
	e := *p.MachineDeployment.DeepCopy()
	e.Name, e.Class, e.FailureDomain = slot.Name, p.Class, slot.Domain
	entries.SetPool(&e, p.Name)
	entries.Annotate(&e, api.DomainAnnotation, slot.Domain)
	entries.Annotate(&e, api.DomainFromAnnotation, api.FromPool)
	if before, existed := c.previous[e.Name]; existed && c.onlyDefaulted(p, before) {
		e.Variables = *before.Variables.DeepCopy()
	}
	if !ptr.Deref(p.DomainMachineSpec, true) {
		entries.Annotate(&e, marks.MachineSpec, "false")
	}
	if known := c.nodeLabels(slot.Domain); slot.Autoscaled && len(known) > 0 {
		entries.Annotate(&e, scaleFromZeroLabels, placement.JoinLabels(e.Metadata.Annotations[scaleFromZeroLabels], known))
	}
	e.HealthCheck = health.ForEntry(e.HealthCheck, c.next.WorkerClass(p.Class), largest(p, len(c.next.Layout.PoolDomains(p))))
	c.dropUnknown(&e, p)
	return e
}

// nodeLabels returns those that faultline gives a domain's Nodes.
func (c *change) nodeLabels(domain string) map[string]string {
	given := ptr.Deref(c.next.Layout.Domain(domain), api.FailureDomain{}).NodeLabels
	if c.next.Layout.LabelNodes {
		return labels.Merge(given, labels.Set{api.DomainLabel: placement.DomainLabelValue(domain)})
	}
	return given
}

// dropUnknown leaves out the fields that Cluster API v1.12 lacks. The API server would prune them, and the controller write them again for ever.
func (c *change) dropUnknown(e *entry, p *api.WorkerPool) {
	lacks := func(given bool, path ...string) bool {
		if !given || c.write.EntriesLack == nil || !c.write.EntriesLack(path...) {
			return false
		}
		warning := fmt.Sprintf("this Cluster API has no %s on an entry, so that of the pool %s does nothing; remove it, or upgrade Cluster API", strings.Join(path, "."), p.Name)
		if !slices.Contains(c.verdict.Warnings, warning) {
			c.verdict.Warnings = append(c.verdict.Warnings, warning)
		}
		return true
	}
	if lacks(len(e.Taints) > 0, "taints") {
		e.Taints = nil
	}
	if lacks(!e.Rollout.After.IsZero(), "rollout", "after") {
		e.Rollout.After = metav1.Time{}
	}
}

// onlyDefaulted reports whether a stored entry's overrides are still the pool's, but for the defaults
// that Cluster API added. They are then kept: with today's defaults they might replace machines.
func (c *change) onlyDefaulted(p *api.WorkerPool, stored entry) bool {
	wanted, old := p.MachineDeployment.Variables.Overrides, c.old.Layout.Pool(p.Name)
	if len(wanted) == 0 || old == nil || !reflect.DeepEqual(old.MachineDeployment.Variables.Overrides, wanted) {
		return false
	}
	return slices.EqualFunc(wanted, stored.Variables.Overrides, func(want, have clusterv1.ClusterVariable) bool {
		if want.Name != have.Name || bytes.Equal(want.Value.Raw, have.Value.Raw) {
			return want.Name == have.Name
		}
		var part, whole any
		return errors.Join(utiljson.Unmarshal(want.Value.Raw, &part), utiljson.Unmarshal(have.Value.Raw, &whole)) == nil &&
			equality.Semantic.DeepDerivative(part, whole)
	})
}
