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
	addLabels: func(d document, labels map[string]string) field.ErrorList {
		items, _ := d.get("agentConfig", "nodeLabels").([]any)
		// An item with a comma may hold other labels too, so it is kept. The domain's labels come after it, and override it.
		items = slices.DeleteFunc(items, func(item any) bool {
			text, _ := item.(string)
			key, _, _ := strings.Cut(text, "=")
			_, declared := labels[key]
			return declared && !strings.Contains(text, ",")
		})
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			items = append(items, key+"="+labels[key])
		}
		d.set(items, "agentConfig", "nodeLabels")
		return nil
	},
}
