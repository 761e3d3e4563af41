package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/index"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
)

const byCluster = "cluster"

// pageSize bounds how many whole objects are in memory while a long list is read.
const pageSize = 250

// CacheOptions make a cache that holds only what faultline reads. It holds one namespace, or with "" all.
func CacheOptions(namespace string) cache.Options {
	var namespaces map[string]cache.Config
	if namespace != "" {
		namespaces = map[string]cache.Config{namespace: {}}
	}
	return cache.Options{
		DefaultNamespaces: namespaces,
		DefaultTransform: func(o any) (any, error) {
			trim(o)
			return o, nil
		},
		NewInformer: func(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
			return toolscache.NewSharedIndexInformer(paged(toolscache.ToListerWatcherWithContext(source)), kind, resync, indexers)
		},
	}
}

// paged is for an API server that cannot stream a list. An informer would ask it for everything in
// one answer, and trim that only afterwards.
func paged(source toolscache.ListerWatcherWithContext) toolscache.ListerWatcher {
	return &toolscache.ListWatch{
		WatchFuncWithContext: source.WatchWithContext,
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.ResourceVersion, options.ResourceVersionMatch, options.Limit = "", "", pageSize
			page, err := source.ListWithContext(ctx, options)
			if err != nil {
				return nil, err
			}
			return page, meta.EachListItem(page, func(o runtime.Object) error {
				trim(o)
				return nil
			})
		},
	}
}

// Cached returns a Reader on a cache that has these CacheOptions. Every replica fills it as it starts.
func Cached(ctx context.Context, c cache.Cache, uncached client.Reader, namespace string) (Reader, error) {
	cluster := func(o client.Object) []string { return []string{o.GetLabels()[clusterv1.ClusterNameLabel]} }
	_, err := c.GetInformer(ctx, &clusterv1.ClusterClass{})
	r := Direct(uncached)
	r.Reader, r.indexed, r.namespace = c, true, namespace
	return r, errors.Join(err,
		c.IndexField(ctx, &clusterv1.Machine{}, byCluster, cluster),
		c.IndexField(ctx, &clusterv1.MachineSet{}, byCluster, cluster),
		c.IndexField(ctx, &clusterv1.MachineDeployment{}, byCluster, cluster),
		c.IndexField(ctx, &clusterv1.Cluster{}, index.ClusterClassRefPath, index.ClusterByClusterClassRef),
	)
}

// Filled is a check of readiness that passes once a cache holds all that admission reads. The hooks must not wait
// for it: a list may need Cluster API's manager, which cannot start until they answer.
func Filled(c cache.Cache) healthz.Checker {
	return func(req *http.Request) error {
		for _, kind := range []client.Object{&clusterv1.ClusterClass{}, &clusterv1.Cluster{}, &clusterv1.MachineDeployment{}, &clusterv1.MachineSet{}, &clusterv1.Machine{}} {
			informer, err := c.GetInformer(req.Context(), kind, cache.BlockUntilSynced(false))
			if err != nil {
				return err
			}
			if !informer.HasSynced() {
				return fmt.Errorf("the cache of %T is not filled yet", kind)
			}
		}
		return nil
	}
}
