package local

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"
)

// service stands in for faultline's Service: one address in front of the ready replicas.
func (f *Faultline) service() http.Handler {
	return &httputil.ReverseProxy{
		// Without this header the transport hands Record plain bytes.
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.Header.Del("Accept-Encoding") },
		Transport: balancer{f},
		ErrorLog:  slog.NewLogLogger(f.cluster.standInLog, slog.LevelError),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}
}

func (f *Faultline) inTurn(replicas []*replica) *replica {
	return replicas[f.calls.Add(1)%uint64(len(replicas))]
}

// balancer sends calls to the ready replicas in turn.
type balancer struct{ *Faultline }

func (b balancer) RoundTrip(request *http.Request) (*http.Response, error) {
	ready := slices.DeleteFunc(slices.Clone(b.replicas), func(r *replica) bool { return !r.serving() })
	if len(ready) == 0 {
		return nil, errors.New("no replica of faultline is ready")
	}
	request = request.Clone(request.Context())
	request.URL.Scheme = "https"
	request.URL.Host = b.inTurn(ready).webhooks.address()

	record, carries := b.cluster.options.Record, olderVersion != "" && strings.Contains(request.URL.Path, "/generatepatches/")
	if record == nil && !carries {
		return b.cluster.transport.RoundTrip(request)
	}
	sent, err := buffer(&request.Body)
	if err != nil {
		return nil, err
	}
	response, err := b.cluster.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	received, err := buffer(&response.Body)
	if err != nil {
		return nil, err
	}
	if record != nil {
		record(request.URL.Path, sent, received)
	}
	if carries {
		return response, publisher{b.cluster.Client, &b.cluster.carried}.carry(context.WithoutCancel(request.Context()), sent, received)
	}
	return response, nil
}

// buffer reads a body and puts a copy in its place.
func buffer(body *io.ReadCloser) ([]byte, error) {
	if *body == nil {
		return nil, nil
	}
	data, err := io.ReadAll(*body)
	_ = (*body).Close()
	*body = io.NopCloser(bytes.NewReader(data))
	return data, err
}
