package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	capiadmission "sigs.k8s.io/cluster-api/core/webhooks/admission"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/schedule"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/pkg/api"
)

// outcome is what becomes of one Cluster.
type outcome struct {
	// admitted is the Cluster as it is first stored. The subject is the same once every move has ended.
	admitted *clusterv1.Cluster
	subject  status.Subject
	// class is the ClusterClass that renders it.
	class    *clusterv1.ClusterClass
	rendered rendered
	// moves are those that the write starts, by pool.
	moves              []review.Pool
	warnings, refusals []string
	// closure is how the Cluster's schedule stands today.
	closure schedule.Closure
	// unchecked says what only a real management cluster can tell.
	unchecked []string
	// dependsOnLive says that the edit takes something away, and that the rules about that have seen only imagined Machines.
	dependsOnLive bool
	// emptied lists the removed domains that are taken to have been evacuated.
	emptied []string
	// real is nil unless the Machines are a management cluster's.
	real *realMachines
}

// realMachines is what a management cluster has of a Cluster.
type realMachines struct {
	live         cluster.Inventory
	controlPlane review.ControlPlane
	// settled holds the MachineDeployments as they are once every move has ended.
	settled map[string]*clusterv1.MachineDeployment
}

func (o *outcome) state() *cluster.State { return o.subject.State }

// apply simulates kubectl apply of a manifest. inherited says that the manifest stands for a stored one.
func (m *management) apply(ctx context.Context, manifest *clusterv1.Cluster, from start, inherited bool) *outcome {
	o := m.admit(ctx, manifest, from, inherited)
	if len(o.refusals) == 0 {
		m.render(ctx, o)
	}
	return o
}

// admit passes a manifest through the webhooks, and lets its moves end.
func (m *management) admit(ctx context.Context, manifest *clusterv1.Cluster, from start, inherited bool) *outcome {
	if errs := cluster.CheckEntryCount(manifest); len(errs) > 0 {
		return &outcome{refusals: refusal.Lines(errs)}
	}
	o, cluster, s := &outcome{}, from.prepare(manifest), m.server
	o.refusals = m.checkClass(cluster)
	if len(o.refusals) > 0 {
		return o
	}
	s.classes, s.controlPlane = maps.Clone(s.classes), from.controlPlane
	s.live, o.emptied = from.assumeEvacuated(cluster, s.classes[cluster.GetClassKey()])
	if from.stored != nil {
		s.classes[from.stored.GetClassKey()] = cmp.Or(s.classes[from.stored.GetClassKey()], from.class)
	}
	reviewed, err := review.Run(ctx, kube.Direct(s), request(cluster, from.stored, inherited, false))
	o.warnings, o.dependsOnLive = reviewed.Warnings, reviewed.TakesAway() && from.stored != nil && !from.real
	o.refusals = append(refusal.Lines(reviewed.Refusals), clusterAPIMessages(err)...)
	if len(o.refusals) > 0 {
		return o
	}
	cluster, o.moves = cmp.Or(reviewed.Cluster, cluster), slices.DeleteFunc(reviewed.Pools, func(p review.Pool) bool { return !p.Moving() })
	o.class = withUnknownVariables(s.classes[cluster.GetClassKey()], cluster)
	s.classes[cluster.GetClassKey()] = o.class
	warnings, err := admitByClusterAPI(ctx, s, cluster, from.stored)
	o.warnings, o.refusals = append(o.warnings, warnings...), clusterAPIMessages(err)
	if err != nil {
		return o
	}

	if o.admitted = cluster; reviewed.State != nil {
		o.closure = reviewed.State.Closure
	}
	settled, err := o.settle(ctx, s)
	o.refusals = clusterAPIMessages(err)
	if err == nil && from.real {
		o.real = &realMachines{live: from.live, controlPlane: o.realControlPlane(from.live, reviewed.ControlPlane), settled: settled.DeploymentsByEntry()}
	}
	return o
}

// planTime is the time of every review in a plan. No deadline has passed by then, so the same files always give the same plan, but for their schedules.
// A review needs a time that is not zero. A mark holds whole seconds, so this one is stored as zero, and a printed move has no date.
var planTime = time.Time{}.Add(time.Nanosecond)

// request takes the controller's step in the same write, so that a plan needs no second one to start a move.
func request(object, stored *clusterv1.Cluster, inherited, lookAhead bool) review.Request {
	return review.Request{
		Cluster: object, Stored: stored, Mode: review.Advance, Now: planTime, StuckAfter: engine.DefaultStuckAfter, Inherited: inherited,
		Today: time.Now(), Planned: true, LookAhead: lookAhead,
	}
}

// realControlPlane is the control plane of the settled Cluster, with the Machines that the management cluster has. reviewed tells which are stale.
func (o *outcome) realControlPlane(live cluster.Inventory, reviewed review.ControlPlane) review.ControlPlane {
	members := reviewed.Members
	if members == nil {
		members = cluster.AsMembers(live.Members(), nil)
	}
	return review.NewControlPlane(o.state(), members)
}

// prepare returns a manifest as it reaches admission. With a real start it has been merged with the stored Cluster already.
func (s start) prepare(manifest *clusterv1.Cluster) *clusterv1.Cluster {
	copyOf := asApplied
	if s.real {
		copyOf = asReconciled
	}
	cluster := copyOf(manifest)
	if s.stored == nil {
		return cluster
	}
	if applyRemovesRefs := s.real && hasAppliedRefs(s.stored); !applyRemovesRefs {
		cluster.Spec.ControlPlaneRef, cluster.Spec.InfrastructureRef = s.stored.Spec.ControlPlaneRef, s.stored.Spec.InfrastructureRef
	}
	return cluster
}

