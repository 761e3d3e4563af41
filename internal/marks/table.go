package marks

import (
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/pkg/api"
)

// Table holds every mark. After changing it, run make generate release-manifests.
var Table = []Mark{
	{Key: Format, On: OnCluster, Derived: true, Watched: true,
		Meaning: "The version of the [stored format](#formats), on a Cluster that has pools, an evacuation or another of faultline's marks"},
	{Key: api.EvacuateAnnotation, On: OnCluster, Watched: true, Stays: true,
		Meaning: "The [evacuated](evacuation.md#where-it-is-stored) domains. You may write this one yourself"},
	{Key: Terms, On: OnCluster, Derived: true, Watched: true, Stays: true,
		Meaning: "JSON: each evacuated domain's [terms](evacuation.md#terms) `until`, `reason`, `giveUpWorkers` and `keepControlPlane`, and `by`, which is `hand` or `faultline` unless a manifest has begun it. " +
			"A write that lacks the annotation keeps it"},
	{Key: Shares, On: OnCluster, Derived: true, Watched: true,
		Meaning: "JSON, from the start of an evacuation until the pool is back: each pool's `share` in each domain. An autoscaled pool also has its `machines` there, those `made` since, and on the way back a `ceiling`"},
	{Key: Returning, On: OnCluster, Derived: true, Watched: true, Stays: true,
		Meaning: "The domains whose evacuation has ended, until they have been healthy for a minute"},
	{Key: Ended, On: OnCluster,
		Meaning: "JSON: the `domains` whose evacuation has ended, `by` whom and `at` what time. faultline removes it once it has written the Event"},
	{Key: Turn, On: OnCluster, Derived: true, Watched: true,
		Meaning: "JSON: the `domain` whose turn it is, its [`stage`](architecture.md#turns), `since` when, and when it `ended` rolling"},
	{Key: RolloutPaused, On: OnCluster,
		Meaning: "`faultline rollout pause` has stopped the rollout"},
	{Key: Approved, On: OnCluster, Derived: true,
		Meaning: "The turn that `faultline rollout approve` has approved"},
	{Key: OwnConcurrency, On: OnCluster, Derived: true, Watched: true,
		Meaning: "Your own `upgrade-concurrency`, or empty, while faultline has [raised it](rollouts.md#version-upgrades). The raised value has a leading zero"},
	{Key: Redefined, On: OnCluster, Derived: true, Stays: true,
		Meaning: "The domains whose `nutanix` field has changed, until their control-plane Machines are replaced"},
	{Key: Follows, On: OnCluster, Derived: true, Stays: true,
		Meaning: "You have edited the domains of a control plane of k3s, or on Metal3 or Scaleway, so faultline may rebalance it"},

	{Key: api.PoolLabel, On: OnEntry, Label: true, OfPool: true,
		Meaning: "The pool that generates the entry"},
	{Key: api.DomainAnnotation, On: OnEntry,
		Meaning: "The entry's domain, for the hooks. It is empty if the provider chooses while other workers are patched"},
	{Key: api.DomainFromAnnotation, On: OnEntry,
		Meaning: "Where faultline took `failureDomain` from: the `override`, the `variable`, the `class` or the `pool`. A leaving or kept entry has `leaving`"},
	{Key: MachineSpec, On: OnEntry, Stays: true,
		Meaning: "`\"false\"` keeps the domain's `machineSpec` out of the entry's template"},
	{Key: Move, On: OnEntry, OfPool: true, Passing: true,
		Meaning: "JSON, while the pool moves: the entry's [`phase`](architecture.md#the-pool-engine) and `target`, the `size` that the pool keeps, and `since` when. A kept entry has only the phase"},
	{Key: Spill, On: OnEntry, OfPool: true, Passing: true,
		Meaning: "JSON, while the pool [spills](pools.md#spill-over): since when the domain is `short` and how many machines it `had` then; how many have `spilled` and `since` when; " +
			"the `extra` machines that it makes for others, and an autoscaled entry's `base` size without them"},
	{Key: MachineDeletion, On: OnEntry, OfPool: true,
		Meaning: "`Manual`: the entry's Machines [go only by name](pools.md#machines-that-go-only-by-name). An entry keeps it when another pool replaces its own"},
	{Key: WantedSize, On: OnEntry, OfPool: true, Passing: true,
		Meaning: "JSON: the `min` and `max` that the pool wants, while the entry is larger so that it loses no Machine or the wrong one"},
	{Key: Replacement, On: OnEntry, OfPool: true, Passing: true,
		Meaning: "JSON: the `machine` that is being [replaced](pools.md#replacing-one-machine), the `phase`, the entry's `size` without the new Machine, and `since` when"},
	{Key: OnDelete, On: OnEntry, OfPool: true,
		Meaning: "The entry's `OnDelete` strategy is part of faultline's [gate](architecture.md#gates), and not yours"},
	{Key: clusterv1.MachineSkipRemediationAnnotation, On: OnEntry, Borrowed: true, OfPool: true,
		Meaning: "Health checks pass over the entry's Machines, because they go only by name"},
	{Key: clusterv1.ClusterTopologyDeferUpgradeAnnotation, On: OnEntry, Borrowed: true,
		Meaning: "The entry takes no turns, and [waits for its upgrade](rollouts.md#version-upgrades)"},

	{Key: Paused, On: OnDeployment,
		Meaning: "When faultline set `spec.paused`, which is its [gate](architecture.md#gates). It never removes a pause that lacks this mark"},

	{Key: Replace, On: OnMachine,
		Meaning: "When `faultline replace` was run for this Machine. Remove it to cancel that"},
	{Key: Held, On: OnMachine,
		Meaning: "Why health checks pass over the Machine: its `Domain` is [held](outages.md), or its pool's [`Limit`](pools.md#health-checks) is reached"},
	{Key: clusterv1.MachineSkipRemediationAnnotation, On: OnMachine, Borrowed: true,
		Meaning: "It comes and goes with `…/held`"},
	{Key: StandIn, On: OnMachine,
		Meaning: "An evacuation has made the Machine, so its end deletes this one and no other"},
	{Key: clusterv1.DeleteMachineAnnotation, On: OnMachine, Borrowed: true,
		Meaning: "faultline is having this Machine deleted"},
	{Key: api.StorageGroupLabel, On: OnMachine, Label: true,
		Meaning: "The Machine's storage group. Cluster API copies it to the Node"},
	{Key: api.DomainLabel, On: OnMachine, Label: true,
		Meaning: "The Machine's domain, with `labelNodes`. Cluster API copies it to the Node"},

	{Key: api.RebalancingAnnotation, On: OnControlPlane,
		Meaning: "The domains over which faultline is spreading it. The mark stays after a replacement that did not help"},
	{Key: Replacing, On: OnControlPlane,
		Meaning: "JSON: the [replacement](day-two.md#rebalancing-the-control-plane) under way, with its `phase`, its `machine`, its start and the `rollout.after` to put back"},

	{Key: api.DerivedFromLabel, On: OnClusterClass, Label: true,
		Meaning: "The name of a derived ClusterClass's base"},
	{Key: api.DomainsAnnotation, On: OnDevCluster,
		Meaning: "Its domains as JSON, since the in-memory backend has no field for them"},
}
