package install

import (
	"crypto/tls"
	"debug/elf"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/capi-faultline/faultline/test/internal/scene"
	"github.com/capi-faultline/faultline/test/local"
)

func goEnv(t *testing.T, name string) string {
	t.Helper()
	return strings.TrimSpace(run(t, nil, "go", "env", name))
}

func TestGoInstall(t *testing.T) {
	const module = "github.com/capi-faultline/faultline"
	dir := t.TempDir()
	commit, err := try(t, nil, "git", "rev-parse", "HEAD")
	if err != nil {
		t.Skip("needs a git checkout: ", commit)
	}
	// The module's own URL leads to this checkout. Its dependencies come as they always do.
	env := []string{
		"GOBIN=" + dir, "GONOPROXY=" + module, "GONOSUMDB=" + module, "GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=url.file://" + local.Root() + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		"GIT_CONFIG_KEY_1=protocol.file.allow", "GIT_CONFIG_VALUE_1=always",
	}
	run(t, env, "go", "-C", dir, "install", module+"/cmd/faultline@"+strings.TrimSpace(commit))
	assert.Regexp(t, `^faultline v\d+\.\d+\.\d+`, run(t, nil, filepath.Join(dir, "faultline"), "version"))
	command, shown, _ := strings.Cut(regexp.MustCompile("(?s)\\$ go run ./cmd/faultline (.*?)```").FindStringSubmatch(scene.Page(t, "../README.md"))[1], "\n")
	assert.Equal(t, shown, run(t, nil, filepath.Join(dir, "faultline"), strings.Fields(command)...))
}

func TestTheImageAnswersDiscovery(t *testing.T) {
	if _, err := exec.LookPath("buildah"); err != nil || os.Geteuid() != 0 {
		t.Skip("needs buildah, and root for its chroot isolation")
	}
	dir := t.TempDir()
	global := []string{"--storage-driver", "vfs", "--root", filepath.Join(dir, "root"), "--runroot", filepath.Join(dir, "run")}
	// The first build compiles for minutes, and would starve the other tests' API servers.
	buildah := func(args ...string) string {
		return strings.TrimSpace(run(t, nil, "nice", slices.Concat([]string{"-n", "19", "buildah"}, global, args)...))
	}

	// No image can be assumed to be pullable, so the builder is an empty one with this machine's Go mounted in.
	builder := buildah("from", "scratch")
	buildah("config", "--env", "GOROOT=/usr/local/go", "--env", "GOMODCACHE=/modules", "--env", "GOCACHE=/cache",
		"--env", "GOTMPDIR=/", "--env", "GOPROXY=off", builder)
	buildah("commit", builder, "builder")
	run(t, nil, "go", "mod", "download")
	buildah("build", "--isolation", "chroot", "--pull-never", "--tag", "faultline", "--build-arg", "BUILD_IMAGE=localhost/builder", "--build-arg", "VERSION=v9.9.9",
		"--build-arg", "TARGETARCH="+goEnv(t, "GOARCH"),
		"--volume", goEnv(t, "GOROOT")+":/usr/local/go:ro", "--volume", goEnv(t, "GOMODCACHE")+":/modules", "--volume", goEnv(t, "GOCACHE")+":/cache", ".")

	container := buildah("from", "--pull-never", "localhost/faultline")
	assert.Equal(t, "65532:65532", buildah("inspect", "--format", "{{.OCIv1.Config.User}}", container))
	assert.Contains(t, buildah("run", "--isolation", "chroot", container, "--", "/faultline", "version"), "faultline v9.9.9 ")
	binary, err := elf.Open(filepath.Join(buildah("mount", container), "faultline"))
	require.NoError(t, err)
	assert.Nil(t, binary.Section(".interp"), "the binary is not static")
	require.NoError(t, binary.Close())

	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	for name, data := range map[string][]byte{"tls.crt": chain, "tls.key": key} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
		buildah("copy", "--chown", "65532", container, filepath.Join(dir, name), "/tls/")
	}
	port := freePort(t)
	server := exec.Command("buildah", append(global, "run", "--isolation", "chroot", container, "--", "/faultline", "serve", "--hooks-only",
		"--webhook-host=127.0.0.1", "--webhook-port="+port, "--webhook-cert-dir=/tls", "--health-addr=0", "--diagnostics-address=0")...)
	server.Stderr = t.Output()
	require.NoError(t, server.Start())
	defer func() {
		assert.NoError(t, server.Process.Signal(syscall.SIGTERM))
		_ = server.Wait() // buildah reports the signal
	}()
	awaitDiscovery(t, chain, port)
}

func freePort(t *testing.T) string {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())
	return fmt.Sprint(free.Addr().(*net.TCPAddr).Port)
}

func awaitDiscovery(t *testing.T, chain []byte, port string) {
	t.Helper()
	roots, err := cert.NewPoolFromBytes(chain)
	require.NoError(t, err)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		response, err := client.Post("https://127.0.0.1:"+port+"/hooks.runtime.cluster.x-k8s.io/v1alpha1/discovery", "application/json", strings.NewReader("{}"))
		require.NoError(t, err)
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		assert.Contains(t, string(body), `"name":"generate-patches"`)
	}, time.Minute, 200*time.Millisecond)
}
