package hooks_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	runtimeserver "sigs.k8s.io/cluster-api/exp/runtime/server"

	"github.com/capi-faultline/faultline/handlers/server"
	"github.com/capi-faultline/faultline/internal/hooktest"
	"github.com/capi-faultline/faultline/pkg/api"
)

func BenchmarkGeneratePatches(b *testing.B) {
	decode := func(_ context.Context, _ *runtimehooksv1.GeneratePatchesRequest, resp *runtimehooksv1.GeneratePatchesResponse) {
		resp.Status = runtimehooksv1.ResponseStatusSuccess
	}
	benchmark(b, "generatepatches/", api.GeneratePatchesHandler,
		runtimeserver.ExtensionHandler{Hook: runtimehooksv1.GeneratePatches, HandlerFunc: decode},
		func(req *runtimehooksv1.GeneratePatchesRequest) string { return encode(req) })
}

func BenchmarkValidateTopology(b *testing.B) {
	decode := func(_ context.Context, _ *runtimehooksv1.ValidateTopologyRequest, resp *runtimehooksv1.ValidateTopologyResponse) {
		resp.Status = runtimehooksv1.ResponseStatusSuccess
	}
	benchmark(b, "validatetopology/", api.ValidateTopologyHandler,
		runtimeserver.ExtensionHandler{Hook: runtimehooksv1.ValidateTopology, HandlerFunc: decode},
		func(req *runtimehooksv1.GeneratePatchesRequest) string {
			return encode(hooktest.Validation(hooktest.Patched(b, req)))
		})
}

// benchmark times calls over one HTTPS connection, from the encoded request to the last byte of the
// answer. The handler that only decodes is the floor for any extension on Cluster API's server.
func benchmark(b *testing.B, hook, handler string, decode runtimeserver.ExtensionHandler, body func(*runtimehooksv1.GeneratePatchesRequest) string) {
	decode.Name = "decode"
	s := hooktest.Serve(b, server.Options{}, func(s *runtimeserver.Server) { require.NoError(b, s.AddExtensionHandler(decode)) })
	client := s.Client(b, s.Trust())
	for _, mds := range []int{3, 100, 1000} {
		b.Run(fmt.Sprint("mds=", mds), func(b *testing.B) {
			request := []byte(body(nutanixTopology(mds).Request()))
			for _, target := range []struct{ name, handler string }{{"faultline", handler}, {"decode", decode.Name}} {
				b.Run("handler="+target.name, func(b *testing.B) {
					call := func() []byte {
						reply, err := client.Call(hooktest.HooksPath+hook+target.handler, bytes.NewReader(request))
						require.NoError(b, err)
						require.Equal(b, http.StatusOK, reply.Code)
						return reply.Body
					}
					// A refusal would be quick for the wrong reason.
					var answer runtimehooksv1.CommonResponse
					require.NoError(b, json.Unmarshal(call(), &answer))
					require.Equal(b, runtimehooksv1.ResponseStatusSuccess, answer.Status, answer.Message)
					b.SetBytes(int64(len(request)))
					for b.Loop() {
						call()
					}
				})
			}
		})
	}
}

// nutanixTopology is the costly case: both templates of every worker are patched.
func nutanixTopology(mds int) hooktest.Topology {
	var declared []string
	for i := range 3 {
		declared = append(declared, fmt.Sprintf(`{name: fd%[1]d, nodeLabels: {topology.kubernetes.io/zone: dc%[1]d, example.com/rack: r%[1]d},
			nutanix: {cluster: {type: name, name: pe%[1]d}, subnets: [{type: name, name: vlan%[1]d}]}}`, i))
	}
	t := hooktest.Topology{
		Settings: hooktest.Classes(`
default: standard
classes:
- name: standard
- name: large
  machineSpec: {vcpuSockets: 8, memorySize: 32Gi}
  controlPlaneSpec: {rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}}}`),
		Variables: hooktest.Domains("["+strings.Join(declared, ",")+"]").With("controlPlaneClass", "large"),
		Cluster: hooktest.NutanixCluster(`{controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}, failureDomains: [],
			prismCentral: {address: prism.example.com, port: 9440, insecure: false, credentialRef: {kind: Secret, name: prism}}}`),
		ControlPlane: hooktest.KubeadmControlPlane(`{"kubeadmConfigSpec":` + string(hooktest.JSON(kubeadmConfig)) + `}`),
		Machine: hooktest.NutanixMachine(`{bootType: legacy, image: {type: name, name: ubuntu-24.04-kubernetes-v1.34.0},
			cluster: {type: name, name: pe}, subnet: [{type: name, name: vlan}], project: {type: name, name: platform},
			memorySize: 4Gi, systemDiskSize: 40Gi, vcpuSockets: 2, vcpusPerSocket: 1, additionalCategories: [{key: team, value: platform}]}`),
	}
	bootstrap := hooktest.KubeadmConfig("v1beta2", string(hooktest.JSON(kubeadmConfig)))
	for i := range mds {
		t.Workers = append(t.Workers, hooktest.Worker{Name: fmt.Sprint("md-", i), Domain: fmt.Sprint("fd", i%3), Bootstrap: bootstrap})
	}
	return t
}

const kubeadmConfig = `
joinConfiguration:
  nodeRegistration:
    name: '{{ ds.meta_data.hostname }}'
    kubeletExtraArgs:
    - {name: cloud-provider, value: external}
    - {name: eviction-hard, value: 'memory.available<200Mi,nodefs.available<10%,imagefs.available<15%'}
    - {name: node-labels, value: example.com/team=platform}
    - {name: tls-min-version, value: VersionTLS13}
files:
- path: /etc/containerd/certs.d/_default/hosts.toml
  owner: root:root
  permissions: '0644'
  content: |
    [host."https://mirror.example.com"]
      capabilities = ["pull", "resolve"]
preKubeadmCommands:
- hostnamectl set-hostname '{{ ds.meta_data.hostname }}'
- systemctl restart containerd
postKubeadmCommands:
- touch /run/node-joined
users:
- name: admin
  lockPassword: true
  sudo: ALL=(ALL) NOPASSWD:ALL
  sshAuthorizedKeys: [ssh-ed25519 AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA admin@example.com]
verbosity: 2
`
