package model

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	ctrladmission "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/workload"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Faultline is the parts of the product that a World calls.
type Faultline struct {
	Matches          Matcher
	Mutate, Validate ctrladmission.Handler
	Controller       reconcile.ObjectReconciler[*clusterv1.Cluster]
	Workloads        reconcile.Reconciler
}

// Parts are what those are made from.
type Parts struct {
	Cached, Live kube.Reader
	Writer       client.Client
	Connect      workload.Connect
	// EnqueueLook is the queue of the workload controller.
	EnqueueLook func(reconcile.Request)
	StuckAfter  engine.StuckAfter
}

// Wiring puts a Faultline together. A World's tests hand it in, since nothing under internal imports a handler.
type Wiring func(Parts) Faultline

// World is a management cluster with one Cluster. It must run in a testing/synctest bubble, whose clock it moves.
type World struct {
	ctx        context.Context
	wiring     Wiring
	faultline  Faultline
	stuckAfter time.Duration

	// manifest is what the user last wrote, in this way, and earlier is what they wrote before that.
	manifest, earlier Manifest
	way               way

	stored      *clusterv1.Cluster
	deployments []*deployment
	cache       cache
	workloads   workloadCluster
	staging     stagingCluster
	// requeued says that the controller has asked to be called again, at wakeAt. wakes counts such calls.
	requeued bool
	wakeAt   time.Time
	wakes    int

	// read is the Cluster that the topology controller is about to act on, and carriedOut the last generation that it has.
	read                               *clusterv1.Cluster
	carriedOut                         int64
	hookVerdicts                       map[hookRequest]bool
	wantedVersion, controlPlaneVersion string
	health                             map[string]health

	// image is the ClusterClass's, readImage what the topology controller has read of it, and images holds each template's.
	image, readImage, lastGoodImage string
	images                          map[string]string
	// rolled lists the domains as they lose machines to rollouts. disturbed says that something unusual has happened in an upgrade.
	rolled    []string
	disturbed bool
	// permits counts the approvals and the changes, each of which lets one domain roll under manual approval.
	permits int
	// urgent says that the user has approved a turn outside a window. starts lists the turns.
	urgent bool
	starts []string

	// disconnected keeps Machines that have lost their status from getting it back. oddKubelets report a version such as v1.34.0-eks-1.
	disconnected, oddKubelets bool
	// healthChecks says that they time out on silent Nodes. outages counts the domains that have been killed.
	healthChecks bool
	outages      int
	// flaky says that the controller's writes fail or are overtaken during a run. interference chooses how.
	flaky        bool
	interference *rand.Rand

	// migrating says that the Cluster is still as an earlier release has stored it.
	migrating bool
	// unadmitted says that the stored Cluster has not passed the webhook.
	unadmitted bool
	// behind says that the controller is yet to bring the entries up to date with such a write.
	behind bool
	// claimed says that an apply has changed nothing but who owns an entry. The API server sends that to no webhook.
	claimed bool
	// floors holds the available machines that each pool is owed.
	floors map[string]int32
	// appliedAgain is the last version of the Cluster that its manifest has been applied to again.
	appliedAgain *clusterv1.Cluster
	// spillsChecked is the last generation whose sizes have been checked.
	spillsChecked int64
	// changes counts the writes to any object, and made the Machines.
	changes, made int
	deleted       []string
	failure       error
}

// New returns a World with the domains a, b and c, and no Cluster yet.
func New(ctx context.Context, wiring Wiring) *World {
	m := newManifest()
	w := &World{
		ctx: ctx, wiring: wiring, manifest: m, earlier: m, wantedVersion: m.version(), controlPlaneVersion: m.version(),
		image: "first", lastGoodImage: "first", staging: newStaging("first"),
		hookVerdicts: map[hookRequest]bool{}, health: map[string]health{}, floors: map[string]int32{}, images: map[string]string{},
	}
	w.start(time.Duration(engine.DefaultStuckAfter))
	return w
}

// start is faultline serve.
func (w *World) start(stuckAfter time.Duration) {
	w.stuckAfter, w.cache.dirty = stuckAfter, true
	w.faultline = w.wiring(Parts{
		Cached: kube.Direct(reader{func() view { return w.cache.trimmed }, w}), Live: w.Reader(), Writer: writer{w: w},
		Connect: w.connect, EnqueueLook: func(reconcile.Request) { w.workloads.queued = true }, StuckAfter: engine.StuckAfter(stuckAfter),
	})
}

