package local

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const v1beta1Cluster = `
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: one}
spec:
  topology:
    class: quick
    version: v1.34.0
    controlPlane: {replicas: 1}
`

const toy = `
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: %s
metadata: {name: one, labels: {step: %s}}
`

func start(t *testing.T, o Options) *Cluster {
	t.Helper()
	o.Log = t.Output()
	c, err := Start(t.Context(), o)
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			c.KeepLogs()
		}
		_ = c.Stop()
	})
	return c
}

func eventually(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, time.Minute, pollInterval)
}

func (c *Cluster) pids() []int {
	var pids []int
	for _, p := range c.processes {
		pids = append(pids, p.cmd.Process.Pid)
	}
	return pids
}

func TestCluster(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	c := start(t, Options{NoFaultline: true, EveryVersion: true})
	key := client.ObjectKey{Namespace: "default", Name: "one"}

	_, _, err := c.Kubectl(ctx, "", "apply", "-f", "testdata/class.yaml")
	require.NoError(t, err)
	_, _, err = c.Kubectl(ctx, v1beta1Cluster, "apply", "-f", "-")
	require.NoError(t, err)

	t.Run("a v1beta1 object is converted", func(t *testing.T) {
		cluster := &clusterv1.Cluster{}
		require.NoError(t, c.Client.Get(ctx, key, cluster))
		assert.Equal(t, "quick", cluster.Spec.Topology.ClassRef.Name)
	})

	t.Run("the first control-plane Machine has a domain", func(t *testing.T) {
		machines := &clusterv1.MachineList{}
		eventually(t, func(t *assert.CollectT) {
			require.NoError(t, c.Client.List(ctx, machines))
			require.NotEmpty(t, machines.Items)
		})
		assert.Equal(t, "fd1", machines.Items[0].Spec.FailureDomain)
	})

	t.Run("the workload cluster answers", func(t *testing.T) {
		kubeconfig, err := c.WorkloadKubeconfig(ctx, key)
		require.NoError(t, err)
		config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
		require.NoError(t, err)
		workload, err := client.New(config, client.Options{})
		require.NoError(t, err)
		eventually(t, func(t *assert.CollectT) {
			nodes := &corev1.NodeList{}
			require.NoError(t, workload.List(ctx, nodes))
			assert.Len(t, nodes.Items, 1)
		})
	})

	t.Run("the published domains follow", func(t *testing.T) {
		expect := func(want ...string) {
			t.Helper()
			eventually(t, func(t *assert.CollectT) {
				cluster := &clusterv1.Cluster{}
				require.NoError(t, c.Client.Get(ctx, key, cluster))
				var names []string
				for _, domain := range cluster.Status.FailureDomains {
					names = append(names, domain.Name)
				}
				assert.Equal(t, want, names)
			})
		}
		require.NoError(t, c.HideDomain(ctx, key, "fd2", true))
		expect("fd1")
		require.NoError(t, c.HideDomain(ctx, key, "fd2", false))
		expect("fd1", "fd2")

		for _, step := range []struct {
			annotations string
			want        []string
		}{
			{`{"` + domainsAnnotation + `":"[{\"name\":\"fd3\"}]"}`, []string{"fd3"}},
			{`{"other":"annotation"}`, nil},
		} {
			// Templates are immutable, so the class gets a patch, as it would from faultline.
			_, _, err := c.Kubectl(ctx, "", "patch", "clusterclass", "quick", "--type=merge", "-p", `{"spec":{"patches":[{"name":"domains","definitions":[{
				"selector":{"apiVersion":"infrastructure.cluster.x-k8s.io/v1beta2","kind":"DevClusterTemplate","matchResources":{"infrastructureCluster":true}},
				"jsonPatches":[{"op":"replace","path":"/spec/template/metadata/annotations","value":`+step.annotations+`}]}]}]}}`)
			require.NoError(t, err)
			expect(step.want...)
		}
	})

	t.Run("every child listens on loopback only", func(t *testing.T) { assertLoopbackOnly(t, c.pids()) })

	t.Run("Stop leaves nothing", func(t *testing.T) {
		pids := c.pids()
		require.NoError(t, c.Stop())
		for _, pid := range pids {
			assert.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH)
		}
		assert.NoDirExists(t, c.Dir)
	})
}

