package local

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// InstallProviderCRDs applies the CRDs in the YAML files of dir and waits until
// they are served. It may be called twice, and concurrently.
//
// It adds the contract label that the provider's kustomization would. No
// conversion webhook runs, so only the storage version is offered: a write in
// another, such as the garbage collector's, would prune the fields that it lacks.
func (c *Cluster) InstallProviderCRDs(ctx context.Context, dir string) error {
	crds, err := readCRDs(dir)
	if err != nil {
		return err
	}
	stored := make([]storedKind, len(crds))
	contract := "v1beta1"
	for i, crd := range crds {
		if stored[i], err = storedKindOf(crd); err != nil {
			return err
		}
		if stored[i].laterContract {
			contract = "v1beta2"
		}
	}
	for i, crd := range crds {
		serveOnly(crd, stored[i].Version)
		if strings.HasSuffix(stored[i].Group, "."+clusterv1.GroupVersion.Group) {
			crd.SetLabels(labels.Merge(crd.GetLabels(), labels.Set{clusterv1.GroupVersion.Group + "/" + contract: stored[i].Version}))
		}
	}
	c.crdMu.Lock()
	defer c.crdMu.Unlock()
	return c.installCRDs(ctx, crds)
}

var writtenInOlderVersions = regexp.MustCompile(`(ClusterClass|Template|ControlPlane)$`)

// dropUnusedVersions serves only the storage version of most kinds. For each write the API server would otherwise call the conversion
// webhook, to fill a watch cache that nothing reads. Providers still publish ClusterClasses and templates in an older version,
// and a control plane is made in its template's.
func dropUnusedVersions(crds []*unstructured.Unstructured) error {
	for _, crd := range crds {
		stored, err := storedKindOf(crd)
		if err != nil {
			return err
		}
		if !writtenInOlderVersions.MatchString(stored.Kind) {
			serveOnly(crd, stored.Version)
		}
	}
	return nil
}

// serveOnly edits a CRD that storedKindOf has read.
func serveOnly(crd *unstructured.Unstructured, name string) {
	for _, v := range crd.Object["spec"].(map[string]any)["versions"].([]any) {
		version := v.(map[string]any)
		version["served"] = version["name"] == name
	}
}

func readCRDs(dir string) ([]*unstructured.Unstructured, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var crds []*unstructured.Unstructured
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		if extension := filepath.Ext(path); extension != ".yaml" && extension != ".yml" {
			continue
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		objects, err := decode(data)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", path, err)
		}
		crds = append(crds, ofKind(objects, crdKind)...)
	}
	if len(crds) == 0 {
		return nil, fmt.Errorf("%s holds no CRDs", dir)
	}
	return crds, nil
}

func (c *Cluster) installCRDs(ctx context.Context, crds []*unstructured.Unstructured) error {
	if err := c.apply(ctx, crds...); err != nil {
		return err
	}
	definitions := make([]apiextensionsv1.CustomResourceDefinition, len(crds))
	for i, crd := range crds {
		stored, err := storedKindOf(crd)
		if err != nil {
			return err
		}
		definitions[i] = stored.definition
		// A list needs the CRD to be established, in discovery and backed by storage.
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(stored.GroupVersion().WithKind(stored.Kind + "List"))
		if err := c.wait(ctx, "CRD "+crd.GetName(), func(ctx context.Context) error {
			return c.Client.List(ctx, list, client.Limit(1))
		}); err != nil {
			return err
		}
	}
	return c.waitPublished(ctx, definitions)
}

// A storedKind is a CRD's kind at its storage version.
type storedKind struct {
	schema.GroupVersionKind
	definition apiextensionsv1.CustomResourceDefinition
	// laterContract is for v1beta2, which shows in failure domains that are a list, or a control plane's machineTemplate.spec.
	// The version's name says nothing: AWS's v1beta2 follows the v1beta1 contract.
	laterContract bool
}

func storedKindOf(object *unstructured.Unstructured) (storedKind, error) {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd); err != nil {
		return storedKind{}, fmt.Errorf("reading CRD %s: %w", object.GetName(), err)
	}
	for _, version := range crd.Spec.Versions {
		if version.Storage && version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
			fields := version.Schema.OpenAPIV3Schema.Properties
			_, nested := fields["spec"].Properties["machineTemplate"].Properties["spec"]
			return storedKind{
				GroupVersionKind: schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind},
				definition:       crd,
				laterContract:    nested || fields["status"].Properties["failureDomains"].Type == "array",
			}, nil
		}
	}
	return storedKind{}, fmt.Errorf("CRD %s has no storage version with a schema", crd.Name)
}

// InstallInventory adds what clusterctl init would have: the CRD of its providers, and its label on every other CRD.
func (c *Cluster) InstallInventory(ctx context.Context) error {
	modules, err := downloadModules(ctx)
	if err != nil {
		return err
	}
	if _, _, err := c.Kubectl(ctx, "", "label", "customresourcedefinitions", "--overwrite", "-l", clusterv1.ProviderNameLabel, "clusterctl.cluster.x-k8s.io="); err != nil {
		return err
	}
	return c.InstallProviderCRDs(ctx, filepath.Join(modules[capiModule].Dir, "cmd", "clusterctl", "config", "manifest"))
}
