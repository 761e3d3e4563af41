package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/gate"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
)

// Replace asks the controller to replace one Machine, by an annotation on it.
type Replace struct {
	Machine      client.ObjectKey
	DryRun, Wait bool
	Timeout      time.Duration
	StuckAfter   engine.StuckAfter
}

// Run says what the replacement will be, and starts it.
func (r Replace) Run(ctx context.Context, c client.Client, out io.Writer) error {
	if r.DryRun && r.Wait {
		return errors.New("--dry-run changes nothing, so there is nothing to wait for; leave out one of the two")
	}
	m, s, err := r.read(ctx, c)
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("%w; list the Machines with kubectl get machines -A, and pass the namespace with -n", err)
	} else if err != nil {
		return err
	}
	lines, err := describeReplacement(m, s)
	if err != nil {
		return err
	}
	if r.DryRun {
		return printLines(out, append(lines, "This was a dry run, and nothing has changed."))
	}
	if !cluster.IsReplacementRequested(m) {
		patch := client.MergeFrom(m.DeepCopy())
		metav1.SetMetaDataAnnotation(&m.ObjectMeta, marks.Replace, words.Time(s.Now))
		if err := c.Patch(ctx, m, patch, client.FieldOwner("faultline-replace")); err != nil {
			return err
		}
	}
	cancel := s.State.Kubectl("annotate", "machine", m.Name, marks.Replace+"-")
	if err := printLines(out, append(lines, "To cancel before the new Machine is available, run: "+cancel)); err != nil || !r.Wait {
		return err
	}
	if err := await(ctx, r.Timeout, out, func(ctx context.Context) ([]string, error) { return r.unfinished(ctx, c) }); err != nil {
		return err
	}
	return printLines(out, []string{"Done. The Machine " + m.Name + " has gone."})
}

func (r Replace) read(ctx context.Context, c client.Client) (*clusterv1.Machine, review.Survey, error) {
	m, cluster := &clusterv1.Machine{}, &clusterv1.Cluster{}
	if err := c.Get(ctx, r.Machine, m); err != nil {
		return nil, review.Survey{}, err
	}
	if err := c.Get(ctx, client.ObjectKey{Namespace: m.Namespace, Name: m.Labels[clusterv1.ClusterNameLabel]}, cluster); err != nil {
		return m, review.Survey{}, withAdvice(err)
	}
	s, err := review.TakeSurvey(ctx, kube.Direct(c), cluster, cluster, r.StuckAfter)
	if err == nil && s.State == nil {
		err = whyNotManaged(ctx, c, cluster)
	}
	return m, s, err
}

// unfinished says what is left to do until the Machine has gone.
func (r Replace) unfinished(ctx context.Context, c client.Client) ([]string, error) {
	m, s, err := r.read(ctx, c)
	switch {
	case m == nil && apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	case !m.DeletionTimestamp.IsZero():
		return []string{"the Machine " + m.Name + " is being deleted"}, nil
	case !cluster.IsReplacementRequested(m):
		return []string{"the replacement of " + m.Name + " has been cancelled"}, nil
	}
	lines := []string{"the Machine " + m.Name + " is still there"}
	for _, n := range status.Of(s).Notes {
		if n.Moving || n.Kind() == status.KindStuck || n.Reason == status.PoolWaiting {
			lines = append(lines, n.String())
		}
	}
	return lines, nil
}

