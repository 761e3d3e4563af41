package hooktest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/keyutil"
	runtimeserver "sigs.k8s.io/cluster-api/exp/runtime/server"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capi-faultline/faultline/internal/server"
)

// Patience bounds every wait for a condition. Only a failing test waits that long.
const Patience = time.Minute

// HooksPath is the prefix of every hook's path.
const HooksPath = "/hooks.runtime.cluster.x-k8s.io/v1alpha1/"

// Identity is a certificate for 127.0.0.1 that is its own authority, for a server or a client.
type Identity struct{ tls.Certificate }

// NewIdentity makes a new key and its certificate.
func NewIdentity(t testing.TB) Identity {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "faultline"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true,
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	leaf, err := x509.ParseCertificate(der)
	require.NoError(t, err)
	return Identity{tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}}
}

// Write puts tls.crt and tls.key in dir, and returns the path of the first.
func (i Identity) Write(t testing.TB, dir string) string {
	t.Helper()
	key, err := keyutil.MarshalPrivateKeyToPEM(i.PrivateKey)
	require.NoError(t, err)
	path := filepath.Join(dir, "tls.crt")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600))
	require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: i.Leaf.Raw}), 0o600))
	return path
}

// Trust returns the configuration of a client that trusts this identity alone.
func (i Identity) Trust() *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(i.Leaf)
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
}

// Server is faultline's server with its hooks, running until the test ends.
type Server struct {
	Identity
	Address, CertDir string
	// Shutdown begins the shutdown, and Wait returns its outcome.
	Shutdown func()
	Wait     func() error
}

// Serve starts a server on a free loopback port. prepare is called before it starts.
func (c Caller) Serve(t testing.TB, options server.Options, prepare func(*runtimeserver.Server)) Server {
	t.Helper()
	// Until a logger is set, controller-runtime keeps every one that is derived from it.
	log.SetLogger(logr.Discard())
	probe, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	running := Server{Identity: NewIdentity(t), Address: probe.Addr().String(), CertDir: t.TempDir()}
	running.Write(t, running.CertDir)
	options.Host, options.Port, options.CertDir = "127.0.0.1", probe.Addr().(*net.TCPAddr).Port, running.CertDir
	s, err := server.New(options)
	require.NoError(t, err)
	require.NoError(t, c.Hooks.Register(s))
	if prepare != nil {
		prepare(s)
	}

	require.NoError(t, probe.Close())
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- s.Start(ctx) }()
	running.Shutdown, running.Wait = cancel, sync.OnceValue(func() error { return <-done })
	t.Cleanup(func() {
		cancel()
		assert.NoError(t, running.Wait())
	})
	started := s.StartedChecker()
	require.Eventually(t, func() bool { return len(done) > 0 || started(nil) == nil }, Patience, 5*time.Millisecond)
	require.Empty(t, done, "the server stopped")
	return running
}

// Client calls a Server.
type Client struct {
	http.Client
	address string
}

// Client returns a client that, like Cluster API's, keeps its connection and offers HTTP/2.
func (s Server) Client(t testing.TB, config *tls.Config) *Client {
	transport := &http.Transport{TLSClientConfig: config, ForceAttemptHTTP2: true}
	t.Cleanup(transport.CloseIdleConnections)
	return &Client{Client: http.Client{Transport: transport, Timeout: Patience}, address: s.Address}
}

// Reply is a response that has been read to its end.
type Reply struct {
	Code     int
	Protocol string
	Body     []byte
}

// Call posts a body to a path.
func (c *Client) Call(path string, body io.Reader) (Reply, error) {
	resp, err := c.Post("https://"+c.address+path, "application/json", body)
	if err != nil {
		return Reply{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	data, err := io.ReadAll(resp.Body)
	return Reply{Code: resp.StatusCode, Protocol: resp.Proto, Body: data}, err
}
