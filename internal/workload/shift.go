package workload

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capi-faultline/faultline/internal/marks"
)

// Shift is what the evacuations want of a workload cluster's Nodes. The zero value has faultline lift all its cordons.
type Shift struct {
	// Cordon names the Nodes that are to take no new Pods, and Drain those of them that are to lose theirs.
	Cordon, Drain []string
	// Deleting names the Nodes that Cluster API drains, and has cordoned for that.
	Deleting []string
}

func (s Shift) digest() string {
	return digest(strings.Join(s.Cordon, ","), strings.Join(s.Drain, ","))
}

// Progress is how far a Shift has come. It is stored in the Cluster before the first cordon, and until the last has been lifted.
type Progress struct {
	// MayHaveCordons is false only if faultline has had no access from the start.
	MayHaveCordons bool `json:"mayHaveCordons,omitempty"`
	// Done is a digest of the Shift that has been carried out. Since is when one began that has not.
	Done     string    `json:"done,omitempty"`
	Since    time.Time `json:"since,omitzero"`
	Unseen   Unseen    `json:"unseen,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
}

// ProgressOf reads a Cluster's Progress. It returns nil if there is none.
func ProgressOf(object *clusterv1.Cluster) *Progress {
	if progress, found := marks.ReadJSON[Progress](object.Annotations, marks.Cordons); found {
		return &progress
	}
	return nil
}

// String is the value of the mark, or "" for none.
func (p *Progress) String() string {
	if p == nil {
		return ""
	}
	return marks.JSON(p)
}

// HasFinished reports whether nothing is left to do for a Shift.
func (p *Progress) HasFinished(s Shift) bool {
	if p == nil {
		return len(s.Cordon) == 0
	}
	return p.Done == s.digest()
}

// OpensConnection reports whether there is work to do in a workload cluster that faultline is not connected to.
func (s Shift) OpensConnection(object *clusterv1.Cluster) bool {
	return !ProgressOf(object).HasFinished(s) && !NeedsConnection(object)
}

// CarryOut takes a Shift as far as it can go now, and returns the Progress that is to follow the stored one.
func (s Shift) CarryOut(ctx context.Context, connect Connect, object *clusterv1.Cluster) *Progress {
	stored := ProgressOf(object)
	if stored.HasFinished(s) {
		return stored
	}
	before := ptr.Deref(stored, Progress{})
	c, err := connect(ctx, client.ObjectKeyFromObject(object))
	next := &Progress{MayHaveCordons: before.MayHaveCordons || WhyUnseen(err) != NoAccess, Since: cmp.Or(before.Since, time.Now().UTC().Truncate(time.Second))}
	switch {
	case !next.MayHaveCordons && len(s.Cordon) == 0:
		return nil
	case !before.MayHaveCordons && next.MayHaveCordons:
		return next // no cordon may be made that could be forgotten
	case err == nil:
		next.Findings, err = s.apply(ctx, c)
	}
	next.Unseen = WhyUnseen(err)
	switch isPending := slices.ContainsFunc(next.Findings, func(f Finding) bool { return f.Problem != NoController }); {
	case err != nil || isPending:
	case len(s.Cordon) == 0:
		return nil
	default:
		next.Done, next.Since = s.digest(), time.Time{}
	}
	next.Findings = first(next.Findings)
	return next
}

func (s Shift) apply(ctx context.Context, c client.Client) ([]Finding, error) {
	seen := &snapshot{reader: c}
	if err := seen.readNodes(ctx); err != nil {
		return nil, err
	}
	var errs []error
	cordon, deleting := sets.New(s.Cordon...), sets.New(s.Deleting...)
	for name, node := range seen.nodes {
		if !deleting.Has(name) {
			errs = append(errs, client.IgnoreNotFound(setCordon(ctx, c, node, cordon.Has(name))))
		}
	}
	if err := errors.Join(errs...); err != nil || len(s.Drain) == 0 {
		return nil, err
	}
	return seen.drain(ctx, c, sets.New(s.Drain...))
}

// setCordon leaves alone a cordon that someone else has made, and one of faultline's that someone has lifted.
func setCordon(ctx context.Context, c client.Client, node *corev1.Node, cordon bool) error {
	before, isOurs := node.DeepCopy(), metav1.HasAnnotation(node.ObjectMeta, marks.Cordoned)
	switch {
	case cordon && !isOurs && !node.Spec.Unschedulable:
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, marks.Cordoned, "true")
	case !cordon && isOurs:
		delete(node.Annotations, marks.Cordoned)
	default:
		return nil
	}
	node.Spec.Unschedulable = cordon
	if err := c.Patch(ctx, node, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), client.FieldOwner(marks.FieldManager)); err != nil {
		return err
	}
	log.FromContext(ctx).Info("Took an action", "action", map[bool]string{true: "Cordon", false: "Uncordon"}[cordon], "kind", "Node", "object", klog.KObj(node))
	return nil
}
