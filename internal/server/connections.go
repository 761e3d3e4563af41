package server

import (
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"syscall"
	"time"
)

// connectionLimiter limits the number of open connections. At the limit, a new one replaces the one that has been idle the longest or,
// if none is idle, the one with the oldest call. Refusing the new one would let a caller that holds connections lock out Cluster API.
type connectionLimiter struct {
	limit int

	mu          sync.Mutex
	connections map[addresses]*connection
}

// addresses identify a connection. A handler sees them, but not the connection itself.
type addresses struct{ local, remote string }

type connection struct {
	net.Conn
	addresses addresses
	inCall    bool
	// since is when the connection was opened, or when its last call began or ended.
	since time.Time
}

func newConnectionLimiter(limit int) *connectionLimiter {
	return &connectionLimiter{limit: limit, connections: map[addresses]*connection{}}
}

// add records a new TCP connection, and closes another if there is no room for it.
func (l *connectionLimiter) add(conn net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.connections) >= l.limit {
		// The server does not report the connections that it closes.
		maps.DeleteFunc(l.connections, func(_ addresses, c *connection) bool { return c.isClosed() })
	}
	if len(l.connections) >= l.limit {
		evicted := slices.MinFunc(slices.Collect(maps.Values(l.connections)), evictionOrder)
		delete(l.connections, evicted.addresses)
		_ = evicted.Close()
	}
	key := addresses{local: conn.LocalAddr().String(), remote: conn.RemoteAddr().String()}
	l.connections[key] = &connection{Conn: conn, addresses: key, since: time.Now()}
}

// setInCall records that a call has begun or ended on a request's connection.
func (l *connectionLimiter) setInCall(r *http.Request, inCall bool) {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	if !ok {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if c := l.connections[addresses{local: local.String(), remote: r.RemoteAddr}]; c != nil {
		c.inCall, c.since = inCall, time.Now()
	}
}

// evictionOrder sorts idle connections first, and then by age.
func evictionOrder(a, b *connection) int {
	switch {
	case a.inCall == b.inCall:
		return a.since.Compare(b.since)
	case b.inCall:
		return -1
	default:
		return 1
	}
}

// isClosed asks for the connection's file descriptor, which fails once it is closed.
func (c *connection) isClosed() bool {
	socket, ok := c.Conn.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := socket.SyscallConn()
	return err != nil || raw.Control(func(uintptr) {}) != nil
}
