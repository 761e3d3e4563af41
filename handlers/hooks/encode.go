package hooks

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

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
	for _, item := range items {
		if encoded[&item.Patch[0]] == nil {
			encoded[&item.Patch[0]] = fmt.Appendf(nil, `,"patchType":%q,"patch":"%s"}`, item.PatchType, base64.StdEncoding.EncodeToString(item.Patch))
		}
		uid, _ := json.Marshal(item.UID)
		parts, next = append(parts, next, uid, encoded[&item.Patch[0]]), nextItem
	}
	if len(items) > 0 {
		parts[0], parts = head[:len(head)-1], append(parts, []byte("]}"))
	}
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	w.Header().Set("Content-Length", strconv.Itoa(size))
	out := bufio.NewWriterSize(w, min(size, 4*bufferBytes))
	for _, part := range parts {
		_, _ = out.Write(part) // a caller that has gone calls again
	}
	_ = out.Flush()
}

var nextItem = []byte(`,{"uid":`)
