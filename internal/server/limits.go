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
	// freeBytes of each request do not count against sharedBytes, so that large requests cannot block those of the usual size.
	freeBytes = 64 << 10
	// sharedBytes is the budget for the remaining bytes of all requests in flight.
	sharedBytes = 64 << 20
	// Cluster API and the API servers keep a few dozen connections.
	maxConnections = 512
)

var errBusy = errors.New("faultline is busy with other large requests; the call will be retried")

// limits keep slow, stalled and large requests from holding the server's memory.
type limits struct {
	timeout     time.Duration
	shared      *semaphore.Weighted
	connections *connectionLimiter
}

func defaultLimits() limits {
	return limits{timeout: callTimeout, shared: semaphore.NewWeighted(sharedBytes), connections: newConnectionLimiter(maxConnections)}
}

// enforce gives each call a deadline, and counts its body against the shared budget.
func (l limits) enforce(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		l.connections.setInCall(r, true)
		defer l.connections.setInCall(r, false)

		deadline := time.Now().Add(l.timeout)
		controller := http.NewResponseController(w)
		if err := errors.Join(controller.SetReadDeadline(deadline), controller.SetWriteDeadline(deadline)); err != nil {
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

// meteredBody takes bytes from the shared budget as they arrive, so a caller cannot hold more of it than it has sent.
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
