package commands

import (
	"context"
	"errors"
	"io"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/review"
)

// waitForMoves waits for the machines of the Clusters that have been written, or needed no write.
func (e Evacuate) waitForMoves(ctx context.Context, c client.Client, progress io.Writer, outcomes []*outcome) error {
	for _, o := range outcomes {
		o.waiting = o.err == nil && len(o.domains) > 0
	}
	return await(ctx, e.Timeout, progress, func(ctx context.Context) (left []string, err error) {
		clusters, err := e.selection().list(ctx, c)
		if apierrors.IsNotFound(err) {
			clusters = nil
		} else if err != nil {
			return nil, err
		}
		r, byKey := e.selection().reader(c), map[client.ObjectKey]*clusterv1.Cluster{}
		for i := range clusters {
			byKey[client.ObjectKeyFromObject(&clusters[i])] = &clusters[i]
		}
		for _, o := range outcomes {
			if !o.waiting {
				continue
			}
			lines, err := e.pollCluster(ctx, r, byKey[o.cluster], o)
			if err != nil {
				return nil, err
			}
			o.waiting, left = len(lines) > 0, append(left, lines...)
		}
		return left, nil
	})
}

// pollCluster returns what a Cluster's machines have yet to do. It fails the outcome if they never will.
func (e Evacuate) pollCluster(ctx context.Context, r kube.Reader, cluster *clusterv1.Cluster, o *outcome) ([]string, error) {
	if cluster == nil {
		o.err = errors.New("the Cluster has been deleted, or no longer matches")
		return nil, nil
	}
	s, err := review.TakeSurvey(ctx, r, cluster, cluster, e.StuckAfter)
	switch evacuated := sets.New(evacuation.Domains(cluster)...); {
	case err != nil:
		return nil, err
	case s.State == nil:
		o.err = whyNotManaged(ctx, r, cluster)
	case e.Undo && evacuated.HasAny(o.domains...):
		o.err = errors.New("the domain has been evacuated again")
	case e.Undo:
		return prefixWithCluster(cluster, unfinished(s, nil)), nil
	case !evacuated.HasAll(o.domains...):
		o.err = errors.New("the evacuation has ended before the domain was empty; the Cluster's Events say who ended it")
	default:
		o.staying = staying(s, o.domains)
		return prefixWithCluster(cluster, unfinished(s, o.domains)), nil
	}
	return nil, nil
}
