package kube

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"

	"github.com/capi-faultline/faultline/internal/cluster"
)

// RevertedSet finds what a revert leaves behind in an entry. Cluster API gives the reverted template a new name, and so counts Machines
// that were created from the same content as outdated. It returns the largest MachineSet of such Machines, or nil if there
// is none that is larger than the current one.
func (r Reader) RevertedSet(ctx context.Context, live *cluster.Live, entry string) (reverted *clusterv1.MachineSet, err error) {
	md, largest := live.DeploymentOf(entry), int32(0)
	if current := live.CurrentSet(entry); current != nil {
		largest = ptr.Deref(current.Spec.Replicas, 0)
	}
	for _, set := range live.SetsOf(entry) {
		replicas, have, want := ptr.Deref(set.Spec.Replicas, 0), &set.Spec.Template.Spec, &md.Spec.Template.Spec
		if replicas <= largest || !cluster.OnlyTemplatesDiffer(set, md, live.Now) {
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
			reverted, largest = set, replicas
		}
	}
	return reverted, nil
}

type templateRef = clusterv1.ContractVersionedObjectReference

// sameTemplate compares two templates' specs. One that has gone is like no other.
func (r Reader) sameTemplate(ctx context.Context, md *clusterv1.MachineDeployment, a, b templateRef) (bool, error) {
	if a == b || a.GroupKind() != b.GroupKind() {
		return a == b, nil
	}
	first, errA := r.digest(ctx, md, a)
	second, errB := r.digest(ctx, md, b)
	if err := cmp.Or(errA, errB); apierrors.IsForbidden(err) {
		return false, UnreachedError{a.GroupKind()}
	} else if err != nil && !apierrors.IsNotFound(err) {
		return false, err
	}
	return errA == nil && errB == nil && first == second, nil
}

// digest hashes a template's spec. It remembers the result, since Cluster API never changes the spec of a template that it has made.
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
	if err != nil {
		return sum, err
	}
	sum = sha256.Sum256(spec)
	r.memory.Add(key, sum)
	return sum, nil
}
