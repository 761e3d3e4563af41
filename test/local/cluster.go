package local

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	pollInterval = 100 * time.Millisecond
	// waitTimeout is generous because small CI machines run several clusters at once.
	waitTimeout = 3 * time.Minute
)

var errStopped = errors.New("the local cluster has been stopped")

// Options choose what a Cluster runs. The zero value runs everything, silently.
type Options struct {
	// Log receives progress lines.
	Log io.Writer
	// APIServerOnly leaves out Cluster API's managers, their webhooks and the
	// garbage collector. The CRDs remain, without conversion, and so does faultline.
	APIServerOnly bool
	// NoFaultline neither starts nor registers faultline.
	NoFaultline bool
	// AwaitHelm leaves it to the user to install the chart, and then runs its Deployment behind its Services.
	AwaitHelm bool
	// EveryVersion serves each version that Cluster API's CRDs do. See dropUnusedVersions for what happens without it.
	EveryVersion bool
	// Replicas is the number of faultline processes, 1 by default.
	Replicas int
	// Flags are added to those of faultline serve.
	Flags []string
	// Values are set on the chart, as by helm's --set. They shape its roles and webhooks, and not those flags.
	Values []string
	// Record is called, concurrently, with each call that faultline answers.
	Record func(path string, request, response []byte)
}

// A Cluster is a running management cluster.
type Cluster struct {
	// Client is the administrator's, with no cache and no rate limit.
	Client client.WithWatch
	// Config is Client's configuration.
	Config *rest.Config
	// Kubeconfig is the path of the administrator's kubeconfig.
	Kubeconfig string
	// Dir holds a log for each process.
	Dir string
	// GarbageCollector tells whether dependents go with their owners and namespaces can be deleted.
	GarbageCollector bool
	// Faultline is nil under Options.NoFaultline and Options.AwaitHelm.
	Faultline *Faultline

	options             Options
	programs            programs
	core                runningManager
	credentials         credentials
	transport           *http.Transport // trusts the cluster's servers
	standInLog          slog.Handler    // for what runs in this process
	refuserURL, etcdURL string
	serverEnv           []string // is added to every server's environment
	keepLogs            atomic.Bool
	restarted           atomic.Bool // the API server
	carried             sync.Map    // see publisher
	crdMu               sync.Mutex
	publications        atomic.Int64 // of CRDs in OpenAPI

	// alive ends with the first failure, or on Stop.
	alive context.Context
	fail  context.CancelCauseFunc

	apiServerMu      sync.Mutex
	apiServer        server
	apiServerProcess *process

	mu        sync.Mutex
	processes []*process
	cleanups  []func() error
}

// Start starts a cluster and waits until it is ready for use. ctx bounds only
// the start: the cluster runs until Stop. A failed start keeps its logs.
func Start(ctx context.Context, o Options) (*Cluster, error) {
	if o.Replicas < 0 {
		return nil, fmt.Errorf("cannot run %d replicas", o.Replicas)
	}
	programs, err := findPrograms(ctx, o)
	if err != nil {
		return nil, err
	}
	modules, err := downloadModules(ctx)
	if err != nil {
		return nil, err
	}
	if !o.APIServerOnly {
		if err := buildManagers(ctx, o.Log, modules); err != nil {
			return nil, err
		}
	}

	c := &Cluster{options: o, programs: programs}
	if c.Dir, err = os.MkdirTemp("", "faultline-"); err != nil {
		return nil, err
	}
	c.alive, c.fail = context.WithCancelCause(context.Background())
	began := time.Now()
	if err := c.start(ctx, modules); err != nil {
		if errors.Is(ctx.Err(), context.Canceled) {
			return nil, errors.Join(err, c.Stop())
		}
		c.KeepLogs()
		_ = c.Stop() // would repeat err
		return nil, fmt.Errorf("starting the local cluster (logs in %s): %w", c.Dir, err)
	}
	progress(o.Log, "The management cluster is ready after %s", time.Since(began).Round(100*time.Millisecond))
	return c, nil
}

func (c *Cluster) start(ctx context.Context, modules map[string]module) error {
	if err := c.prepare(); err != nil {
		return err
	}
	deployed := &pods{cluster: c}
	if c.options.AwaitHelm {
		proxy, err := deployed.startProxy()
		if err != nil {
			return err
		}
		c.serverEnv = []string{proxy}
	}
	progress(c.options.Log, "Starting etcd and kube-apiserver; logs are in %s", c.Dir)
	if err := c.startAPIServer(ctx); err != nil {
		return err
	}
	progress(c.options.Log, "Installing Cluster API %s", modules[capiModule].Version)
	if err := c.installClusterAPI(ctx, modules); err != nil {
		return err
	}
	if c.options.NoFaultline {
		return nil
	}
	if c.options.AwaitHelm {
		return deployed.start()
	}
	progress(c.options.Log, "Starting faultline")
	return c.startFaultline(ctx)
}

// prepare makes what must exist before the first process starts.
func (c *Cluster) prepare() error {
	if err := os.Mkdir(c.statePath(), 0o700); err != nil {
		return err
	}
	log, err := os.Create(c.logPath("stand-ins"))
	if err != nil {
		return err
	}
	c.onStop(log.Close)
	c.standInLog = slog.NewTextHandler(log, nil)

	if err := c.writeCredentials(); err != nil {
		return err
	}
	roots, err := cert.NewPoolFromBytes(c.credentials.caBundle)
	if err != nil {
		return err
	}
	c.transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, MaxIdleConnsPerHost: 100}
	c.refuserURL, err = c.serve(http.NotFoundHandler())
	return err
}

// KeepLogs makes Stop leave the logs in Dir.
func (c *Cluster) KeepLogs() { c.keepLogs.Store(true) }

// Stop ends every process and removes Dir. If a process had died, Stop reports
// it and keeps the logs that the error names. It may be called more than once.
func (c *Cluster) Stop() error {
	c.fail(errStopped)
	c.mu.Lock()
	defer c.mu.Unlock()

	// Nothing is worth a graceful shutdown: the state is about to be deleted.
	for _, p := range slices.Backward(c.processes) {
		p.kill()
	}
	var errs []error
	for _, cleanup := range slices.Backward(c.cleanups) {
		errs = append(errs, cleanup())
	}
	c.processes, c.cleanups = nil, nil

	if c.Faultline != nil {
		if err := c.Faultline.deniedRequest(); err != nil {
			c.KeepLogs()
			errs = append(errs, err)
		}
	}
	if cause := context.Cause(c.alive); !errors.Is(cause, errStopped) {
		c.KeepLogs()
		errs = append(errs, cause)
	}
	remove := c.Dir
	if c.keepLogs.Load() {
		remove = c.statePath()
	}
	return errors.Join(append(errs, os.RemoveAll(remove))...)
}

func (c *Cluster) onStop(cleanup func() error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cleanups = append(c.cleanups, cleanup)
}

// statePath returns a path in the folder of everything that is not a log.
func (c *Cluster) statePath(elem ...string) string {
	return filepath.Join(c.Dir, "state", filepath.Join(elem...))
}

// wait polls until check returns nil. It gives up at once if the cluster fails.
func (c *Cluster) wait(ctx context.Context, what string, check func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, waitTimeout, true, func(ctx context.Context) (bool, error) {
		if err := context.Cause(c.alive); err != nil {
			last = nil
			return false, err
		}
		err := check(ctx)
		if ctx.Err() == nil {
			last = err
		}
		return err == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for %s: %w", what, errors.Join(err, last))
	}
	return nil
}
