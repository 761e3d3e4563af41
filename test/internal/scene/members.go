package scene

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/test/internal/live"
)

// Mark is what the control plane remembers of a replacement.
func (s *Scene) Mark() string {
	s.t.Helper()
	return s.State().ControlPlane.Annotations["capi-faultline.github.io/replacing"]
}

// AwaitPhase waits until the control plane's replacement is in a phase.
func (s *Scene) AwaitPhase(phase string) {
	s.t.Helper()
	s.Until("the phase "+phase, func(context.Context) error {
		if mark := s.Mark(); !strings.Contains(mark, phase) {
			return fmt.Errorf("the mark is %q", mark)
		}
		return nil
	})
}

// HoldSurge has the API server refuse the first object of each new Machine.
func (s *Scene) HoldSurge() (release func()) {
	const machine = "---\n{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevMachine, metadata: {name: probe}, spec: {backend: {inMemory: {}}}}"
	return s.Deny("CREATE", "devmachines", machine, "create", "-f", "-")
}

// Unmarked waits until neither the control plane nor any of its Machines has a mark of a replacement.
func (s *Scene) Unmarked() {
	s.t.Helper()
	s.Await("the marks to go", func(state *live.State) error {
		marks := fmt.Sprint(state.ControlPlane.Annotations)
		for _, m := range state.Machines[live.ControlPlane] {
			marks += fmt.Sprint(m.Annotations)
		}
		if strings.Contains(strings.ReplaceAll(marks, "faultline.github.io/placed", ""), "faultline") || !state.ControlPlane.Spec.Rollout.After.IsZero() {
			return fmt.Errorf("%s, and rollout.after is %s", marks, state.ControlPlane.Spec.Rollout.After)
		}
		return nil
	})
}

// HoldDeletion keeps a Machine from going once it is deleted.
func (s *Scene) HoldDeletion(machine string) (release func()) {
	s.t.Helper()
	const hook = clusterv1.PreDrainDeleteHookAnnotationPrefix + "/test"
	s.Run("annotate", "machine", machine, hook+"=")
	return func() { s.Run("annotate", "machine", machine, hook+"-") }
}

// StandInMember makes a control-plane Machine for a provider whose controllers do not run. It is paused, so that it
// keeps the status that it is given. One that has not joined has no Node, and is not available.
func (s *Scene) StandInMember(name, domain, kind string, joined bool) {
	s.t.Helper()
	s.Apply(fmt.Sprintf(`---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {name: %[1]s, annotations: {cluster.x-k8s.io/paused: ""},
  labels: {cluster.x-k8s.io/cluster-name: %[2]s, cluster.x-k8s.io/control-plane: ""}}, spec: {clusterName: %[2]s, failureDomain: %[3]q,
  bootstrap: {dataSecretName: none}, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: %[4]s, name: %[1]s}}}`, name, s.Name, domain, kind))
	s.Run("wait", "--for=condition=Paused", fmt.Sprint("--timeout=", timeout), "machine/"+name)
	if joined {
		s.Run("patch", "machine", name, "--subresource=status", "--type=json", "-p", `[{"op": "add", "path": "/status/nodeRef", "value": {"name": "`+name+`"}},
			{"op": "add", "path": "/status/conditions/-", "value": {"type": "Available", "status": "True", "reason": "Available", "message": "", "lastTransitionTime": "2020-01-01T00:00:00Z"}}]`)
	}
}

// RemoveStandIn deletes such a Machine, whose finalizer nobody else would remove.
func (s *Scene) RemoveStandIn(name string) {
	s.t.Helper()
	s.Run("delete", "machine", name, "--wait=false")
	s.Run("patch", "machine", name, "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
}

// MemberSettings declares domains whose control-plane Machines differ in how long their VM takes, from pairs such as a=11ms.
// It is for a Cluster of BreakableDevClass.
func MemberSettings(pairs string) string {
	var domains []string
	for pair := range strings.FieldsSeq(pairs) {
		name, startup, has := strings.Cut(pair, "=")
		if has {
			name += ", controlPlaneMachineSpec: {backend: {inMemory: {vm: {provisioning: {startupDuration: " + startup + "}}}}}"
		}
		domains = append(domains, "{name: "+name+"}")
	}
	return "failureDomains: [" + strings.Join(domains, ", ") + "]"
}

// ExpectMembers waits until the control plane is at rest with one Machine for each such pair, whose DevMachine has that value.
func (s *Scene) ExpectMembers(pairs string) *live.State {
	s.t.Helper()
	return s.Await("the members "+pairs, func(state *live.State) error {
		var have []string
		for _, m := range state.Machines[live.ControlPlane] {
			startup, _, _ := s.Try("", "get", "devmachine", m.Spec.InfrastructureRef.Name, "-o", "jsonpath={.spec.backend.inMemory.vm.provisioning.startupDuration}")
			have = append(have, m.Spec.FailureDomain+"="+startup)
		}
		if slices.Sort(have); strings.Join(have, " ") != pairs {
			return fmt.Errorf("they are %s", have)
		}
		return state.Settled()
	})
}

// FirstMember plays the provider as far as the real control plane needs to create its first Machine. It returns that Machine's
// domain, and its infrastructure machine as the provider's CRD has accepted it.
func (s *Scene) FirstMember(offered ...string) (domain string, infrastructure *unstructured.Unstructured) {
	s.t.Helper()
	s.offer(offered)
	s.Run("patch", "cluster", s.Name, "--type=merge", "-p", `{"spec": {"controlPlaneEndpoint": {"host": "127.0.0.1", "port": 1}}}`)
	s.Run("patch", "cluster", s.Name, "--subresource=status", "--type=merge", "-p", `{"status": {"initialization": {"infrastructureProvisioned": true}}}`)
	member := s.Await("the first member", func(state *live.State) error {
		if len(state.Machines[live.ControlPlane]) == 0 {
			return fmt.Errorf("the control plane has the conditions %v", state.ControlPlane.Status.Conditions)
		}
		return nil
	}).Machines[live.ControlPlane][0]
	infrastructure, err := external.GetObjectFromContractVersionedRef(s.t.Context(), s.Client, member.Spec.InfrastructureRef, s.Namespace)
	require.NoError(s.t, err)
	return member.Spec.FailureDomain, infrastructure
}

// offer publishes domains for the control plane in the infrastructure cluster's status. Its CRD has a list of them, or a map under the older contract.
func (s *Scene) offer(domains []string) {
	s.t.Helper()
	if len(domains) == 0 {
		return
	}
	var asList, asMap []string
	for _, name := range domains {
		asList, asMap = append(asList, fmt.Sprintf(`{"name": %q, "controlPlane": true}`, name)), append(asMap, fmt.Sprintf(`%q: {"controlPlane": true}`, name))
	}
	infrastructure, err := external.GetObjectFromContractVersionedRef(s.t.Context(), s.Client, s.State().Cluster.Spec.InfrastructureRef, s.Namespace)
	require.NoError(s.t, err)
	publish := func(status string) error {
		return s.Client.Status().Patch(s.t.Context(), infrastructure, client.RawPatch(types.MergePatchType, []byte(`{"status": `+status+`}`)))
	}
	if apierrors.IsInvalid(publish(`{"failureDomains": [` + strings.Join(asList, ", ") + `]}`)) {
		require.NoError(s.t, publish(`{"ready": true, "failureDomains": {`+strings.Join(asMap, ", ")+`}}`))
	}
}
