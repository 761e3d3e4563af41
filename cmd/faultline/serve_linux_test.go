package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

func freePort(t *testing.T) string {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func TestTheServersOwnErrorsGoToTheStructuredLog(t *testing.T) {
	dir, port := t.TempDir(), freePort(t)
	hooktest.NewIdentity(t).Write(t, dir)
	cmd := program(t, "serve", "--hooks-only", "--logging-format=json", "--webhook-host=127.0.0.1", "--webhook-port="+port, "--webhook-cert-dir", dir, "--health-addr=0", "--diagnostics-address=0")
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, stderr.(*os.File).SetReadDeadline(time.Now().Add(hooktest.Patience)))
	require.NoError(t, cmd.Start())
	defer func() {
		assert.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
		assert.NoError(t, cmd.Wait())
	}()

	// A connection that ends before its handshake is an error to the server.
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	}, hooktest.Patience, 10*time.Millisecond)
	lines := bufio.NewScanner(stderr)
	for lines.Scan() {
		var entry struct{ Logger, Msg string }
		require.NoError(t, json.Unmarshal(lines.Bytes(), &entry), lines.Text())
		if strings.HasPrefix(entry.Msg, "http: TLS handshake error") {
			assert.Equal(t, "server", entry.Logger)
			return
		}
	}
	assert.Fail(t, "the failed handshake was not logged", lines.Err())
}

func TestServeEndsOnSIGTERMWhileTheAPIServerHangs(t *testing.T) {
	const version = `{"groupVersion": "cluster.x-k8s.io/v1beta2", "version": "v1beta2"}`
	var resources []string
	for kind, plural := range map[string]string{"Cluster": "clusters", "ClusterClass": "clusterclasses", "Machine": "machines", "MachineDeployment": "machinedeployments", "MachineSet": "machinesets"} {
		resources = append(resources, fmt.Sprintf(`{"kind": %q, "name": %q, "namespaced": true}`, kind, plural))
	}
	discovery := map[string]string{
		"/api": `{}`, "/apis": `{"groups": [{"name": "cluster.x-k8s.io", "versions": [` + version + `], "preferredVersion": ` + version + `}]}`,
		"/apis/cluster.x-k8s.io/v1beta2":              `{"groupVersion": "cluster.x-k8s.io/v1beta2", "resources": [` + strings.Join(resources, ",") + `]}`,
		"/apis/controlplane.cluster.x-k8s.io/v1beta2": `{}`,
	}
	for name, answers := range map[string]map[string]string{"from the start": nil, "on each list": discovery} {
		t.Run(name, func(t *testing.T) {
			hanging := make(chan string, 100)
			apiServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				if answer, known := answers[r.URL.Path]; known {
					_, _ = io.WriteString(w, answer)
					return
				}
				hanging <- r.URL.Path
				<-r.Context().Done()
			}))
			t.Cleanup(apiServer.Close)
			dir := t.TempDir()
			hooktest.NewIdentity(t).Write(t, dir)
			kubeconfig := filepath.Join(dir, "kubeconfig")
			require.NoError(t, os.WriteFile(kubeconfig, fmt.Appendf(nil, "{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", apiServer.URL), 0o600))
			cmd := program(t, "serve", "--kubeconfig", kubeconfig, "--webhook-host=127.0.0.1", "--webhook-port="+freePort(t), "--webhook-cert-dir", dir, "--health-addr=0", "--diagnostics-address=0")
			cmd.Stderr = t.Output()
			require.NoError(t, cmd.Start())
			ended := make(chan error, 1)
			go func() { ended <- cmd.Wait() }()
			select {
			case path := <-hanging:
				assert.Equal(t, answers != nil, strings.HasPrefix(path, "/apis/cluster.x-k8s.io/v1beta2/"), path)
			case err := <-ended:
				require.FailNow(t, "it ended by itself", err)
			}
			require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
			require.Eventually(t, func() bool { return len(ended) > 0 }, hooktest.Patience, 10*time.Millisecond)
			assert.NoError(t, <-ended)
		})
	}
}
