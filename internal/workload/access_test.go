package workload_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/workload"
)

func TestAKubeconfigThatIsNotSafeIsRefusedWithoutQuotingIt(t *testing.T) {
	kubeconfig := func(cluster, user string) string {
		return "{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}], " +
			"clusters: [{name: c, cluster: {" + cluster + "}}], users: [{name: u, user: {" + user + "}}]}"
	}
	read := func(text string) error {
		stored := &corev1.Secret{ObjectMeta: named("c-kubeconfig"), Data: map[string][]byte{"value": []byte(text)}}
		return workload.Secrets{Reader: newWorld(t, stored)}.Get(t.Context(), client.ObjectKeyFromObject(stored), &corev1.Secret{})
	}
	const server = "server: 'https://127.0.0.1:1'"
	file := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(file, []byte("s3cret"), 0o600))
	require.NoError(t, read(kubeconfig(server, "token: s3cret")))
	for _, text := range []string{
		"",
		"{apiVersion: v1, kind: s3cret}",
		kubeconfig(server, "tokenFile: "+file),
		kubeconfig(server+", certificate-authority: "+file, "token: s3cret"),
		kubeconfig(server, "exec: {apiVersion: client.authentication.k8s.io/v1, command: 'true', interactiveMode: Never}"),
		kubeconfig(server, "auth-provider: {name: oidc}"),
		kubeconfig("server: 'https://me:s3cret@127.0.0.1:1'", "token: t"),
		kubeconfig(server+", proxy-url: 'ftp://me:s3cret@127.0.0.1:1'", "token: t"),
	} {
		err := read(text)
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}
