package hooks

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"sync"

	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
)

// respond writes the bytes that encoding/json would. It encodes each distinct patch once, and never holds the whole answer.
func respond(w http.ResponseWriter, resp runtimehooksv1.ResponseObject) {
	var items []runtimehooksv1.GeneratePatchesResponseItem
	if patches, is := resp.(*runtimehooksv1.GeneratePatchesResponse); is {
		items, patches.Items = patches.Items, nil
	}
	head, _ := json.Marshal(resp) // it holds only text
	parts := append(make([][]byte, 0, 3*len(items)+2), head)
	next, encoded := []byte(`,"items":[{"uid":`), map[*byte][]byte{}
	for i, item := range items {
		patch := encoded[&item.Patch[0]]
		if patch == nil {
			patch = append(base64.StdEncoding.AppendEncode(fmt.Appendf(nil, `,"patchType":%q,"patch":"`, item.PatchType), item.Patch), `"}`...)
			encoded[&item.Patch[0]] = patch
		}
		uid, _ := json.Marshal(&items[i].UID)
		parts, next = append(parts, next, uid, patch), nextItem
	}
	if len(items) > 0 {
		parts[0], parts = head[:len(head)-1], append(parts, []byte("]}"))
	}
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	w.Header().Set("Content-Length", strconv.Itoa(size))
	out := writers.Get().(*bufio.Writer)
	out.Reset(w)
	for _, part := range parts {
		_, _ = out.Write(part) // a caller that has gone calls again
	}
	_ = out.Flush()
	out.Reset(nil)
	writers.Put(out)
}

var (
	nextItem = []byte(`,{"uid":`)
	writers  = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 4*bufferBytes) }}
)
