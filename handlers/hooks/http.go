package hooks

import (
	"bufio"
	"context"
	"io"
	"net/http"

	jsonv2 "github.com/go-json-experiment/json"
	runtimecatalog "sigs.k8s.io/cluster-api/api/runtime/catalog"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/pkg/api"
)

const (
	// maxRequestBytes is the limit of Cluster API's own server.
	maxRequestBytes = 20 << 20
	// An item is seldom smaller than usualItemBytes, so Content-Length gives an estimate of their number.
	usualItemBytes = 1200
	// maxPreallocatedItems limits that estimate, since a caller may announce more than it sends.
	maxPreallocatedItems = 2048
	// bufferBytes is the most that one TLS record holds.
	bufferBytes = 16 << 10
)

// streamingServer replaces the Runtime SDK's HTTP handlers for the two large hooks. Those hold the whole request,
// parse it twice, and copy each of its templates, which takes longer than all of faultline's own work.
type streamingServer struct {
	webhook.Server
	byPath map[string]http.Handler
}

func (h Handler) withStreaming(s webhook.Server) streamingServer {
	path := func(hook, handler string) string {
		return runtimecatalog.GVHToPath(runtimecatalog.GroupVersionHook{Group: runtimehooksv1.GroupVersion.Group, Version: runtimehooksv1.GroupVersion.Version, Hook: hook}, handler)
	}
	return streamingServer{s, map[string]http.Handler{
		path(runtimecatalog.HookName(runtimehooksv1.GeneratePatches), api.GeneratePatchesHandler):   streamingHandler(h.GeneratePatches),
		path(runtimecatalog.HookName(runtimehooksv1.ValidateTopology), api.ValidateTopologyHandler): streamingHandler(h.ValidateTopology),
	}}
}

func (s streamingServer) Register(path string, handler http.Handler) {
	if own := s.byPath[path]; own != nil {
		handler = own
	}
	s.Server.Register(path, handler)
}

func streamingHandler[Request, Response any, P interface {
	*Response
	runtimehooksv1.ResponseObject
}](hook func(context.Context, *Request, P)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req, resp := new(Request), P(new(Response))
		if patches, ok := any(req).(*runtimehooksv1.GeneratePatchesRequest); ok {
			patches.Items = make([]item, 0, min(max(r.ContentLength, 0)/usualItemBytes, maxPreallocatedItems))
		}
		if err := decodeRequest(http.MaxBytesReader(nil, r.Body, maxRequestBytes), req); err != nil {
			resp.SetStatus(runtimehooksv1.ResponseStatusFailure)
			resp.SetMessage(refusal.Printable(err.Error()))
		} else {
			hook(log.IntoContext(r.Context(), log.Log), req, resp)
		}
		respond(w, resp)
	})
}

// respond writes the bytes that encoding/json would, but never holds the whole answer, which may take 20 MiB.
func respond(w io.Writer, resp runtimehooksv1.ResponseObject) {
	// Only a write can fail, and Cluster API repeats a call whose answer it did not get.
	out := bufio.NewWriterSize(w, bufferBytes)
	_ = jsonv2.MarshalWrite(out, resp, asEncodingJSON)
	_ = out.Flush()
}
