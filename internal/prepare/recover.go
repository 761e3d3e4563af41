package prepare

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

// missedWrite reports whether the stored Cluster has not passed the webhook. The hooks refuse such a
// Cluster, so Cluster API has deleted none of its MachineDeployments.
func (c *change) missedWrite() bool {
	if len(c.old.Layout.CheckAdmitted()) > 0 {
		return true
	}
	if len(c.old.Layout.WorkerPools) > 0 {
		return len(c.old.Layout.CheckExpanded()) > 0
	}
	_, unreadable := placement.Resolve(c.old.Layout.Declaration)
	return len(unreadable) > 0
}

// recoverEntries returns the stored entries, with those that were dropped while the webhook was away.
func (c *change) recoverEntries() map[string]entry {
	previous := entries.ByName(c.old.Entries())
	if !c.missedWrite() {
		return previous
	}
	for name, md := range c.live.Deployments {
		if _, stored := previous[name]; !stored {
			previous[name] = rebuild(name, md)
		}
	}
	return previous
}

// rebuild returns as much of an entry as its MachineDeployment tells. That does not include its class.
func rebuild(name string, md *clusterv1.MachineDeployment) entry {
	e := entry{Name: name, FailureDomain: md.Spec.Template.Spec.FailureDomain}
	if pool := md.Labels[api.PoolLabel]; pool != "" {
		entries.SetPool(&e, pool)
	}
	if !metav1.HasAnnotation(md.ObjectMeta, clusterv1.AutoscalerMinSizeAnnotation) {
		e.Replicas = new(ptr.Deref(md.Spec.Replicas, 0))
	}
	for _, key := range append(marks.Annotations(marks.OnEntry), entries.BoundsAnnotations...) {
		if value, has := md.Annotations[key]; has {
			entries.Annotate(&e, key, value)
		}
	}
	return e
}

// leavingEntry returns the entry that keeps a previous one's machines until its heir is available.
func (c *change) leavingEntry(previous entry, heir *api.WorkerPool) entry {
	e := *previous.DeepCopy()
	if rebuilt := e.Class == ""; rebuilt {
		e.Class, e.Variables = heir.Class, *heir.MachineDeployment.Variables.DeepCopy()
		// The entry now has the new pool's class, whose templates may differ. Until its gate has closed, OnDelete keeps that
		// from replacing a Machine. One that is rolling already goes on, since OnDelete would end the surge by deleting an old Machine.
		if c.live.CountOutdated(e.Name) == 0 || cluster.IsOnDelete(c.live.DeploymentOf(e.Name)) {
			entries.SetOnDelete(&e, c.next.WorkerClass(e.Class))
		}
	}
	entries.SetPool(&e, heir.Name)
	return e
}
