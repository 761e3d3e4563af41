package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/component-base/logs"
	logsv1 "k8s.io/component-base/logs/api/v1"
	_ "k8s.io/component-base/logs/json/register" // --logging-format=json
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/flags"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/capi-faultline/faultline/handlers/admission"
	"github.com/capi-faultline/faultline/handlers/controllers"
	"github.com/capi-faultline/faultline/handlers/hooks"
	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/server"
)

type serveOptions struct {
	kubeconfig, namespace, healthAddr, servingSecret string
	hooksOnly, leaderElect                           bool
	leaseDuration, renewDeadline, retryPeriod        time.Duration
	controllers                                      controllers.Options
	server                                           server.Options
	manager                                          flags.ManagerOptions
	logging                                          *logs.Options
}

func newServe() *cobra.Command {
	o := &serveOptions{logging: logs.NewOptions()}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the Runtime Extension, its admission webhooks and its controllers",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return o.run(cmd.Context()) },
	}
	f := cmd.Flags()
	f.StringVar(&o.kubeconfig, "kubeconfig", "", "Path of a kubeconfig. The default is $KUBECONFIG, ~/.kube/config or the Pod's ServiceAccount.")
	f.BoolVar(&o.hooksOnly, "hooks-only", false, "Serve the hooks alone, with no webhooks, no controllers and no API server.")
	f.StringVar(&o.server.Host, "webhook-host", "", "Address on which the hooks and webhooks are served. The default is every address.")
	f.IntVar(&o.server.Port, "webhook-port", 9443, "Port of the hooks and webhooks.")
	f.StringVar(&o.server.CertDir, "webhook-cert-dir", "/tmp/k8s-webhook-server/serving-certs/", "Folder of the serving certificate, which is reloaded when it changes.")
	f.StringVar(&o.server.CertName, "webhook-cert-name", "tls.crt", "File name of the serving certificate.")
	f.StringVar(&o.server.KeyName, "webhook-key-name", "tls.key", "File name of its key.")
	f.StringVar(&o.servingSecret, "webhook-cert-secret", "", "The Secret in $POD_NAMESPACE that is mounted there. If it lacks ca.crt, as under Rancher Turtles, faultline copies tls.crt to that key.")
	f.StringVar(&o.server.ClientCAFile, "client-ca-file", "", "If set, callers of the hooks must show a certificate from an authority in this file.")
	f.StringVar(&o.healthAddr, "health-addr", ":9440", "Address of /healthz and /readyz.")
	f.BoolVar(&o.leaderElect, "leader-elect", false, "Run the controllers on one replica at a time. Every replica serves hooks and webhooks.")
	f.DurationVar(&o.leaseDuration, "leader-elect-lease-duration", 15*time.Second, "How long the other replicas wait for a silent leader.")
	f.DurationVar(&o.renewDeadline, "leader-elect-renew-deadline", 10*time.Second, "How long the leader tries to renew its lease before it exits.")
	f.DurationVar(&o.retryPeriod, "leader-elect-retry-period", 2*time.Second, "Time between attempts to take or renew the lease.")
	f.IntVar(&o.controllers.MaxConcurrentRebalances, "max-concurrent-rebalances", controlplane.DefaultConcurrency, "How many control planes are rebalanced at once. Evacuations go first.")
	f.IntVar(&o.controllers.Concurrency, "concurrency", 10, "How many Clusters, and how many ClusterClasses, are reconciled at once.")
	f.StringVar(&o.namespace, "namespace", "", "The only namespace whose Clusters and ClusterClasses are reconciled. The default is all.")
	f.StringVar(&o.controllers.WatchFilter, "watch-filter", "", "Reconcile only the Clusters and ClusterClasses whose label "+clusterv1.WatchLabel+" has this value.")
	f.BoolVar(&o.controllers.Workloads.Enabled, "workloads", true, "Connect to a workload cluster while its Machines are about to go or are evacuated. With false, faultline reads no Secret and judges Machines alone.")
	f.StringSliceVar(&o.controllers.Workloads.Namespaces, "workload-namespaces", nil, "Connect only to the workload clusters of the Clusters in these namespaces. The default is all.")
	bindStuckAfter(cmd, &o.controllers.StuckAfter)
	addFlagCheck(cmd, o.validate)
	flags.AddManagerOptions(f, &o.manager)
	logsv1.AddFlags(o.logging, f)
	return cmd
}

// validate reports every flag that has a bad value.
func (o *serveOptions) validate() error {
	var errs []error
	if o.server.Port < 1 || o.server.Port > math.MaxUint16 {
		errs = append(errs, errors.New("--webhook-port must be between 1 and 65535"))
	}
	if o.controllers.MaxConcurrentRebalances < 1 {
		errs = append(errs, errors.New("--max-concurrent-rebalances must be 1 or more; to keep a control plane still, set its placement.rebalanceControlPlane to false"))
	}
	if o.controllers.Concurrency < 1 {
		errs = append(errs, errors.New("--concurrency must be 1 or more; to run no controllers, pass --hooks-only"))
	}
	if o.namespace != "" && len(validation.IsDNS1123Label(o.namespace)) > 0 {
		errs = append(errs, fmt.Errorf("--namespace must be the name of one namespace, which %q cannot be; to reconcile all namespaces, leave it out", o.namespace))
	}
	for _, namespace := range o.controllers.Workloads.Namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			errs = append(errs, fmt.Errorf("--workload-namespaces must name namespaces, which %q cannot be; separate the names with commas and no spaces", namespace))
		}
	}
	if len(validation.IsValidLabelValue(o.controllers.WatchFilter)) > 0 {
		errs = append(errs, fmt.Errorf("--watch-filter must be a label's value, which %q cannot be; give only the value of the label %s, such as team-a", o.controllers.WatchFilter, clusterv1.WatchLabel))
	}
	return errors.Join(errs...)
}

