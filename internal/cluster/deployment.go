package cluster

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/marks"
)

// Deployment reads an entry's MachineDeployment for the engine. It returns nil if there is none.
func (l Live) Deployment(name string) *engine.Deployment {
	md := l.Deployments[name]
	if md == nil {
		return nil
	}
	replicas := entries.Plausible.Clamp(ptr.Deref(md.Spec.Replicas, 0))
	d := &engine.Deployment{
		Replicas:          replicas,
		MaxSurge:          entries.Scaled(md.Spec.Rollout.Strategy.RollingUpdate.MaxSurge, replicas, true, 1),
		MayDeleteFirst:    entries.MaxUnavailable(md.Spec.Rollout.Strategy.RollingUpdate.MaxUnavailable, replicas) > 0,
		MaxInFlight:       entries.Scaled(md.Spec.Remediation.MaxInFlight, replicas, true, engine.MaxMachines),
		Paused:            ptr.Deref(md.Spec.Paused, false),
		OnDelete:          IsOnDelete(md),
		PausedByUs:        IsPausedByUs(md),
		Observed:          IsDeploymentObserved(md),
		OldestFirst:       md.Spec.Deletion.Order == clusterv1.OldestMachineSetDeletionOrder,
		HasInterimVersion: l.HasInterimVersion(name),
		Reverted:          l.Reverts[name] != nil,
		Machines:          make([]engine.Machine, 0, len(l.Machines[name])),
	}
	d.PausedByUsAt, _ = time.Parse(time.RFC3339, md.Annotations[marks.Paused]) // it is zero where there is none
	if c := meta.FindStatusCondition(md.Status.Conditions, clusterv1.ScalingUpCondition); c != nil && c.Status == metav1.ConditionTrue {
		d.ShortAt = c.LastTransitionTime.Time
	}
	current := l.current(name)
	for _, set := range l.SetsOf(name) {
		d.Sets = append(d.Sets, engine.MachineSet{
			Name: set.Name, Replicas: entries.Plausible.Clamp(ptr.Deref(set.Spec.Replicas, 0)), StatusReplicas: set.Status.Replicas, StatusAvailable: ptr.Deref(set.Status.AvailableReplicas, 0),
			Current: set == current, OldVersion: set.Spec.Template.Spec.Version != md.Spec.Template.Spec.Version,
		})
	}
	for _, m := range l.Machines[name] {
		d.Machines = append(d.Machines, l.machine(m, md, current))
	}
	return d
}

// current returns the MachineSet that Cluster API counts as the new one, or nil. Several qualify once a rollout.after is gone, and the largest wins.
func (l Live) current(name string) (current *clusterv1.MachineSet) {
	for _, set := range l.SetsOf(name) {
		if IsCurrent(set, l.Deployments[name], l.Now) && (current == nil || ptr.Deref(set.Spec.Replicas, 0) > ptr.Deref(current.Spec.Replicas, 0)) {
			current = set
		}
	}
	return current
}

func (l Live) machine(m *clusterv1.Machine, md *clusterv1.MachineDeployment, current *clusterv1.MachineSet) engine.Machine {
	read := engine.Machine{
		Name: m.Name, State: l.MachineState(m), Outdated: IsOutdated(m), CreatedAt: m.CreationTimestamp.Time,
		MarkedByUs: m.Annotations[clusterv1.DeleteMachineAnnotation] == marks.Ours,
		Marked:     IsMarked(m), ReplacementRequested: metav1.HasAnnotation(m.ObjectMeta, marks.Replace), StandIn: metav1.HasAnnotation(m.ObjectMeta, marks.StandIn),
	}
	if read.Outdated {
		read.OutdatedAt = conditions.GetLastTransitionTime(m, clusterv1.MachineUpToDateCondition).Time
		read.Unhealthy = isChosenByHealthCheck(m)
	}
	for _, set := range l.SetsOf(EntryOf(md)) {
		if !isIn(m, set.Name) {
			continue
		}
		// The MachineSet tells before the Machine's condition does, and also where that is missing or will never tell.
		conditionFollows := !IsCurrent(set, md, l.Now) && !annotations.HasPaused(m)
		if !read.Outdated && conditionFollows {
			read.OutdatedAt = l.Now
		}
		read.Set, read.Outdated = set.Name, read.Outdated || set != current
	}
	if read.State != engine.Available {
		read.UnavailableAt = UnavailableSince(m)
	}
	if read.State == engine.Starting && l.Connected != nil {
		read.Overdue = l.StuckAfter.Exceeded(read.CreatedAt, l.Now) && l.StuckAfter.Exceeded(*l.Connected, l.Now)
	}
	return read
}

