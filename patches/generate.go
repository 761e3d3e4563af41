package patches

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/placement"
)

// Generator makes the patches of one topology.
type Generator struct {
	layout   *placement.Layout
	provider provider
	workers  map[workerTemplate][]byte
	fields   map[*api.FailureDomain][]string
}

// workerTemplate is all that the patch of a worker's template depends on.
type workerTemplate struct {
	role                     Role
	version, domain, excerpt string
}

// NewGenerator returns a Generator for a layout.
func NewGenerator(l *placement.Layout) *Generator {
	return &Generator{layout: l, provider: providers[l.Infrastructure], workers: map[workerTemplate][]byte{}, fields: map[*api.FailureDomain][]string{}}
}

// Patch returns the JSON patch for one template, or nil if nothing changes.
// domain is the domain of the worker that the template belongs to.
func (g *Generator) Patch(t Template, domain string) ([]byte, field.ErrorList) {
	l, p := g.layout, g.provider
	switch declared := l.Domain(domain); {
	case t.Role == InfrastructureCluster && p.cluster != nil && len(l.FailureDomains) > 0:
		var refused field.ErrorList
		patch, errs := patchOf(t, func(d document) { refused = p.cluster(d, l) })
		return patch, append(errs, refused...)
	case t.Role == ControlPlane && len(l.Class.ControlPlaneSpec) > 0:
		return patchOf(t, func(d document) { provider{}.overlay(d, l.Class.ControlPlaneSpec) })
	case t.Role == ControlPlaneMachine && len(l.Class.MachineSpec) > 0:
		return patchOf(t, func(d document) { p.overlay(d, l.Class.MachineSpec) })
	case t.Role == WorkerMachine && declared != nil && (p.worker != nil || len(declared.MachineSpec) > 0):
		return g.patchWorker(t.excerpt(g.machineFields(declared)), declared, p.placeWorker)
	case t.Role == WorkerBootstrap && declared != nil && len(declared.NodeLabels) > 0:
		return g.patchWorker(t.excerpt(kubeletArgs[:1]), declared, addNodeLabels)
	}
	return nil, nil
}

// machineFields lists all that placeWorker may touch in a domain.
func (g *Generator) machineFields(domain *api.FailureDomain) []string {
	if g.fields[domain] == nil {
		g.fields[domain] = sets.List(sets.KeySet(domain.MachineSpec).Insert(g.provider.machineFields...).Insert(g.provider.exclusive...))
	}
	return g.fields[domain]
}

func (p provider) placeWorker(d document, domain api.FailureDomain) {
	if len(domain.MachineSpec) > 0 {
		p.overlay(d, domain.MachineSpec)
	}
	if p.worker != nil {
		p.worker(d, domain)
	}
}

func (g *Generator) patchWorker(t Template, domain *api.FailureDomain, edit func(document, api.FailureDomain)) ([]byte, field.ErrorList) {
	key := workerTemplate{t.Role, t.Version, domain.Name, string(t.raw)}
	if patch, known := g.workers[key]; known {
		return patch, nil
	}
	patch, errs := patchOf(t, func(d document) { edit(d, *domain) })
	g.workers[key] = patch
	return patch, errs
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
