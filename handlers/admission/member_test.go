package admission_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/handlers/admission"
	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

// withMemberFields is a World whose ClusterClass lets a domain set these fields.
func withMemberFields(t *testing.T, provider, controlPlane, fields string) *admissiontest.World {
	class := fixture.Class(provider, "")
	class.Spec.ControlPlane.TemplateRef.Kind = controlPlane + "ControlPlaneTemplate"
	class.Spec.Patches[0].External.Settings = map[string]string{"domainMachineFields": fields}
	return admissiontest.New(t, class, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{
		Name: strings.ToLower(provider) + "machines.infrastructure.cluster.x-k8s.io", Labels: map[string]string{"cluster.x-k8s.io/v1beta2": "v1beta2"},
	}})
}

func onHosts(b string) manifest {
	const domain = "{name: %s, controlPlaneMachineSpec: {allowedNodes: [%s]}}, "
	return manifest{Placement: "failureDomains: [" + fmt.Sprintf(domain+domain+domain, "a", "h1", "b", b, "c", "h3") + "]"}
}

func TestOnlyAControlPlaneThatNeedsItIsLabelled(t *testing.T) {
	for _, test := range []struct {
		provider, controlPlane, placement string
		want                              bool
	}{
		{"Dev", "Kubeadm", abc, false},
		{"Dev", "RKE2", abc, false},
		{"Dev", "Talos", abc, true},
		{"Dev", "Kubeadm", "failureDomains: [{name: a, controlPlaneMachineSpec: {size: 1}}]", true},
		{"AWS", "Kubeadm", abc, true},
		{"AWS", "K0s", abc, false},
		{"AWS", "Kubeadm", "failureDomains: [{name: a, controlPlane: false}]", false},
		{"OpenStack", "Kubeadm", abc, true},
		{"Proxmox", "Kubeadm", abc, false},
		{"Unknown", "Kubeadm", abc, false},
	} {
		w := withMemberFields(t, test.provider, test.controlPlane, "size")
		w.Apply(manifest{Placement: test.placement})
		w.Advance()
		assert.Equal(t, test.want, cluster.PlacesMembers(w.Stored), test)
	}
}

func TestAnUpgradeOfFaultlineMovesNoControlPlane(t *testing.T) {
	for _, kinds := range [][2]string{{"AWS", "Kubeadm"}, {"OpenStack", "Kubeadm"}, {"Dev", "Talos"}, {"Metal3", "RKE2"}} {
		stored := manifest{Placement: abc + "rebalanceControlPlane: true", Annotations: marks.Follows + ": 'true'"}
		for name, edit := range map[string]manifest{"an evacuation": evacuated(manifest{Placement: stored.Placement}, "a"), "a new domain": {Placement: "failureDomains: [{name: a}, {name: b}, {name: c}, {name: d}]"}} {
			w := withMemberFields(t, kinds[0], kinds[1], "size")
			follows := func() bool { return cluster.PlacesMembers(w.Stored) || w.Stored.Annotations[marks.Follows] == "all" }
			w.Stored = stored.Object()
			w.AddControlPlane("a a a")
			w.Advance()
			assert.NotContains(t, strings.Join(w.Apply(stored), "\n"), "replaces")
			assert.False(t, follows(), kinds)
			assert.Contains(t, strings.Join(w.Apply(edit), "\n"), "replaces", kinds, name)
			assert.True(t, follows(), kinds, name)
		}
	}
}

func TestAClusterThatCameBeforeItsClusterClassIsPlacedToo(t *testing.T) {
	w := withMemberFields(t, "AWS", "Kubeadm", "size")
	w.Stored = manifest{Placement: "failureDomains: [{name: a}, {name: b, controlPlane: false}]"}.Object()
	w.Advance()
	assert.True(t, cluster.PlacesMembers(w.Stored))
}

func TestSettingsThatCannotWorkAreRefused(t *testing.T) {
	const path = value + ".failureDomains[a].controlPlaneMachineSpec"
	with := func(settings string) *clusterv1.Cluster {
		return manifest{Placement: "failureDomains: [{name: a, controlPlaneMachineSpec: {" + settings + "}}]"}.Object()
	}
	withMemberFields(t, "Dev", "Kubeadm", "size").AssertRefused(with("image: x"), path+".image: Forbidden: not in the ClusterClass's domainMachineFields; use one of: size [FieldNotOffered]")
	withMemberFields(t, "Dev", "K0s", "size").AssertRefused(with("size: 1"),
		path+": Forbidden: faultline does not know the kind K0sControlPlane, so it cannot place its Machines; remove the field [Unsupported]")
	withMemberFields(t, "Acme", "Kubeadm", "size").AssertRefused(with("size: 1"),
		path+": Forbidden: faultline does not know the kind AcmeMachineTemplate under AcmeClusterTemplate, so it cannot place those machines; remove the field [Unsupported]")
	withMemberFields(t, "Proxmox", "Kubeadm", "pool").AssertRefused(with("pool: x"), path+": Forbidden: ProxmoxMachineTemplate ignores failure domains, "+
		"so this domain's control-plane Machines could be anywhere; set allowedNodes here, or say controlPlane: false [Unsupported]")
}

