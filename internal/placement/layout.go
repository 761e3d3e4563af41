package placement

import (
	"cmp"
	"slices"
	"sort"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Layout is where a Cluster's machines belong. Every list in it is sorted by name.
type Layout struct {
	Declaration
	api.Placement
	// Class is the chosen control-plane class; it is zero where the ClusterClass defines none.
	Class classes.Class
	// ControlPlane are the control plane's domains. With none, it stays where the ClusterClass puts it.
	ControlPlane []string
	// Evacuated are the domains that the annotation names, declared or not.
	Evacuated []string
	// Workers are for the caller to fill in, before Check.
	Workers []Worker

	// replacing holds, for each name in a replaces, the first pool that has it.
	replacing map[string]int
}

// Resolve works out the layout. It fails only for a placement that cannot be read: Check finds the rest.
func Resolve(d Declaration) (*Layout, field.ErrorList) {
	l := &Layout{Declaration: d, Evacuated: ParseEvacuation(d.Evacuate)}
	if d.Variables.Placement != nil {
		var errs field.ErrorList
		l.Placement, errs = Decode(d.Variables.Placement, Path)
		if len(errs) > 0 {
			return nil, errs
		}
	}
	slices.SortStableFunc(l.FailureDomains, func(a, b api.FailureDomain) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortStableFunc(l.WorkerPools, func(a, b api.WorkerPool) int { return cmp.Compare(a.Name, b.Name) })
	l.replacing = map[string]int{}
	for i, p := range slices.Backward(l.WorkerPools) {
		for _, name := range words.Names(p.Replaces) {
			l.replacing[name] = i
		}
	}
	if class := d.Settings.Class(d.ClassName()); class != nil {
		l.Class = *class
	}
	l.ControlPlane = slices.DeleteFunc(l.Offered(), l.IsEvacuated)
	return l, nil
}

// ClassName is the name of the chosen class, which need not exist.
func (d Declaration) ClassName() string {
	if d.Settings.Default == "" {
		return "" // a variable of that name is then not faultline's
	}
	return cmp.Or(d.Overrides.Class(), d.Variables.Class(), d.Settings.Default)
}

// ClassPath is where the class is chosen.
func (d Declaration) ClassPath() *field.Path {
	if d.Overrides.ControlPlaneClass != nil {
		return overridesPath.Key(api.ControlPlaneClassVariable).Child("value")
	}
	return variablesPath.Key(api.ControlPlaneClassVariable).Child("value")
}

// Active reports whether the Cluster asks faultline to place anything.
func (l *Layout) Active() bool {
	return l.Variables.Placement != nil || l.Variables.FailureDomain != nil ||
		slices.ContainsFunc(l.Workers, func(w Worker) bool { return w.Overrides.FailureDomain != nil })
}

// Domain returns the declared domain of that name, or nil.
func (l *Layout) Domain(name string) *api.FailureDomain {
	// slices.BinarySearchFunc would copy each domain that it compares, and the hooks ask for every worker.
	i, found := sort.Find(len(l.FailureDomains), func(i int) int { return cmp.Compare(name, l.FailureDomains[i].Name) })
	if !found {
		return nil
	}
	return &l.FailureDomains[i]
}

// DomainNames lists the declared domains.
func (l *Layout) DomainNames() []string {
	return l.domainsWhere(func(*api.FailureDomain) bool { return true })
}

// Eligible lists the domains that do not say controlPlane: false.
func (l *Layout) Eligible() []string {
	return l.domainsWhere(func(d *api.FailureDomain) bool { return ptr.Deref(d.ControlPlane, true) })
}

// Offered lists the eligible domains in which the class is offered, evacuated or not.
func (l *Layout) Offered() []string {
	return slices.DeleteFunc(l.Eligible(), func(name string) bool {
		return l.Class.FailureDomains != nil && !slices.Contains(l.Class.FailureDomains, name)
	})
}

// Rebalances reports whether faultline may replace control-plane machines to keep them in balance.
func (l *Layout) Rebalances() bool { return ptr.Deref(l.RebalanceControlPlane, true) }

// PatchesWorkers reports whether a worker's templates depend on its domain.
func (l *Layout) PatchesWorkers() bool {
	return slices.ContainsFunc(l.FailureDomains, func(d api.FailureDomain) bool {
		return len(d.NodeLabels) > 0 || len(d.MachineSpec) > 0 || d.Nutanix != nil
	})
}

func (l *Layout) domainsWhere(keep func(*api.FailureDomain) bool) []string {
	var names []string
	for i := range l.FailureDomains {
		if domain := &l.FailureDomains[i]; keep(domain) {
			names = append(slices.Grow(names, len(l.FailureDomains)-i), domain.Name)
		}
	}
	return slices.Compact(names)
}
