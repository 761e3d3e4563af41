package kube

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"

	"github.com/capi-faultline/faultline/internal/cluster"
)

// Reverts finds what a revert leaves behind in these entries. Cluster API gives the reverted template a new name, and so counts
// Machines that were made from the same content as outdated. unreadable says why some templates could not be compared.
func (r Reader) Reverts(ctx context.Context, live cluster.Live, names []string) (twins map[string]*clusterv1.MachineSet, unreadable []string, err error) {
	twins, reasons := map[string]*clusterv1.MachineSet{}, sets.New[string]()
	for _, name := range names {
		md := live.DeploymentOf(name)
		if md == nil {
			continue
		}
		twin, err := r.twin(ctx, md, live.SetsOf(name), live.Now)
		if denied := (forbidden{}); errors.As(err, &denied) {
			reasons.Insert(denied.Error())
		} else if err != nil {
			return nil, nil, err
		}
		if twin != nil {
			twins[name] = twin
		}
	}
	return twins, sets.List(reasons), nil
}

// twin returns the largest outdated MachineSet whose templates differ from the MachineDeployment's only in their names.
// It returns nil if there is none, or if the current one is as large.
func (r Reader) twin(ctx context.Context, md *clusterv1.MachineDeployment, all []*clusterv1.MachineSet, now time.Time) (twin *clusterv1.MachineSet, err error) {
	want, most := md.Spec.Template.Spec, int32(0)
	for _, set := range all {
		if cluster.IsCurrent(set, md, now) {
			most = max(most, ptr.Deref(set.Spec.Replicas, 0))
		}
	}
	for _, set := range all {
		replicas, have := ptr.Deref(set.Spec.Replicas, 0), set.Spec.Template.Spec
		if replicas <= most || !cluster.OnlyTemplatesDiffer(set, md, now) {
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
			twin, most = set, replicas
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
