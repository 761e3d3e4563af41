package local

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const faultlineNamespace = "faultline-system"

const faultlineManifests = `
apiVersion: v1
kind: Namespace
metadata: {name: faultline-system}
---
apiVersion: runtime.cluster.x-k8s.io/v1beta2
kind: ExtensionConfig
metadata: {name: faultline}
spec:
  clientConfig:
    service: {namespace: faultline-system, name: faultline}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: 0-faultline}
webhooks:
- name: clusters.capi-faultline.github.io
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  clientConfig:
    service: {namespace: faultline-system, name: faultline, path: /mutate-cluster}
  rules:
  - {apiGroups: [cluster.x-k8s.io], apiVersions: [v1beta2], resources: [clusters], operations: [CREATE, UPDATE]}
`

// installFaultline applies what faultline needs before it starts. It returns the
// objects that register it, still naming its Service, and the kubeconfig it runs with.
func (c *Cluster) installFaultline(ctx context.Context) (registration []*unstructured.Unstructured, kubeconfig string, err error) {
	objects, err := decode([]byte(faultlineManifests))
	if err != nil {
		return nil, "", err
	}
	if err := c.apply(ctx, ofKind(objects, "Namespace")...); err != nil {
		return nil, "", err
	}
	return ofKind(objects, extensionKind, mutatingKind, validatingKind), c.Kubeconfig, nil
}

// Register applies faultline's ExtensionConfig and webhook configurations, and
// waits until they act.
func (f *Faultline) Register(ctx context.Context) error {
	c := f.cluster
	if err := c.apply(ctx, f.registration...); err != nil {
		return err
	}
	if err := c.syncAdmission(ctx); err != nil || c.options.APIServerOnly {
		return err
	}
	for _, extension := range ofKind(f.registration, extensionKind) {
		what := fmt.Sprintf("Cluster API to discover faultline (see %s)", c.logPath("core"))
		if err := c.wait(ctx, what, func(ctx context.Context) error { return c.discovered(ctx, extension.GetName()) }); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) discovered(ctx context.Context, name string) error {
	extension := &runtimev1.ExtensionConfig{}
	if err := c.Client.Get(ctx, client.ObjectKey{Name: name}, extension); err != nil {
		return err
	}
	condition := meta.FindStatusCondition(extension.Status.Conditions, runtimev1.ExtensionConfigDiscoveredCondition)
	if condition == nil || condition.ObservedGeneration != extension.Generation {
		return fmt.Errorf("ExtensionConfig %s has not been reconciled", name)
	}
	if condition.Status != metav1.ConditionTrue {
		return fmt.Errorf("ExtensionConfig %s: %s", name, condition.Message)
	}
	return nil
}

// RemoveWebhooks deletes faultline's webhook configurations, and waits until
// they no longer act. The ExtensionConfig stays.
func (f *Faultline) RemoveWebhooks(ctx context.Context) error {
	for _, configuration := range ofKind(f.registration, mutatingKind, validatingKind) {
		if err := f.cluster.Client.Delete(ctx, configuration.DeepCopy()); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return f.cluster.syncAdmission(ctx)
}
