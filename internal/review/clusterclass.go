package review

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Class applies the rules to a write of a ClusterClass. old is nil for a new one, and class for a deletion.
func Class(ctx context.Context, r kube.Reader, class, old *clusterv1.ClusterClass) (refusals field.ErrorList, warnings []string, err error) {
	switch {
	case class == nil && old == nil:
		return nil, nil, nil
	case class == nil:
		refusals, err = checkDeletion(ctx, r, old)
		return refusals, nil, err
	case old == nil:
		return classes.Check(class), nil, nil
	}
	// The checks share one list of the class's Clusters, since finding those reads the whole fleet within the webhook's timeout.
	users := sync.OnceValues(func() ([]clusterv1.Cluster, error) { return usersOf(ctx, r, old) })
	inUse, err := checkWithdrawn(class, old, users)
	if err != nil {
		return nil, nil, err
	}
	atRisk, err := checkQuorums(class, old, users)
	refusals = slices.Concat(refusal.Added(classes.Check(class), classes.Check(old)), inUse, atRisk)
	if err != nil || len(refusals) > 0 {
		return refusals, nil, err
	}
	warnings, err = warnOfClass(class, old, users)
	return nil, warnings, err
}

// classUsers lists the Clusters of a ClusterClass and of its derived ones, for a check that needs them.
type classUsers func() ([]clusterv1.Cluster, error)

// checkQuorums refuses an edit that takes domains from a control-plane class, where that puts the quorum of a Cluster that uses it at risk.
func checkQuorums(class, old *clusterv1.ClusterClass, listUsers classUsers) (field.ErrorList, error) {
	was, _ := classes.SettingsOf(old)
	is, _ := classes.SettingsOf(class)
	if reflect.DeepEqual(was, is) || is.DerivedFor != "" {
		return nil, nil
	}
	clusters, err := listUsers()
	var errs field.ErrorList
	for i := range clusters {
		before, _ := cluster.Read(&clusters[i], old)
		after, _ := cluster.Read(&clusters[i], class)
		if before == nil || after == nil {
			continue
		}
		for _, risk := range NewControlPlane(after, nil).checkQuorum(before) {
			errs = append(errs, refusal.QuorumRisk.Forbidden(field.NewPath("spec", "patches").Key(api.Extension).Child("external", "settings"),
				"in the Cluster %s, %s", client.ObjectKeyFromObject(&clusters[i]), risk.Detail))
		}
	}
	return errs, err
}

// usersOf lists the Clusters of a ClusterClass, and of those that are derived from it.
func usersOf(ctx context.Context, r kube.Reader, base *clusterv1.ClusterClass) ([]clusterv1.Cluster, error) {
	derived, err := r.DerivedNames(ctx, base)
	if err != nil {
		return nil, err
	}
	return r.Users(ctx, base.Namespace, append(derived, base.Name)...)
}

// warnOfClass warns of an edit that takes faultline's patch from Clusters that need it. It is not refused, since a user who
// leaves faultline may drop the variables next. The Clusters of derived ClusterClasses need no warning: checkWithdrawn refuses the edit for them.
func warnOfClass(class, old *clusterv1.ClusterClass, listUsers classUsers) ([]string, error) {
	switch {
	case !classes.UsesFaultline(old):
		return nil, nil
	case classes.UsesFaultline(class):
		return warnOfControlPlanes(class, old, listUsers)
	}
	clusters, err := listUsers()
	var users []string
	for i := range clusters {
		if setsVariables(&clusters[i]) {
			users = append(users, client.ObjectKeyFromObject(&clusters[i]).String())
		}
	}
	if len(users) == 0 {
		return nil, err
	}
	return []string{fmt.Sprintf("without faultline's patch, Cluster API stops reconciling %s with faultline's variables, such as %s; "+
		"put the patch back, or remove those variables, which replaces the Machines whose templates were patched", words.Count(len(users), "Cluster"), slices.Min(users))}, err
}

// warnOfControlPlanes is for an edit that may roll control planes whose workers would wait.
func warnOfControlPlanes(class, old *clusterv1.ClusterClass, listUsers classUsers) ([]string, error) {
	was, is := old.Spec.ControlPlane, class.Spec.ControlPlane
	sameTemplates := was.TemplateRef == is.TemplateRef && was.MachineInfrastructure == is.MachineInfrastructure
	if sameTemplates && reflect.DeepEqual(old.Spec.Patches, class.Spec.Patches) {
		return nil, nil
	}
	clusters, err := listUsers()
	waiting := 0
	for i := range clusters {
		if s, _ := cluster.Read(&clusters[i], old); s != nil {
			if s.Closure = s.Schedule().At(time.Now()); ControlPlaneGoesAhead(s) != "" {
				waiting++
			}
		}
	}
	if waiting == 0 {
		return nil, err
	}
	return []string{fmt.Sprintf("Cluster API cannot hold a control plane back, so whatever of this edit reaches one rolls it at once, "+
		"also in the %s whose workers wait for a window, a freeze, a pause or rollout.after", words.Count(waiting, "Cluster"))}, err
}

// setsVariables reports whether a Cluster sets one of faultline's variables at any level.
func setsVariables(cluster *clusterv1.Cluster) bool {
	t := cluster.Spec.Topology
	all := slices.Concat(t.Variables, t.ControlPlane.Variables.Overrides)
	for _, e := range t.Workers.MachineDeployments {
		all = append(all, e.Variables.Overrides...)
	}
	v := placement.VariablesOf(all)
	return v.Placement != nil || v.FailureDomain != nil || v.ControlPlaneClass != nil
}

// checkDeletion does for a base's derived classes what Cluster API does for the base alone.
func checkDeletion(ctx context.Context, r kube.Reader, base *clusterv1.ClusterClass) (field.ErrorList, error) {
	derived, err := r.DerivedNames(ctx, base)
	if err != nil {
		return nil, err
	}
	clusters, err := r.Users(ctx, base.Namespace, derived...)
	if len(clusters) == 0 {
		return nil, err
	}
	users := make([]string, len(clusters))
	for i := range clusters {
		users[i] = client.ObjectKeyFromObject(&clusters[i]).String()
	}
	return field.ErrorList{classes.RefuseDeletion(base, users)}, err
}

func checkWithdrawn(class, old *clusterv1.ClusterClass, listUsers classUsers) (field.ErrorList, error) {
	withdrawn := classes.Withdrawn(old, class)
	if len(withdrawn) == 0 {
		return nil, nil
	}
	clusters, err := listUsers()
	if err != nil {
		return nil, err
	}
	users := map[string][]string{}
	for _, cluster := range clusters {
		for _, name := range classesNamed(&cluster, old) {
			users[name] = append(users[name], client.ObjectKeyFromObject(&cluster).String())
		}
	}
	var errs field.ErrorList
	for _, name := range withdrawn {
		if len(users[name]) > 0 {
			errs = append(errs, classes.RefuseWithdrawal(old, name, users[name]))
		}
	}
	return errs, nil
}
