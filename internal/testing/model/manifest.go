package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Manifest is what the user has written down.
type Manifest struct {
	placement   api.Placement
	handWritten []entries.Entry
	evacuated   []string
	// automatic is the one of them that faultline has evacuated, and that the user has not written down.
	automatic string
	// terms is nil until an evacuation has had any.
	terms evacuation.Terms
	// patch counts the upgrades.
	patch int
	// concurrency is the user's upgrade-concurrency, if any.
	concurrency  string
	class        string
	controlPlane clusterv1.ControlPlaneTopology
}

func newManifest() Manifest {
	return Manifest{class: ours, placement: api.Placement{FailureDomains: []api.FailureDomain{{Name: "a"}, {Name: "b"}, {Name: "c"}}}}
}

func (m Manifest) clone() Manifest {
	m.placement.FailureDomains, m.placement.WorkerPools = slices.Clone(m.placement.FailureDomains), slices.Clone(m.placement.WorkerPools)
	m.handWritten, m.evacuated, m.terms = slices.Clone(m.handWritten), slices.Clone(m.evacuated), maps.Clone(m.terms)
	return m
}

// edit makes one change. A SIZE is 6, 2..6 for the autoscaler's bounds, or for a pool 2each. The edits are:
//
//	pool NAME [SIZE] [in=D,D|in=all] [replaces=NAME,NAME]   add or change a pool
//	pool NAME [spill=SECONDS] [weight=D:N] [entry=D:NAME]   the last two with nothing after the colon remove that
//	pool NAME [manual|automatic] [ondelete|rolling] [atonce|inturn]   its machineDeletion, its entries' strategy, and its own rollout
//	pool NAME [limit=N] [inflight=N] [oldest]               its health check's limits, and its order of deletion
//	storage                                                 turn storage groups on
//	weigh D N                                               give a domain a weight
//	entry NAME SIZE|byclass [in=D|via=D]                    write an entry by hand, with its domain as a field or a variable
//	drop NAME, rename POOL NAME
//	declare D, undeclare D, evacuate D [keep|giveup] [drain] [for=SECONDS], undo D
//	on-failure ACTION [SECONDS]                             set onDomainFailure
//	gate [order=D,D] [soak=SECONDS] [manual], ungate       roll one domain at a time, or all at once
//	gate [check] [blind]                                    the same with one of rollout.checks, or without waitForWorkloads
//	gate each                                               the same with the approval BeforeEachDomain
//	window HH:MM DURATION [ZONE], freeze TIME TIME          add a daily window, or a freeze; a TIME may be a duration from now
//	after SECONDS                                           roll after the staging Cluster, with this soak
//	upgrade, concurrency N, leave (for a ClusterClass without faultline), revert (the last write)
func (m *Manifest) edit(words []string) {
	verb, name := words[0], strings.Join(words[1:min(2, len(words))], "")
	p := &m.placement
	switch verb {
	case "pool":
		if m.pool(name) == nil {
			p.WorkerPools = append(p.WorkerPools, api.WorkerPool{Name: name, Class: "worker", Replicas: new(int32(3))})
		}
		for _, word := range words[2:] {
			editPool(m.pool(name), word)
		}
	case "entry":
		m.handWritten = append(slices.DeleteFunc(m.handWritten, named(name)), newEntry(name, words[2:]))
	case "drop":
		m.handWritten = slices.DeleteFunc(m.handWritten, named(name))
		p.WorkerPools = slices.DeleteFunc(p.WorkerPools, func(p api.WorkerPool) bool { return p.Name == name })
	case "rename":
		if renamed := m.pool(name); renamed != nil {
			renamed.Name, renamed.Replaces = words[2], name
		}
	case "declare", "undeclare":
		p.FailureDomains = slices.DeleteFunc(p.FailureDomains, func(d api.FailureDomain) bool { return d.Name == name })
		if verb == "declare" {
			p.FailureDomains = append(p.FailureDomains, api.FailureDomain{Name: name})
		}
	case "weigh":
		if i := slices.IndexFunc(p.FailureDomains, func(d api.FailureDomain) bool { return d.Name == name }); i >= 0 {
			p.FailureDomains[i].Weight = new(number(words[2]))
		}
	case "evacuate":
		m.evacuate(name, words[2:])
	case "undo":
		m.undo(name)
	case "on-failure":
		p.OnDomainFailure = api.OnDomainFailure{Action: api.DomainFailureAction(name), AfterSeconds: number(append(words, "300")[2])}
	case "gate":
		p.Rollout = newRollout(words[1:])
	case "ungate":
		p.Rollout = api.Rollout{Strategy: api.AllAtOnce}
	case "window", "freeze", "after":
		editSchedule(&p.Rollout, verb, words[1:])
	case "storage":
		p.EnableStorageGroups = new(true)
		for i := range p.FailureDomains {
			p.FailureDomains[i].StorageGroup = int32(i + 1)
		}
	case "upgrade":
		m.patch++
	case "concurrency":
		m.concurrency = name
	case "leave":
		m.class, m.placement = foreign, api.Placement{}
	default:
		panic("unknown edit " + verb)
	}
}

