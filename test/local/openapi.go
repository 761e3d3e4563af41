package local

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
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
	plurals := map[string][]string{}
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			if document := path.Join("apis", crd.Spec.Group, version.Name); version.Served {
				plurals[document] = append(plurals[document], crd.Spec.Names.Plural)
			}
		}
	}
	server, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return err
	}
	for document, want := range plurals {
		if err := c.wait(ctx, "the OpenAPI of "+document, func(context.Context) error { return published(server, document, want) }); err != nil {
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

func published(server discovery.OpenAPIV3SchemaInterface, document string, plurals []string) error {
	index, err := server.OpenAPIV3().Paths()
	if err != nil {
		return err
	}
	if index[document] == nil {
		return fmt.Errorf("the index lacks %s", document)
	}
	data, err := index[document].Schema(runtime.ContentTypeJSON)
	if err != nil {
		return err
	}
	var spec struct {
		Paths map[string]struct{} `json:"paths"`
	}
	if err := json.Unmarshal(data, &spec); err != nil {
		return err
	}
	for _, plural := range plurals {
		if _, ok := spec.Paths[path.Join("/", document, plural)]; !ok {
			return fmt.Errorf("it lacks %s", plural)
		}
	}
	return nil
}
