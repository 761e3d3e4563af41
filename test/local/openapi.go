package local

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/openapi3"
)

// kubectl has 32 seconds to fetch OpenAPI v2, and a busy API server with the
// providers' CRDs takes longer to build it. This file keeps kubectl from asking.

// withoutOpenAPIPatch spares a client-side apply the search for a strategic
// merge, which no custom resource has. The patch that it sends is the same.
func withoutOpenAPIPatch(args []string) []string {
	if slices.Contains(args, "apply") {
		return append(slices.Clip(args), "--openapi-patch=false")
	}
	return args
}

// waitPublished waits until OpenAPI v3 has these CRDs. It lags behind discovery,
// and kubectl validates a kind that it lacks against v2.
func (c *Cluster) waitPublished(ctx context.Context, crds []apiextensionsv1.CustomResourceDefinition) error {
	plurals := map[schema.GroupVersion][]string{}
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			if gv := (schema.GroupVersion{Group: crd.Spec.Group, Version: version.Name}); version.Served {
				plurals[gv] = append(plurals[gv], crd.Spec.Names.Plural)
			}
		}
	}
	server, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return err
	}
	root := openapi3.NewRoot(server.OpenAPIV3())
	for gv, want := range plurals {
		if err := c.wait(ctx, "the OpenAPI of "+gv.String(), func(context.Context) error { return published(root, gv, want) }); err != nil {
			return err
		}
	}
	c.publications.Add(1)
	return nil
}

// kubectlCache is a new folder after each publication. The server dates its index to the
// second, so it can confirm a cached one that still leads to the documents from before.
func (c *Cluster) kubectlCache() string {
	return c.statePath("kubectl", strconv.FormatInt(c.publications.Load(), 10))
}

func published(root openapi3.Root, gv schema.GroupVersion, plurals []string) error {
	spec, err := root.GVSpec(gv)
	if err != nil {
		return err
	}
	for _, plural := range plurals {
		if spec.Paths == nil || spec.Paths.Paths[path.Join("/apis", gv.String(), plural)] == nil {
			return fmt.Errorf("it lacks %s", plural)
		}
	}
	return nil
}