func TestASubnetForTheWorkersAloneIsWarnedOf(t *testing.T) {
	const domain, warning = "failureDomains: [{name: a, machineSpec: {subnet: {id: s}}, %s}]", "the machineSpec of a sets subnet for the workers alone"
	for rest, want := range map[string]bool{"": true, "controlPlane: false": false, "controlPlaneMachineSpec: {subnet: {id: s}}": false} {
		warnings := withMemberFields(t, "AWS", "Kubeadm", "subnet").Apply(manifest{Placement: fmt.Sprintf(domain, rest)})
		assert.Equal(t, want, strings.Contains(strings.Join(warnings, "\n"), warning), warnings)
	}
}

// maker plays a KubeadmControlPlane that creates members.
type maker struct {
	*admissiontest.World
	t    *testing.T
	made int
}

func newMaker(t *testing.T, w *admissiontest.World) *maker {
	w.Stored.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: cluster.Kubeadm.Group, Kind: cluster.Kubeadm.Kind, Name: "kcp"}
	require.NoError(t, w.Client.Create(t.Context(), w.Stored.DeepCopy()))
	require.NoError(t, w.Client.Create(t.Context(), &controlplanev1.KubeadmControlPlane{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "kcp", UID: "kcp"}}))
	return &maker{World: w, t: t}
}

// object returns one that the control plane of this UID is about to create.
func (m *maker) object(kind, owner, spec string) *unstructured.Unstructured {
	u, group := &unstructured.Unstructured{}, "infrastructure."
	if kind == "Machine" {
		group = ""
	}
	require.NoError(m.t, yaml.Unmarshal(fmt.Appendf(nil, `{apiVersion: %scluster.x-k8s.io/v1beta2, kind: %s, spec: %s, metadata: {namespace: default, name: m-%d, ownerReferences: [{uid: %s}],
		labels: {cluster.x-k8s.io/cluster-name: c, cluster.x-k8s.io/control-plane: ""}}}`, group, kind, spec, m.made, owner), u))
	return u
}

// admit returns the object as the webhook leaves it, or the refusal.
func (m *maker) admit(webhook string, u *unstructured.Unstructured) (*unstructured.Unstructured, string) {
	req := admissiontest.Request(m.t, u, nil)
	req.Namespace, req.Kind = "default", metav1.GroupVersionKind(u.GroupVersionKind())
	response, admitted := m.Call(webhook, req), &unstructured.Unstructured{}
	if !response.Allowed {
		return nil, response.Result.Message
	}
	require.NoError(m.t, json.Unmarshal(admissiontest.Patched(m.t, req, response), admitted))
	return admitted, ""
}

func (m *maker) machine() *unstructured.Unstructured {
	return m.object("Machine", "kcp", fmt.Sprintf("{clusterName: c, failureDomain: picked, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ProxmoxMachine, name: m-%d}}", m.made))
}

// add creates a member, and returns its domain and its infrastructure machine's spec.
func (m *maker) add() string {
	m.made++
	sent := m.object("ProxmoxMachine", "kcp", "{allowedNodes: [any], memory: 9007199254740993}")
	infrastructure, refused := m.admit(admission.PlaceInfrastructureMachine, sent)
	require.Empty(m.t, refused)
	again, _ := m.admit(admission.PlaceInfrastructureMachine, sent)
	require.Equal(m.t, infrastructure, again, "a retry")
	require.NoError(m.t, m.Client.Create(m.t.Context(), infrastructure))
	machine, refused := m.admit(admission.PlaceMachine, m.machine())
	require.Empty(m.t, refused)
	require.NoError(m.t, m.Client.Create(m.t.Context(), machine))
	return fmt.Sprint(machine.Object["spec"].(map[string]any)["failureDomain"], " ", infrastructure.Object["spec"])
}

func TestEachMemberGetsItsDomainAndAnEditNamesOne(t *testing.T) {
	w := withMemberFields(t, "Proxmox", "Kubeadm", "allowedNodes")
	assert.Empty(t, w.Apply(onHosts("h2")))
	m := newMaker(t, w)
	assert.Equal(t, []string{
		"a map[allowedNodes:[h1] memory:9007199254740993]", "b map[allowedNodes:[h2] memory:9007199254740993]", "c map[allowedNodes:[h3] memory:9007199254740993]",
	}, []string{m.add(), m.add(), m.add()})
	assert.Empty(t, w.Apply(onHosts("h2")))
	assert.Equal(t, []string{"the new settings replace the control plane's 1 Machine in b, one at a time, which needs room for one more machine"},
		w.Apply(onHosts("h4")))
}

