package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// Cluster API and the API server both give up on a call after 10 seconds.
	callTimeout = 15 * time.Second
	// The first bytes of a request are free, so that large ones cannot shut out the usual ones.
	freeBytes = 64 << 10
	// sharedBytes bounds the rest, over all requests in flight.
	sharedBytes = 64 << 20
	// Cluster API and the API servers keep a few dozen connections.
	maxConnections = 512
	maxHeaderBytes = 32 << 10
	headerTimeout  = 32 * time.Second
	idleTimeout    = 90 * time.Second
)

var errBusy = errors.New("faultline is busy with other large requests; the call will be retried")

// limits keep slow, stalled and large requests from holding the server's memory.
type limits struct {
	timeout     time.Duration
	shared      *semaphore.Weighted
	connections int
}

func newLimits() limits {
	return limits{timeout: callTimeout, shared: semaphore.NewWeighted(sharedBytes), connections: maxConnections}
}

func (l limits) enforce(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		deadline := time.Now().Add(l.timeout)
		connection := http.NewResponseController(w)
		if err := errors.Join(connection.SetReadDeadline(deadline), connection.SetWriteDeadline(deadline)); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		// A request's own context ends when shutdown begins, which would fail the calls in flight.
		ctx, cancel := context.WithDeadline(context.WithoutCancel(r.Context()), deadline)
		defer cancel()
		body := &meteredBody{ReadCloser: r.Body, shared: l.shared}
		defer func() { l.shared.Release(body.held) }()
		r = r.WithContext(ctx)
		r.Body = body
		next.ServeHTTP(w, r)
	})
}

// meteredBody charges for bytes as they arrive, so a caller cannot hold more than it has sent.
type meteredBody struct {
	io.ReadCloser
	shared     *semaphore.Weighted
	read, held int64
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.read += int64(n)
	if due := b.read - freeBytes - b.held; due > 0 {
		if !b.shared.TryAcquire(due) {
			return n, errBusy
		}
		b.held += due
	}
	return n, err
}
