package install

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"
)

func TestAReplicaAnswersDiscoveryBeforeItIsReady(t *testing.T) {
	const user = "cannot-list-yet"
	dir, webhooks, health := t.TempDir(), freePort(t), freePort(t)
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "tls.crt"), chain, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600))
	config, err := clientcmd.LoadFromFile(management.Kubeconfig)
	require.NoError(t, err)
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo].Impersonate = user
	require.NoError(t, clientcmd.WriteToFile(*config, filepath.Join(dir, "kubeconfig")))
	server := exec.CommandContext(t.Context(), tool(t, "faultline"), "serve", "--kubeconfig="+filepath.Join(dir, "kubeconfig"), "--webhook-cert-dir="+dir,
		"--webhook-host=127.0.0.1", "--webhook-port="+webhooks, "--health-addr=127.0.0.1:"+health, "--diagnostics-address=0")
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the test's context kills it
	probe := func(t require.TestingT, path string) int {
		response, err := http.Get("http://127.0.0.1:" + health + path)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		return response.StatusCode
	}

	awaitDiscovery(t, chain, webhooks)
	assert.Equal(t, http.StatusInternalServerError, probe(t, "/readyz"))
	assert.Equal(t, http.StatusOK, probe(t, "/readyz?exclude=cache"))
	_, _, err = management.Kubectl(t.Context(), "", "create", "clusterrolebinding", user, "--clusterrole=cluster-admin", "--user="+user)
	require.NoError(t, err)
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Equal(t, http.StatusOK, probe(t, "/readyz")) }, 2*time.Minute, 200*time.Millisecond)
}