func named(name string) func(entries.Entry) bool {
	return func(e entries.Entry) bool { return e.Name == name }
}

func number(text string) int32 {
	n, err := strconv.ParseInt(text, 10, 32)
	utilruntime.Must(err)
	return int32(n)
}

func editPool(p *api.WorkerPool, word string) {
	switch key, value, _ := strings.Cut(word, "="); {
	case word == "in=all":
		p.FailureDomains = nil
	case word == "manual":
		p.MachineDeletion = api.ManualDeletion
	case word == "automatic":
		p.MachineDeletion = api.AutomaticDeletion
	case word == "ondelete":
		p.MachineDeployment.Rollout.Strategy.Type = clusterv1.OnDeleteMachineDeploymentStrategyType
	case word == "rolling":
		p.MachineDeployment.Rollout.Strategy.Type = clusterv1.RollingUpdateMachineDeploymentStrategyType
	case word == "atonce":
		p.Rollout.Strategy = api.AllAtOnce
	case word == "inturn":
		p.Rollout.Strategy = api.OneDomainAtATime
	case word == "oldest":
		p.MachineDeployment.Deletion.Order = clusterv1.OldestMachineSetDeletionOrder
	case key == "limit":
		p.MachineDeployment.HealthCheck.Remediation.TriggerIf.UnhealthyLessThanOrEqualTo = new(intstr.Parse(value))
	case key == "inflight":
		p.MachineDeployment.HealthCheck.Remediation.MaxInFlight = new(intstr.Parse(value))
	case key == "in":
		p.FailureDomains = strings.Split(value, ",")
	case key == "spill":
		p.SpillOverAfterSeconds = number(value)
	case key == "weight" || key == "entry":
		name, value, _ := strings.Cut(value, ":")
		d := placement.PerDomain(p, name)
		if d.Name = name; key == "entry" {
			d.Entry = value
		} else if d.Weight = nil; value != "" {
			d.Weight = new(number(value))
		}
		p.PerDomain = slices.DeleteFunc(slices.Clone(p.PerDomain), func(other api.PoolDomain) bool { return other.Name == name })
		if d.Entry != "" || d.Weight != nil {
			p.PerDomain = append(p.PerDomain, d)
		}
	case key == "replaces":
		p.Replaces = value
	default:
		p.Replicas, p.ReplicasPerDomain, p.Autoscaling = nil, nil, nil
		if least, most, bounded := strings.Cut(word, ".."); bounded {
			p.Autoscaling = &api.Autoscaling{Min: number(least), Max: number(most)}
		} else if each, perDomain := strings.CutSuffix(word, "each"); perDomain {
			p.ReplicasPerDomain = new(number(each))
		} else {
			p.Replicas = new(number(word))
		}
	}
}

func newRollout(words []string) api.Rollout {
	r := api.Rollout{Strategy: api.OneDomainAtATime}
	for _, word := range words {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "order":
			r.Order = strings.Split(value, ",")
		case "soak":
			r.SoakSeconds = number(value)
		case "manual":
			r.Approval = api.Manual
		case "each":
			r.Approval = api.BeforeEachDomain
		case "check":
			r.Checks = []api.RolloutCheck{{APIVersion: "example.com/v1", Kind: "Database", Namespace: namespace, Name: "main", Condition: "Ready"}}
		case "blind":
			r.WaitForWorkloads = new(false)
		}
	}
	return r
}

func newEntry(name string, words []string) entries.Entry {
	e := entries.Entry{Name: name, Class: "worker"}
	for _, word := range words {
		key, value, _ := strings.Cut(word, "=")
		switch least, most, bounded := strings.Cut(word, ".."); {
		case key == "in":
			e.FailureDomain = value
		case key == "via":
			e.Variables.Overrides = []clusterv1.ClusterVariable{variable(api.FailureDomainVariable, value)}
		case word == "byclass":
			e.Class = boundedClass
		case bounded:
			e.Metadata.Annotations = map[string]string{clusterv1.AutoscalerMinSizeAnnotation: least, clusterv1.AutoscalerMaxSizeAnnotation: most}
		default:
			e.Replicas = new(number(word))
		}
	}
	return e
}

func variable[T any](name string, value T) clusterv1.ClusterVariable {
	return clusterv1.ClusterVariable{Name: name, Value: apiextensionsv1.JSON{Raw: encode(value)}}
}

