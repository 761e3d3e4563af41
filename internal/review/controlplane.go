package review

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/controlplane"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/patches"
	"github.com/capi-faultline/faultline/pkg/api"
)

// reviewControlPlane applies the rules about a write's effect on the control plane, and forecasts it.
func (o *Outcome) reviewControlPlane(ctx context.Context, r kube.Reader, old *cluster.State, mode Mode) error {
	t := o.Topology
	o.warnOfQuirks(old)
	if old == nil {
		return nil
	}
	redefined, err := o.followRedefinitions(ctx, r, old)
	if err != nil {
		return err
	}
	moved := !slices.Equal(old.Layout.ControlPlane, t.Layout.ControlPlane)
	if mode != Judge {
		follows := old.Cluster.Annotations[marks.Follows]
		if moved && controlplane.NewlyMovable(t) != "" {
			follows = "true"
		}
		t.SetMark(marks.Follows, follows)
		t.SetMark(marks.Redefined, strings.Join(redefined, ","))
	}
	s := o.ControlPlane()
	o.Verdict.Destructive = o.Verdict.Destructive || moved && s.Quirks.BalancesByCount
	o.Verdict.Refusals = append(o.Verdict.Refusals, slices.Concat(s.CheckBalancer(old), s.CheckQuorum(old))...)
	o.Forecast = s.Forecast(old, o.Redefinition.edited)
	return nil
}

func (o *Outcome) warnOfQuirks(old *cluster.State) {
	s, l, before := o.ControlPlane(), o.Topology.Layout, &placement.Layout{}
	if old != nil {
		before = old.Layout
	}
	declares := !sets.New(before.Eligible()...).HasAll(l.Eligible()...)
	if s.Limits.Lagging != "" && s.Lever() != controlplane.Hosted && (declares || s.Quirks.KeepsDomains && !slices.Equal(before.ControlPlane, l.ControlPlane)) {
		o.Verdict.Warnings = append(o.Verdict.Warnings, s.Limits.Lagging)
	}
	if s.Quirks.Caveat != "" && !sets.New(before.DomainNames()...).HasAll(l.DomainNames()...) {
		o.Verdict.Warnings = append(o.Verdict.Warnings, s.Quirks.Caveat)
	}
	overlaid := slices.ContainsFunc(l.FailureDomains, func(d api.FailureDomain) bool {
		was := before.Domain(d.Name)
		return was != nil && !reflect.DeepEqual(was.MachineSpec, d.MachineSpec)
	})
	if s.Quirks.Stalls != "" && old != nil && (overlaid || !reflect.DeepEqual(before.Class.MachineSpec, l.Class.MachineSpec)) {
		o.Verdict.Warnings = append(o.Verdict.Warnings, s.Quirks.Stalls)
	}
}

// ControlPlane describes the control plane as far as a review has read it.
func (o Outcome) ControlPlane() controlplane.Situation {
	s := controlplane.Situation{
		Topology: o.Topology, Limits: patches.Limits(o.Topology.Layout), Quirks: patches.Quirks(o.Topology.Layout),
		Members: o.Live.Members(), Stale: o.Redefinition.Stale, Undefined: o.Redefinition.Undefined, Patience: o.Patience,
		Unsteady: slices.Concat(o.Topology.Held, evacuation.Returning(o.Topology.Cluster)),
	}
	return s.WithRequests()
}
