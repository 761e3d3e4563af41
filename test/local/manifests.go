package local

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	crdKind        = "CustomResourceDefinition"
	extensionKind  = "ExtensionConfig"
	mutatingKind   = "MutatingWebhookConfiguration"
	validatingKind = "ValidatingWebhookConfiguration"
)

// decode splits a stream of YAML documents.
func decode(data []byte) ([]*unstructured.Unstructured, error) {
	values, err := utilyaml.ToUnstructured(data)
	objects := make([]*unstructured.Unstructured, len(values))
	for i := range values {
		objects[i] = &values[i]
	}
	return objects, err
}

func ofKind(objects []*unstructured.Unstructured, kinds ...string) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(objects), func(o *unstructured.Unstructured) bool {
		return !slices.Contains(kinds, o.GetKind())
	})
}

// apply applies objects server-side, in order, and leaves its arguments as they are.
func (c *Cluster) apply(ctx context.Context, objects ...*unstructured.Unstructured) error {
	for _, o := range objects {
		configuration := client.ApplyConfigurationFromUnstructured(o.DeepCopy())
		if err := c.Client.Apply(ctx, configuration, client.FieldOwner("local-cluster"), client.ForceOwnership); err != nil {
			return fmt.Errorf("applying %s %s: %w", o.GetKind(), o.GetName(), err)
		}
	}
	return nil
}

// redirect makes the objects that call a Service call url instead, at the same path.
func (c *Cluster) redirect(objects []*unstructured.Unstructured, url string) {
	for _, o := range objects {
		for _, config := range clientConfigs(o) {
			path, _, _ := unstructured.NestedString(config, "service", "path")
			delete(config, "service")
			config["url"] = url + path
			if o.GetKind() != extensionKind { // Cluster API injects that one's
				config["caBundle"] = base64.StdEncoding.EncodeToString(c.credentials.caBundle)
			}
		}
	}
}

// clientConfigs returns, without copying them, the parts of o that say whom to call.
func clientConfigs(o *unstructured.Unstructured) []map[string]any {
	var configs []map[string]any
	add := func(parent any, path ...string) {
		object, _ := parent.(map[string]any)
		value, _, _ := unstructured.NestedFieldNoCopy(object, append(path, "clientConfig")...)
		if config, ok := value.(map[string]any); ok {
			configs = append(configs, config)
		}
	}
	switch o.GetKind() {
	case crdKind:
		add(o.Object, "spec", "conversion", "webhook")
	case extensionKind:
		add(o.Object, "spec")
	case mutatingKind, validatingKind:
		webhooks, _ := o.Object["webhooks"].([]any)
		for _, webhook := range webhooks {
			add(webhook)
		}
	}
	return configs
}
