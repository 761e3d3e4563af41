package patches

import (
	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/placement"
)

// Generate returns the JSON patch for one template, which is empty if nothing changes.
// domain is the domain of the worker that the template belongs to.
func Generate(t Template, l *placement.Layout, domain string) ([]jsonpatch.Operation, field.ErrorList) {
	edit := editFor(t, l, l.Domain(domain))
	if edit == nil {
		return nil, nil
	}
	d := t.open()
	if errs := edit(d); len(errs) > 0 {
		return nil, errs
	}
	return diff(nil, "", t.open().root, d.root), nil
}

// editFor returns nil for a template that can stay unread.
func editFor(t Template, l *placement.Layout, domain *api.FailureDomain) func(document) field.ErrorList {
	p := providers[l.Infrastructure]
	switch {
	case t.Role == InfrastructureCluster && p.cluster != nil && len(l.FailureDomains) > 0:
		return func(d document) field.ErrorList { return p.cluster(d, l) }
	case t.Role == ControlPlane && len(l.Class.ControlPlaneSpec) > 0:
		return always(func(d document) { provider{}.overlay(d, l.Class.ControlPlaneSpec) })
	case t.Role == ControlPlaneMachine && len(l.Class.MachineSpec) > 0:
		return always(func(d document) { p.overlay(d, l.Class.MachineSpec) })
	case t.Role == WorkerMachine && domain != nil && p.worker != nil:
		return always(func(d document) { p.worker(d, *domain) })
	case t.Role == WorkerBootstrap && domain != nil && len(domain.NodeLabels) > 0:
		return always(func(d document) { addNodeLabels(d, domain.NodeLabels) })
	}
	return nil
}

func always(edit func(document)) func(document) field.ErrorList {
	return func(d document) field.ErrorList {
		edit(d)
		return nil
	}
}
