package classes

import (
	"maps"
	"reflect"
	"slices"
)

// KeepUnknownFields returns a derived ClusterClass's spec with the fields of its base that only a newer Cluster API knows.
// All three are JSON: the base as it is stored, the base as faultline's types see it, and what has been derived from that.
func KeepUnknownFields(stored, known, derived any) any {
	if reflect.DeepEqual(known, derived) && stored != nil {
		return stored
	}
	switch derived := derived.(type) {
	case map[string]any:
		stored, _ := stored.(map[string]any)
		known, _ := known.(map[string]any)
		result := map[string]any{}
		maps.Copy(result, stored)
		for key := range known {
			delete(result, key)
		}
		for key, value := range derived {
			result[key] = KeepUnknownFields(stored[key], known[key], value)
		}
		return result
	case []any:
		stored, _ := stored.([]any)
		known, _ := known.([]any)
		result := slices.Clone(derived)
		for i, item := range derived {
			if j := slices.IndexFunc(known, func(other any) bool { return isSameItem(item, other) }); j >= 0 && j < len(stored) {
				result[i] = KeepUnknownFields(stored[j], known[j], item)
			}
		}
		return result
	}
	return derived
}

func isSameItem(a, b any) bool {
	first, _ := a.(map[string]any)
	second, _ := b.(map[string]any)
	name, isNamed := first["name"].(string)
	return isNamed && name == second["name"] || reflect.DeepEqual(a, b)
}
