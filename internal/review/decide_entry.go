package review

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// generateEntry returns a pool's entry with the size and the phase that the pool engine has given it.
func (c *change) generateEntry(ctx context.Context, p *api.WorkerPool, state pool.EntryState) entry {
	var e entry
	if previous, existed := c.previous[state.Name]; existed && state.HasNoShare() {
		e = c.leavingEntry(previous, p)
	} else {
		e = c.newEntry(p, state)
		c.dropUnknownFields(ctx, &e, p)
	}
	entries.StoreState(&e, state)
	manual := c.next.IsManualPool(p) || state.Manual
	entries.SetManual(&e, manual)
	entries.SetSkipRemediation(&e, manual || c.awaitsHolds(state.Name))
	return e
}

// leavingEntry returns the entry that keeps a previous one's Machines until the responsible pool has made up for them.
func (c *change) leavingEntry(previous entry, responsible *api.WorkerPool) entry {
	e := *previous.DeepCopy()
	if wasRebuilt := e.Class == ""; wasRebuilt {
		e.Class, e.Variables = responsible.Class, *responsible.MachineDeployment.Variables.DeepCopy()
		// The entry now has the new pool's class, whose templates may differ. Until its gate has closed, OnDelete keeps that
		// from replacing a Machine. One that is rolling already goes on, since OnDelete would end the surge by deleting an old Machine.
		if c.live.CountOutdated(e.Name) == 0 || cluster.IsOnDelete(c.live.DeploymentOf(e.Name)) {
			entries.SetOnDelete(&e, c.next.WorkerClass(e.Class))
		}
	}
	entries.SetPool(&e, responsible.Name)
	return e
}

// newEntry returns a pool's entry for one domain, but for its size.
func (c *change) newEntry(p *api.WorkerPool, state pool.EntryState) entry {
	e := *p.MachineDeployment.DeepCopy()
	e.Name, e.Class, e.FailureDomain = state.Name, p.Class, state.Domain
	entries.SetPool(&e, p.Name)
	entries.Annotate(&e, api.DomainAnnotation, state.Domain)
	entries.Annotate(&e, api.DomainFromAnnotation, api.FromPool)
	if before, existed := c.previous[e.Name]; existed && c.onlyDefaulted(p, before) {
		e.Variables = *before.Variables.DeepCopy()
	}
	if !ptr.Deref(p.DomainMachineSpec, true) {
		entries.Annotate(&e, marks.MachineSpec, "false")
	}
	if state.Autoscaled {
		c.next.AnnotateNodeLabels(&e)
	}
	e.HealthCheck = entries.HealthCheckForPool(e.HealthCheck, c.next.WorkerClass(p.Class), maxSize(p, len(c.next.Layout.PoolDomains(p))))
	return e
}

// dropUnknownFields leaves out the fields that Cluster API v1.12 lacks. The API server would prune them, and the controller write them again for ever.
func (c *change) dropUnknownFields(ctx context.Context, e *entry, p *api.WorkerPool) {
	if len(e.Taints) > 0 && c.entriesLack(ctx, "taints") {
		e.Taints = nil
		c.warnOfUnknownField(p, "taints")
	}
	if !e.Rollout.After.IsZero() && c.entriesLack(ctx, "rollout", "after") {
		e.Rollout.After = metav1.Time{}
		c.warnOfUnknownField(p, "rollout.after")
	}
}

// entriesLack reports whether the Cluster's CRD is known to lack a field of an entry.
func (c *change) entriesLack(ctx context.Context, path ...string) bool {
	crd := c.reader.Schema(ctx, clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind))
	return crd.Lacks(append([]string{"spec", "topology", "workers", "machineDeployments"}, path...)...)
}

func (c *change) warnOfUnknownField(p *api.WorkerPool, name string) {
	warning := fmt.Sprintf("this Cluster API has no %s on an entry, so that of the pool %s does nothing; remove it, or upgrade Cluster API", name, p.Name)
	if !slices.Contains(c.out.Warnings, warning) {
		c.warn("%s", warning)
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
