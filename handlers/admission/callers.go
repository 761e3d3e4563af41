package admission

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/kube"
)

// isMadeUp reports whether a request is about a stored object, and lacks its UID. The API server sends that with every write that can
// succeed, while any client that reaches the port can make a request up. old is nil for a creation.
func isMadeUp[T any, P interface {
	*T
	client.Object
}](ctx context.Context, w Webhooks, key client.ObjectKey, old P) (bool, error) {
	if key.Name == "" {
		return false, nil // it is yet to be generated
	}
	// Only a mismatch is worth a read without the cache: the object may have been deleted and created again.
	for _, r := range []kube.Reader{w.Cached.In(key.Namespace), w.Live} {
		stored := P(new(T))
		if err := r.Get(ctx, key, stored, client.UnsafeDisableDeepCopy); err != nil {
			return false, client.IgnoreNotFound(err)
		}
		if old != nil && stored.GetUID() == old.GetUID() {
			return false, nil
		}
	}
	return true, nil
}