// describeReplacement says what becomes of a Machine, or why faultline cannot replace it.
func describeReplacement(m *clusterv1.Machine, s review.Survey) ([]string, error) {
	t := s.State
	e := entries.ByName(t.Entries())[cluster.EntryOf(m)]
	switch {
	case !m.DeletionTimestamp.IsZero():
		return nil, fmt.Errorf("the Machine %s is being deleted already", m.Name)
	case cluster.IsControlPlane(m):
		return describeMemberReplacement(m.Name, s.ControlPlane)
	case entries.Pool(e) == "":
		return nil, fmt.Errorf("the Machine %s belongs to no pool and to no control plane; adopt its entry into a pool with faultline plan --adopt, or delete the Machine", m.Name)
	case entries.IsLeaving(e):
		return nil, fmt.Errorf("the pool %s is giving up the entry %s, so it makes no new Machine there; to have %s deleted, run: %s",
			entries.Pool(e), e.Name, m.Name, t.Kubectl("delete", "machine", m.Name))
	}
	live := t.Live
	md := live.DeploymentOf(e.Name)
	if md == nil {
		return nil, fmt.Errorf("the MachineDeployment of %s is being deleted, and the Machine with it", m.Name)
	}
	decision := s.Entries[e.Name]
	template, which := md.Spec.Template.Spec, "the pool's present template"
	updates := live.Deployment(e.Name).Has(func(read engine.Machine) bool { return read.Name == m.Name && gate.UpdatesByName(read) })
	if running := decision.OutdatedSet; running != "" && !updates {
		for _, set := range live.SetsOf(e.Name) {
			if set.Name == running {
				template, which = set.Spec.Template.Spec, "the earlier template that "+e.FailureDomain+" runs until its turn"
			}
		}
	}
	lines := []string{
		fmt.Sprintf("The pool %s gets a new Machine in %s. Once that is available, %s is deleted, with the data on it.", entries.Pool(e), e.FailureDomain, m.Name),
		fmt.Sprintf("The new Machine has %s: %s %s, with Kubernetes %s.", which, template.InfrastructureRef.Kind, template.InfrastructureRef.Name, template.Version),
	}
	if slices.ContainsFunc(decision.Waits, func(w engine.Wait) bool { return w.For == engine.DeleteMarks }) {
		return nil, fmt.Errorf("the entry %s has more Machines than its pool wants, so none would be made; to have %s deleted, run: %s",
			e.Name, m.Name, t.Kubectl("annotate", "machine", m.Name, clusterv1.DeleteMachineAnnotation+"="))
	}
	if live.AwaitsUpgrade(e.Name) && !live.HasInterimVersion(e.Name) {
		lines[1] = fmt.Sprintf("The new Machine is made once %s has been given Kubernetes %s, and has the pool's template of that time.", md.Name, t.Cluster.Spec.Topology.Version)
	}
	return lines, nil
}

// describeMemberReplacement does the same for one of the control plane's Machines.
func describeMemberReplacement(name string, c review.ControlPlane) ([]string, error) {
	if !c.IsMovable() {
		return nil, fmt.Errorf("faultline cannot replace this control plane's Machines, since %s", cmp.Or(c.WhyBlocked(), c.Limits.Immobile))
	}
	if m := c.FirstUnavailable(); m != nil {
		return nil, fmt.Errorf("a control plane adds no Machine while %s is not available; faultline status says what it waits for", m.Name)
	}
	member := c.Member(name)
	if member == nil {
		return nil, fmt.Errorf("the Machine %s has just gone", name)
	}
	member.ReplacementRequested = true
	domains := c.SuccessorDomains(*member)
	first := fmt.Sprintf("The control plane gets a new Machine in %s. Once that is available, %s is deleted.", domains[0], name)
	if len(domains) > 1 {
		first = fmt.Sprintf("The control plane gets a new Machine, and once that is available, %s is deleted. It chooses among %s, "+
			"and faultline replaces a new Machine that leaves it uneven.", name, words.List(domains))
	}
	version := cmp.Or(c.State.ControlPlaneUpgradeStep(), c.State.Cluster.Spec.Topology.Version)
	return []string{first, fmt.Sprintf("The new Machine has the control plane's present template, with Kubernetes %s.", version)}, nil
}

func printLines(out io.Writer, lines []string) error {
	for _, line := range lines {
		if _, err := fmt.Fprintln(out, refusal.Printable(line)); err != nil {
			return err
		}
	}
	return nil
}
