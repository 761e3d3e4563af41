package local

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// pods stands in for the Deployment controller and the kubelet. It runs the replicas of faultline's Deployment as processes,
// with its arguments, volumes and ServiceAccount. The program is the one built from this checkout, whatever the image.
type pods struct {
	cluster *Cluster
	running atomic.Pointer[Faultline]
	// revision names the Deployment and the generation that running was made from.
	revision string
}

// tlsDir holds a certificate for the chart's Services, since there is no cert-manager to issue one.
func (c *Cluster) tlsDir() string { return c.statePath("faultline-tls") }

func (p *pods) start() error {
	c := p.cluster
	chain, key, err := cert.GenerateSelfSignedCertKey("faultline"+serviceSuffix, nil, []string{"faultline-hooks" + serviceSuffix})
	if err != nil {
		return err
	}
	if err := writeFiles(c.tlsDir(), map[string][]byte{certFile: chain, keyFile: key, "ca.crt": chain}); err != nil {
		return err
	}
	last := ""
	go wait.UntilWithContext(c.alive, func(ctx context.Context) {
		if err := p.reconcile(ctx); err != nil && ctx.Err() == nil && err.Error() != last {
			last = err.Error()
			slog.New(c.standInLog).Error("Cannot run faultline's Pods", "err", err)
			progress(c.options.Log, "Cannot run faultline's Pods yet: %v", err)
		}
	}, 5*pollInterval)
	return nil
}

func (p *pods) reconcile(ctx context.Context) error {
	deployment := &appsv1.Deployment{}
	err := p.cluster.Client.Get(ctx, client.ObjectKey{Namespace: faultlineNamespace, Name: "faultline"}, deployment)
	if apierrors.IsNotFound(err) {
		return p.stop(ctx)
	}
	revision := fmt.Sprint(deployment.UID, deployment.Generation)
	if err != nil || revision == p.revision {
		return err
	}
	if err := errors.Join(p.stop(ctx), p.run(ctx, deployment)); err != nil {
		return err
	}
	patch, n := client.MergeFrom(deployment.DeepCopy()), *deployment.Spec.Replicas
	deployment.Status = appsv1.DeploymentStatus{
		ObservedGeneration: deployment.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n,
		Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable"},
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
		},
	}
	if err := p.cluster.Client.Status().Patch(ctx, deployment, patch); err != nil {
		return err
	}
	p.revision = revision
	return nil
}

func (p *pods) stop(ctx context.Context) error {
	p.revision = ""
	if f := p.running.Swap(nil); f != nil {
		return f.Stop(ctx)
	}
	return nil
}

// run returns when every replica is ready.
func (p *pods) run(ctx context.Context, deployment *appsv1.Deployment) error {
	c, pod := p.cluster, deployment.Spec.Template.Spec
	args := slices.Clone(pod.Containers[0].Args)
	for _, mount := range pod.Containers[0].VolumeMounts {
		dir := c.statePath("volumes", mount.Name)
		files, err := p.read(ctx, pod.Volumes[slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })])
		if err == nil {
			err = writeFiles(dir, files)
		}
		if err != nil {
			return fmt.Errorf("mounting the volume %s: %w", mount.Name, err)
		}
		for i := range args {
			args[i] = strings.Replace(args[i], "="+mount.MountPath, "="+dir, 1)
		}
	}
	f, err := c.newFaultline(int(*deployment.Spec.Replicas), args)
	if err != nil {
		return err
	}
	if f.kubeconfig, err = c.kubeconfigOf(ctx, pod.ServiceAccountName); err != nil {
		return err
	}
	p.running.Store(f)
	return f.Start(ctx)
}

func (p *pods) read(ctx context.Context, volume corev1.Volume) (map[string][]byte, error) {
	if volume.Secret != nil {
		secret := &corev1.Secret{}
		err := p.cluster.Client.Get(ctx, client.ObjectKey{Namespace: faultlineNamespace, Name: volume.Secret.SecretName}, secret)
		return secret.Data, err
	}
	if volume.ConfigMap == nil {
		return nil, errors.New("only Secrets and ConfigMaps can be mounted here")
	}
	config, files := &corev1.ConfigMap{}, map[string][]byte{}
	err := p.cluster.Client.Get(ctx, client.ObjectKey{Namespace: faultlineNamespace, Name: volume.ConfigMap.Name}, config)
	for name, text := range config.Data {
		files[name] = []byte(text)
	}
	return files, err
}

func writeFiles(dir string, files map[string][]byte) error {
	errs := []error{os.MkdirAll(dir, 0o700)}
	for name, data := range files {
		errs = append(errs, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return errors.Join(errs...)
}