func encode[T any](value T) []byte {
	data, err := json.Marshal(value)
	utilruntime.Must(err)
	return data
}

func (m Manifest) pool(name string) *api.WorkerPool {
	if i := slices.IndexFunc(m.placement.WorkerPools, func(p api.WorkerPool) bool { return p.Name == name }); i >= 0 {
		return &m.placement.WorkerPools[i]
	}
	return nil
}

func hasOnDelete(p *api.WorkerPool) bool {
	return p.MachineDeployment.Rollout.Strategy.Type == clusterv1.OnDeleteMachineDeploymentStrategyType
}

func (m Manifest) isManual(p *api.WorkerPool) bool {
	byDefault := p.Autoscaling == nil && (hasOnDelete(p) || m.placement.EnableStorageGroups != nil)
	return p.MachineDeletion == api.ManualDeletion || p.MachineDeletion == "" && byDefault
}

func (m Manifest) hasGate(p *api.WorkerPool) bool {
	return cmp.Or(p.Rollout.Strategy, m.placement.Rollout.Strategy) != api.AllAtOnce || hasOnDelete(p) || m.isManual(p)
}

// getsNoTurn reports whether a MachineDeployment's outdated Machines stay, although the user follows status's advice. p is nil for a hand-written one.
func (m Manifest) getsNoTurn(d *deployment, p *api.WorkerPool) bool {
	if p == nil {
		return m.keeps(d.domain())
	}
	return !m.isManual(p) && (hasOnDelete(p) || m.keeps(d.domain()) || m.hasGate(p) && slices.Contains(m.evacuated, d.domain()))
}

// spares reports whether a MachineDeployment's failed Machines stay likewise.
func (m Manifest) spares(d *deployment, p *api.WorkerPool) bool {
	if p == nil {
		return m.keeps(d.domain())
	}
	return !m.isManual(p) && (m.keeps(d.domain()) || hasOnDelete(p) && d.outdated())
}

// domains lists a pool's domains, evacuated or not.
func (m Manifest) domains(p *api.WorkerPool) []string {
	names := slices.Clone(p.FailureDomains)
	if names == nil {
		for _, d := range m.placement.FailureDomains {
			names = append(names, d.Name)
		}
	}
	return names
}

func (m Manifest) isWeighted(p *api.WorkerPool) bool {
	return slices.ContainsFunc(m.placement.FailureDomains, func(d api.FailureDomain) bool { return placement.Weight(p, d.Name, &d) != placement.DefaultWeight })
}

// usable lists the domains that a pool is to be in. It is empty for one that has nowhere to go.
func (m Manifest) usable(p *api.WorkerPool) []string {
	return slices.DeleteFunc(m.domains(p), func(d string) bool { return p.ReplicasPerDomain == nil && slices.Contains(m.evacuated, d) })
}

// size is the most machines that a pool is to have.
func (m Manifest) size(p *api.WorkerPool) int32 {
	return ptr.Deref(p.Replicas, 0) + ptr.Deref(p.ReplicasPerDomain, 0)*int32(len(m.domains(p))) + ptr.Deref(p.Autoscaling, api.Autoscaling{}).Max
}

func (m Manifest) version() string { return fmt.Sprint("v1.34.", m.patch) }

// annotations has every key that a manifest can hold, with "" for those that it does not.
func (m Manifest) annotations() map[string]string {
	written := slices.DeleteFunc(slices.Clone(m.evacuated), func(domain string) bool { return domain == m.automatic })
	annotations := map[string]string{api.EvacuateAnnotation: strings.Join(written, ","), clusterv1.ClusterTopologyUpgradeConcurrencyAnnotation: m.concurrency}
	if m.terms != nil {
		annotations[marks.Terms] = m.terms.String()
	}
	return annotations
}

func (m Manifest) object() *clusterv1.Cluster {
	c := &clusterv1.Cluster{
		TypeMeta:   metav1.TypeMeta{APIVersion: clusterv1.GroupVersion.String(), Kind: clusterv1.ClusterKind},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: clusterName, Annotations: m.annotations()},
	}
	maps.DeleteFunc(c.Annotations, func(_, value string) bool { return value == "" })
	t := &c.Spec.Topology
	t.ClassRef.Name, t.Version, t.ControlPlane = m.class, m.version(), m.controlPlane
	if m.class == ours {
		t.Variables = []clusterv1.ClusterVariable{variable(api.PlacementVariable, m.placement)}
	}
	for _, e := range m.handWritten {
		t.Workers.MachineDeployments = append(t.Workers.MachineDeployments, *e.DeepCopy())
	}
	return c
}
