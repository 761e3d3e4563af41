package review

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/prepare"
)

// input is all that a review reads. Its write has no Cluster where there is nothing to review.
type input struct {
	write prepare.Write
	// leaves says that the Cluster moves from a ClusterClass with faultline to one without.
	leaves bool
	// unreadable is what was wrong with the stored placement already.
	unreadable field.ErrorList
	warnings   []string
	refusals   field.ErrorList
}

func read(ctx context.Context, r kube.Reader, req Request) (input, error) {
	object, stored := marks.Migrate(req.Cluster), marks.Migrate(req.Stored)
	if stored == nil && object.Spec.InfrastructureRef.IsDefined() {
		stored = object // it is being moved or restored, and goes on from where it was
	}
	family, err := r.Family(ctx, object.GetClassKey())
	before := family
	if err == nil && stored != nil && stored.GetClassKey() != object.GetClassKey() {
		before, err = r.Family(ctx, stored.GetClassKey())
	}
	class := cmp.Or(before.Named, family.Named)
	if err == nil && class == nil && stored == nil {
		return early(ctx, r, object)
	}
	if err != nil || class == nil {
		return input{}, err
	}
	if errs := marks.CheckVersion(object); len(errs) > 0 {
		return input{refusals: errs}, nil
	}
	in := input{leaves: family.Named == nil}
	if !in.leaves {
		if _, errs := classes.SettingsOf(family.Base); len(errs) > 0 {
			return input{warnings: []string{
				fmt.Sprintf("faultline's settings in the ClusterClass %s cannot be read, so the Cluster waits until they are mended", family.Base.Name),
			}}, nil
		}
	}
	in.write = prepare.Write{Cluster: object.DeepCopy(), Family: family, Now: req.Now, Patience: req.Patience, Advance: req.Mode == Advance, LookAhead: req.LookAhead}
	if in.write.Writer = req.Writer; req.Mode == Advance {
		in.write.Writer = evacuation.Command
	}
	in.write.EntriesLack = func(path ...string) bool {
		return r.Schema(ctx, clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind)).Lacks(append([]string{"spec", "topology", "workers", "machineDeployments"}, path...)...)
	}
	if stored != nil {
		if in.write.Old, in.unreadable = cluster.Read(stored, class); in.write.Old == nil {
			in.write.Old = cluster.Unreadable(stored, class)
		}
	}
	if req.Unproven {
		return in, nil
	}
	if in.write.Live, err = r.Inventory(ctx, object); err != nil || req.Mode != Advance || stored == nil {
		return in, err
	}
	return in, in.readReverts(ctx, r)
}

// readReverts compares the templates of the entries that have a gate and outdated Machines.
func (in *input) readReverts(ctx context.Context, r kube.Reader) error {
	w := &in.write
	var gated []string
	for _, e := range w.Old.Entries() {
		if w.Old.HasGate(e) {
			gated = append(gated, e.Name)
		}
	}
	live := cluster.NewLive(w.Cluster, w.Live)
	live.Now = w.Now
	twins, unreadable, err := r.Reverts(ctx, live, gated)
	w.Twins = twins
	for _, why := range unreadable {
		in.warnings = append(in.warnings, "a revert would roll every domain, since "+why)
	}
	return err
}

// early warns a new Cluster that chooses a control-plane class before its ClusterClass exists.
func early(ctx context.Context, r kube.Reader, object *clusterv1.Cluster) (input, error) {
	key, chosen := object.GetClassKey(), cluster.ChosenClass(object)
	if chosen == "" || strings.HasSuffix(key.Name, classes.DerivedName("", chosen)) {
		return input{}, nil
	}
	class, err := r.Class(ctx, key.Namespace, key.Name)
	if class != nil {
		return input{}, nil
	}
	return input{warnings: []string{fmt.Sprintf("the ClusterClass %s does not exist yet; that is fine, unless the class %s has other kinds of template than it: "+
		"then delete this Cluster and apply it again, or set classRef.name to %s, which works in any order", key.Name, chosen, classes.DerivedName(key.Name, chosen))}}, err
}
