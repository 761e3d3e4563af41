package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	capiadmission "sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/suggest"
	"github.com/capi-faultline/faultline/internal/topology"
	"github.com/capi-faultline/faultline/pkg/classes"
	"github.com/capi-faultline/faultline/pkg/inventory"
)

// outcome is what becomes of one Cluster.
type outcome struct {
	// admitted is the Cluster as it is first stored. The subject is the same once every move has ended.
	admitted *clusterv1.Cluster
	subject  status.Subject
	rendered rendered
	// moves are those that the write starts.
	moves              []status.Note
	warnings, refusals []string
	// destructive says that the rules have looked at imagined Machines.
	destructive bool
}

func (o *outcome) topology() *topology.Topology { return o.subject.Topology }

// apply plays kubectl apply of a manifest. old is nil for a new Cluster. inherited says that the manifest stands for a stored one.
func (m *management) apply(ctx context.Context, manifest *clusterv1.Cluster, old *outcome, inherited bool) (o outcome) {
	cluster, s := asApplied(manifest), m.server
	if s.classes[cluster.GetClassKey()] == nil {
		o.refusals = m.missing(cluster.GetClassKey())
		return o
	}
	s.classes = maps.Clone(s.classes)
	var stored *clusterv1.Cluster
	if old != nil {
		stored, s.live, s.controlPlane = old.topology().Cluster.DeepCopy(), imagine(old.topology()), running(old.rendered.controlPlane)
		stored.Spec.ControlPlaneRef = old.rendered.controlPlaneRef
		cluster.Spec.ControlPlaneRef, cluster.Spec.InfrastructureRef = stored.Spec.ControlPlaneRef, stored.Spec.InfrastructureRef
		s.classes[stored.GetClassKey()] = cmp.Or(s.classes[stored.GetClassKey()], old.topology().ClusterClass)
	}
	reviewed, err := review.Run(ctx, kube.Direct(s), review.Request{Cluster: cluster, Stored: stored, Inherited: inherited})
	o.warnings, o.destructive = reviewed.Verdict.Warnings, reviewed.Verdict.Destructive && old != nil
	if o.refusals = append(refusal.Lines(reviewed.Verdict.Refusals), messages(err)...); len(o.refusals) > 0 {
		return o
	}
	cluster = cmp.Or(reviewed.Cluster, cluster)
	for _, p := range reviewed.Verdict.Pools {
		if p.Step.Moving() {
			o.moves = append(o.moves, status.MoveNote(p))
		}
	}
	class := tolerate(s.classes[cluster.GetClassKey()], cluster)
	s.classes[cluster.GetClassKey()] = class
	warnings, err := admitByClusterAPI(ctx, s, cluster, stored)
	if o.warnings, o.refusals = append(o.warnings, warnings...), messages(err); err != nil {
		return o
	}

	o.admitted = cluster
	if o.subject, err = settle(ctx, s, cluster); err != nil {
		o.refusals = messages(err)
		return o
	}
	o.rendered, o.refusals = m.render(ctx, o.topology(), class)
	return o
}

func (m *management) missing(key client.ObjectKey) []string {
	var known []string
	for other := range m.classes {
		if other.Namespace == key.Namespace {
			known = append(known, other.Name)
		}
	}
	problem := fmt.Sprintf("no file has this ClusterClass in the namespace %s; add its file with -f, or mend the name: %s", key.Namespace, suggest.OneOf(key.Name, known))
	if m.refused.Has(key) {
		problem = "that ClusterClass is refused; mend it first"
	}
	return refusal.Lines(field.ErrorList{refusal.InvalidFile.Invalid(field.NewPath("spec", "topology", "classRef", "name"), key.Name, "%s", problem)})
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

// running returns a control plane with the status of one that has come up.
func running(controlPlane *unstructured.Unstructured) *unstructured.Unstructured {
	controlPlane = controlPlane.DeepCopy()
	version, _, _ := unstructured.NestedString(controlPlane.Object, "spec", "version")
	controlPlane.Object["status"] = map[string]any{"version": version}
	return controlPlane
}

// settle lets the new Machines come, and sends the Cluster through admission again as the controller does.
func settle(ctx context.Context, s server, cluster *clusterv1.Cluster) (status.Subject, error) {
	class := s.classes[cluster.GetClassKey()]
	if !classes.UsesFaultline(class) {
		return status.Subject{Topology: topology.Foreign(cluster, class), Immobile: true}, nil
	}
	t, errs := topology.Read(cluster, class)
	if t == nil {
		return status.Subject{}, refusal.Error(errs)
	}
	s.live = imagine(t)
	// Every target is available at once, so the first step ends a move and the second forgets it.
	for steps := 2; ; steps-- {
		reviewed, err := review.Run(ctx, kube.Direct(s), review.Request{Cluster: cluster, Stored: cluster})
		if err != nil {
			return status.Subject{}, err
		}
		if steps == 0 || len(reviewed.Verdict.Pools) == 0 {
			reviewed.Live, reviewed.Verdict.Rollout = inventory.Inventory{}, nil
			return reviewed.Subject(), nil
		}
		cluster, s.live = reviewed.Cluster, imagine(reviewed.Topology)
	}
}
