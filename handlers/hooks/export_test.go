package hooks

import (
	"io"

	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
)

// DecodeRequest is how the server reads a request.
func DecodeRequest(body io.Reader, req *runtimehooksv1.GeneratePatchesRequest) error {
	return decodeRequest(body, req)
}
