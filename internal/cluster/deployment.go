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
	"sigs.k8s.io/cluster-api/util/labels/format"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/marks"
)

// Deployment reads an entry's MachineDeployment for the engines, which must not change it. It returns nil if there is none.
func (l *Live) Deployment(entry string) *engine.Deployment {
	if d, known := l.forEngine[entry]; known || l.deployments[entry] == nil {
		return d
	}
	l.forEngine[entry] = l.readDeployment(entry, l.deployments[entry])
	return l.forEngine[entry]
}

func (l *Live) readDeployment(entry string, md *clusterv1.MachineDeployment) *engine.Deployment {
	replicas, rollingUpdate := entries.Plausible(ptr.Deref(md.Spec.Replicas, 0)), md.Spec.Rollout.Strategy.RollingUpdate
	d := &engine.Deployment{
		Replicas:            replicas,
		MaxSurge:            entries.RoundUp(rollingUpdate.MaxSurge, replicas, 1),
		MayDeleteFirst:      entries.MaxUnavailable(rollingUpdate.MaxUnavailable, replicas) > 0,
		MaxInFlight:         entries.RoundUp(md.Spec.Remediation.MaxInFlight, replicas, engine.MaxMachines),
		Paused:              ptr.Deref(md.Spec.Paused, false),
		OnDelete:            IsOnDelete(md),
		PausedByUs:          metav1.HasAnnotation(md.ObjectMeta, marks.Paused),
		Observed:            md.Generation == observedGeneration(md.Status.ObservedGeneration, md.Status.Conditions),
		OldestFirst:         md.Spec.Deletion.Order == clusterv1.OldestMachineSetDeletionOrder,
		HasInterimVersion:   l.HasInterimVersion(entry),
		Template:            md.Spec.Template.Spec.InfrastructureRef.Name + " " + md.Spec.Template.Spec.Bootstrap.ConfigRef.Name + " " + l.version,
		Reverted:            l.Reverts.Sets[entry] != nil,
		TemplatesUnreadable: l.Reverts.Unreadable.Has(entry),
		Machines:            make([]engine.Machine, 0, len(l.machines[entry])),
	}
	if d.PausedByUs {
		d.PausedByUsAt, _ = time.Parse(time.RFC3339, md.Annotations[marks.Paused]) // a migrated mark has no time
	}
	if c := meta.FindStatusCondition(md.Status.Conditions, clusterv1.ScalingUpCondition); c != nil && c.Status == metav1.ConditionTrue {
		d.ShortAt = c.LastTransitionTime.Time
	}
	current := l.CurrentSet(entry)
	for _, set := range l.SetsOf(entry) {
		d.Sets = append(d.Sets, engine.MachineSet{
			Name:            set.Name,
			Replicas:        entries.Plausible(ptr.Deref(set.Spec.Replicas, 0)),
			Current:         set == current,
			OldVersion:      set.Spec.Template.Spec.Version != md.Spec.Template.Spec.Version,
			StatusReplicas:  set.Status.Replicas,
			StatusAvailable: ptr.Deref(set.Status.AvailableReplicas, 0),
		})
	}
	for _, m := range l.machines[entry] {
		d.Machines = append(d.Machines, l.readMachine(m, md, current))
	}
	return d
}

// CurrentSet returns the MachineSet that Cluster API counts as an entry's new one, or nil. Several qualify once a rollout.after is gone, and the largest wins.
func (l *Live) CurrentSet(entry string) (current *clusterv1.MachineSet) {
	for _, set := range l.SetsOf(entry) {
		larger := current == nil || ptr.Deref(set.Spec.Replicas, 0) > ptr.Deref(current.Spec.Replicas, 0)
		if larger && hasTemplateOf(set, l.deployments[entry], l.Now) {
			current = set
		}
	}
	return current
}

