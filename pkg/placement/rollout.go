package placement

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/suggest"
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
			errs = append(errs, refusal.UndeclaredDomain.Invalid(path, name, "not declared in placement.failureDomains; %s", suggest.OneOf(name, known)))
		}
	}
	return errs
}

// warnRollout names what a rollout does not do, though its author may expect it.
func (l *Layout) warnRollout() []string {
	if r := l.Rollout; r.Strategy != api.OneDomainAtATime {
		if len(r.Order) > 0 || r.SoakSeconds > 0 || r.Approval == api.Manual {
			return []string{"rollout's order, soakSeconds and approval have no effect until its strategy is OneDomainAtATime"}
		}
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
