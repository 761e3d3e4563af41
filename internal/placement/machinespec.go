package placement

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/strict"
	"github.com/capi-faultline/faultline/internal/words"
)

// checkMachineSpec refuses the fields that the ClusterClass does not list in domainMachineFields.
func (l *Layout) checkMachineSpec(spec map[string]json.RawMessage, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for key, raw := range spec {
		var value any
		_ = json.Unmarshal(raw, &value) // it has come from JSON
		errs = slices.Concat(errs, l.checkFieldAllowed("", key, value, path), checkValue(value, path.Child(key), 1))
	}
	return errs
}

func (l *Layout) checkFieldAllowed(prefix, key string, value any, path *field.Path) field.ErrorList {
	name, offered := prefix+key, l.Settings.DomainMachineFields
	object, _ := value.(map[string]any)
	isChild := func(offeredField string) bool { return strings.HasPrefix(offeredField, name+".") }
	switch {
	case strings.Contains(key, "."):
		return field.ErrorList{refusal.FieldNotOffered.Invalid(path, key, "a key is one field's name; nest the fields in place of joining them with dots")}
	case slices.Contains(offered, name):
		return nil
	case len(offered) == 0:
		return field.ErrorList{refusal.FieldNotOffered.Forbidden(path.Child(key), "the ClusterClass lets a domain set no field; have its author list this one in the setting domainMachineFields")}
	case len(object) == 0 || !slices.ContainsFunc(offered, isChild):
		return field.ErrorList{refusal.FieldNotOffered.Forbidden(path.Child(key), "not in the ClusterClass's domainMachineFields; %s", words.OneOf(name, offered))}
	}
	var errs field.ErrorList
	for child, value := range object {
		errs = append(errs, l.checkFieldAllowed(name+".", child, value, path.Child(key))...)
	}
	return errs
}

func checkValue(value any, path *field.Path, depth int) (errs field.ErrorList) {
	if depth > strict.MaxDepth {
		return field.ErrorList{refusal.InvalidVariable.Forbidden(path, "nested more than %d levels deep; flatten it", strict.MaxDepth)}
	}
	switch value := value.(type) {
	case nil:
		return field.ErrorList{refusal.InvalidVariable.Forbidden(path, "kubectl apply may strip a null, so it would remove the field only sometimes; give a value, or leave the field out")}
	case map[string]any:
		for key, child := range value {
			errs = append(errs, checkValue(child, path.Child(key), depth+1)...)
		}
	case []any:
		for i, child := range value {
			errs = append(errs, checkValue(child, path.Index(i), depth+1)...)
		}
	}
	return errs
}
