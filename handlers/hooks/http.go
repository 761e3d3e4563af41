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
	// An item is seldom smaller than usualItemBytes. What a caller only announces reserves room for at most maxReserved.
	usualItemBytes, maxReserved = 1200, 2048
	// bufferBytes is the most that one TLS record holds.
	bufferBytes = 16 << 10
)

// streaming answers the two large hooks in place of Cluster API's server, which holds the whole request,
// reads it twice, and copies each of its templates. That took longer than all of faultline's own work.
type streaming struct {
	webhook.Server
	byPath map[string]http.Handler
}

func (h Handler) streaming(s webhook.Server) streaming {
	path := func(hook, handler string) string {
		return runtimecatalog.GVHToPath(runtimecatalog.GroupVersionHook{Group: runtimehooksv1.GroupVersion.Group, Version: runtimehooksv1.GroupVersion.Version, Hook: hook}, handler)
	}
	return streaming{s, map[string]http.Handler{
		path(runtimecatalog.HookName(runtimehooksv1.GeneratePatches), api.GeneratePatchesHandler):   serve(h.GeneratePatches),
		path(runtimecatalog.HookName(runtimehooksv1.ValidateTopology), api.ValidateTopologyHandler): serve(h.ValidateTopology),
	}}
}

func (s streaming) Register(path string, handler http.Handler) {
	if own := s.byPath[path]; own != nil {
		handler = own
	}
	s.Server.Register(path, handler)
}

func serve[Request, Response any, P interface {
	*Response
	runtimehooksv1.ResponseObject
}](hook func(context.Context, *Request, P)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req, resp := new(Request), P(new(Response))
		if patches, is := any(req).(*runtimehooksv1.GeneratePatchesRequest); is {
			patches.Items = make([]item, 0, min(max(r.ContentLength, 0)/usualItemBytes, maxReserved))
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
