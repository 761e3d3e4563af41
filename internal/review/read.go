package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/workload"
	"github.com/capi-faultline/faultline/pkg/api"
)

// input is what a review has read. It has no cluster where there is nothing to review.
type input struct {
	Request
	// reader is for the objects whose names only the decision tells.
	reader kube.Reader
	// cluster is the request's, with its marks in today's format.
	cluster *clusterv1.Cluster
	// family is that of the ClusterClass that the Cluster names.
	family classes.Family
	// old is the Cluster as it is stored. For a new Cluster it is an empty one.
	old       *cluster.State
	hasStored bool
	// unreadable is what was wrong with the stored placement already.
	unreadable field.ErrorList
	live       *cluster.Live

	// missedWrite says that the stored Cluster has not passed the webhook.
	missedWrite bool
	// previous holds the stored entries by name, with those that such a write has dropped.
	previous map[string]entry
	// isHalted says that the stored Cluster is paused, or that a status of one of its pools is missing.
	// It reads every Machine, so only a write that takes a step asks.
	isHalted func() bool

	warnings []string
	refusals field.ErrorList
}

func (in input) isNew() bool { return !in.hasStored }

func (in input) leavesFaultline() bool { return in.family.Named == nil }

// read fetches the ClusterClass, the live objects and the templates of a write.
func read(ctx context.Context, r kube.Reader, req Request) (input, error) {
	object, stored := marks.Migrate(req.Cluster), marks.Migrate(req.Stored)
	if stored == nil && object.Spec.InfrastructureRef.IsDefined() {
		stored = object // it is being moved or restored, and goes on from where it was
	}
	family, oldClass, err := readClasses(ctx, r, object, stored)
	switch {
	case err != nil:
		return input{}, err
	case oldClass == nil && stored == nil:
		warnings, err := warnOfMissingClass(ctx, r, object)
		return input{warnings: warnings}, err
	case oldClass == nil:
		return input{}, nil
	}
	if errs := marks.CheckVersion(object); len(errs) > 0 {
		return input{refusals: errs}, nil
	}
	if family.Named != nil {
		if _, errs := classes.SettingsOf(family.Base); len(errs) > 0 {
			const format = "faultline's settings in the ClusterClass %s cannot be read, so the Cluster waits until they are mended"
			return input{warnings: []string{fmt.Sprintf(format, family.Base.Name)}}, nil
		}
	}

	in := input{Request: req, reader: r, cluster: object, family: family, hasStored: stored != nil}
	if in.hasStored {
		in.old, in.unreadable = cluster.Read(stored, oldClass)
	}
	if in.old == nil {
		in.old = cluster.WithoutPlacement(cmp.Or(stored, &clusterv1.Cluster{}), oldClass)
	}
	if err := in.readLive(ctx); err != nil {
		return input{}, err
	}
	in.readPrevious()
	return in, nil
}

// readClasses returns the family of the ClusterClass that a Cluster names, and the ClusterClass with which to read the stored Cluster.
// The latter is nil if neither of the two uses faultline.
func readClasses(ctx context.Context, r kube.Reader, object, stored *clusterv1.Cluster) (classes.Family, *clusterv1.ClusterClass, error) {
	family, err := r.Family(ctx, object.GetClassKey())
	if err != nil || stored == nil || stored.GetClassKey() == object.GetClassKey() {
		return family, family.Named, err
	}
	before, err := r.Family(ctx, stored.GetClassKey())
	return family, cmp.Or(before.Named, family.Named), err
}

func (in *input) readLive(ctx context.Context) (err error) {
	var objects cluster.Inventory
	if !in.Unproven {
		if objects, err = in.reader.Inventory(ctx, in.cluster); err != nil {
			return err
		}
	}
	in.live = cluster.NewLive(in.cluster, objects, in.Now, in.StuckAfter)
	in.live.Connected = cluster.Connected(in.old.Cluster) // only the stored Cluster is sure to have a status
	in.live.Workloads, in.old.Live = workload.ReportOf(in.old.Cluster), in.live
	if in.Mode == Advance {
		in.readReverts(ctx)
	}
	return nil
}

