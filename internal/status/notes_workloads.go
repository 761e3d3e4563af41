package status

import (
	"fmt"
	"path"
	"slices"
	"time"

	"sigs.k8s.io/cluster-api/util/secret"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/internal/workload"
	"github.com/capi-faultline/faultline/pkg/api"
)

// connectionGrace is how long faultline may take to connect to a workload cluster before that is worth a note of its own.
const connectionGrace = 45 * time.Second

// workloadNotes words one wait for the workload cluster. what is the step that waits.
func (r reporter) workloadNotes(w engine.Wait, what string, whileWaiting, onceStuck Reason) (notes []Note) {
	report, approve := r.live.Workloads, r.State.RolloutCommand("approve")
	add := func(message, command string) {
		note := waiting(whileWaiting, "%s waits %s", what, message)
		if r.IsStuck(w) {
			note = warning(onceStuck, "%s (since %s)", note.Message, words.Time(w.Since))
		}
		notes = append(notes, note.run(command))
	}
	switch {
	case w.For == engine.LocalVolume:
		add(fmt.Sprintf("since the Machine %s has %s; once the data is safe, replace the Machine with %s, or approve that all such Machines go",
			w.Machine, r.localVolumeOf(w.Machine), r.State.ReplaceCommand(w.Machine)), approve)
	case w.For == engine.Workloads:
		for _, f := range report.Findings {
			if r.IsStuck(w) {
				add(awaitedWorkload(f, w.Domain)+"; "+waysOut(f), approve)
			} else {
				add(awaitedWorkload(f, w.Domain), "")
			}
		}
	case report.IsBlind() && r.isWorthTelling(report.Unseen, w.Since):
		add("since "+r.whyUnseen(report.Unseen)+"; to go on without knowing what runs there, set placement.rollout.waitForWorkloads to false, or approve this step", approve)
	default:
		return []Note{r.timedNote(w, timed{message: what + " waits until faultline has looked into the workload cluster", advice: "; check faultline's log"}, whileWaiting.moving(), onceStuck)}
	}
	return notes
}

// moving returns the reason that a waiting step has while it is about to go on.
func (r Reason) moving() Reason {
	if r == RolloutWaiting {
		return RollingOut
	}
	return PoolMoving
}

func (r reporter) isWorthTelling(why workload.Unseen, since time.Time) bool {
	return why != workload.NotConnected || r.Now.Sub(since) > connectionGrace
}

func (r reporter) whyUnseen(why workload.Unseen) string {
	switch why {
	case workload.NoAccess:
		return "faultline has no access to the workload cluster; the chart's workloads.enabled and workloads.namespaces give it"
	case workload.NotConnected:
		return "faultline cannot connect to the workload cluster with the Secret " + secret.Name(r.Cluster.Name, secret.Kubeconfig) + ", and its log says why"
	case workload.Forbidden:
		return "the workload cluster refuses the credentials in the Secret " + secret.Name(r.Cluster.Name, secret.Kubeconfig)
	}
	return "faultline's requests to the workload cluster fail"
}

func (r reporter) localVolumeOf(machine string) string {
	for _, f := range r.live.Workloads.Volumes {
		if f.Node == r.Question.Going[machine] {
			return "the local volume of " + claimOf(f)
		}
	}
	return "a local volume"
}

// claimOf names a finding's claim, with the Pod and the workload that use it.
func claimOf(f workload.Finding) string {
	text := "the claim " + f.Namespace + "/" + f.Claim
	if f.Pod != "" {
		text += ", which " + podOf(f) + " uses"
	}
	return text
}

// podOf names a finding's Pod, with its workload.
func podOf(f workload.Finding) string {
	if f.Kind == "" {
		return "the Pod " + f.Namespace + "/" + f.Pod
	}
	return "the Pod " + f.Pod + " of " + objectOf(f)
}

func objectOf(f workload.Finding) string {
	return "the " + f.Kind + " " + path.Join(f.Namespace, f.Name)
}

func awaitedWorkload(f workload.Finding, domain string) string {
	pod := "lacks a Pod"
	if f.Pod != "" {
		pod = "has the Pod " + f.Pod + " not ready"
	}
	switch f.Problem {
	case workload.ShortElsewhere:
		return fmt.Sprintf("for %s, which %s outside %s", objectOf(f), pod, DomainName(domain))
	case workload.NotRecovered:
		return fmt.Sprintf("for %s, which %s and is less ready than before the turn", objectOf(f), pod)
	case workload.CheckMissing:
		return fmt.Sprintf("for %s, which a check names and the workload cluster does not have", objectOf(f))
	case workload.CheckUnread:
		return fmt.Sprintf("for %s, which a check names, but faultline has no access to the workload cluster", objectOf(f))
	}
	return fmt.Sprintf("for the condition %s of %s", f.Condition, objectOf(f))
}

func waysOut(f workload.Finding) string {
	if f.Condition != "" {
		return "mend that, remove the check, or approve this step"
	}
	return "mend that, or approve this step; the annotation " + api.WaitAnnotation + "=false stops all waits for it, also for its local volumes"
}

// waitsForWorkloads reports whether the workload cluster keeps one of these entries from giving up Machines.
func (r reporter) waitsForWorkloads(names ...string) bool {
	return slices.ContainsFunc(r.Waits(), func(w engine.Wait) bool { return w.IsForWorkloads() && slices.Contains(names, w.Entry) })
}

// ApprovalLines say what an approval lets pass.
func ApprovalLines(a review.Approval) (lines []string) {
	for _, w := range a.Waits {
		if w.Entry == "" {
			lines = append(lines, fmt.Sprintf("Approved. The rollout goes on in %s, whatever the state of its workloads.", DomainName(w.Domain)))
		}
	}
	if len(a.Machines) > 0 {
		lines = append(lines, "Approved. These Machines may now be deleted, with the data on their local volumes: "+words.List(a.Machines))
	}
	return lines
}
