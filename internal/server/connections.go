package server

import (
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"
)

// connections bounds how many are open. At the limit a new one takes the place of the one that has been idle the longest or, if
// none is idle, of the oldest call. Turning the new one away would let a caller that holds connections shut out Cluster API.
type connections struct {
	mu   sync.Mutex
	most int
	open map[net.Conn]state
}

type state struct {
	calling bool
	since   time.Time
}

func newConnections(most int) *connections {
	return &connections{most: most, open: map[net.Conn]state{}}
}

func (c *connections) track(conn net.Conn, now http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now == http.StateNew && len(c.open) >= c.most {
		c.evict()
	}
	switch _, known := c.open[conn]; {
	case now == http.StateClosed || now == http.StateHijacked:
		delete(c.open, conn)
	case now == http.StateNew || known:
		c.open[conn] = state{now == http.StateActive, time.Now()}
	}
}

func (c *connections) evict() {
	var oldest net.Conn
	for conn, s := range c.open {
		if other := c.open[oldest]; oldest == nil || other.calling && !s.calling || other.calling == s.calling && s.since.Before(other.since) {
			oldest = conn
		}
	}
	delete(c.open, oldest)
	_ = oldest.(*tls.Conn).NetConn().Close() // closing the TLS layer could wait for the caller
}