// Reader reads from the API server.
func (w *World) Reader() kube.Reader { return kube.Direct(reader{w.now, w}) }

// Err returns the first promise that was broken.
func (w *World) Err() error { return w.failure }

func (w *World) failf(format string, args ...any) {
	if w.failure == nil {
		w.failure = fmt.Errorf("%s\n  entries: %s\n  available: %s", fmt.Sprintf(format, args...), w.Entries(), w.Available())
	}
}

// Do takes one step of a script. It returns an Answer for a write.
func (w *World) Do(line string) (answer Answer) {
	line, missed := strings.CutPrefix(line, "missed ")
	verb, rest, _ := strings.Cut(line, " ")
	args := strings.Fields(rest)
	switch how := way(verb); {
	case how == clientSide || how == serverSide || how == replace || how == patch:
		answer = w.write(how, rest, missed)
	case verb == "stuck-after":
		w.start(time.Duration(number(args[0])) * time.Second)
	case verb == "odd-kubelets":
		w.oddKubelets = true
	case verb == "health-checks":
		w.healthChecks = true
	case verb == "until":
		<-time.After(time.Until(timeOf(args[0])))
	case verb == "staging":
		w.staging.held = args[0] == "held"
	case verb == "flaky":
		w.flaky = true
	case w.doToWorkloads(verb, args):
	case w.stored == nil && verb != "image":
		return answer
	case verb == "run":
		random := rand.New(rand.NewPCG(uint64(number(args[0])), 0))
		if w.flaky {
			w.interference = random
		}
		w.run(random, int(number(args[1])), slices.Contains(args, "calm"))
		w.interference = nil
	case verb == "restore":
		w.disconnected = slices.Contains(args, "disconnected")
		w.restore(!slices.Contains(args, "unheard"))
	case verb == "recreate":
		w.recreate()
	case verb == "connect":
		w.disconnected = false
	case verb == "settle":
		w.settle()
	case verb == "wait":
		<-time.After(time.Duration(number(args[0])) * time.Second)
	case verb == "idle":
		w.idle(timeOf(args[0]))
	case verb == "kill":
		w.kill(args[0])
	case verb == "slow" && w.health[args[0]] != dead:
		w.health[args[0]] = slow
	case verb == "mend":
		w.health[args[0]] = healthy
	case verb == "image":
		w.permits++
		if w.image = args[0]; w.image != badImage {
			w.lastGoodImage = w.image
		}
	case verb == "pause" || verb == "resume" || verb == "approve":
		w.say(verb, args...)
	case slices.Contains([]string{"break", "fail", "reclaim", "scale", "mark", "request", "cancel", "delete", "volume", "cordon"}, verb):
		w.doToEntry(verb, w.deployment(args[0]), append(args[1:], "0", "0"))
	case verb != "slow":
		panic("unknown step " + line)
	}
	if w.stored != nil {
		w.checkFloors()
		w.checkApplyingAgain()
	}
	return answer
}

func (w *World) doToEntry(verb string, d *deployment, args []string) {
	switch {
	case d == nil:
	case verb == "break" || verb == "fail" || verb == "reclaim":
		w.breakMachine(d, verb)
	case verb == "volume" || verb == "cordon":
		w.doToNode(verb, d, int(number(args[0])))
	case verb == "scale":
		w.autoscale(d, number(args[0]), int(number(args[1])))
	default:
		w.nameMachine(verb, d, int(number(args[0])))
	}
}

// reconcile calls faultline's controller, as its watches and its requeues would.
func (w *World) reconcile(timer bool) {
	cluster := w.cache.trimmed.cluster
	if cluster == nil || !w.cache.dirty && (!timer || !w.requeued) {
		return
	}
	w.cache.dirty = false
	result, err := w.faultline.Controller.Reconcile(w.ctx, cluster.DeepCopy())
	w.requeued, w.wakeAt = err != nil || !result.IsZero(), time.Now().Add(result.RequeueAfter)
}

