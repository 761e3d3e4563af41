package kube

import (
	"context"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/cluster-api/util/contract"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get

// schemaLife is how long a CRD's schema is remembered. It changes only when a provider is upgraded.
const schemaLife = 5 * time.Minute

// Schema is that of a kind's CRD. The zero value is one that is not known.
type Schema struct {
	root *apiextensionsv1.JSONSchemaProps
}

// Schema reads one. It serves only to warn and to leave out what would be pruned, so a failure just leaves it unknown.
func (r Reader) Schema(ctx context.Context, kind schema.GroupVersionKind) Schema {
	type remembered struct {
		schema Schema
		at     time.Time
	}
	if known, found := r.memory.Get(kind); found && time.Since(known.(remembered).at) < schemaLife {
		return known.(remembered).schema
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if r.uncached.Get(ctx, client.ObjectKey{Name: contract.CalculateCRDName(kind.Group, kind.Kind)}, crd) != nil {
		return Schema{}
	}
	var s Schema
	for _, version := range crd.Spec.Versions {
		if version.Name == kind.Version && version.Schema != nil {
			s.root = version.Schema.OpenAPIV3Schema
		}
	}
	r.memory.Add(kind, remembered{s, time.Now()})
	return s
}

// Known reports whether the CRD could be read.
func (s Schema) Known() bool { return s.root != nil }

// Lacks reports whether the API server is known to prune the field at a path. A list stands for its items.
func (s Schema) Lacks(path ...string) bool {
	at := s.root
	for _, name := range path {
		if at != nil && at.Items != nil {
			at = at.Items.Schema
		}
		if at == nil || at.AdditionalProperties != nil || ptr.Deref(at.XPreserveUnknownFields, false) {
			return false
		}
		child, has := at.Properties[name]
		if !has {
			return true
		}
		at = &child
	}
	return false
}