// isChosenByHealthCheck passes over a verdict that may be stale. A health check leaves the conditions of a Machine that it skips as they are.
func isChosenByHealthCheck(m *clusterv1.Machine) bool {
	if !collections.IsUnhealthyAndOwnerRemediated(m) || annotations.HasSkipRemediation(m) {
		return false
	}
	node, verdict := conditions.Get(m, clusterv1.MachineNodeHealthyCondition), conditions.GetLastTransitionTime(m, clusterv1.MachineHealthCheckSucceededCondition)
	recovered := node != nil && node.Status == metav1.ConditionTrue && node.LastTransitionTime.After(verdict.Time)
	return !recovered
}

// MachineState says how far a Machine has come. One that has an instance is Starting only if Cluster API has looked for its Node.
func (l Live) MachineState(m *clusterv1.Machine) engine.MachineState {
	node := meta.FindStatusCondition(m.Status.Conditions, clusterv1.MachineNodeHealthyCondition)
	switch {
	case !m.DeletionTimestamp.IsZero():
		return engine.Deleting
	case IsAvailable(m):
		return engine.Available
	case m.Status.NodeRef.IsDefined():
		return engine.Unready
	case m.Spec.ProviderID == "":
		return engine.Starting
	case node == nil || l.Connected == nil:
		return engine.Unknown
	}
	switch node.Reason {
	case clusterv1.MachineNodeInspectionFailedReason:
		return engine.Starting
	case clusterv1.MachineNodeConnectionDownReason, clusterv1.MachineNodeInternalErrorReason:
		return engine.Unknown
	}
	return engine.Unready // Cluster API writes the conditions a moment before nodeRef
}

// Connected returns since when Cluster API has been able to find a Cluster's Nodes, or nil.
func Connected(cluster *clusterv1.Cluster) *time.Time {
	probe := meta.FindStatusCondition(cluster.Status.Conditions, clusterv1.ClusterRemoteConnectionProbeCondition)
	if probe == nil || probe.Status != metav1.ConditionTrue || !meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1.ClusterControlPlaneInitializedCondition) {
		return nil
	}
	return &probe.LastTransitionTime.Time
}

// IsCurrent reports whether a MachineSet has its MachineDeployment's template.
func IsCurrent(set *clusterv1.MachineSet, md *clusterv1.MachineDeployment, now time.Time) bool {
	have, want := &set.Spec.Template.Spec, &md.Spec.Template.Spec
	return OnlyTemplatesDiffer(set, md, now) && have.InfrastructureRef == want.InfrastructureRef && have.Bootstrap.ConfigRef == want.Bootstrap.ConfigRef
}

// OnlyTemplatesDiffer reports whether a MachineSet would be current, had it the MachineDeployment's templates.
func OnlyTemplatesDiffer(set *clusterv1.MachineSet, md *clusterv1.MachineDeployment, now time.Time) bool {
	have, want, after := &set.Spec.Template.Spec, &md.Spec.Template.Spec, md.Spec.Rollout.After.Time
	expired := set.CreationTimestamp.Time.Before(after) && after.Before(now)
	return !expired && have.Version == want.Version && have.FailureDomain == want.FailureDomain
}

// IsPausedByUs reports whether a MachineDeployment has the mark of faultline's pause.
func IsPausedByUs(md *clusterv1.MachineDeployment) bool {
	return md != nil && metav1.HasAnnotation(md.ObjectMeta, marks.Paused)
}