// run lets n things happen in a random order.
func (w *World) run(random *rand.Rand, n int, calm bool) {
	onAny := func(act func(*deployment)) func() {
		return func() {
			if len(w.deployments) > 0 {
				act(w.deployments[random.IntN(len(w.deployments))])
			}
		}
	}
	deploy := onAny(w.reconcileDeployment)
	fill := onAny(func(d *deployment) {
		if len(d.sets) > 0 {
			w.reconcileSet(d, d.sets[random.IntN(len(d.sets))])
		}
	})
	advance := onAny(func(d *deployment) { w.advanceMachine(d, healthy) })
	autoscale := onAny(func(d *deployment) { w.autoscale(d, d.replicas()+random.Int32N(3)-1, random.IntN(8)) })
	if calm {
		autoscale = func() {}
	}
	actors := []func(){
		w.readCluster, w.readCluster, w.reconcileTopology, w.reconcileTopology, func() { w.upgradeControlPlane(); w.reconcileStaging() },
		w.syncCluster, w.syncDeployments, w.syncSets, w.syncMachines,
		func() { w.reconcile(true); w.look(true) }, func() { w.look(false); w.reconcile(true) }, func() { <-time.After(6 * time.Second) }, autoscale,
		deploy, deploy, deploy, deploy, fill, fill, fill, fill, fill, advance, advance, advance, advance, advance, advance,
	}
	for ; n > 0 && w.failure == nil; n-- {
		before := w.changes
		if actors[random.IntN(len(actors))](); w.changes != before {
			w.checkFloors()
		}
	}
}

// settle lets everything happen until nothing does. The autoscaler is content meanwhile.
func (w *World) settle() {
	const limit = 500
	for round, quiet := 0, 0; quiet < 2 && w.failure == nil; round++ {
		if round == limit {
			w.failf("nothing comes to rest in %d rounds", limit)
		}
		before := w.changes
		w.reconcileTopology()
		w.upgradeControlPlane()
		w.reconcileStaging()
		w.readCluster()
		w.reconcileTopology()
		for _, d := range w.deployments {
			w.untilStill(func() { w.reconcileDeployment(d); w.reconcileSets(d) })
			w.untilStill(func() { w.advanceMachine(d, slow) })
		}
		w.syncAll()
		if quiet > 0 && w.hasTimer() {
			<-time.After(30 * time.Second)
		}
		w.reconcile(quiet > 0)
		w.look(quiet > 0)
		// The controller hears of its own writes before Cluster API acts on them.
		w.syncCluster()
		w.syncDeployments()
		w.reconcile(false)
		if quiet > 0 && w.changes == before {
			w.timeOut()
		}
		if w.checkFloors(); w.changes == before {
			quiet++
		} else {
			quiet = 0
		}
	}
	w.checkResting()
}

func (w *World) hasTimer() bool { return w.requeued || w.workloads.requeued }

func (w *World) untilStill(act func()) {
	for before := -1; before != w.changes; w.checkFloors() {
		before = w.changes
		act()
	}
}

// Stored returns the Cluster as the API server has it.
func (w *World) Stored() *clusterv1.Cluster { return w.stored }

// Made counts the Machines that have been made so far.
func (w *World) Made() int { return w.made }

// Deleted names the Machines that have been deleted so far.
func (w *World) Deleted() []string { return w.deleted }

// Entries describes the stored entries, each as name=replicas or name=min..max, and with its phase during a move.
func (w *World) Entries() string {
	if w.stored == nil {
		return ""
	}
	var list []string
	for _, e := range entries.Of(w.stored) {
		state := entries.StateOf(e)
		text := fmt.Sprint(e.Name, "=", state.Bounds.Min)
		if state.Autoscaled {
			text += fmt.Sprint("..", state.Bounds.Max)
		}
		if state.Phase != pool.Steady {
			text += "(" + string(state.Phase) + ")"
		}
		list = append(list, text)
	}
	return strings.Join(list, " ")
}

// Available describes each MachineDeployment's available Machines, as name=number.
func (w *World) Available() string {
	var list []string
	for _, d := range w.deployments {
		list = append(list, fmt.Sprint(d.entry, "=", d.count(available)))
	}
	slices.Sort(list)
	return strings.Join(list, " ")
}

// Status returns the lines that faultline status prints below its table.
func (w *World) Status() string { return status.Lines(status.Of(w.survey()).Notes) }

// Settled returns the reason of the PlacementSettled condition, with its message.
func (w *World) Settled() string {
	s := w.survey()
	c := meta.FindStatusCondition(status.Conditions(s, status.Of(s)), api.SettledCondition)
	return strings.TrimSuffix(c.Reason+": "+c.Message, ": ")
}

func (w *World) survey() review.Survey {
	s, err := review.TakeSurvey(w.ctx, w.Reader(), w.stored, w.stored, engine.StuckAfter(w.stuckAfter))
	utilruntime.Must(err)
	return s
}