// hasAppliedRefs reports whether kubectl has recorded the references that Cluster API fills in. It then removes them
// with the first manifest that lacks them, which Cluster API refuses.
func hasAppliedRefs(stored *clusterv1.Cluster) bool {
	return cluster.LastApplied(stored).Spec.ControlPlaneRef.IsDefined()
}

// asReconciled copies a stored Cluster as one that Cluster API has caught up with, so that nothing waits for that.
func asReconciled(cluster *clusterv1.Cluster) *clusterv1.Cluster {
	cluster = cluster.DeepCopy()
	meta.SetStatusCondition(&cluster.Status.Conditions, metav1.Condition{
		Type: clusterv1.ClusterTopologyReconciledCondition, Status: metav1.ConditionTrue, ObservedGeneration: cluster.Generation,
	})
	return cluster
}

// checkClass refuses a Cluster whose ClusterClass is missing, or lacks the patch that its variables are for.
func (m *management) checkClass(cluster *clusterv1.Cluster) []string {
	key, path := cluster.GetClassKey(), field.NewPath("spec", "topology")
	class := m.classes[key]
	if class == nil {
		problem := m.describeMissing(clusterv1.ClusterClassKind, key, slices.Collect(maps.Keys(m.classes)))
		return refusal.Lines(field.ErrorList{refusal.InvalidFile.Invalid(path.Child("classRef", "name"), key.Name, "%s", problem)})
	}
	var errs field.ErrorList
	for _, v := range cluster.Spec.Topology.Variables {
		ours := v.Name == api.PlacementVariable || v.Name == api.ControlPlaneClassVariable || v.Name == api.FailureDomainVariable
		if ours && !classes.UsesFaultline(class) && !defines(withUnknownVariables(class, cluster), v.Name) {
			errs = append(errs, refusal.InvalidPatch.Forbidden(path.Child("variables").Key(v.Name), "the ClusterClass %s lacks faultline's patch, which defines this variable; "+
				"add to its spec.patches: {name: %[2]s, external: {discoverVariablesExtension: %[3]s.%[2]s, generatePatchesExtension: %[4]s.%[2]s, validateTopologyExtension: %[5]s.%[2]s}}",
				key.Name, api.Extension, api.DiscoverVariablesHandler, api.GeneratePatchesHandler, api.ValidateTopologyHandler))
		}
	}
	return refusal.Lines(errs)
}

// asApplied leaves out of a dump what the API server and the controllers have written.
func asApplied(manifest *clusterv1.Cluster) *clusterv1.Cluster {
	manifest = manifest.DeepCopy()
	delete(manifest.Annotations, corev1.LastAppliedConfigAnnotation)
	return &clusterv1.Cluster{TypeMeta: manifest.TypeMeta, Spec: manifest.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: manifest.Namespace, Name: manifest.Name, Labels: manifest.Labels, Annotations: manifest.Annotations,
	}}
}

func admitByClusterAPI(ctx context.Context, s server, cluster, stored *clusterv1.Cluster) ([]string, error) {
	webhook := &capiadmission.Cluster{Client: s}
	if stored != nil {
		// Default reads the stored Cluster only from a request, and a rule on a variable may compare the two.
		if errs := webhook.DefaultAndValidateVariables(ctx, cluster, stored, s.classes[cluster.GetClassKey()]); len(errs) > 0 {
			return nil, apierrors.NewInvalid(cluster.GroupVersionKind().GroupKind(), cluster.Name, errs)
		}
	}
	if err := webhook.Default(ctx, cluster); err != nil {
		return nil, err
	}
	if stored == nil {
		return webhook.ValidateCreate(ctx, cluster)
	}
	return webhook.ValidateUpdate(ctx, stored, cluster)
}

// maxSteps is more than any move takes when every Machine comes at once.
const maxSteps = 8

// settle lets the new Machines come, and sends the Cluster through admission again as the controller does. It returns what exists then.
func (o *outcome) settle(ctx context.Context, s server) (cluster.Inventory, error) {
	object := o.admitted
	if !classes.UsesFaultline(o.class) {
		o.subject = status.Subject{State: cluster.Foreign(object, o.class), ControlPlaneIsImmobile: true}
		return imagineInventory(o.state(), s.live), nil
	}
	t, errs := cluster.Read(object, o.class)
	if t == nil {
		return s.live, refusal.Error(errs)
	}
	for step := 0; ; step++ {
		s.live = imagineInventory(t, s.live)
		reviewed, err := review.Run(ctx, kube.Direct(s), request(object, object, false, true))
		if err != nil {
			return s.live, err
		}
		object, t = reviewed.Cluster, reviewed.State
		moving := slices.ContainsFunc(reviewed.Pools, func(p review.Pool) bool { return p.Moving() })
		if moving && step < maxSteps {
			continue
		}
		if len(s.live.Machines) >= maxImagined {
			o.unchecked = append(o.unchecked, fmt.Sprintf("the Cluster has %d machines or more, and a plan follows no more than that", maxImagined))
		} else if moving {
			o.unchecked = append(o.unchecked, "a pool's move does not end when all its Machines are available")
		}
		// The table shows what the Cluster asks for, and none of the imagined Machines.
		t.Live, t.Closure = &cluster.Live{}, o.closure
		o.subject = status.SubjectOf(review.Outcome{State: t, ControlPlane: review.NewControlPlane(t, nil)})
		return imagineInventory(t, s.live), nil
	}
}
