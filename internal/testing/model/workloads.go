package model

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/marks"
)

// crashImage has Nodes that join, and Pods that never become ready.
const crashImage = "crash"

// workloadCluster is what runs on the Machines.
type workloadCluster struct {
	// noAccess is faultline's flag. The others are what a script has done to the cluster.
	noAccess, unreachable, checkIsFalse bool
	// replicas are those of the StatefulSet db, one for each of the domains a, b and c. It has none until a script asks for it.
	replicas []*replica
	// approved says that the user has passed a wait for the workloads since the last turn began.
	approved bool
	// queued says that the workload controller has been handed a request, and requeued that it has asked to be called again.
	queued, requeued bool
}

type replica struct {
	domain string
	// machine is nil while the replica is not scheduled.
	machine *machine
	// held keeps it from becoming ready once it has been scheduled anew.
	held, started bool
	// downSince and upSince are zero while it is ready, or is not.
	downSince, upSince time.Time
}

func (r *replica) ready() bool { return !r.upSince.IsZero() }

// doToWorkloads takes a script's step, and reports whether that is one for the workload cluster.
func (w *World) doToWorkloads(verb string, args []string) bool {
	switch c := &w.workloads; verb {
	case "database":
		c.replicas = []*replica{{domain: "a"}, {domain: "b"}, {domain: "c"}}
	case "hold", "release":
		for _, r := range c.replicas {
			r.held = r.domain == args[0] && verb == "hold" || r.domain != args[0] && r.held
		}
	case "crash":
		for _, r := range c.replicas {
			if r.domain == args[0] {
				r.held, r.started = true, false
			}
		}
	case "reachable", "unreachable":
		c.unreachable = verb == "unreachable"
	case "no-access":
		c.noAccess = true
	case "check":
		c.checkIsFalse = args[0] == "false"
	default:
		return false
	}
	return true
}

// doToNode binds a local volume on an entry's nth Node, or has the user cordon that.
func (w *World) doToNode(verb string, d *deployment, nth int) {
	machines := d.filter(func(m *machine) bool { return m.state == available })
	if len(machines) == 0 {
		return
	}
	if m := machines[nth%len(machines)]; verb == "volume" {
		m.hasVolume, m.keepsVolume = true, true
	} else if !m.cordoned {
		m.cordoned, m.cordonedByUser = true, true
	}
}

// mendWorkloads undoes whatever a script has broken there.
func (w *World) mendWorkloads() {
	w.workloads.unreachable, w.workloads.checkIsFalse = false, false
	for _, r := range w.workloads.replicas {
		r.held = false
	}
}

// schedule is the scheduler and the kubelets.
func (w *World) schedule() {
	for _, r := range w.workloads.replicas {
		if r.machine == nil || !r.machine.alive() {
			r.machine, r.started, r.upSince = w.schedulable(r.domain), false, time.Time{}
		}
		runs := r.machine != nil && r.machine.state == available && w.images[r.machine.set.build.template] != crashImage
		r.started = r.started || runs && !r.held
		if runs && r.started {
			r.upSince, r.downSince = cmp.Or(r.upSince, time.Now()), time.Time{}
		} else {
			r.upSince, r.downSince = time.Time{}, cmp.Or(r.downSince, time.Now())
		}
	}
}

// schedulable returns the newest Machine in a domain that takes Pods, or nil.
func (w *World) schedulable(domain string) *machine {
	for _, m := range slices.Backward(w.in(domain)) {
		if m.state == available && !m.cordoned {
			return m
		}
	}
	return nil
}

// look calls faultline's workload controller, as its requests and its requeues would.
func (w *World) look(timer bool) {
	if c := &w.workloads; c.queued || timer && c.requeued {
		c.queued = false
		result, err := w.faultline.Workloads.Reconcile(w.ctx, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: clusterName}})
		c.requeued = err != nil || !result.IsZero()
	}
}

// approveWorkloads is faultline rollout approve. It reports whether the workload cluster has held anything up.
func (w *World) approveWorkloads() bool {
	if w.stored.Annotations[marks.Workloads] == "" {
		return false
	}
	approval := w.survey().Approve()
	if len(approval.Waits) == 0 {
		return false
	}
	for _, name := range approval.Machines {
		_, m := w.machine(name)
		m.keepsVolume = false
	}
	w.workloads.approved = w.workloads.approved || approval.Report.Approved
	next := w.stored.DeepCopy()
	next.Annotations[marks.Workloads] = approval.Report.String()
	w.store(next)
	return true
}

func (w *World) waitsForWorkloads() bool {
	return ptr.Deref(w.manifest.placement.Rollout.WaitForWorkloads, true) && !w.workloads.noAccess
}

// releaseVolumes notes the Machines whose local volumes the user has given up, in any of the ways that there are.
func (w *World) releaseVolumes(d *deployment) {
	for _, m := range d.machines {
		if !m.keepsVolume {
			continue
		}
		leftToClusterAPI := w.manifest.pool(d.owner) == nil || !d.guarded && d.outdated()
		m.keepsVolume = w.waitsForWorkloads() && !leftToClusterAPI && !m.named() && !w.manifest.terms[d.domain()].GiveUpWorkers
	}
}

// checkTurnStart fails a turn that takes a replica of the database while another has been down for longer than a report is trusted.
func (w *World) checkTurnStart(before *clusterv1.Cluster) {
	was, is := cluster.TurnOf(before), cluster.TurnOf(w.stored)
	if is.Stage != rollout.Rolling || was.Stage == rollout.Rolling {
		return
	}
	excused := w.workloads.approved || was.Stage == rollout.Retrying || !w.waitsForWorkloads()
	w.workloads.approved = false
	isOld := func(since time.Time) bool { return !since.IsZero() && time.Since(since) > time.Minute }
	atStake := slices.ContainsFunc(w.workloads.replicas, func(r *replica) bool {
		if !isOld(r.upSince) {
			return false
		}
		// A turn goes by the entry's domain. An outdated Machine may still be in an earlier one.
		d, _ := w.machine(r.machine.object.Name)
		p := w.manifest.pool(d.owner)
		takesTurns := p != nil && w.manifest.hasGate(p) && !w.manifest.isManual(p) && !hasOnDelete(p) && !entries.IsManual(d.applied)
		return takesTurns && d.domain() == is.Domain && r.machine.set.build != d.build()
	})
	for _, r := range w.workloads.replicas {
		if !excused && atStake && r.domain != is.Domain && isOld(r.downSince) {
			w.failf("%s gets its turn while the database lacks its replica in %s", is.Domain, r.domain)
		}
	}
}

// checkCordons is for a World at rest.
func (w *World) checkCordons() {
	for _, d := range w.deployments {
		for _, m := range d.filter(func(m *machine) bool { return m.alive() && m.state != starting }) {
			wanted := m.cordonedByUser || slices.Contains(w.manifest.evacuated, m.set.build.domain) && !w.workloads.noAccess
			if m.cordoned != wanted {
				w.failf("%s has cordoned: %t", m.object.Name, m.cordoned)
			}
		}
	}
}

// Cordoned names the Machines whose Nodes are.
func (w *World) Cordoned() (names []string) {
	for _, d := range w.deployments {
		for _, m := range d.filter(func(m *machine) bool { return m.alive() && m.cordoned }) {
			names = append(names, m.object.Name)
		}
	}
	return names
}

// ReadyReplicas names the domains in which the database's replica is ready.
func (w *World) ReadyReplicas() (domains []string) {
	for _, r := range w.workloads.replicas {
		if r.ready() {
			domains = append(domains, r.domain)
		}
	}
	return domains
}
