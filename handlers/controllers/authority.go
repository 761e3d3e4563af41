package controllers

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// authorityKey is the only key from which Cluster API takes an ExtensionConfig's authority.
const authorityKey = "ca.crt"

// ServingSecret is the Secret of faultline's own certificate. Rancher Turtles issues one that has its authority in tls.crt alone,
// and without ca.crt Cluster API cannot call the hooks.
type ServingSecret struct {
	Key client.ObjectKey
	// CertDir is where it is mounted.
	CertDir string
	Reader  client.Reader
	Writer  client.Writer
}

// KeepComplete adds ca.crt whenever the mounted Secret lacks it, as it does again after each renewal. It needs neither a cache nor
// a lease, since both can depend on Cluster API's manager, which cannot start meanwhile.
func (s ServingSecret) KeepComplete(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := s.Complete(ctx); err != nil {
			log.FromContext(ctx).Error(err, "Adding ca.crt to the serving Secret")
		}
	}, 5*time.Second)
}

// Complete does so once. It asks the API server nothing while the mounted Secret has the key.
func (s ServingSecret) Complete(ctx context.Context) error {
	if _, err := os.Stat(filepath.Join(s.CertDir, authorityKey)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	secret := &corev1.Secret{}
	if err := s.Reader.Get(ctx, s.Key, secret); err != nil || len(secret.Data[authorityKey]) > 0 || len(secret.Data[corev1.TLSCertKey]) == 0 {
		return err
	}
	patch := client.MergeFromWithOptions(secret.DeepCopy(), client.MergeFromWithOptimisticLock{})
	secret.Data[authorityKey] = secret.Data[corev1.TLSCertKey]
	return s.Writer.Patch(ctx, secret, patch)
}
