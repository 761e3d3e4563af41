package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// sentinelManifest takes a kind and a name. It refuses Namespaces labelled with that name.
const sentinelManifest = `
apiVersion: admissionregistration.k8s.io/v1
kind: %[1]s
metadata: {name: %[2]s}
webhooks:
- name: %[2]s.local.test
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  clientConfig: {service: {path: /}}
  objectSelector: {matchLabels: {sentinel: %[2]s}}
  rules:
  - {apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [CREATE]}
`

// syncAdmission waits until every earlier change to a webhook configuration is
// in force. The API server learns of each kind's changes in order, so that is so
// once a new configuration acts, whatever the earlier ones match.
func (c *Cluster) syncAdmission(ctx context.Context) error {
	if err := c.passSentinel(ctx, mutatingKind); err != nil {
		return err
	}
	return c.passSentinel(ctx, validatingKind)
}

func (c *Cluster) passSentinel(ctx context.Context, kind string) error {
	name := "sentinel-" + strings.ToLower(rand.Text())
	sentinel, err := decode(fmt.Appendf(nil, sentinelManifest, kind, name))
	if err != nil {
		return err
	}
	c.redirect(sentinel, c.refuserURL)
	if err := c.apply(ctx, sentinel...); err != nil {
		return err
	}
	err = c.wait(ctx, kind+"s to take effect", func(ctx context.Context) error {
		probe := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"sentinel": name}}}
		switch err := c.Client.Create(ctx, probe, client.DryRunAll); {
		case err == nil:
			return errors.New("a new webhook is not called")
		case strings.Contains(err.Error(), name+".local.test"):
			return nil
		default:
			return err
		}
	})
	return errors.Join(err, c.Client.Delete(context.WithoutCancel(ctx), sentinel[0]))
}
