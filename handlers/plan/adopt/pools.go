// Package adopt writes the placement that takes over a Cluster's hand-written entries as they are.
package adopt

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Group is hand-written entries that one pool can adopt, each in its own domain.
type Group []entries.Entry

// Groups sorts a Cluster's hand-written entries into those that differ only in domain and size. It returns why
// each of the others stays, by its name.
func Groups(t *cluster.State) (groups []Group, left map[string]string) {
	left = map[string]string{}
	for _, e := range t.Entries() {
		switch {
		case entries.Pool(e) != "":
			continue
		case t.Domain(e) == "":
			left[e.Name] = "it has no failure domain, so its machines may be anywhere; let a pool replace it"
			continue
		case t.Size(e).Sizing == entries.Unsized:
			left[e.Name] = "it has neither replicas nor the autoscaler's bounds, so its size is not known"
			continue
		}
		i := slices.IndexFunc(groups, func(g Group) bool {
			return t.Size(g[0]).Sizing == t.Size(e).Sizing && entries.Same(CommonFields(t, g[0]), CommonFields(t, e)) &&
				!slices.ContainsFunc(g, func(other entries.Entry) bool { return t.Domain(other) == t.Domain(e) })
		})
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], e)
	}
	return groups, left
}

// CommonFields returns an entry without its name, its domain and its size.
func CommonFields(t *cluster.State, e entries.Entry) entries.Entry {
	e = *e.DeepCopy()
	entries.StripAll(&e)
	entries.DropImpliedOrder(&e, t.WorkerClass(e.Class))
	// A pool writes its provider's labels of the zone itself.
	if given, has := e.Metadata.Annotations[cluster.NodeLabelsAnnotation]; has && t.Size(e).Sizing == entries.Autoscaled {
		own := t.ZoneLabels(e)
		others := slices.DeleteFunc(strings.Split(given, ","), func(pair string) bool {
			key, value, _ := strings.Cut(pair, "=")
			return value != "" && own[key] == value
		})
		if entries.Unannotate(&e, cluster.NodeLabelsAnnotation); len(others) > 0 {
			entries.Annotate(&e, cluster.NodeLabelsAnnotation, strings.Join(others, ","))
		}
	}
	entries.Unannotate(&e, entries.BoundsAnnotations...)
	e.Name, e.FailureDomain, e.Replicas = "", "", nil
	e.Variables.Overrides = slices.DeleteFunc(e.Variables.Overrides, func(v clusterv1.ClusterVariable) bool { return v.Name == api.FailureDomainVariable })
	if len(e.Variables.Overrides) == 0 {
		e.Variables.Overrides = nil
	}
	return e
}

// Pool returns the pool that adopts a group. Its name is none of those that are taken.
func (g Group) Pool(t *cluster.State, taken []api.WorkerPool) api.WorkerPool {
	p := api.WorkerPool{Name: g.name(t, taken), Class: g[0].Class, MachineDeployment: CommonFields(t, g[0])}
	p.MachineDeployment.Class = ""
	if !slices.ContainsFunc(g, func(e entries.Entry) bool { return e.Deletion.Order != g[0].Deletion.Order }) {
		p.MachineDeployment.Deletion.Order = g[0].Deletion.Order
	}
	var (
		total engine.Bounds
		sizes []int32
	)
	for _, e := range g {
		bounds := t.Size(e).Bounds
		total.Min, total.Max, sizes = total.Min+bounds.Min, total.Max+bounds.Max, append(sizes, bounds.Max)
	}
	p.Replicas = &total.Max
	if t.Size(g[0]).Sizing == entries.Autoscaled {
		p.Replicas, p.Autoscaling = nil, &api.Autoscaling{Min: total.Min, Max: total.Max}
	}
	weights := weightsOf(sizes)
	for i, e := range g {
		d := api.PoolDomain{Name: t.Domain(e), Entry: e.Name}
		if weights[i] != placement.Weight(&p, d.Name, t.Layout.Domain(d.Name)) {
			d.Weight = &weights[i]
		}
		p.FailureDomains, p.PerDomain = append(p.FailureDomains, d.Name), append(p.PerDomain, d)
	}
	return p
}

// weightsOf returns weights in the exact proportion of sizes, near the default so that a domain added later fits in.
func weightsOf(sizes []int32) []int32 {
	if slices.Min(sizes) == slices.Max(sizes) {
		return slices.Repeat([]int32{placement.DefaultWeight}, len(sizes))
	}
	divisor := new(big.Int)
	for _, size := range sizes {
		divisor.GCD(nil, nil, divisor, big.NewInt(int64(size)))
	}
	unit := int32(divisor.Int64())
	weights := make([]int32, len(sizes))
	for i, size := range sizes {
		weights[i] = size / unit * max(1, placement.DefaultWeight/(slices.Max(sizes)/unit))
	}
	return weights
}

// name is the words that the entries' names have in common, apart from their domains, or else their class.
func (g Group) name(t *cluster.State, taken []api.WorkerPool) string {
	common := strings.Split(strings.Trim(strings.Replace("-"+g[0].Name+"-", "-"+t.Domain(g[0])+"-", "-", 1), "-"), "-")
	for _, e := range g[1:] {
		common = slices.DeleteFunc(common, func(word string) bool { return !slices.Contains(strings.Split(e.Name, "-"), word) })
	}
	base := "workers"
	for _, name := range []string{g[0].Class, strings.Join(common, "-")} {
		if len(validation.IsDNS1123Label(name+"-99")) == 0 {
			base = name
		}
	}
	name := base
	for n := 2; slices.ContainsFunc(taken, func(p api.WorkerPool) bool { return p.Name == name }); n++ {
		name = fmt.Sprint(base, "-", n)
	}
	return name
}
