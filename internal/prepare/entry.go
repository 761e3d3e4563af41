package prepare

import (
	"bytes"
	"errors"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/pool"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/placement"
)

// scaleFromZeroLabels tells the cluster autoscaler the labels of a node that does not exist yet.
const scaleFromZeroLabels = "capacity.cluster-autoscaler.kubernetes.io/labels"

// newEntry returns a pool's entry for a slot, but for its size.
func (c *change) newEntry(p *api.WorkerPool, slot pool.Slot) entry {
	e := *p.MachineDeployment.DeepCopy()
	e.Name, e.Class, e.FailureDomain = slot.Entry, p.Class, slot.Domain
	entries.Join(&e, p.Name)
	entries.Annotate(&e, api.DomainAnnotation, slot.Domain)
	entries.Annotate(&e, api.DomainFromAnnotation, api.FromPool)
	if before, existed := c.previous[e.Name]; existed && c.onlyDefaulted(p, before) {
		e.Variables = *before.Variables.DeepCopy()
	}
	if domain := c.next.Layout.Domain(slot.Domain); slot.Autoscaled && domain != nil && len(domain.NodeLabels) > 0 {
		entries.Annotate(&e, scaleFromZeroLabels, placement.JoinLabels(e.Metadata.Annotations[scaleFromZeroLabels], domain.NodeLabels))
	}
	return e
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
