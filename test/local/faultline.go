package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Faultline runs replicas of the real program behind a stand-in for its Service.
//
// A replica that exits because it lost its lease, as it must when the API server
// is away, is restarted as a kubelet would. Any other exit fails the cluster.
type Faultline struct {
	cluster      *Cluster
	args         []string
	kubeconfig   string
	registration []*unstructured.Unstructured
	replicas     []*replica
	calls        atomic.Uint64

	mu sync.Mutex // held while processes are started or ended
}

type replica struct {
	name                      string
	webhooks, health, metrics port
	process                   atomic.Pointer[process] // nil while the replica is meant to be down
	ready                     atomic.Pointer[process] // the last process seen ready
}

// serving tells whether a Service would send calls to r.
func (r *replica) serving() bool {
	p := r.process.Load()
	return p != nil && p == r.ready.Load() && p.running()
}

func (c *Cluster) newFaultline(replicas int, args []string) (*Faultline, error) {
	f := &Faultline{cluster: c, args: args}
	for i := range replicas {
		r := &replica{name: fmt.Sprintf("faultline-%d", i)}
		if err := c.reservePorts(&r.webhooks, &r.health, &r.metrics); err != nil {
			return nil, err
		}
		f.replicas = append(f.replicas, r)
	}
	return f, nil
}

func (c *Cluster) startFaultline(ctx context.Context) error {
	f, err := c.newFaultline(max(1, c.options.Replicas), append([]string{"serve", "--leader-elect", "--webhook-cert-dir=" + c.statePath()}, c.options.Flags...))
	if err != nil {
		return err
	}
	url, err := c.serve(f.service())
	if err != nil {
		return err
	}
	if f.registration, f.kubeconfig, err = c.installFaultline(ctx); err != nil {
		return err
	}
	c.redirect(f.registration, url)
	c.Faultline = f
	if err := f.Start(ctx); err != nil {
		return err
	}
	return f.Register(ctx)
}

// Start starts the replicas that are not running, and waits until all are ready.
func (f *Faultline) Start(ctx context.Context) error {
	var err error
	f.mu.Lock()
	for _, r := range f.replicas {
		if err == nil && r.process.Load() == nil {
			err = f.launch(r)
		}
	}
	f.mu.Unlock()
	if err != nil {
		return err
	}
	return f.waitReady(ctx)
}

func (f *Faultline) launch(r *replica) error {
	c := f.cluster
	p, err := c.launch(server{
		name: r.name,
		path: c.programs.faultline,
		args: slices.Concat(f.args, []string{
			"--kubeconfig=" + f.kubeconfig,
			"--webhook-host=" + loopback,
			"--webhook-port=" + r.webhooks.String(),
			"--health-addr=" + r.health.address(),
			"--diagnostics-address=" + r.metrics.address(),
			"--insecure-diagnostics",
		}),
		// A data race must end the process, or nobody would read about it.
		env:  []string{"POD_NAMESPACE=" + faultlineNamespace, "GORACE=halt_on_error=1"},
		died: func(p *process) { f.died(r, p) },
	})
	if err != nil {
		return err
	}
	r.process.Store(p)
	go func() {
		// Whoever needs the replica waits for it, and reports if it never comes.
		_ = wait.PollUntilContextCancel(c.alive, pollInterval, true, func(ctx context.Context) (bool, error) {
			if c.probe(ctx, r.health.http()+"/readyz") == nil && p.running() {
				r.ready.Store(p)
				return true, nil
			}
			return !p.running(), nil
		})
	}()
	return nil
}

func (f *Faultline) died(r *replica, p *process) {
	if !lostLease(p) {
		f.cluster.fail(p.exitError())
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if r.process.Load() == p {
		if err := f.launch(r); err != nil {
			f.cluster.fail(err)
		}
	}
}

func lostLease(p *process) bool {
	return p.cmd.ProcessState.ExitCode() == 1 && strings.Contains(p.output(), "leader election lost")
}

// waitReady waits for the replicas that are meant to run.
func (f *Faultline) waitReady(ctx context.Context) error {
	return f.cluster.wait(ctx, "faultline", func(context.Context) error {
		for _, r := range f.replicas {
			if p := r.process.Load(); p != nil && !r.serving() {
				return fmt.Errorf("%s is not ready (see %s)", p.name, p.log)
			}
		}
		return nil
	})
}

// Stop sends SIGTERM to every replica and waits. It fails unless all exit cleanly.
func (f *Faultline) Stop(ctx context.Context) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	var stopping []*process
	for _, r := range f.replicas {
		if p := r.process.Swap(nil); p != nil {
			p.signal(syscall.SIGTERM)
			stopping = append(stopping, p)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	var errs []error
	for _, p := range stopping {
		select {
		case <-p.done:
			if !p.cmd.ProcessState.Success() && !lostLease(p) {
				errs = append(errs, p.exitError())
			}
		case <-ctx.Done():
			p.kill()
			errs = append(errs, fmt.Errorf("%s did not exit after SIGTERM (see %s): %w", p.name, p.log, ctx.Err()))
		}
	}
	return errors.Join(errs...)
}

// KillLeader waits until a replica holds the lease and sends it SIGKILL. It
// stays down until Start.
func (f *Faultline) KillLeader(ctx context.Context) error {
	return f.cluster.wait(ctx, "a leader among faultline's replicas", func(context.Context) error {
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, r := range f.replicas {
			// A replica that loses the lease exits, so one that acquired it and still runs holds it.
			if p := r.process.Load(); p != nil && p.running() && strings.Contains(strings.ToLower(p.output()), "successfully acquired lease") {
				r.process.Store(nil)
				p.kill()
				return nil
			}
		}
		return fmt.Errorf("no log in %s tells of acquiring the lease", f.cluster.Dir)
	})
}

// PIDs returns the process IDs of the running replicas.
func (f *Faultline) PIDs() []int {
	var pids []int
	for _, r := range f.replicas {
		if p := r.process.Load(); p != nil && p.running() {
			pids = append(pids, p.cmd.Process.Pid)
		}
	}
	return pids
}

// Scrape returns the metrics of every running replica, one after another.
func (f *Faultline) Scrape(ctx context.Context) (string, error) {
	var all strings.Builder
	for _, r := range f.replicas {
		if !r.serving() {
			continue
		}
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.metrics.http()+"/metrics", nil)
		if err != nil {
			return "", err
		}
		response, err := http.DefaultClient.Do(req)
		if err != nil {
			return "", err
		}
		_, err = io.Copy(&all, response.Body)
		if err := errors.Join(err, response.Body.Close()); err != nil {
			return "", err
		}
		if response.StatusCode != http.StatusOK {
			return "", fmt.Errorf("%s: %s", response.Status, all.String())
		}
	}
	return all.String(), nil
}

// Logs returns everything that each replica has logged, in all its runs.
func (f *Faultline) Logs() string {
	var logs strings.Builder
	for _, r := range f.replicas {
		data, _ := os.ReadFile(f.cluster.logPath(r.name))
		fmt.Fprintf(&logs, "==> %s <==\n%s", r.name, data)
	}
	return logs.String()
}

// deniedRequest finds a missing permission that faultline got by without, as it does for a watch or an Event.
func (f *Faultline) deniedRequest() error {
	for line := range strings.Lines(f.Logs()) {
		// A restarting API server refuses everything until it has read the roles.
		if strings.Contains(line, "is forbidden: User") && !f.cluster.restarted.Load() {
			return fmt.Errorf("the chart's roles lack a permission: %s", line)
		}
	}
	return nil
}
