package plan

import (
	"cmp"
	"context"
	"fmt"
	"io"
	goruntime "runtime"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/feature"

	"github.com/capi-faultline/faultline/internal/manifests"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
)

// Options say what to plan.
type Options struct {
	// Files and From are files, folders or "-". From holds the files as they were, and may be empty.
	Files, From []string
	Stdin       io.Reader
	// Namespace is that of the objects that have none.
	Namespace string
	// Adopt works out the pools that take over each Cluster's hand-written entries, for Print's format "adopt".
	Adopt bool
	// Progress, unless nil, is told of each Cluster that is done.
	Progress func(done, total int)
}

// Plan is what the files would do.
type Plan struct {
	clusters []*clusterPlan
	// refusals are those that belong to no Cluster.
	refusals []manifests.Problem
	compared bool
}

type clusterPlan struct {
	status.Status          // embedded so that its fields are in the JSON
	File          string   `json:"file"`
	Changes       []change `json:"changes,omitempty"`
	// RolloutOrder lists the domains in the order in which their pools roll, where they roll one at a time.
	RolloutOrder []string `json:"rolloutOrder,omitempty"`
	// Incomplete says that machines may go for reasons that the plan cannot see.
	Incomplete bool `json:"incomplete,omitempty"`

	source manifests.Sourced[*clusterv1.Cluster]
	// outcome is nil for a Cluster that is deleted.
	outcome *outcome
	// adopted is the Cluster with pools in place of its hand-written entries, if that was asked for.
	adopted *clusterv1.Cluster
	// dumped says that the plan knows the entries that the Cluster really has.
	dumped bool
}

var enableGates = sync.OnceValue(func() error {
	return feature.MutableGates.SetFromMap(map[string]bool{string(feature.ClusterTopology): true, string(feature.RuntimeSDK): true})
})

// Make reads the files and plans. What is wrong with them is in the Plan.
func Make(ctx context.Context, o Options) (*Plan, error) {
	if err := enableGates(); err != nil {
		return nil, err
	}
	ctx = logr.NewContext(ctx, logr.Discard())
	files, problems := manifests.Read(o.Files, o.Stdin, o.Namespace)
	earlier, more := manifests.ReadEarlier(o.From, o.Stdin, o.Namespace)
	p := &Plan{refusals: append(problems, more...), compared: len(o.From) > 0}
	if len(p.refusals) > 0 {
		return p, nil
	}
	if len(files.Clusters)+len(files.Classes)+len(earlier.Clusters) == 0 {
		return nil, fmt.Errorf("%s holds no Cluster and no ClusterClass; name the files or folders that do with -f", words.List(o.Files))
	}
	var before *management
	if p.compared {
		borrowed := borrow(earlier, files)
		before = install(ctx, earlier, nil)
		before.borrowed = borrowed
	}
	after := install(ctx, files, before)
	p.refusals = after.refusals

	sources := slices.Clone(files.Clusters)
	for _, source := range earlier.Clusters {
		if find(files.Clusters, source.Object) == nil {
			sources = append(sources, source)
		}
	}
	slices.SortFunc(sources, func(a, b manifests.Sourced[*clusterv1.Cluster]) int {
		return cmp.Or(cmp.Compare(a.Object.Namespace, b.Object.Namespace), cmp.Compare(a.Object.Name, b.Object.Name))
	})
	p.clusters = make([]*clusterPlan, len(sources))
	var (
		progress sync.Mutex
		done     int
	)
	workqueue.ParallelizeUntil(ctx, goruntime.GOMAXPROCS(0), len(sources), func(i int) {
		p.clusters[i] = planCluster(ctx, sources[i], before, after)
		if o.Adopt {
			p.clusters[i].adopt(ctx, after)
		}
		progress.Lock()
		defer progress.Unlock()
		if done++; o.Progress != nil {
			o.Progress(done, len(sources))
		}
	})
	return p, ctx.Err()
}

// borrow takes a ClusterClass or a template that the earlier files lack to have been as it is now.
func borrow(earlier, files *manifests.Set) sets.Set[string] {
	borrowed := sets.New[string]()
	for key, template := range files.Templates {
		if earlier.Templates[key] == nil {
			earlier.Templates[key] = template
			borrowed.Insert(title(key.Kind, key.Namespace, key.Name))
		}
	}
	for _, class := range files.Classes {
		if find(earlier.Classes, class.Object) == nil {
			earlier.Classes = append(earlier.Classes, class)
			borrowed.Insert(title("ClusterClass", class.Object.Namespace, class.Object.Name))
		}
	}
	return borrowed
}

// Refusals lists all that is refused, or wrong with the files.
func (p *Plan) Refusals() []manifests.Problem {
	refusals := slices.Clone(p.refusals)
	for _, c := range p.clusters {
		if c.outcome != nil {
			refusals = append(refusals, c.source.Problems(c.outcome.refusals...)...)
		}
	}
	return refusals
}

// Disruptive reports whether machines would be replaced or deleted, or might be unseen.
func (p *Plan) Disruptive() bool {
	return p.compared && slices.ContainsFunc(p.clusters, func(c *clusterPlan) bool {
		return c.Incomplete || slices.ContainsFunc(c.Changes, func(change change) bool { return change.Disruptive })
	})
}
