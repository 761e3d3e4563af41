package plan

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/gate"
	"github.com/capi-faultline/faultline/internal/status"
)

// realEdit is an edit of a Cluster whose Machines a management cluster has told.
type realEdit struct {
	remote        *remote
	live          *cluster.Live
	old, now      *outcome
	before, after map[string]*group
	// declared are the entries as they will be.
	declared map[string]entries.Entry
	// loosened names the settings with which the edit lets go what has been waiting.
	loosened []string
}

// nameMachines works out, for each MachineDeployment that exists, which of its Machines the edit costs.
func (c *clusterPlan) nameMachines(ctx context.Context, r *remote, old *outcome) {
	e := realEdit{
		remote: r, live: cluster.NewLive(c.earlier.Object, old.real.live, time.Now(), engine.DefaultStuckAfter), old: old, now: c.outcome,
		before: old.groups(), after: c.outcome.groups(), declared: entries.ByName(c.outcome.state().Entries()), loosened: loosened(old.state(), c.outcome.state()),
	}
	for _, name := range e.live.EntriesWithMachines() {
		i := slices.IndexFunc(c.Changes, func(row change) bool { return row.Kind == status.MachineDeployment && row.Name == name })
		if i < 0 {
			// A move that is under way removes it.
			i, c.Changes = len(c.Changes), append(c.Changes, change{Kind: status.MachineDeployment, Name: name, Action: unchanged})
		}
		if md := e.live.Deployment(name); md != nil {
			e.name(ctx, &c.Changes[i], md)
		}
	}
	c.setChanges(c.Changes)
}

// loosened compares what holds a rollout or a move back.
func loosened(old, now *cluster.State) (settings []string) {
	was, is := old.RolloutPolicy(), now.RolloutPolicy()
	before, after := old.Layout.Rollout, now.Layout.Rollout
	for name, looser := range map[string]bool{
		"rollout.approval":         was.NeedsApproval && !is.NeedsApproval || was.FirstNeedsApproval && !is.FirstNeedsApproval,
		"rollout.soakSeconds":      is.Soak < was.Soak,
		"rollout.waitForWorkloads": was.WaitsForWorkloads && !is.WaitsForWorkloads,
		"rollout.checks":           len(before.Checks) > 0 && !reflect.DeepEqual(before.Checks, after.Checks),
		"rollout.windows":          len(before.Windows) > 0 && !reflect.DeepEqual(before.Windows, after.Windows),
		"rollout.freezes":          len(before.Freezes) > 0 && !reflect.DeepEqual(before.Freezes, after.Freezes),
		"rollout.after":            before.After != nil && !reflect.DeepEqual(before.After, after.After),
		"the end of the pause":     cluster.PauseOf(old.Cluster) != nil && cluster.PauseOf(now.Cluster) == nil,
	} {
		if looser {
			settings = append(settings, name)
		}
	}
	slices.Sort(settings)
	return settings
}

func (e realEdit) name(ctx context.Context, row *change, md *engine.Deployment) {
	before, after, entry := e.before[row.Name], e.after[row.Name], e.declared[row.Name]
	if row.Action == kept || after != nil && after.onDelete && len(row.Causes) > 0 {
		return
	}
	size := func(g *group) int32 {
		if g == nil {
			return 0
		}
		return int32(g.count.Most)
	}
	staying, surplus := gate.Split(md, size(after))
	isChosen := len(staying) > 0 && len(surplus) > 0 && e.isOrdered(entry, staying[len(staying)-1], surplus[0])
	// What a move that is under way gives up anyway is not the edit's doing, unless that lets it go sooner.
	if _, anyway := gate.Split(md, size(before)); len(e.loosened) == 0 {
		surplus = surplus[:max(0, len(surplus)-len(anyway))]
	}
	released := e.released(row.Name, before, after)
	rolls, stays := len(row.Causes) > 0 && !slices.Equal(row.Causes, released), ""
	if rolls && e.now.state().HasGate(entry) {
		stays = e.revertedSet(ctx, row.Name, before, after)
	}
	outdated := slices.DeleteFunc(slices.Clone(staying), func(m engine.Machine) bool {
		if rolls {
			return stays != "" && m.Set == stays
		}
		return len(released) == 0 || !m.Outdated
	})
	if rolls && after != nil && e.now.state().TakesTurns(entry) && e.now.state().Layout.IsEvacuated(after.domain) {
		row.Totals.Replaced.Least, row.Machines, row.DependsOnLive = 0, nil, "once the evacuation has ended"
	}
	if dependsOnMore := rolls && row.DependsOnLive != "" && after != nil && !after.manual; dependsOnMore {
		return
	}

	var waits int64
	if after != nil && after.manual {
		isUnmarked := func(m engine.Machine) bool { return !m.Marked }
		waits = int64(len(outdated))
		outdated, surplus = slices.DeleteFunc(outdated, isUnmarked), slices.DeleteFunc(surplus, isUnmarked)
		waits -= int64(len(outdated))
	} else {
		row.DependsOnLive = ""
	}
	row.Totals.Replaced, row.Totals.Deleted, row.Totals.Waiting = exactly(len(outdated)), exactly(len(surplus)), waits
	row.Disruptive, row.Machines = row.Totals.disruptive(), nil
	if len(outdated) == len(staying) || len(surplus) == 0 || isChosen {
		for _, m := range slices.Concat(outdated, surplus) {
			row.Machines = append(row.Machines, m.Name)
		}
	}
	switch {
	case rolls && !row.Disruptive && waits == 0:
		row.Action, row.DependsOnLive = unchanged, "its Machines have that already"
	case !rolls && len(outdated) > 0:
		row.Action, row.Causes = replaced, released
	case !rolls && len(released) > 0 && row.Action == replaced:
		row.Action, row.Causes = unchanged, nil
	case row.Action == unchanged && len(surplus) > 0:
		row.Action, row.Causes = deleted, e.loosened
	}
}