func (l *Live) readMachine(m *clusterv1.Machine, md *clusterv1.MachineDeployment, current *clusterv1.MachineSet) engine.Machine {
	read := engine.Machine{
		Name: m.Name, State: l.MachineState(m), Outdated: IsOutdated(m), CreatedAt: m.CreationTimestamp.Time,
		Marked: IsMarked(m), MarkedByUs: IsMarkedByUs(m), ReplacementRequested: IsReplacementRequested(m),
		StandIn: metav1.HasAnnotation(m.ObjectMeta, marks.StandIn), Volumes: l.Workloads.VolumesOf(m.Name, l.Now),
	}
	if read.Outdated {
		read.OutdatedAt, read.Unhealthy = changedAt(m, clusterv1.MachineUpToDateCondition), isChosenByHealthCheck(m)
	}
	if set := l.setOf(m); set != nil {
		// The MachineSet shows a change before the Machine's condition does, and also where that is missing or never will.
		conditionWillFollow := !hasTemplateOf(set, md, l.Now) && !annotations.HasPaused(m)
		if !read.Outdated && conditionWillFollow {
			read.OutdatedAt = l.Now
		}
		read.Set, read.Outdated = set.Name, read.Outdated || set != current
	}
	if read.State != engine.Available {
		read.UnavailableAt, read.NotReady = UnavailableSince(m), conditions.IsFalse(m, clusterv1.MachineNodeReadyCondition)
	}
	// The time in which Cluster API could not look for its Node does not count against a Machine.
	if read.State == engine.Starting && l.Connected != nil {
		read.Overdue = l.StuckAfter.Exceeded(engine.Later(read.CreatedAt, *l.Connected), l.Now)
	}
	return read
}

func (l *Live) setOf(m *clusterv1.Machine) *clusterv1.MachineSet {
	for _, set := range l.SetsOf(EntryOf(m)) {
		if format.MustEqualValue(set.Name, m.Labels[clusterv1.MachineSetNameLabel]) {
			return set
		}
	}
	return nil
}

// isChosenByHealthCheck passes over a verdict that may be stale. A health check leaves the conditions of a Machine that it skips as they are.
func isChosenByHealthCheck(m *clusterv1.Machine) bool {
	if !collections.IsUnhealthyAndOwnerRemediated(m) || annotations.HasSkipRemediation(m) {
		return false
	}
	recoveredSince := conditions.IsTrue(m, clusterv1.MachineNodeHealthyCondition) &&
		changedAt(m, clusterv1.MachineNodeHealthyCondition).After(changedAt(m, clusterv1.MachineHealthCheckSucceededCondition))
	return !recoveredSince
}

// MachineState says how far a Machine has come. One that has an instance is Starting only if Cluster API has looked for its Node.
func (l *Live) MachineState(m *clusterv1.Machine) engine.MachineState {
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

// IsOnDelete reports whether a MachineDeployment replaces a Machine only once someone has deleted it.
func IsOnDelete(md *clusterv1.MachineDeployment) bool {
	return md.Spec.Rollout.Strategy.Type == clusterv1.OnDeleteMachineDeploymentStrategyType
}

// hasTemplateOf reports whether a MachineSet is up to date with its MachineDeployment.
func hasTemplateOf(set *clusterv1.MachineSet, md *clusterv1.MachineDeployment, now time.Time) bool {
	have, want := &set.Spec.Template.Spec, &md.Spec.Template.Spec
	sameTemplates := have.InfrastructureRef == want.InfrastructureRef && have.Bootstrap.ConfigRef == want.Bootstrap.ConfigRef
	return sameTemplates && OnlyTemplatesDiffer(set, md, now)
}

// OnlyTemplatesDiffer reports whether a MachineSet would be up to date, had it the MachineDeployment's templates.
func OnlyTemplatesDiffer(set *clusterv1.MachineSet, md *clusterv1.MachineDeployment, now time.Time) bool {
	have, want, after := &set.Spec.Template.Spec, &md.Spec.Template.Spec, md.Spec.Rollout.After.Time
	expired := set.CreationTimestamp.Time.Before(after) && after.Before(now)
	return !expired && have.Version == want.Version && have.FailureDomain == want.FailureDomain
}
