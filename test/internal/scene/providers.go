package scene

import (
	"cmp"
	"os"
	"path/filepath"
	"sync"

	"github.com/drone/envsubst/v2"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-faultline/faultline/test/local"
)

// providerFile returns the path of a provider's own file, or skips the test: they are not part of the project.
func (s *Scene) providerFile(provider, name string) string {
	s.t.Helper()
	dir := cmp.Or(os.Getenv("FAULTLINE_TEST_PROVIDERS"), filepath.Join(local.Root(), "..", "shared", "providers"))
	if _, err := os.Stat(dir); err != nil {
		s.t.Skipf("needs the providers' CRDs and ClusterClasses in FAULTLINE_TEST_PROVIDERS (see CONTRIBUTING.md): %v", err)
	}
	return filepath.Join(dir, provider, name)
}

var installs sync.Map

// InstallCRDs installs a provider's real CRDs, once in each management cluster.
func (s *Scene) InstallCRDs(provider string) {
	s.t.Helper()
	dir := s.providerFile(provider, "crds")
	install, _ := installs.LoadOrStore(s.Dir+dir, sync.OnceValue(func() error { return s.InstallProviderCRDs(s.t.Context(), dir) }))
	require.NoError(s.t, install.(func() error)())
}

// StockClass installs a provider's CRDs and returns its own ClusterClass, expanded as clusterctl would.
func (s *Scene) StockClass(provider, file string, variables map[string]string) string {
	s.t.Helper()
	s.InstallCRDs(provider)
	data, err := os.ReadFile(s.providerFile(provider, file))
	require.NoError(s.t, err)
	text, err := envsubst.Eval(string(data), func(name string) string {
		return cmp.Or(variables[name], map[string]string{"KUBERNETES_VERSION": "v1.34.0", "NAMESPACE": s.Namespace}[name])
	})
	require.NoError(s.t, err)
	return s.Edit(text, "", func(o *unstructured.Unstructured) {
		o.SetNamespace("")
	})
}
