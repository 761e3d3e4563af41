package placement

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

var rolloutPath = Path.Child("rollout")

func (l *Layout) checkRollout() field.ErrorList {
	var errs field.ErrorList
	known, path := l.KnownDomains(), rolloutPath.Child("order")
	for i, name := range l.Rollout.Order {
		if slices.Contains(l.Rollout.Order[:i], name) {
			errs = append(errs, refusal.Duplicate.Invalid(path, name, "listed twice; remove one"))
		}
		if !slices.Contains(known, name) {
			errs = append(errs, refusal.UndeclaredDomain.Invalid(path, name, "not declared in placement.failureDomains; %s", words.OneOf(name, known)))
		}
	}
	return slices.Concat(errs, l.checkRolloutChecks(), l.checkTiming())
}

func (l *Layout) checkRolloutChecks() (errs field.ErrorList) {
	path := rolloutPath.Child("checks")
	if len(l.Rollout.Checks) > 0 && !l.WaitsForWorkloads() {
		errs = append(errs, refusal.InvalidCheck.Forbidden(path, "faultline reads no check while waitForWorkloads is false; remove one of the two"))
	}
	for i, check := range l.Rollout.Checks {
		if gv, err := schema.ParseGroupVersion(check.APIVersion); err != nil || len(validation.IsDNS1035Label(gv.Version)) > 0 {
			errs = append(errs, refusal.InvalidCheck.Invalid(path.Index(i).Child("apiVersion"), check.APIVersion,
				"not a group and a version; copy it from the object, as in postgresql.cnpg.io/v1"))
		}
		if check.Namespace != "" && len(validation.IsDNS1123Label(check.Namespace)) > 0 {
			errs = append(errs, refusal.InvalidCheck.Invalid(path.Index(i).Child("namespace"), check.Namespace, "no namespace can have this name; copy it from the object"))
		}
		if len(content.IsPathSegmentName(check.Name)) > 0 {
			errs = append(errs, refusal.InvalidCheck.Invalid(path.Index(i).Child("name"), check.Name, "no object can have this name; give its namespace in the field namespace"))
		}
	}
	return errs
}

// WaitsForWorkloads reports whether the workload cluster has a say in when a pool's Machines go.
func (l *Layout) WaitsForWorkloads() bool { return ptr.Deref(l.Rollout.WaitForWorkloads, true) }

// TakesTurns reports whether a pool rolls one domain at a time.
func (l *Layout) TakesTurns(p *api.WorkerPool) bool {
	return cmp.Or(p.Rollout.Strategy, l.Rollout.Strategy) != api.AllAtOnce
}

// warnRollout warns of rollout settings that have no effect, and of MachineDeployments that they do not apply to.
func (l *Layout) warnRollout() []string {
	r := l.Rollout
	anyPoolRollsByDomain := slices.ContainsFunc(l.WorkerPools, func(p api.WorkerPool) bool { return l.TakesTurns(&p) })
	if r.Strategy == api.AllAtOnce && !anyPoolRollsByDomain {
		if len(r.Order) > 0 || r.SoakSeconds > 0 || cmp.Or(r.Approval, api.Automatic) != api.Automatic || len(r.Checks) > 0 {
			return []string{"rollout's order, soakSeconds, approval and checks have no effect while its strategy is AllAtOnce"}
		}
		return nil
	}
	if !l.SetsRollout() {
		return nil
	}
	var handWritten []string
	for _, w := range l.Workers {
		if w.Pool() == "" {
			handWritten = append(handWritten, w.Name)
		}
	}
	if len(handWritten) == 0 {
		return nil
	}
	return []string{"hand-written MachineDeployments do not take turns, so a change rolls these at once, in any domain: " + words.List(handWritten)}
}

// SetsRollout reports whether the user has configured rolling one domain at a time, and so expects its status between rollouts too.
func (l *Layout) SetsRollout() bool {
	r := l.Rollout
	return r.Strategy == api.OneDomainAtATime || len(r.Order) > 0 || r.SoakSeconds > 0 || r.Approval != "" || len(r.Checks) > 0 || l.HasTiming()
}
