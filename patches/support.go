package patches

import (
	"cmp"
	"maps"
	"slices"
)

// manual is what the manual's table says of a provider, beyond what follows from its other fields.
type manual struct {
	name, section string
	// field is that of the infrastructure cluster which gets the control plane's domains.
	field  string
	tested string
}

const onlyRead = "Only read"

// Support is one provider's row in the manual's table.
type Support struct {
	Name, Section, Field, Tested string
	// PlacedBy holds, for each kind of machine template that ignores a Machine's domain, the fields that place it instead.
	PlacedBy map[string][]string
	// Pins are the fields that tie a machine or its disk to one place, whatever its domain.
	Pins []string
	// FollowsDomain says that it has a kind which does not.
	FollowsDomain bool
	// NeedsWebhooks says that the control plane follows its domains only where faultline places each Machine.
	NeedsWebhooks bool
}

// Supported lists the providers by name.
func Supported() (rows []Support) {
	for p := range maps.Values(providers) {
		row := Support{
			Name: p.manual.name, Section: p.manual.section, Field: p.manual.field, Tested: p.manual.tested,
			PlacedBy: map[string][]string{}, NeedsWebhooks: p.cannotBeSteered(),
		}
		for kind, m := range p.machines {
			row.Pins = slices.Sorted(slices.Values(append(row.Pins, m.pins...)))
			if m.placedBy != nil {
				row.PlacedBy[kind] = m.placedBy
			} else {
				row.FollowsDomain = true
			}
		}
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b Support) int { return cmp.Compare(a.Name, b.Name) })
	return rows
}
