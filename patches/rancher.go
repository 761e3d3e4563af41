package patches

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// rancherAgent serves RKE2 and k3s, which both take a list of key=value.
var rancherAgent = bootstrapper{
	field: "agentConfig",
	label: func(d document, labels map[string]string) field.ErrorList {
		items, _ := d.get("agentConfig", "nodeLabels").([]any)
		// An item that may hold several labels stays. Ours come later, so they win.
		items = slices.DeleteFunc(items, func(item any) bool {
			text, _ := item.(string)
			key, _, _ := strings.Cut(text, "=")
			_, ours := labels[key]
			return ours && !strings.Contains(text, ",")
		})
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			items = append(items, key+"="+labels[key])
		}
		d.set(items, "agentConfig", "nodeLabels")
		return nil
	},
}
