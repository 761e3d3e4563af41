package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

const vSphereVariables = `{name: controlPlaneIpAddr, value: 192.0.2.10}, {name: controlPlanePort, value: 6443},
	{name: kubeVipPodManifest, value: '{"spec": {"containers": [{"env": [{"name": "address", "value": "x"}]}]}}'}`

const zones = "{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: ['1', '2']}]}"

// stock is a provider's own ClusterClass, with what it needs and what faultline is to make of it.
type stock struct {
	file, example, class, worker, variables string
	// field of a machine is set to large by the class, and to local by the third domain.
	field, large, local string
	// domains is where the cluster has the control plane's, as want. With none, only faultline's webhooks place its Machines.
	domains, want string
}

var stocks = map[string]stock{
	"aws": {file: "cluster-template-simple-clusterclass.yaml", class: "quick-start", field: "instanceType", large: "m6i.2xlarge", local: "m5.large"},
	"azure": {file: "cluster-template-clusterclass.yaml", worker: "stock-worker", field: "vmSize", large: "Standard_D8s_v5", local: "Standard_D2as_v5",
		domains: "failureDomains", want: "{'1': {controlPlane: true}, '2': {controlPlane: true}, '3': {controlPlane: false}}"},
	"gcp": {file: "cluster-template-clusterclass.yaml", field: "instanceType", large: "n2-standard-8", local: "e2-medium", domains: "failureDomains", want: "['1', '2']"},
	"openstack": {file: "clusterclass-dev-test.yaml", class: "dev-test", variables: "{name: identityRef, value: {name: config, cloudName: cloud}}",
		field: "flavor", large: "{id: large}", local: "{id: local}", domains: "controlPlaneAvailabilityZones", want: "['1', '2']"},
	"vsphere-govmomi": {file: "clusterclass-template.yaml", example: "vsphere", worker: "stock-worker",
		variables: vSphereVariables + ", {name: infraServer, value: {url: vcenter.example.com, thumbprint: AA}}, {name: credsSecretName, value: vcenter}",
		field:     "datastore", large: "large", local: "local", domains: "failureDomainSelector", want: zones},
	"vsphere-supervisor": {file: "clusterclass-template-supervisor.yaml", worker: "stock-worker", variables: vSphereVariables,
		field: "className", large: "large", local: "local", domains: "failureDomains.controlPlane.selector", want: zones},
}

// manifest returns the stock class as faultline's test needs it: without the objects of other
// controllers, and without the empty list of files that vSphere's patch leaves and the CRD refuses.
func (p stock) manifest(t *testing.T, s *scene.Scene, provider string) string {
	values := map[string]string{"CONTROL_PLANE_MACHINE_COUNT": "1", "WORKER_MACHINE_COUNT": "1", "OPENSTACK_SSH_KEY_NAME": "key"}
	for name := range strings.FieldsSeq(`CLUSTER_NAME CLUSTER_CLASS_NAME CLUSTER_IDENTITY_NAME AZURE_LOCATION AZURE_SUBSCRIPTION_ID AZURE_CONTROL_PLANE_MACHINE_TYPE
		AZURE_NODE_MACHINE_TYPE GCP_PROJECT GCP_REGION GCP_NETWORK_NAME IMAGE_ID VSPHERE_DATACENTER VSPHERE_DATASTORE VSPHERE_FOLDER VSPHERE_NETWORK VSPHERE_RESOURCE_POOL
		VSPHERE_SERVER VSPHERE_SSH_AUTHORIZED_KEY VSPHERE_STORAGE_POLICY VSPHERE_TEMPLATE VSPHERE_IMAGE_NAME VSPHERE_MACHINE_CLASS_NAME VSPHERE_STORAGE_CLASS`) {
		values[name] = "stock"
	}
	objects, err := utilyaml.ToUnstructured([]byte(s.StockClass(provider, p.file, values)))
	require.NoError(t, err)
	kept, err := utilyaml.FromUnstructured(slices.DeleteFunc(objects, func(o unstructured.Unstructured) bool {
		return o.GetKind() != "ClusterClass" && !strings.HasSuffix(o.GetKind(), "Template")
	}))
	require.NoError(t, err)
	return s.EditPatches(string(kept), func(patches []any) []any {
		if first := patches[0].(map[string]any); first["name"] == "createEmptyArrays" {
			first["definitions"] = first["definitions"].([]any)[:1]
		}
		return patches
	})
}

func TestStockClassesAndExamples(t *testing.T) {
	t.Parallel()
	for provider, p := range stocks {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			s := scene.New(t, management)
			s.ApplyClass(s.WithFaultline(p.manifest(t, s, provider), scene.Settings{
				"domainMachineFields": p.field,
				"controlPlaneClasses": fmt.Sprintf("{default: large, classes: [{name: large, machineSpec: {%s: %s}}]}", p.field, p.large),
			}))
			cluster := func(machineSpec string) string {
				return scene.Cluster{Class: cmp.Or(p.class, "stock"), ControlPlane: 3, Variables: p.variables, Placement: fmt.Sprintf(`workerPools: [{name: p, class: %s, replicas: 0}],
					failureDomains: [{name: '1'}, {name: '2', controlPlaneMachineSpec: {%s: %s}}, {name: '3', controlPlane: false, machineSpec: {%s}}]`,
					cmp.Or(p.worker, "default-worker"), p.field, p.local, machineSpec)}.String()
			}
			assert.Contains(t, s.Refused(cluster("providerID: x")), "failureDomains[3].machineSpec.providerID: Forbidden: not in the ClusterClass's domainMachineFields")
			s.Apply(cluster(p.field + ": " + p.local))
			r := s.Rendered()
			s.AssertPlanned(r)
			s.AssertField(r.Machine[cp], p.field, p.large)
			s.AssertField(r.Machine["p-3"], p.field, p.local)
			if p.domains != "" {
				s.AssertField(r.Infrastructure, p.domains, p.want)
			}

			s.Apply(cluster(p.field + ": " + p.large))
			after := s.Rendered()
			assert.Equal(t, []string{"p-3"}, r.Rolled(after.State))
			s.AssertForeseen(r.State, after.State)

			// OpenStack makes a machine in any zone, so it starts with the first.
			if provider != "openstack" {
				domain, member := s.FirstMember("2", "3")
				assert.Equal(t, "2", domain)
				s.AssertField(member, p.field, p.local)
			}

			name := cmp.Or(p.example, provider)
			if example := applyExample(t, name, name); provider == "openstack" {
				domain, member := example.FirstMember("az3")
				assert.Equal(t, "az1", domain)
				s.AssertField(member, "serverGroup", "{filter: {name: control-plane-az1}}")
			}
		})
	}
}
