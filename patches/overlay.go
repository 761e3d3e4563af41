package patches

import (
	"slices"

	"github.com/capi-faultline/faultline/internal/classes"
)

// overlay merges a patch into spec.template.spec as RFC 7386 says, except for the provider's replacedFields and exclusiveFields.
func (p provider) overlay(d document, overlay classes.Overlay) {
	patch := make(object, len(overlay))
	for key, value := range overlay {
		patch[key] = decode(value)
	}
	if slices.ContainsFunc(p.exclusiveFields, func(key string) bool { return patch[key] != nil }) {
		for _, key := range p.exclusiveFields {
			if patch[key] == nil {
				d.remove(key)
			}
		}
	}
	p.merge(objectAt(d.root, inSpec()), patch, "")
}

func (p provider) merge(target, patch object, prefix string) {
	for key, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(target, key)
		case object:
			if slices.Contains(p.replacedFields, prefix+key) {
				delete(target, key)
			}
			p.merge(objectAt(target, []string{key}), value, prefix+key+".")
		default:
			target[key] = value
		}
	}
}
