package server_test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	runtimeserver "sigs.k8s.io/cluster-api/exp/runtime/server"

	"github.com/capi-faultline/faultline/internal/server"
	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

const (
	discovery       = hooktest.HooksPath + "discovery"
	generatePatches = hooktest.HooksPath + "generatepatches/generate-patches"
	success         = `{"status":"Success"}`
	poll            = 10 * time.Millisecond
)

func call(t *testing.T, client *hooktest.Client, path, body string) hooktest.Reply {
	t.Helper()
	reply, err := client.Call(path, strings.NewReader(body))
	require.NoError(t, err)
	return reply
}

func TestDiscoveryListsTheHooks(t *testing.T) {
	s := hookServer.Serve(t, server.Options{}, nil)
	reply := call(t, s.Client(t, s.Trust()), discovery, `{}`)
	assert.Equal(t, "HTTP/1.1", reply.Protocol)

	var resp runtimehooksv1.DiscoveryResponse
	require.NoError(t, json.Unmarshal(reply.Body, &resp))
	assert.Equal(t, runtimehooksv1.ResponseStatusSuccess, resp.Status)
	hooks := map[string]string{}
	for _, handler := range resp.Handlers {
		hooks[handler.Name] = handler.RequestHook.Hook
	}
	assert.Equal(t, map[string]string{
		"discover-variables": "DiscoverVariables", "generate-patches": "GeneratePatches", "validate-topology": "ValidateTopology",
	}, hooks)
}

func TestMalformedBodiesGetAFailure(t *testing.T) {
	s := hookServer.Serve(t, server.Options{}, nil)
	client := s.Client(t, s.Trust())
	for _, path := range []string{generatePatches, hooktest.HooksPath + "validatetopology/validate-topology"} {
		for _, body := range []string{
			``, `{`, `[]`, `{"items":1}`, strings.Repeat("[", 20000),
			`{"variables":[{"name":"placement","value":[]}]}`,
			`{"items":[{"holderReference":{"kind":"Cluster","fieldPath":"spec.infrastructureRef"},"object":null}]}`,
		} {
			var resp runtimehooksv1.CommonResponse
			require.NoError(t, json.Unmarshal(call(t, client, path, body).Body, &resp))
			assert.Equal(t, runtimehooksv1.ResponseStatusFailure, resp.Status, "%.80s", body)
			assert.NotContains(t, resp.Message, "[InternalError]")
		}
	}
}

func TestRotatedCertificateIsServed(t *testing.T) {
	s := hookServer.Serve(t, server.Options{}, nil)
	next := hooktest.NewIdentity(t)
	client := s.Client(t, next.Trust())
	_, err := client.Call(generatePatches, strings.NewReader(`{}`))
	require.ErrorAs(t, err, new(*tls.CertificateVerificationError))

	next.Write(t, s.CertDir)
	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		reply, err := client.Call(generatePatches, strings.NewReader(`{}`))
		require.NoError(t, err)
		assert.JSONEq(t, success, string(reply.Body))
	}, hooktest.Patience, poll)
}

func TestTLSOptionsApply(t *testing.T) {
	s := hookServer.Serve(t, server.Options{TLS: []func(*tls.Config){func(c *tls.Config) { c.MinVersion = tls.VersionTLS13 }}}, nil)
	old := s.Trust()
	old.MaxVersion = tls.VersionTLS12
	_, err := s.Client(t, old).Call(discovery, strings.NewReader(`{}`))
	assert.ErrorContains(t, err, "protocol version")
}

func TestClientCAGuardsTheHooksAlone(t *testing.T) {
	caller := hooktest.NewIdentity(t)
	s := hookServer.Serve(t, server.Options{ClientCAFile: caller.Write(t, t.TempDir())}, func(s *runtimeserver.Server) {
		s.Register("/webhook", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }))
	})
	showing := func(identity hooktest.Identity) *hooktest.Client {
		config := s.Trust()
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &identity.Certificate, nil }
		return s.Client(t, config)
	}

	anonymous := s.Client(t, s.Trust())
	for _, path := range []string{discovery, generatePatches} {
		reply := call(t, anonymous, path, `{}`)
		assert.Equal(t, http.StatusUnauthorized, reply.Code)
		assert.Equal(t, "the hooks need a client certificate from an authority in --client-ca-file\n", string(reply.Body))
	}
	assert.Equal(t, http.StatusNoContent, call(t, anonymous, "/webhook", `{}`).Code)
	assert.JSONEq(t, success, string(call(t, showing(caller), generatePatches, `{}`).Body))
	_, err := showing(hooktest.NewIdentity(t)).Call(generatePatches, strings.NewReader(`{}`))
	assert.Error(t, err, "a certificate from another authority")
}

func TestUnreadableClientCAFileIsNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing.crt")
	_, err := server.New(server.Options{ClientCAFile: path})
	assert.ErrorContains(t, err, "--client-ca-file: open "+path)
}

func TestCallInFlightFinishesDuringShutdown(t *testing.T) {
	s := hookServer.Serve(t, server.WithLimits(hooktest.Patience, 0, 100), func(s *runtimeserver.Server) {
		s.Register("/context", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, err := io.Copy(io.Discard, r.Body)
			_, _ = fmt.Fprintf(w, "read: %v, context: %v", err, r.Context().Err())
		}))
	})
	hook, webhook := begin(t, s, generatePatches, 2), begin(t, s, "/context", 2)

	s.Shutdown()
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", s.Address)
		return err != nil || conn.Close() != nil
	}, hooktest.Patience, poll, "the server still takes new connections")

	hook.send(`{}`)
	webhook.send(`{}`)
	assert.JSONEq(t, success, hook.answer())
	assert.Equal(t, "read: <nil>, context: <nil>", webhook.answer())
	assert.NoError(t, s.Wait())
}
