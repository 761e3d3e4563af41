package workload

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
)

// Answer looks into a Cluster's workload cluster, and returns the Report that is to follow the stored one.
// If that fails, the Report says so, and lets nothing go but what the user has approved.
func Answer(ctx context.Context, connect Connect, object *clusterv1.Cluster, q Question) Report {
	if q.IsEmpty() {
		return Report{}
	}
	stored := ReportOf(object)
	r := stored.carriedOver(q)
	found, err := look(ctx, connect, client.ObjectKeyFromObject(object), q, r.Baseline)
	r.At, r.Unseen = time.Now().UTC().Truncate(time.Second), WhyUnseen(err)
	if r.Unseen == NoAccess {
		found = q.withoutAccess()
	}
	r.answerCheck(q, found)
	r.answerVolumes(q, found, stored)

	waitsForMachine := slices.ContainsFunc(slices.Collect(maps.Keys(q.Going)), func(name string) bool {
		state := r.VolumesOf(name, r.At)
		return state != engine.MayGo && state != engine.Approved
	})
	if waitsForMachine || !r.Passed {
		r.Since = cmp.Or(r.Since, r.At)
	} else {
		r.Since = time.Time{}
	}
	return r
}

// carriedOver returns what must be remembered of a Report for the next question.
func (r Report) carriedOver(q Question) Report {
	next := Report{Check: q.Check, Machines: map[string]engine.Volumes{}}
	if r.Check == q.Check {
		next.Since, next.Approved = r.Since, r.Approved
	}
	sameTurn := q.Check.When != "" && r.Check.When != "" && r.Check.Domain == q.Check.Domain
	if sameTurn && q.Check.When != rollout.BeforeTurn {
		next.Baseline = r.Baseline
	}
	// An approval lasts while its Machine is about to go, and through a pause of its turn.
	if sameTurn && q.Check.When == rollout.DuringTurn {
		maps.Copy(next.Machines, r.Machines)
	}
	for name := range q.Going {
		next.Machines[digest(name)] = r.Machines[digest(name)]
	}
	maps.DeleteFunc(next.Machines, func(_ string, state engine.Volumes) bool { return state != engine.Approved })
	return next
}

// sight is what one look has found.
type sight struct {
	findings []Finding
	baseline Baseline
	// local holds a local volume of each Node that has one.
	local map[string]Finding
}

// look reads only what the question needs, and does not connect for one that needs nothing.
func look(ctx context.Context, connect Connect, cluster client.ObjectKey, q Question, baseline Baseline) (found sight, err error) {
	asksOfWorkloads := q.asksOfWorkloads() && len(q.Nodes)+len(q.Checks)+len(baseline) > 0
	if !asksOfWorkloads && len(q.Going) == 0 {
		return sight{baseline: Baseline{}}, nil
	}
	c, err := connect(ctx, cluster)
	if err != nil {
		return sight{}, err
	}
	s, nodes := &snapshot{reader: c}, sets.New(q.Nodes...)
	if len(q.Going) > 0 {
		if found.local, err = s.localVolumes(ctx, slices.Collect(maps.Values(q.Going))); err != nil {
			return sight{}, err
		}
	}
	if !asksOfWorkloads {
		found.baseline = Baseline{}
		return found, nil
	}
	if err := s.readWorkloads(ctx); err != nil {
		return sight{}, err
	}
	if found.findings, err = failingChecks(ctx, c, q.Checks); err != nil {
		return sight{}, err
	}
	if q.Check.When == rollout.BeforeTurn {
		found.findings, found.baseline = append(found.findings, s.shortElsewhere(nodes, sets.New(q.Removed...))...), s.baseline(nodes)
	} else {
		found.findings = append(found.findings, s.notRecovered(nodes, baseline)...)
	}
	return found, nil
}

// withoutAccess leaves the decision to the Machines. Only a check cannot pass unread, since the user has asked for it.
func (q Question) withoutAccess() (found sight) {
	for _, check := range q.Checks {
		found.findings = append(found.findings, checkFinding(CheckUnread, check))
	}
	return found
}

func (r *Report) answerCheck(q Question, found sight) {
	r.Passed = !q.asksOfWorkloads() || r.Approved || !r.IsBlind() && len(found.findings) == 0
	if !r.Passed {
		r.Findings = first(found.findings)
	} else if r.Check.When == rollout.BeforeTurn {
		r.Baseline = found.baseline
	}
}

func (r *Report) answerVolumes(q Question, found sight, stored Report) {
	var volumes []Finding
	for name, node := range q.Going {
		key := digest(name)
		volume, isLocal := found.local[node]
		switch {
		case r.Machines[key] == engine.Approved:
		case isLocal:
			r.Machines[key], volumes = engine.HasLocalVolume, append(volumes, volume)
		case !r.IsBlind():
			r.Machines[key] = engine.MayGo
		case stored.Machines[key] == engine.HasLocalVolume:
			// A volume does not stop holding its Machine because it can no longer be seen.
			r.Machines[key] = engine.HasLocalVolume
			volumes = append(volumes, slices.DeleteFunc(slices.Clone(stored.Volumes), func(f Finding) bool { return f.Node != node })...)
		}
	}
	r.Volumes = first(volumes)
}