func (o *serveOptions) run(ctx context.Context) error {
	if err := logsv1.ValidateAndApply(o.logging, nil); err != nil {
		return err
	}
	defer logs.FlushLogs()
	log.SetLogger(klog.Background())
	server.LogErrorsTo(log.Log.WithName("server"))

	// The manager does not see a signal until its caches have synced, and API discovery may hang before that.
	// Until then it holds no lease and has written nothing, so there is nothing to wait for.
	var synced atomic.Bool
	done := make(chan error, 1)
	go func() { done <- o.serve(ctx, &synced) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	if !synced.Load() && !o.hooksOnly {
		log.Log.Info("Stopping before the caches have synced")
		return nil
	}
	return <-done
}

// cacheSyncNotifier is a Runnable that sets synced. The manager starts it on every replica once its caches have synced.
type cacheSyncNotifier struct{ synced *atomic.Bool }

func (cacheSyncNotifier) NeedLeaderElection() bool { return false }

func (w cacheSyncNotifier) Start(context.Context) error {
	w.synced.Store(true)
	return nil
}

func (o *serveOptions) serve(ctx context.Context, synced *atomic.Bool) error {
	mgr, err := o.newManager()
	if err != nil {
		return err
	}
	s := mgr.GetWebhookServer()
	if err := errors.Join(mgr.Add(cacheSyncNotifier{synced}), mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("server", s.StartedChecker())); err != nil {
		return err
	}
	if !o.hooksOnly {
		if err := o.addWebhooksAndControllers(ctx, mgr); err != nil {
			return err
		}
	}
	log.Log.Info("Starting faultline", "version", currentVersion(), "hooksOnly", o.hooksOnly)
	return mgr.Start(ctx)
}

// addWebhooksAndControllers adds the parts that need an API server.
func (o *serveOptions) addWebhooksAndControllers(ctx context.Context, mgr manager.Manager) error {
	if o.servingSecret != "" {
		key := client.ObjectKey{Namespace: os.Getenv("POD_NAMESPACE"), Name: o.servingSecret}
		go controllers.ServingSecret{Key: key, CertDir: o.server.CertDir, Reader: mgr.GetAPIReader(), Writer: mgr.GetClient()}.KeepComplete(ctx)
	}
	cached, err := kube.Cached(ctx, mgr.GetCache(), mgr.GetAPIReader(), o.namespace)
	if err != nil {
		return fmt.Errorf("watching Cluster API's objects; check that it is installed: %w", err)
	}
	admission.Webhooks{Cached: cached, Live: kube.Direct(mgr.GetAPIReader()), Reviews: mgr.GetClient(), StuckAfter: o.controllers.StuckAfter}.Register(mgr.GetWebhookServer())
	return errors.Join(mgr.AddReadyzCheck("cache", kube.Filled(mgr.GetCache())), o.controllers.Setup(ctx, mgr, cached))
}

// Leader election, and checking who reads the metrics.
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;create;update,namespace=faultline-system
// +kubebuilder:rbac:groups="",resources=events,verbs=create;patch,namespace=faultline-system
// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

func (o *serveOptions) newManager() (manager.Manager, error) {
	tlsOptions, metrics, err := flags.GetManagerOptions(o.manager)
	if err != nil {
		return nil, err
	}
	o.server.TLS = tlsOptions
	s, err := server.New(o.server)
	if err != nil {
		return nil, err
	}
	if err := (hooks.Handler{HooksOnly: o.hooksOnly}).Register(s); err != nil {
		return nil, err
	}
	options := manager.Options{Scheme: kube.Scheme(), WebhookServer: s, Metrics: *metrics, HealthProbeBindAddress: o.healthAddr}
	if o.hooksOnly {
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(50) // with no cache the heap is small, so collecting it often costs little
		}
		if metrics.SecureServing && metrics.BindAddress != "0" {
			log.Log.Info("Metrics are off: authenticating their callers needs an API server. Pass --insecure-diagnostics to serve them")
			options.Metrics.BindAddress = "0"
		}
		return manager.New(&rest.Config{}, options) // nothing uses this configuration
	}

	config, err := (&connection{kubeconfig: o.kubeconfig}).loader().ClientConfig()
	if err != nil {
		return nil, errors.Join(err, errors.New("pass --kubeconfig, or --hooks-only to run without an API server"))
	}
	config.QPS = -1                                    // the API server's priority and fairness does this better
	config.WarningHandlerWithContext = kube.Warnings{} // admission's own warnings quote variables, and are Events already
	options.Cache = kube.CacheOptions(o.namespace)
	options.LeaderElection = o.leaderElect
	options.LeaderElectionID = "faultline"
	options.LeaderElectionNamespace = os.Getenv("POD_NAMESPACE")
	options.LeaderElectionReleaseOnCancel = true
	options.LeaseDuration, options.RenewDeadline, options.RetryPeriod = &o.leaseDuration, &o.renewDeadline, &o.retryPeriod
	return manager.New(config, options)
}
