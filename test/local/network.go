package local

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"time"
)

const loopback = "127.0.0.1"

// A port is a TCP port on loopback.
type port int

func (p port) String() string  { return strconv.Itoa(int(p)) }
func (p port) address() string { return net.JoinHostPort(loopback, p.String()) }
func (p port) http() string    { return "http://" + p.address() }
func (p port) https() string   { return "https://" + p.address() }

// reservePorts fills in ports that stay free until the cluster stops, also while
// their server is down. They lie below the range that kernels hand out, and
// holding the UDP port of the same number keeps other clusters off them.
func (c *Cluster) reservePorts(ports ...*port) error {
	const first, count, attempts = 20000, 10000, 1000
	for range attempts {
		if len(ports) == 0 {
			return nil
		}
		candidate := port(first + rand.IntN(count))
		reservation, err := net.ListenPacket("udp", candidate.address())
		if err != nil {
			continue
		}
		listener, err := net.Listen("tcp", candidate.address())
		if err != nil {
			_ = reservation.Close()
			continue
		}
		_ = listener.Close()
		c.onStop(reservation.Close)
		*ports[0], ports = candidate, ports[1:]
	}
	return fmt.Errorf("found no free port on %s from %d to %d", loopback, first, first+count-1)
}

// serve serves HTTPS from this process until the cluster stops, and returns its URL.
func (c *Cluster) serve(handler http.Handler) (string, error) {
	address, err := c.listen(handler, func(s *http.Server, l net.Listener) error { return s.ServeTLS(l, "", "") })
	return "https://" + address, err
}

// listen runs a server on a free port until the cluster stops, and returns its address.
func (c *Cluster) listen(handler http.Handler, serve func(*http.Server, net.Listener) error) (string, error) {
	listener, err := net.Listen("tcp", port(0).address())
	if err != nil {
		return "", err
	}
	s := &http.Server{
		Handler:           handler,
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{c.credentials.serving}, MinVersion: tls.VersionTLS12},
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          slog.NewLogLogger(c.standInLog, slog.LevelError),
	}
	go func() {
		if err := serve(s, listener); !errors.Is(err, http.ErrServerClosed) {
			c.fail(err)
		}
	}()
	c.onStop(s.Close)
	return listener.Addr().String(), nil
}

// waitReady waits until p answers 200 at url.
func (c *Cluster) waitReady(ctx context.Context, p *process, url string) error {
	return c.wait(ctx, fmt.Sprintf("%s (see %s)", p.name, p.log), func(ctx context.Context) error { return c.probe(ctx, url) })
}

func (c *Cluster) probe(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Transport: c.transport, Timeout: 5 * time.Second}).Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s: %s", url, response.Status, body)
	}
	return err
}
