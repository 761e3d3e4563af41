package patches

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"sort"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Generator makes the patches of one topology.
type Generator struct {
	layout   *placement.Layout
	provider provider
	// patchByIdentity and patchByExcerpt cache the patches of workers' templates. The first is cheaper to look in, and the second hits more often.
	patchByIdentity map[identityKey][]byte
	patchByExcerpt  map[excerptKey][]byte
	// fields caches the results of machineFields.
	fields map[*api.FailureDomain][]string
}

// identityKey identifies a worker's template by the address of its bytes, so that it need not be parsed again.
type identityKey struct {
	template        identity
	role            Role
	domain          *api.FailureDomain
	withMachineSpec bool
}

// excerptKey holds all that the patch of a worker's template depends on.
type excerptKey struct {
	kind            schema.GroupVersionKind
	domain, excerpt string
	// withMachineSpec says that the domain's machineSpec applies to the template.
	withMachineSpec bool
}

// NewGenerator returns a Generator for a layout.
func NewGenerator(l *placement.Layout) *Generator {
	return &Generator{
		layout:          l,
		provider:        providers[l.Infrastructure],
		patchByIdentity: map[identityKey][]byte{},
		patchByExcerpt:  map[excerptKey][]byte{},
		fields:          map[*api.FailureDomain][]string{},
	}
}

// Patch returns the JSON patch for one template, or nil if nothing changes.
// domain is the domain of the worker that the template belongs to.
func (g *Generator) Patch(t Template, domain string) ([]byte, field.ErrorList) {
	l, p := g.layout, g.provider
	switch declared := l.Domain(domain); {
	case t.Role == InfrastructureCluster && p.patchCluster != nil && len(l.FailureDomains) > 0:
		var refused field.ErrorList
		patch, errs := patchOf(t, func(d document) { refused = p.patchCluster(d, l) })
		return patch, append(errs, refused...)
	case t.Role == ControlPlane && len(l.Class.ControlPlaneSpec) > 0:
		return patchOf(t.excerpt(slices.Collect(maps.Keys(l.Class.ControlPlaneSpec))), func(d document) { provider{}.overlay(d, l.Class.ControlPlaneSpec) })
	case t.Role == ControlPlaneMachine && len(l.Class.MachineSpec) > 0:
		return patchOf(t, func(d document) { p.overlay(d, l.Class.MachineSpec) })
	case t.Role == WorkerMachine && declared != nil && (p.patchWorkerMachine != nil || len(declared.MachineSpec) > 0):
		withMachineSpec := len(declared.MachineSpec) > 0 && takesMachineSpec(l, t.Worker)
		return g.patchWorker(t, g.machineFields(declared), declared, withMachineSpec, func(d document) field.ErrorList {
			p.placeWorker(d, *declared, withMachineSpec)
			return nil
		})
	case t.Role == WorkerBootstrap && declared != nil && len(declared.NodeLabels) > 0:
		if b, known := bootstrappers[t.GroupKind()]; known {
			return g.patchWorker(t, []string{b.field}, declared, false, func(d document) field.ErrorList { return b.addLabels(d, declared.NodeLabels) })
		}
	}
	return nil, nil
}

// machineFields lists all that placeWorker may touch in a domain.
func (g *Generator) machineFields(domain *api.FailureDomain) []string {
	if g.fields[domain] == nil {
		g.fields[domain] = sets.List(sets.KeySet(domain.MachineSpec).Insert(g.provider.machineFields...).Insert(g.provider.exclusiveFields...))
	}
	return g.fields[domain]
}

func takesMachineSpec(l *placement.Layout, worker string) bool {
	i, found := sort.Find(len(l.Workers), func(i int) int { return cmp.Compare(worker, l.Workers[i].Name) })
	return !found || placement.TakesMachineSpec(l.Workers[i].Annotations)
}

func (p provider) placeWorker(d document, domain api.FailureDomain, withMachineSpec bool) {
	if withMachineSpec {
		p.overlay(d, domain.MachineSpec)
	}
	if p.patchWorkerMachine != nil {
		p.patchWorkerMachine(d, domain)
	}
}

// patchWorker computes each distinct patch once. edit may read and write only the listed fields.
func (g *Generator) patchWorker(t Template, fields []string, domain *api.FailureDomain, withMachineSpec bool, edit func(document) field.ErrorList) ([]byte, field.ErrorList) {
	byIdentity := identityKey{t.identity(), t.Role, domain, withMachineSpec}
	if patch, known := g.patchByIdentity[byIdentity]; known {
		return patch, nil
	}
	t = t.excerpt(fields)
	byExcerpt := excerptKey{t.GroupVersionKind, domain.Name, string(t.raw), withMachineSpec}
	patch, known := g.patchByExcerpt[byExcerpt]
	if !known {
		var errs, refused field.ErrorList
		patch, errs = patchOf(t, func(d document) { refused = edit(d) })
		errs = append(errs, refused...)
		if len(errs) > 0 {
			return patch, errs // not cached, because an error names its worker
		}
	}
	g.patchByExcerpt[byExcerpt], g.patchByIdentity[byIdentity] = patch, patch
	return patch, nil
}

func patchOf(t Template, edit func(document)) ([]byte, field.ErrorList) {
	d := t.open()
	before := runtime.DeepCopyJSON(d.root)
	edit(d)
	ops := diff(nil, "", before, d.root)
	if len(ops) == 0 {
		return nil, nil
	}
	patch, err := json.Marshal(ops)
	if err != nil {
		return nil, field.ErrorList{refusal.InternalError.Of(field.InternalError(t.specPath(), err))}
	}
	return patch, nil
}
