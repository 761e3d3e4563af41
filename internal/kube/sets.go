package kube

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/entries"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinesets,verbs=list

// Sets reads the MachineSets of some entries' MachineDeployments. Only a rollout needs them, so they are not cached.
func (r Reader) Sets(ctx context.Context, cluster *clusterv1.Cluster, deployments map[string]*clusterv1.MachineDeployment) (map[string]*entries.Sets, error) {
	if len(deployments) == 0 {
		return nil, nil
	}
	list := &clusterv1.MachineSetList{}
	if err := r.uncached.List(ctx, list, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}); err != nil {
		return nil, err
	}
	found := map[string]*entries.Sets{}
	for name, md := range deployments {
		sets := &entries.Sets{}
		for _, set := range list.Items {
			if metav1.IsControlledBy(&set, md) && set.DeletionTimestamp.IsZero() {
				sets.All = append(sets.All, set)
			}
		}
		twin, err := r.twin(ctx, md, sets.All)
		if denied := (forbidden{}); errors.As(err, &denied) {
			sets.Unreadable = denied.Error()
		} else if err != nil {
			return nil, err
		}
		sets.Twin = twin
		found[name] = sets
	}
	return found, nil
}

// twin finds what a revert leaves behind. Cluster API gives the reverted template a new name, and so counts
// Machines that were made from the same content as outdated. Of several such MachineSets the largest wins.
func (r Reader) twin(ctx context.Context, md *clusterv1.MachineDeployment, sets []clusterv1.MachineSet) (twin *clusterv1.MachineSet, err error) {
	want, most := md.Spec.Template.Spec, int32(0)
	sets = slices.DeleteFunc(slices.Clone(sets), func(set clusterv1.MachineSet) bool {
		have, after := set.Spec.Template.Spec, md.Spec.Rollout.After
		expired := set.CreationTimestamp.Before(&after) && after.Time.Before(time.Now())
		if expired || have.Version != want.Version || have.FailureDomain != want.FailureDomain {
			return true
		}
		current := have.InfrastructureRef == want.InfrastructureRef && have.Bootstrap.ConfigRef == want.Bootstrap.ConfigRef
		if current {
			most = max(most, ptr.Deref(set.Spec.Replicas, 0))
		}
		return current
	})
	for i, set := range sets {
		replicas, have := ptr.Deref(set.Spec.Replicas, 0), set.Spec.Template.Spec
		if replicas <= most {
			continue
		}
		same, err := r.sameTemplate(ctx, md, have.InfrastructureRef, want.InfrastructureRef)
		if same {
			same, err = r.sameTemplate(ctx, md, have.Bootstrap.ConfigRef, want.Bootstrap.ConfigRef)
		}
		if err != nil {
			return nil, err
		}
		if same {
			twin, most = &sets[i], replicas
		}
	}
	return twin, nil
}

// forbidden is a kind of template that may not be read.
type forbidden struct{ kind schema.GroupKind }

func (f forbidden) Error() string { return Unreached(f.kind) }

type templateRef = clusterv1.ContractVersionedObjectReference

// sameTemplate compares two templates' specs. One that has gone is like no other.
func (r Reader) sameTemplate(ctx context.Context, md *clusterv1.MachineDeployment, a, b templateRef) (bool, error) {
	if a == b || a.GroupKind() != b.GroupKind() {
		return a == b, nil
	}
	first, errA := r.digest(ctx, md, a)
	second, errB := r.digest(ctx, md, b)
	if err := cmp.Or(errA, errB); apierrors.IsForbidden(err) {
		return false, forbidden{a.GroupKind()}
	} else if err != nil && !apierrors.IsNotFound(err) {
		return false, err
	}
	return errA == nil && errB == nil && first == second, nil
}

// digest remembers what it has read: Cluster API never changes the spec of a template that it has made.
func (r Reader) digest(ctx context.Context, md *clusterv1.MachineDeployment, ref templateRef) (sum [sha256.Size]byte, err error) {
	key := struct {
		owner types.UID
		ref   templateRef
	}{md.UID, ref}
	if known, found := r.memory.Get(key); found {
		return known.([sha256.Size]byte), nil
	}
	template, err := external.GetObjectFromContractVersionedRef(ctx, r.uncached, ref, md.Namespace)
	if err != nil {
		return sum, err
	}
	spec, err := json.Marshal(template.Object["spec"])
	if sum = sha256.Sum256(spec); err == nil {
		r.memory.Add(key, sum)
	}
	return sum, err
}
