package plan

import (
	"cmp"
	"context"
	"io"
	goruntime "runtime"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/component-base/featuregate"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/plan/manifests"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
)

// Options say what to plan.
type Options struct {
	// Files and From are files, folders or "-". From holds the files as they were, and may be empty.
	Files, From []string
	Stdin       io.Reader
	// Exclude holds the globs of files and folders to skip.
	Exclude []string
	// Live, unless nil, is the management cluster, which then takes the place of From.
	Live client.Reader
	// Namespace is that of the objects that have none.
	Namespace string
	// ChangedOnly leaves out the Clusters that are as they were, with their ClusterClass and its templates.
	ChangedOnly bool
	// Adopt works out the pools that take over each Cluster's hand-written entries, for Print's format "adopt".
	Adopt bool
	// NoObjects says that the plan is not printed as "yaml", so that what Cluster API has rendered need not be kept.
	NoObjects bool
	// Progress, unless nil, is told of each Cluster that is done.
	Progress func(done, total int)
}

// Plan is what the files would do.
type Plan struct {
	clusters []*clusterPlan
	// skipped counts the Clusters that ChangedOnly has left out.
	skipped  int
	refusals []manifests.Problem
	// gaps say what the plan cannot see, apart from any one Cluster.
	gaps []manifests.Problem
	// warnings are about ClusterClasses and templates.
	warnings []manifests.Problem
	// unjudged names the management cluster's Clusters that are in the files' namespaces, and in no file.
	unjudged              []string
	compared, changedOnly bool
}

// The checks run as on a management cluster that has every gate which files can need.
var enableGates = sync.OnceValue(func() error {
	gates := map[string]bool{}
	for _, gate := range []featuregate.Feature{feature.ClusterTopology, feature.RuntimeSDK, feature.KubeadmBootstrapFormatIgnition, feature.MachineTaintPropagation} {
		gates[string(gate)] = true
	}
	return feature.MutableGates.SetFromMap(gates)
})

// Make reads the files and plans. What is wrong with them is in the Plan.
func Make(ctx context.Context, o Options) (*Plan, error) {
	if err := cmp.Or(enableGates(), manifests.CheckGlobs(o.Exclude)); err != nil {
		return nil, err
	}
	ctx = logr.NewContext(ctx, logr.Discard())
	in, err := read(ctx, o)
	if err != nil {
		return nil, err
	}
	p := &Plan{refusals: in.unreadable, gaps: in.gaps, warnings: in.files.Warnings, compared: in.earlier != nil, changedOnly: o.ChangedOnly}
	if len(p.refusals) > 0 {
		return p, nil
	}
	e := in.install(ctx)
	p.planClusters(ctx, e, o)
	if e.before != nil && in.remote == nil {
		p.gaps = append(p.gaps, e.unplanned()...)
		if o.ChangedOnly {
			p.gaps = append(p.gaps, e.borrowedGaps(words.List(o.From))...)
		}
	}
	if in.remote != nil {
		p.unjudged = in.remote.unjudged
	}

	p.refusals = slices.Concat(in.files.Problems, e.after.refusals)
	for _, c := range p.clusters {
		if c.outcome != nil {
			p.refusals = append(p.refusals, c.source.Problems(c.outcome.refusals...)...)
		}
	}
	p.refusals = in.files.BlameKustomize(p.refusals)
	if len(p.refusals) == 0 {
		p.gaps = slices.Concat(p.gaps, in.files.Kustomizations(), in.files.Patchers())
	}
	return p, ctx.Err()
}

func (p *Plan) planClusters(ctx context.Context, e edit, o Options) {
	keys := e.keys()
	all := len(keys)
	if o.ChangedOnly {
		keys = slices.DeleteFunc(keys, e.isUnchanged)
	}
	p.clusters = make([]*clusterPlan, len(keys))
	var (
		progress sync.Mutex
		done     int
	)
	inParallel(ctx, len(keys), func(i int) {
		p.clusters[i] = e.plan(ctx, keys[i], o.Adopt)
		if c := p.clusters[i]; o.NoObjects && c.outcome != nil {
			c.outcome.rendered, c.outcome.admitted = rendered{}, nil
		}
		progress.Lock()
		defer progress.Unlock()
		done++
		if o.Progress != nil {
			o.Progress(done, len(keys))
		}
	})
	p.orderClusters(e.after.files.Clusters)
	p.clusters = slices.DeleteFunc(p.clusters, func(c *clusterPlan) bool {
		return c == nil || o.ChangedOnly && !c.Changed && !c.refused()
	})
	p.skipped = all - len(p.clusters)
}

func inParallel(ctx context.Context, n int, work func(i int)) {
	workqueue.ParallelizeUntil(ctx, goruntime.GOMAXPROCS(0), n, work)
}

// Refusals lists all that is refused, or wrong with the files.
func (p *Plan) Refusals() []manifests.Problem { return slices.Clone(p.refusals) }

// Disruptive reports whether machines would be replaced or deleted, or might be unseen.
func (p *Plan) Disruptive() bool {
	return p.compared && (len(p.gaps) > 0 || slices.ContainsFunc(p.clusters, (*clusterPlan).disruptive))
}

// Warns reports whether the plan has a warning.
func (p *Plan) Warns() bool {
	return len(p.gaps)+len(p.warnings) > 0 || slices.ContainsFunc(p.clusters, func(c *clusterPlan) bool {
		return slices.ContainsFunc(c.Notes, func(n status.Note) bool { return n.Warning })
	})
}
