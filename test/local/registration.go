package local

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const faultlineNamespace = "faultline-system"

// RenderChart renders the Helm chart into faultline's usual namespace.
func RenderChart(ctx context.Context, release string, flags ...string) (string, error) {
	helm, err := Tool(ctx, nil, "helm")
	if err != nil {
		return "", err
	}
	args := []string{"template", release, filepath.Join(Root(), "deploy", "charts", "faultline"), "--namespace", faultlineNamespace, "--kube-version", "1.34.0"}
	manifests, _, err := run(command(ctx, helm, append(args, flags...)...))
	return manifests, err
}

// installFaultline applies the chart's account and roles. It returns the objects that register
// faultline, still naming its Service, and a kubeconfig that has that account's rights and no more.
func (c *Cluster) installFaultline(ctx context.Context) (registration []*unstructured.Unstructured, kubeconfig string, err error) {
	var flags []string
	for _, value := range c.options.Values {
		flags = append(flags, "--set", value)
	}
	manifests, err := RenderChart(ctx, "faultline", flags...)
	if err != nil {
		return nil, "", err
	}
	objects, err := decode([]byte(manifests))
	if err != nil {
		return nil, "", err
	}
	if err := c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: faultlineNamespace}}); err != nil {
		return nil, "", err
	}
	if err := c.apply(ctx, ofKind(objects, "ServiceAccount", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding")...); err != nil {
		return nil, "", err
	}
	// Cluster API injects the authority from the Secret that cert-manager would have made.
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: faultlineNamespace, Name: "faultline-tls"},
		Data:       map[string][]byte{"ca.crt": c.credentials.caBundle},
	}
	if err := c.Client.Create(ctx, secret); err != nil {
		return nil, "", err
	}
	kubeconfig, err = c.kubeconfigOf(ctx, "faultline")
	return ofKind(objects, extensionKind, mutatingKind, validatingKind), kubeconfig, err
}

// kubeconfigOf writes a kubeconfig for a ServiceAccount in faultline's namespace.
func (c *Cluster) kubeconfigOf(ctx context.Context, account string) (string, error) {
	token, _, err := c.Kubectl(ctx, "", "create", "token", account, "--namespace", faultlineNamespace, "--duration", "720h")
	if err != nil {
		return "", err
	}
	return c.writeKubeconfig(account, &clientcmdapi.AuthInfo{Token: strings.TrimSpace(token)})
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
