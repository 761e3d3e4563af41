package local

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	devv1 "sigs.k8s.io/cluster-api/test/infrastructure/docker/api/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// patchedDomains finds the value of domainsAnnotation in a JSON patch, whether that adds the annotation or an object around it.
var patchedDomains = regexp.MustCompile(`failure-domains"(?:,"value")?:("(?:[^"\\]|\\.)*")`)

// carry takes the domains from faultline's answer to the publisher. Before v1.14, Cluster API drops a patch to a template's
// metadata, which is the only place that the in-memory backend has for them. Real providers have a field in the spec.
func (p publisher) carry(ctx context.Context, request, response []byte) error {
	var (
		req  runtimehooksv1.GeneratePatchesRequest
		resp runtimehooksv1.GeneratePatchesResponse
	)
	if err := errors.Join(json.Unmarshal(request, &req), json.Unmarshal(response, &resp)); err != nil {
		return err
	}
	for _, item := range resp.Items {
		found := patchedDomains.FindSubmatch(item.Patch)
		if found == nil {
			continue
		}
		var domains string
		if err := json.Unmarshal(found[1], &domains); err != nil {
			return err
		}
		holder, list := req.Items[0].HolderReference, &devv1.DevClusterList{}
		if before, _ := p.carried.Swap(client.ObjectKey{Namespace: holder.Namespace, Name: holder.Name}, domains); before == domains {
			return nil
		}
		if err := p.client.List(ctx, list, client.InNamespace(holder.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: holder.Name}); err != nil || len(list.Items) == 0 {
			return err
		}
		_, err := p.Reconcile(ctx, &list.Items[0])
		return err
	}
	return nil
}
