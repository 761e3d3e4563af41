package review

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/patches"
)

// Member is what becomes of the infrastructure machine that a control plane is creating.
type Member struct {
	cluster.Placed
	// Spec has the domain's settings. It is nil if they change nothing.
	Spec     map[string]any
	Refusals field.ErrorList
}

// IsNewMember reports whether an object with these owners is one that a Cluster's control plane is creating, and that faultline is to place.
// The copies that a restore creates have no owner that exists.
func IsNewMember(ctx context.Context, r kube.Reader, object *clusterv1.Cluster, owners []metav1.OwnerReference) (bool, error) {
	if !IsReviewed(object) || !cluster.PlacesMembers(object) {
		return false, nil
	}
	// The label stays behind when faultline's patch is taken out of a ClusterClass.
	key := object.GetClassKey()
	if class, err := r.Class(ctx, key.Namespace, key.Name); err != nil || class != nil && !classes.UsesFaultline(class) {
		return false, err
	}
	controlPlane, err := r.ControlPlane(ctx, object)
	if controlPlane == nil {
		return false, err
	}
	return slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool { return owner.UID == controlPlane.UID }), nil
}

// PlaceMember chooses the domain of such an infrastructure machine, and merges that domain's settings into its spec.
// Where it cannot, it refuses: a member that is missing for a while is safer than one in the wrong place.
func PlaceMember(ctx context.Context, r kube.Reader, object *clusterv1.Cluster, kind schema.GroupVersionKind, spec json.RawMessage) (Member, error) {
	in, err := read(ctx, r, Request{Cluster: object, Stored: object, Mode: Validate, Now: time.Now()})
	if err != nil {
		return Member{}, err
	}
	if in.cluster == nil || len(in.unreadable) > 0 {
		return Member{}, fmt.Errorf("the placement of the Cluster %s cannot be read, so its control plane gets no Machine; faultline status says what to mend", object.Name)
	}
	l, c := in.old.Layout, NewControlPlane(in.old, cluster.AsMembers(in.live.Members(), nil))
	domain := c.NextDomain()
	if domain == "" && len(l.WithMemberSettings()) > 0 {
		return Member{Refusals: field.ErrorList{refusal.Unsupported.Forbidden(placement.Path.Child("failureDomains"),
			"the provider offers the control plane none of %s yet; %s", words.List(c.Domains), cmp.Or(c.Limits.Lagging, "see the Cluster's status.failureDomains"))}}, nil
	}
	// The control plane creates the provider's newest version, which need not be that of the ClusterClass's template.
	kind.Kind += clusterv1.TemplateSuffix
	m := Member{Placed: cluster.Placed{Domain: domain, Settings: l.MemberDigest(domain)}}
	m.Refusals = append(l.CheckMemberSettings(), checkMemberFields(ctx, r, l, domain, kind)...)
	if merged, changed := patches.MemberSpec(l, domain, spec); changed {
		m.Spec = merged
	}
	return m, nil
}
