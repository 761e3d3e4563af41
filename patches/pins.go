package patches

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capi-faultline/faultline/internal/words"
)

// Sample is the spec with which a group's machines are made in one domain.
type Sample struct {
	// Group is a title, such as "the pool db".
	Group, Domain string
	Kind          schema.GroupKind
	// Spec is template JSON.
	Spec map[string]any
}

// SharedPlace is a field that ties a group's machines, or their disks, in several domains to one place.
type SharedPlace struct {
	Group, Field string
	Domains      []string
	// Unless says what may override the field, where faultline cannot see that. Without it the domains are sure to share the place.
	Unless string
}

func (s SharedPlace) String() string {
	text := fmt.Sprintf("%s has the same %s in %s", s.Group, s.Field, words.List(s.Domains))
	if s.Unless != "" {
		text += ", unless " + s.Unless
	}
	return text
}

// HasPins reports whether a kind of machine template has a field that SharedPlaces looks at.
func HasPins(kind schema.GroupKind) bool {
	m, _ := machineOf(kind)
	return len(m.placedBy)+len(m.pins) > 0
}

// SharedPlaces finds where a group's spread over its domains is not real.
func SharedPlaces(samples []Sample) (shared []SharedPlace) {
	type field struct{ group, path, unless string }
	type place struct {
		field
		value string
	}
	domainsByPlace := map[place]sets.Set[string]{}
	for _, s := range samples {
		m, _ := machineOf(s.Kind)
		for path, values := range m.placesOf(s.Spec) {
			for _, value := range values {
				p := place{field{s.Group, path, m.pinsUnless}, value}
				domainsByPlace[p] = domainsByPlace[p].Union(sets.New(s.Domain))
			}
		}
	}
	sharing := map[field]sets.Set[string]{}
	for p, domains := range domainsByPlace {
		if len(domains) > 1 {
			sharing[p.field] = sharing[p.field].Union(domains)
		}
	}
	for f, domains := range sharing {
		shared = append(shared, SharedPlace{Group: f.group, Field: f.path, Domains: sets.List(domains), Unless: f.unless})
	}
	slices.SortFunc(shared, func(a, b SharedPlace) int { return strings.Compare(a.String(), b.String()) })
	return shared
}

// placesOf returns the places that a spec names, by field. The fields in placedBy choose one together, so they count as one.
func (m machine) placesOf(spec object) map[string][]string {
	places, placing := map[string][]string{}, map[string][]string{}
	for _, path := range m.pins {
		places[path] = valuesAt(spec, strings.Split(path, "."))
	}
	for _, path := range m.placedBy {
		if values := valuesAt(spec, strings.Split(path, ".")); len(values) > 0 {
			placing[path] = values
		}
	}
	if len(placing) > 1 {
		places[strings.Join(slices.Sorted(maps.Keys(placing)), " and ")] = []string{fmt.Sprint(placing)}
	} else {
		maps.Copy(places, placing)
	}
	return places
}

// valuesAt returns the values at a path as JSON. It goes into each item of a list, also at the path's end.
func valuesAt(value any, path []string) (values []string) {
	items, isList := value.([]any)
	fields, _ := value.(object)
	switch {
	case isList:
		for _, item := range items {
			values = append(values, valuesAt(item, path)...)
		}
		return values
	case value == nil || value == "":
		return nil
	case len(path) > 0:
		return valuesAt(fields[path[0]], path[1:])
	}
	text, _ := json.Marshal(value) // it has come from JSON
	return []string{string(text)}
}
