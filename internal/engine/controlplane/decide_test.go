package controlplane_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

func TestAReplacementStartsOnceItHasItsTurn(t *testing.T) {
	s := atRest(t, "a b d")
	s.HasFleetTurn = false
	d := s.decide()
	assert.Equal(t, controlplane.Marks{Replacement: controlplane.Replacement{Phase: controlplane.Queued}}, d.Marks)
	s.Object.Annotations = cluster.ControlPlaneAnnotations(d.Marks)
	assert.Contains(t, s.notes()[0].Message, "--max-concurrent-rebalances")

	s.HasFleetTurn = true
	d = s.decide()
	assert.Equal(t, "replacing the Machine cp-2 to spread the control plane over a, b, c", s.notes()[0].String())
	assert.Equal(t, map[string]string{
		"capi-faultline.github.io/rebalancing": "a,b,c",
		"capi-faultline.github.io/replacing":   `{"phase":"Surging","machine":"cp-2","since":"2021-01-01T00:00:00Z","after":"2020-01-01T00:00:01Z","distance":1}`,
	}, cluster.ControlPlaneAnnotations(d.Marks))

	s.Object.After, s.Object.Annotations, s.Now = d.Marks.After, cluster.ControlPlaneAnnotations(d.Marks), now.Add(time.Hour)
	d = s.decide()
	assert.Equal(t, controlplane.User, d.Wait.EndedBy())
	assert.Contains(t, s.notes()[0].String(), "has been replacing the Machine cp-2 since 2021-01-01T00:00:00Z")
}

func TestAControlPlaneMovesOnceItsConditionsShowThatItsSpecWasSeen(t *testing.T) {
	for generation, want := range map[int64]bool{7: false, 8: true} {
		kcp := &controlplanev1.KubeadmControlPlane{}
		kcp.Generation, kcp.Status.ObservedGeneration = 8, 7
		kcp.Spec.Replicas, kcp.Status.UpToDateReplicas = new(int32(3)), new(int32(3))
		kcp.Status.Conditions = []metav1.Condition{{Type: clusterv1.RollingOutCondition, Status: metav1.ConditionFalse, ObservedGeneration: generation}}
		s := atRest(t, "a b d")
		s.Object = cluster.FromKubeadm(kcp)
		assert.Equal(t, want, s.decide().Marks.Replacement.Phase == controlplane.Surging, generation)
	}
}

func TestAWorkersUpgradeHoldsNothingUp(t *testing.T) {
	s := atRest(t, "a b d")
	s.State.Cluster.Status.Conditions[0].Status = metav1.ConditionFalse
	assert.Equal(t, controlplane.Surging, s.decide().Marks.Replacement.Phase)
}

func TestARestoreIsAdvisedOnlyOnceTheQuorumHasStayedLost(t *testing.T) {
	s := atRest(t, "d")
	s.Members[0].Status.Conditions = []metav1.Condition{{Type: clusterv1.MachineAvailableCondition, Status: metav1.ConditionFalse, LastTransitionTime: metav1.NewTime(s.Now)}}
	for _, want := range []string{"has just lost its quorum", "or restore etcd"} {
		d := s.decide()
		assert.Zero(t, d.Marks)
		assert.NotEqual(t, controlplane.Machines, d.Wait.EndedBy(), "it takes no turn from another control plane")
		assert.Contains(t, s.notes()[0].Message, want)
		s.Now = s.Now.Add(time.Minute)
	}

	flickering := s.Members[0].Status.Conditions
	s = atRest(t, "a b d")
	s.Members[0].Status.Conditions, s.Members[1].Status.Conditions, s.Members[2].Status.Conditions = flickering, nil, nil
	assert.Contains(t, s.notes()[0].Message, "or restore etcd")
}

func TestTwoDeadOfFiveAreDeletedTogether(t *testing.T) {
	s := atRest(t, "a d b d c")
	s.Members[1].Status.Conditions, s.Members[3].Status.Conditions = nil, nil
	d := s.decide()
	assert.Zero(t, d.Marks)
	assert.Equal(t, []string{"cp-1", "cp-3"}, d.Dead)
}