func TestAMemberWhoseTemplateHadTheSettingsStays(t *testing.T) {
	w := withMemberFields(t, "Proxmox", "Kubeadm", "allowedNodes")
	w.Apply(manifest{Placement: abc})
	m := newMaker(t, w)
	for _, domain := range []string{"a", "b", "c"} {
		m.made++
		machine := m.machine()
		machine.Object["spec"].(map[string]any)["failureDomain"] = domain
		require.NoError(t, w.Client.Create(t.Context(), machine))
		require.NoError(t, w.Client.Create(t.Context(), m.object("ProxmoxMachine", "kcp", "{allowedNodes: [h1]}")))
	}
	assert.Contains(t, w.Apply(onHosts("h2"))[0], "replace the control plane's 2 Machines in b, c,")
}

func TestMovedAndRestoredObjectsPassUnchanged(t *testing.T) {
	w := withMemberFields(t, "Proxmox", "Kubeadm", "allowedNodes")
	w.Apply(onHosts("h2"))
	m := newMaker(t, w)
	passes := func(webhook string, u *unstructured.Unstructured) {
		t.Helper()
		admitted, refused := m.admit(webhook, u)
		assert.Equal(t, u, admitted, refused)
	}
	passes(admission.PlaceInfrastructureMachine, m.object("ProxmoxMachine", "an-earlier-one", "{}"))
	passes(admission.PlaceMachine, m.machine()) // its infrastructure machine is yet to be restored

	unplaced := m.object("ProxmoxMachine", "kcp", "{}")
	require.NoError(t, w.Client.Create(t.Context(), unplaced.DeepCopy()))
	_, refused := m.admit(admission.PlaceMachine, m.machine())
	assert.Contains(t, refused, "faultline has not placed the ProxmoxMachine m-0")

	require.NoError(t, w.Client.Patch(t.Context(), w.Stored.DeepCopy(), client.RawPatch("application/merge-patch+json", []byte(`{"spec": {"paused": true}}`))))
	passes(admission.PlaceInfrastructureMachine, unplaced)
	passes(admission.PlaceMachine, m.machine())
}

func TestAClusterClassThatHasLostThePatchBlocksNoMember(t *testing.T) {
	w := withMemberFields(t, "Proxmox", "Kubeadm", "allowedNodes")
	w.Apply(onHosts("h2"))
	m := newMaker(t, w)
	require.NoError(t, w.Client.Patch(t.Context(), fixture.Class("Proxmox", ""), client.RawPatch("application/merge-patch+json", []byte(`{"spec": {"patches": null}}`))))
	sent := m.object("ProxmoxMachine", "kcp", "{}")
	admitted, refused := m.admit(admission.PlaceInfrastructureMachine, sent)
	assert.Equal(t, sent, admitted, refused)
}

func TestTheLabelGoesWithTheLastMemberThatHasSettings(t *testing.T) {
	w := withMemberFields(t, "Dev", "Kubeadm", "size")
	bare := func(placement string) *clusterv1.Cluster {
		object := manifest{Placement: placement}.Object()
		object.Spec.Topology.ControlPlane = clusterv1.ControlPlaneTopology{}
		return object
	}
	w.Write(bare("failureDomains: [{name: a, controlPlaneMachineSpec: {size: 1}}]"))
	member := fixture.ControlPlane("a")[0]
	member.Annotations = map[string]string{marks.Placed: `{"domain": "a", "settings": "earlier"}`}
	require.NoError(t, w.Client.Create(t.Context(), member))
	w.Write(bare("failureDomains: [{name: a}]"))
	w.Advance()
	assert.True(t, cluster.PlacesMembers(w.Stored))

	require.NoError(t, w.Client.Delete(t.Context(), member))
	w.Advance()
	assert.Zero(t, w.Stored.Spec.Topology.ControlPlane)
}

func TestAnExtraReplicaOutlivesApplyingAgainAndEndsAtTheUsersSize(t *testing.T) {
	w, c := withMemberFields(t, "Dev", "RKE2", "size"), manifest{Placement: abc}
	replicas := func() int32 { return *w.Stored.Spec.Topology.ControlPlane.Replicas }
	w.Apply(c)
	members := fixture.ControlPlane("a b c")
	members[0].Annotations = map[string]string{marks.Surge: "true"}
	for _, m := range members {
		require.NoError(t, w.Client.Create(t.Context(), m))
	}
	w.Advance()
	assert.EqualValues(t, 4, replicas())
	exported := w.Stored.DeepCopy()
	assert.Empty(t, w.Apply(c))
	assert.EqualValues(t, 4, replicas())
	c.ControlPlane = 5
	w.Apply(c)
	assert.EqualValues(t, 6, replicas())

	require.NoError(t, w.Client.Delete(t.Context(), members[0]))
	w.Advance()
	assert.EqualValues(t, 5, replicas())
	w.Write(exported)
	assert.EqualValues(t, 3, replicas(), "a copy from the middle of the replacement")
	assert.NotContains(t, w.Stored.Annotations, marks.OwnReplicas)
}
