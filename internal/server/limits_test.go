package server_test

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	runtimeserver "sigs.k8s.io/cluster-api/exp/runtime/server"

	"github.com/capi-faultline/faultline/internal/server"
	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

// slowCall is a call whose body the test sends piece by piece.
type slowCall struct {
	t      *testing.T
	conn   *tls.Conn
	reader *bufio.Reader
}

func dial(t *testing.T, s hooktest.Server) slowCall {
	t.Helper()
	conn, err := tls.Dial("tcp", s.Address, s.Trust())
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(hooktest.Patience)))
	return slowCall{t: t, conn: conn, reader: bufio.NewReader(conn)}
}

// begin returns once the handler is waiting for the body, which "100 Continue" shows.
func begin(t *testing.T, s hooktest.Server, path string, length int) slowCall {
	t.Helper()
	c := dial(t, s)
	c.send(fmt.Sprintf("POST %s HTTP/1.1\r\nHost: faultline\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n", path, length))
	require.Empty(t, c.answer())
	return c
}

func (c slowCall) send(text string) {
	c.t.Helper()
	_, err := io.WriteString(c.conn, text)
	require.NoError(c.t, err)
}

func (c slowCall) answer() string {
	c.t.Helper()
	resp, err := http.ReadResponse(c.reader, nil)
	require.NoError(c.t, err)
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	require.NoError(c.t, err)
	return string(body)
}

func serveWithLimits(t *testing.T, timeout time.Duration, sharedBytes int64) hooktest.Server {
	return hookServer.Serve(t, server.WithLimits(timeout, sharedBytes, 100), nil)
}

// padded returns an empty request of that many bytes.
func padded(size int) string { return strings.Repeat(" ", size-2) + "{}" }

func TestStalledBodyIsCutOff(t *testing.T) {
	stalled := dial(t, serveWithLimits(t, 50*time.Millisecond, 0))
	stalled.send("POST " + generatePatches + " HTTP/1.1\r\nHost: faultline\r\nContent-Length: 2\r\n\r\n{")
	// The read ends when the server hangs up, or else with the test's own, far later deadline.
	received, err := io.ReadAll(stalled.reader)
	assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
	assert.NotContains(t, string(received), "Success")
}

func TestStalledBodiesDoNotBlockOthers(t *testing.T) {
	const budget = 1000
	s := serveWithLimits(t, hooktest.Patience, budget)
	for range 20 {
		// What a caller only announces costs nothing.
		begin(t, s, generatePatches, 10<<20).send("{")
	}
	assert.JSONEq(t, success, string(call(t, s.Client(t, s.Trust()), generatePatches, padded(server.FreeBytes+budget)).Body))
}

func TestSharedBudget(t *testing.T) {
	const (
		budget = 1000
		whole  = server.FreeBytes + budget
		busy   = `{"status":"Failure","message":"error reading request: faultline is busy with other large requests; the call will be retried"}`
	)
	// serve adds a handler that reads a request's worth of the budget, says so, and then reads on.
	serve := func(t *testing.T) (post func(size int) string, hold func() (slowCall, chan error)) {
		read := make(chan error, 2)
		s := hookServer.Serve(t, server.WithLimits(hooktest.Patience, budget, 100), func(s *runtimeserver.Server) {
			s.Register("/hold", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				_, err := io.CopyN(io.Discard, r.Body, whole-1)
				read <- err
				_, err = io.Copy(io.Discard, r.Body)
				read <- err
			}))
		})
		client := s.Client(t, s.Trust())
		post = func(size int) string { return string(call(t, client, generatePatches, padded(size)).Body) }
		return post, func() (slowCall, chan error) {
			holder := begin(t, s, "/hold", whole)
			holder.send(padded(whole - 1))
			require.NoError(t, <-read)
			return holder, read
		}
	}

	t.Run("a refused request gives back what it took", func(t *testing.T) {
		post, _ := serve(t)
		assert.JSONEq(t, busy, post(whole+1))
		assert.JSONEq(t, success, post(whole))
		assert.JSONEq(t, success, post(whole))
	})
	t.Run("while it is held, only large requests are refused", func(t *testing.T) {
		post, hold := serve(t)
		holder, read := hold()
		assert.JSONEq(t, busy, post(whole))
		assert.JSONEq(t, success, post(server.FreeBytes))

		holder.send(" ")
		require.NoError(t, <-read)
		require.Empty(t, holder.answer())
		assert.JSONEq(t, success, post(whole))
	})
	t.Run("a caller that hangs up gives it back", func(t *testing.T) {
		post, hold := serve(t)
		holder, read := hold()
		require.NoError(t, holder.conn.Close())
		require.Error(t, <-read)
		assert.Eventually(t, func() bool { return strings.Contains(post(whole), "Success") }, hooktest.Patience, poll)
	})
}

func TestHeldConnectionsMakeWayForANewOne(t *testing.T) {
	s := hookServer.Serve(t, server.WithLimits(hooktest.Patience, 0, 3), nil)
	calling, oldest := begin(t, s, generatePatches, 2), dial(t, s)
	dial(t, s)
	assert.JSONEq(t, success, string(call(t, s.Client(t, s.Trust()), generatePatches, `{}`).Body))

	_, err := oldest.reader.ReadByte()
	assert.Error(t, err)
	assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
	calling.send(`{}`)
	assert.JSONEq(t, success, calling.answer(), "a call in flight goes last")
}

func TestTheOldestCallMakesWayIfNoConnectionIsIdle(t *testing.T) {
	s := hookServer.Serve(t, server.WithLimits(hooktest.Patience, 0, 2), nil)
	oldest, newer := begin(t, s, generatePatches, 2), begin(t, s, generatePatches, 2)
	assert.JSONEq(t, success, string(call(t, s.Client(t, s.Trust()), generatePatches, `{}`).Body))

	_, err := oldest.reader.ReadByte()
	assert.Error(t, err)
	assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
	newer.send(`{}`)
	assert.JSONEq(t, success, newer.answer())
}

func TestClosedConnectionsDoNotCount(t *testing.T) {
	const request = "POST " + generatePatches + " HTTP/1.1\r\nHost: faultline\r\nContent-Length: 2\r\n%s\r\n{}"
	s := hookServer.Serve(t, server.WithLimits(hooktest.Patience, 0, 3), nil)
	idle := dial(t, s)
	for range 10 {
		brief := dial(t, s)
		brief.send(fmt.Sprintf(request, "Connection: close\r\n"))
		assert.JSONEq(t, success, brief.answer())
		_, err := io.Copy(io.Discard, brief.conn.NetConn()) // returns when the server has closed its socket
		require.NoError(t, err)
	}
	idle.send(fmt.Sprintf(request, ""))
	assert.JSONEq(t, success, idle.answer())
}

func TestHeadersPastTheLimitAreRefused(t *testing.T) {
	s := hookServer.Serve(t, server.Options{}, nil)
	c := dial(t, s)
	// net/http reads 4 KiB more than its limit.
	c.send("POST " + generatePatches + " HTTP/1.1\r\nHost: faultline\r\nPadding: " + strings.Repeat("x", 1<<20+4<<10))
	assert.Equal(t, "431 Request Header Fields Too Large", c.answer())
}