func TestADeadMemberIsDeletedOnlyWhereThatIsSafeAndHelps(t *testing.T) {
	for name, edit := range map[string]func(*situation){
		"another member is dead too": func(s *situation) { s.Members[0].Status.Conditions = nil },
		"it is not evacuated":        func(s *situation) { s.State.Layout.Evacuated = nil },
		"it has only just failed":    func(s *situation) { s.Members[4].CreationTimestamp.Time = s.Now },
		"the provider lags":          func(s *situation) { s.State.Cluster.Status.FailureDomains = nil },
		"faultline does not move it": func(s *situation) { s.State.Layout.RebalanceControlPlane = new(false) },
		"the Cluster is paused":      func(s *situation) { s.State.Cluster.Spec.Paused = new(true) },
		"the user keeps it": func(s *situation) {
			s.State.Cluster.Annotations[marks.Terms] = `{"d": {"keepControlPlane": true}}`
			s.State.Terms = evacuation.TermsOf(s.State.Cluster)
		},
	} {
		s := atRest(t, "a a b c d")
		s.Members[4].Status.Conditions = nil
		assert.Equal(t, []string{"cp-4"}, s.decide().Dead)
		edit(s)
		assert.Empty(t, s.decide().Dead, name)
	}
}

func TestTheControlPlaneReturnsOnlyToADomainThatHasStayedHealthy(t *testing.T) {
	s := atRest(t, "a b b")
	s.State.Held = []string{"c"}
	assert.Equal(t, "the control plane will be spread over a, b, c once the workers in c have been available for a minute", s.notes()[0].Message)

	s = atRest(t, "a b d")
	s.State.Held = []string{"c"}
	assert.NotZero(t, s.decide().Marks.Replacement, "leaving an evacuated domain does not wait")
}

func TestAWithdrawnDomainThatIsStillOfferedIsNamed(t *testing.T) {
	s := atRest(t, "a b c")
	assert.Zero(t, s.decide())
	assert.Empty(t, s.notes())
	s.State.Cluster.Status.FailureDomains[3].ControlPlane = new(true)
	assert.Equal(t, "the provider still offers the control plane d, so its next Machine may land there", s.notes()[0].String())
}