// readReverts compares the templates of the entries that have a gate. A template that cannot be read holds up the
// rollout, and nothing else.
func (in *input) readReverts(ctx context.Context) {
	reverts, problems := cluster.Reverts{Sets: map[string]*clusterv1.MachineSet{}, Unreadable: sets.New[string]()}, sets.New[string]()
	for _, e := range in.old.Entries() {
		if in.live.DeploymentOf(e.Name) == nil || !in.old.HasGate(e) {
			continue
		}
		set, err := in.reader.RevertedSet(ctx, in.live, e.Name)
		var unreached kube.UnreachedError
		switch {
		case errors.As(err, &unreached):
			problems.Insert("a revert would roll every domain, since " + err.Error())
		case err != nil:
			reverts.Unreadable.Insert(e.Name)
			problems.Insert("faultline cannot read a template, so it cannot tell a revert from a new change: " + err.Error())
		case set != nil:
			reverts.Sets[e.Name] = set
		}
	}
	in.live.Reverts, in.warnings = reverts, append(in.warnings, sets.List(problems)...)
}

// readPrevious gathers the stored entries. The hooks refuse a Cluster that has not passed the webhook, so Cluster API has deleted none
// of its MachineDeployments, and the entries that it has lost are rebuilt from those.
func (in *input) readPrevious() {
	in.previous, in.missedWrite = entries.ByName(in.old.Entries()), hasMissedWrite(in.old.Layout)
	if in.missedWrite {
		for name, md := range in.live.DeploymentsByEntry() {
			if _, stored := in.previous[name]; !stored {
				in.previous[name] = rebuildEntry(name, md)
			}
		}
	}
	var pooled []string
	for name, e := range in.previous {
		if entries.Pool(e) != "" {
			pooled = append(pooled, name)
		}
	}
	paused, live := in.old.IsPaused(), in.live
	in.isHalted = sync.OnceValue(func() bool {
		return paused || slices.ContainsFunc(pooled, func(name string) bool { return live.Deployment(name).StatusIsMissing() })
	})
}

func hasMissedWrite(stored *placement.Layout) bool {
	if len(stored.CheckAdmitted()) > 0 {
		return true
	}
	if len(stored.WorkerPools) > 0 {
		return len(stored.CheckExpanded()) > 0
	}
	_, unreadable := placement.Resolve(stored.Declaration)
	return len(unreadable) > 0
}

// rebuildEntry returns as much of an entry as its MachineDeployment tells. That does not include its class.
func rebuildEntry(name string, md *clusterv1.MachineDeployment) entry {
	e := entry{Name: name, FailureDomain: md.Spec.Template.Spec.FailureDomain}
	if pool := md.Labels[api.PoolLabel]; pool != "" {
		entries.SetPool(&e, pool)
	}
	if !metav1.HasAnnotation(md.ObjectMeta, clusterv1.AutoscalerMinSizeAnnotation) {
		e.Replicas = new(ptr.Deref(md.Spec.Replicas, 0))
	}
	for _, key := range append(marks.Annotations(marks.OnEntry), entries.BoundsAnnotations...) {
		if value, has := md.Annotations[key]; has {
			entries.Annotate(&e, key, value)
		}
	}
	return e
}

// warnOfMissingClass warns a new Cluster that chooses a control-plane class before its ClusterClass exists.
func warnOfMissingClass(ctx context.Context, r kube.Reader, object *clusterv1.Cluster) ([]string, error) {
	key, chosen := object.GetClassKey(), cluster.ChosenClass(object)
	if chosen == "" || strings.HasSuffix(key.Name, classes.DerivedName("", chosen)) {
		return nil, nil
	}
	if class, err := r.Class(ctx, key.Namespace, key.Name); class != nil || err != nil {
		return nil, err
	}
	return []string{fmt.Sprintf("the ClusterClass %s does not exist yet; that is fine, unless the class %s has other kinds of template than it: "+
		"then delete this Cluster and apply it again, or set classRef.name to %s, which works in any order", key.Name, chosen, classes.DerivedName(key.Name, chosen))}, nil
}