func TestAPIServerOnly(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	c := start(t, Options{APIServerOnly: true, NoFaultline: true})

	t.Run("a provider's CRDs are labelled with their contract", func(t *testing.T) {
		for range 2 {
			require.NoError(t, c.InstallProviderCRDs(ctx, "testdata/crds"))
		}
		labels, _, err := c.Kubectl(ctx, "", "get", "crd", "toyclusters.infrastructure.cluster.x-k8s.io", "-o", "jsonpath={.metadata.labels}")
		require.NoError(t, err)
		assert.JSONEq(t, `{"cluster.x-k8s.io/v1beta2":"v1alpha1"}`, labels)
	})

	t.Run("only their storage version is served", func(t *testing.T) {
		require.NoError(t, c.InstallProviderCRDs(ctx, "testdata/crds"))
		served, _, err := c.Kubectl(ctx, "", "get", "crd", "toyclusters.infrastructure.cluster.x-k8s.io", "-o", "jsonpath={.spec.versions[?(@.served==true)].name}")
		require.NoError(t, err)
		assert.Equal(t, "v1alpha1", served)
	})

	t.Run("kubectl apply does without OpenAPI v2", func(t *testing.T) {
		apply := func(kind, label string) {
			t.Helper()
			_, log, err := c.Kubectl(ctx, fmt.Sprintf(toy, kind, label), "apply", "-v=6", "-f", "-")
			require.NoError(t, err)
			assert.Contains(t, log, "/openapi/v3")
			assert.NotContains(t, log, "/openapi/v2")
		}
		require.NoError(t, c.InstallProviderCRDs(ctx, "testdata/crds"))
		apply("ToyCluster", "created")
		apply("ToyCluster", "changed")

		t.Log("kinds join a version whose document kubectl has cached")
		crd, err := os.ReadFile("testdata/crds/toyclusters.yaml")
		require.NoError(t, err)
		for _, name := range []string{"Late", "Later", "Latest"} {
			dir, renamed := t.TempDir(), strings.NewReplacer("toy", strings.ToLower(name), "Toy", name).Replace(string(crd))
			require.NoError(t, os.WriteFile(filepath.Join(dir, "crd.yaml"), []byte(renamed), 0o600))
			require.NoError(t, c.InstallProviderCRDs(ctx, dir))
			apply(name+"Cluster", "created")
		}

		require.NoError(t, c.RestartAPIServer(ctx))
		apply("LateCluster", "changed")
	})

	t.Run("objects and tokens survive a restart", func(t *testing.T) {
		_, _, err := c.Kubectl(ctx, "", "create", "serviceaccount", "nobody")
		require.NoError(t, err)
		token, _, err := c.Kubectl(ctx, "", "create", "token", "nobody")
		require.NoError(t, err)
		require.NoError(t, c.RestartAPIServer(ctx))
		_, _, err = c.Kubectl(ctx, "", "get", "secrets", "--token", token)
		assert.ErrorContains(t, err, `"system:serviceaccount:default:nobody" cannot list`)
	})

	t.Run("a death is reported", func(t *testing.T) {
		etcd := c.processes[0]
		require.NoError(t, etcd.cmd.Process.Kill())
		<-etcd.done
		assert.ErrorContains(t, c.Client.List(ctx, &corev1.NamespaceList{}), etcd.log)
		assert.ErrorContains(t, c.Stop(), etcd.log)
		assert.FileExists(t, etcd.log)
		require.NoError(t, os.RemoveAll(c.Dir))
	})
}