func TestWhatHoldsARolloutBack(t *testing.T) {
	const waits, stuck = "the control plane will be spread over a, b, c once ", "the control plane is not spread over a, b, c, and "
	const cutoff = `{"rollout":{"after":"2020-01-01T00:02:01Z"}}`
	const blocked = "the control plane cannot move while it has unavailable Machines: %s; the others have a quorum, " +
		"so unless a health check removes these, delete them; run: kubectl -n default delete machine %s"
	const lost = "the control plane has no quorum of available Machines, so nothing can be moved; bring cp-1, cp-2 back, or restore etcd, before deleting any"
	kill := func(members ...int) func(*situation) {
		return func(s *situation) {
			for _, i := range members {
				s.Members[i].Status.Conditions = nil
			}
		}
	}
	for _, test := range []struct {
		edit func(*situation)
		want string
	}{
		{func(s *situation) { s.State.Cluster.Spec.Paused = new(true) }, waits + "it is no longer paused"},
		{func(s *situation) { s.Object.Annotations[clusterv1.PausedAnnotation] = "" }, waits + "it is no longer paused"},
		{func(s *situation) {
			s.State.Cluster.Status.FailureDomains[3].ControlPlane, s.Lagging = new(true), "a zone needs a label"
		}, waits + "the provider's status.failureDomains agrees; it has a, b, c, d"},
		{func(s *situation) {
			s.State.Cluster.Status.FailureDomains, s.Lagging = nil, "a zone needs a label"
		}, stuck + "the provider offers it none: a zone needs a label"},
		{func(s *situation) { s.Undefined = []string{"a"} }, waits + "the provider has the new definition of a"},
		{func(s *situation) { s.Object.Replicas = 5 }, waits + "it has finished scaling or rolling out"},
		{func(s *situation) { s.Object.UpToDate = 2 }, waits + "it has finished scaling or rolling out"},
		{func(s *situation) { s.Object.Observed = false }, waits + "it has finished scaling or rolling out"},
		{func(s *situation) { s.Object.RollingOut = true }, waits + "it has finished scaling or rolling out"},
		{func(s *situation) { s.Object.EtcdUnhealthy = true }, waits + "etcd is healthy"},
		{func(s *situation) { s.State.Cluster.Generation++ }, waits + "Cluster API has reconciled the topology"},
		{func(s *situation) { s.Object = nil }, waits + "Cluster API has made it"},
		{func(s *situation) { s.Now = s.Members[0].CreationTimestamp.Time }, waits + "its newest Machine is a second old"},
		{func(s *situation) { s.Object.After = now.Add(time.Hour) }, waits + "its rollout.after has come"},
		{func(s *situation) { kill(0)(s); s.Now = s.Members[2].CreationTimestamp.Time }, waits + "the Machine cp-0 is available"},
		{kill(0), fmt.Sprintf(blocked, "cp-0 in a", "cp-0")},
		{kill(2), "deleting the dead control-plane Machine cp-2, so that its successor can be made in a, b, c"},
		{kill(1, 2), lost},
		{func(s *situation) { kill(1, 2)(s); s.State.Cluster.Status.FailureDomains = nil }, lost},
		{func(s *situation) {
			s.Members[0].Annotations = map[string]string{clusterv1.DeleteMachineAnnotation: "yes"}
		}, stuck + "the well-placed Machine cp-0 would be removed first, since it has the annotation cluster.x-k8s.io/delete-machine; delete that Machine, " +
			"or remove the annotation; run: kubectl -n default annotate machine cp-0 cluster.x-k8s.io/delete-machine-"},
		{func(s *situation) {
			s.State.Cluster.Spec.Topology.ControlPlane.Rollout.After.Time = now.AddDate(-5, 0, 0)
		}, stuck + "the topology has its own rollout.after; remove the topology's rollout.after, or set it to a later time, which replaces 3 Machines; " +
			`run: kubectl -n default patch cluster c --type=merge -p '{"spec":{"topology":{"controlPlane":` + cutoff + `}}}'`},
		{func(s *situation) { s.State.Layout.RebalanceControlPlane = new(false) }, stuck + "rebalanceControlPlane is false; this command rolls it out, which replaces 3 Machines; " +
			`run: kubectl -n default patch kubeadmcontrolplane kcp --type=merge -p '{"spec":` + cutoff + `}'`},
		{func(s *situation) {
			s.State.ClusterClass.Spec.ControlPlane.TemplateRef.Kind, s.Object = "K0sControlPlaneTemplate", nil
		}, stuck + "faultline cannot move the kind K0sControlPlane; to move it by hand, delete one Machine in d, each time once all members are available " +
			"and the provider offers the new domains; run: kubectl -n default delete machine cp-2"},
		{func(s *situation) { s.Immobile = "it is bolted down" }, "the control-plane Machine cp-2 stays in the evacuated d: it is bolted down"},
		{func(s *situation) { s.Object.Annotations[api.RebalancingAnnotation] = "a,b,c" }, stuck + "a rollout for that did not help, so there will be no other; find out why new Machines " +
			"land elsewhere, then allow one more; run: kubectl -n default annotate kubeadmcontrolplane kcp capi-faultline.github.io/rebalancing-"},
		{func(s *situation) {
			s.Object.Annotations[api.RebalancingAnnotation], s.Object.After = "a,b,c", now
		}, "the control plane is rolling out over a, b, c"},
	} {
		s := atRest(t, "a b d")
		test.edit(s)
		d := s.decide()
		assert.Zero(t, d.Marks.Replacement, test.want)
		assert.Equal(t, test.want, s.notes()[0].String())
	}
}