// isOrdered reports whether it is certain that one Machine goes before another. Under the order Random, and between two of the same second, chance decides.
func (e realEdit) isOrdered(entry entries.Entry, stays, goes engine.Machine) bool {
	order := e.now.rendered.workers[entry.Name].Object.Spec.Deletion.Order
	byAge := order == clusterv1.NewestMachineSetDeletionOrder || order == clusterv1.OldestMachineSetDeletionOrder
	return goes.Marked && !stays.Marked || goes.StandIn && !stays.StandIn || byAge && !goes.CreatedAt.Equal(stays.CreatedAt)
}

// released says why an entry's outdated Machines, which have been waiting, now go or go sooner. It is empty if they do not.
func (e realEdit) released(name string, before, after *group) []string {
	was, is := entries.ByName(e.old.state().Entries())[name], e.declared[name]
	old, now := e.old.state(), e.now.state()
	switch {
	case before == nil || after == nil || after.manual || after.onDelete || after.leaving:
		return nil
	case before.manual:
		return []string{"machineDeletion"}
	case before.onDelete:
		return []string{"rollout.strategy.type"}
	case now.TakesTurns(is) && now.Layout.IsEvacuated(after.domain):
		return nil
	case before.leaving, old.TakesTurns(was) && old.Layout.IsEvacuated(after.domain):
		return []string{"the pool's return to " + after.domain}
	case old.HasGate(was) && !now.HasGate(is):
		return []string{"rollout.strategy"}
	case now.TakesTurns(is):
		return e.loosened
	}
	return nil
}

// revertedSet names the MachineSet whose templates the edit goes back to, or returns "". As in the controller, the largest wins.
func (e realEdit) revertedSet(ctx context.Context, entry string, before, after *group) (name string) {
	md, largest := e.live.DeploymentOf(entry), int32(0)
	if before == nil || after == nil || before.comparedFields["version"] != after.comparedFields["version"] || after.rolloutAfter.After(before.rolloutAfter) {
		return ""
	}
	edited, current := differences(nil, "", before.comparedFields, after.comparedFields), e.templatesOf(ctx, md.Namespace, md.Spec.Template.Spec)
	for _, set := range e.live.SetsOf(entry) {
		if *set.Spec.Replicas <= largest || !cluster.OnlyTemplatesDiffer(set, md, e.live.Now) {
			continue
		}
		// The stored templates have their providers' defaults, so only what the edit changes is compared.
		own := e.templatesOf(ctx, md.Namespace, set.Spec.Template.Spec)
		remaining := differences(nil, "", own, after.comparedFields)
		if slices.Equal(differences(nil, "", current, own), edited) && !slices.ContainsFunc(edited, func(path string) bool { return isAmong(path, remaining) }) {
			name, largest = set.Name, *set.Spec.Replicas
		}
	}
	return name
}

// isAmong reports whether a dotted path is one of some, or lies above or below one.
func isAmong(path string, paths []string) bool {
	return slices.ContainsFunc(paths, func(other string) bool {
		return strings.HasPrefix(path+".", other+".") || strings.HasPrefix(other, path+".")
	})
}

// templatesOf reads a MachineSet's or a MachineDeployment's templates as a group's comparedFields. One that cannot be read is left out, and so equals none.
func (e realEdit) templatesOf(ctx context.Context, namespace string, spec clusterv1.MachineSpec) map[string]any {
	g := &group{comparedFields: map[string]any{}}
	for _, ref := range []clusterv1.ContractVersionedObjectReference{spec.InfrastructureRef, spec.Bootstrap.ConfigRef} {
		template, _ := e.remote.reader.Referenced(ctx, namespace, ref)
		addTemplate(g, template)
	}
	return g.comparedFields
}
