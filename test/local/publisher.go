package local

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	devv1 "sigs.k8s.io/cluster-api/test/infrastructure/docker/api/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Annotations on an in-memory DevCluster.
const (
	// domainsAnnotation holds the failure domains as JSON. faultline writes it.
	domainsAnnotation = "capi-faultline.github.io/failure-domains"
	// hiddenAnnotation holds the names that HideDomain has hidden, separated by commas.
	hiddenAnnotation = "local.test/hidden-failure-domains"
	// FrozenAnnotation keeps the published domains as they are, as OpenStack's provider does.
	FrozenAnnotation = "local.test/frozen-failure-domains"
)

const publisherManifest = `
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: failure-domain-publisher}
webhooks:
- name: publisher.local.test
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  clientConfig: {service: {path: /}}
  rules:
  - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: [v1beta2], resources: [devclusters/status], operations: [UPDATE]}
`

// publisher fills in status.failureDomains, which the in-memory backend leaves
// empty. As a webhook it adds them to the very write that marks a DevCluster
// provisioned; as a controller it follows later changes.
type publisher struct {
	client client.Client
	// carried stands in for the annotation under an older Cluster API, by the Cluster's key.
	carried *sync.Map
}

func (c *Cluster) startPublisher(ctx context.Context) error {
	log := logr.FromSlogHandler(c.standInLog)
	mgr, err := ctrlmanager.New(c.Config, ctrlmanager.Options{
		Scheme:     c.Client.Scheme(),
		Logger:     log,
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)}, // one process may run several clusters
	})
	if err != nil {
		return err
	}
	p := publisher{mgr.GetClient(), &c.carried}
	if err := builder.ControllerManagedBy(mgr).For(&devv1.DevCluster{}).Complete(reconcile.AsReconciler(p.client, p)); err != nil {
		return err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := mgr.Start(logr.NewContext(c.alive, log)); err != nil {
			c.fail(fmt.Errorf("the publisher of failure domains failed (see %s): %w", c.logPath("stand-ins"), err))
		}
	}()
	c.onStop(func() error { <-done; return nil })

	url, err := c.serve(admission.WithDefaulter(c.Client.Scheme(), p))
	if err != nil {
		return err
	}
	configuration, err := decode([]byte(publisherManifest))
	if err != nil {
		return err
	}
	c.redirect(configuration, url)
	return c.apply(ctx, configuration...)
}

// Default sets the status from the annotations.
func (p publisher) Default(_ context.Context, dev *devv1.DevCluster) error {
	if dev.Spec.Backend.InMemory == nil || metav1.HasAnnotation(dev.ObjectMeta, FrozenAnnotation) {
		return nil
	}
	var domains []clusterv1.FailureDomain
	value, ok := dev.Annotations[domainsAnnotation]
	if carried, has := p.carried.Load(client.ObjectKey{Namespace: dev.Namespace, Name: dev.Labels[clusterv1.ClusterNameLabel]}); has {
		value, ok = carried.(string), true
	}
	if ok {
		if err := json.Unmarshal([]byte(value), &domains); err != nil {
			return fmt.Errorf("annotation %s: %w", domainsAnnotation, err)
		}
	}
	hidden := hiddenDomains(dev)
	dev.Status.FailureDomains = slices.DeleteFunc(domains, func(d clusterv1.FailureDomain) bool { return hidden.Has(d.Name) })
	return nil
}

// Reconcile writes the status if it is out of step.
func (p publisher) Reconcile(ctx context.Context, dev *devv1.DevCluster) (reconcile.Result, error) {
	before := dev.DeepCopy()
	if err := p.Default(ctx, dev); err != nil {
		return reconcile.Result{}, reconcile.TerminalError(err)
	}
	if equality.Semantic.DeepEqual(before.Status, dev.Status) {
		return reconcile.Result{}, nil
	}
	// A stale read does no harm: the webhook corrects this write like any other.
	return reconcile.Result{}, client.IgnoreNotFound(p.client.Status().Patch(ctx, dev, client.MergeFrom(before)))
}

func hiddenDomains(dev *devv1.DevCluster) sets.Set[string] {
	return sets.New(strings.Split(dev.Annotations[hiddenAnnotation], ",")...).Delete("")
}

// HideDomain makes a domain drop out of, or return to, status.failureDomains of
// a Cluster's DevCluster, as when a provider fails to look it up. The Cluster's
// own status follows a moment later.
func (c *Cluster) HideDomain(ctx context.Context, cluster client.ObjectKey, domain string, hidden bool) error {
	owner := &clusterv1.Cluster{}
	if err := c.Client.Get(ctx, cluster, owner); err != nil {
		return err
	}
	ref := owner.Spec.InfrastructureRef
	if ref.Kind != "DevCluster" {
		return fmt.Errorf("cannot hide %s: Cluster %s has no DevCluster", domain, cluster)
	}
	dev := &devv1.DevCluster{}
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := c.Client.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: ref.Name}, dev); err != nil {
			return err
		}
		patch := client.MergeFromWithOptions(dev.DeepCopy(), client.MergeFromWithOptimisticLock{})
		names := hiddenDomains(dev).Delete(domain)
		if hidden {
			names.Insert(domain)
		}
		metav1.SetMetaDataAnnotation(&dev.ObjectMeta, hiddenAnnotation, strings.Join(sets.List(names), ","))
		return c.Client.Patch(ctx, dev, patch)
	})
	if err != nil {
		return err
	}
	// The controller would do this too, but only after the caller has moved on.
	_, err = publisher{c.Client, &c.carried}.Reconcile(ctx, dev)
	return err
}
