package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

const (
	setupEnvtest   = "sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.24.1"
	envtestVersion = "1.34.x"
	helmPackage    = "helm.sh/helm/v4/cmd/helm@v4.2.0"
)

var errNeedsMicromamba = errors.New("it is not on the PATH, and only micromamba can install it")

// Tool returns the path of a program. "kubectl", "helm", "etcd" and
// "kube-apiserver" are installed if they cannot be found; "clusterctl" and
// "faultline" are built, once per process. Progress goes to log, which may be nil.
func Tool(ctx context.Context, log io.Writer, name string) (string, error) {
	switch name {
	case "faultline":
		if os.Getenv("FAULTLINE_TEST_RACE") != "" {
			return buildOnce(ctx, log, "faultline-race", Root(), "-race", "./cmd/faultline")
		}
		return buildOnce(ctx, log, name, Root(), "./cmd/faultline")
	case "clusterctl":
		return buildOnce(ctx, log, name, testModule(), capiModule+"/cmd/clusterctl")
	case "etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl", "helm":
		path, err := findOrInstall(ctx, log, name)
		if err != nil {
			return "", fmt.Errorf("installing %s: %w", name, err)
		}
		return filepath.Abs(path)
	default:
		return "", fmt.Errorf("unknown tool %q", name)
	}
}

// built has the paths that this process has brought up to date as its keys.
var built sync.Map

func buildOnce(ctx context.Context, log io.Writer, name, dir string, args ...string) (string, error) {
	path := binPath("tools", name)
	return path, withLock(ctx, log, name, func() error {
		if _, ok := built.Load(path); ok {
			return nil
		}
		progress(log, "Building %s", name)
		if _, _, err := run(goCommand(ctx, dir, append([]string{"build", "-o", path}, args...)...)); err != nil {
			return err
		}
		built.Store(path, struct{}{})
		return nil
	})
}

func findOrInstall(ctx context.Context, log io.Writer, name string) (path string, err error) {
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" && exists(filepath.Join(assets, name)) {
		return filepath.Join(assets, name), nil
	}
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	err = withLock(ctx, log, "downloads", func() error {
		path, err = install(ctx, log, name)
		return err
	})
	return path, err
}

func install(ctx context.Context, log io.Writer, name string) (string, error) {
	prefix, packages := binPath("kubernetes"), []string{"kubernetes-server", "kubernetes-client", "kubernetes-helm", "etcd"}
	// The marker tells a finished installation from an interrupted one.
	marker := filepath.Join(prefix, ".installed")
	if micromamba, err := exec.LookPath("micromamba"); err == nil && !exists(marker) {
		progress(log, "Installing %s into %s with micromamba", strings.Join(packages, ", "), prefix)
		if err := os.RemoveAll(prefix); err != nil {
			return "", err
		}
		if _, _, err := run(command(ctx, micromamba, append([]string{"create", "-q", "-y", "-p", prefix, "-c", "conda-forge"}, packages...)...)); err != nil {
			return "", err
		}
		if err := os.WriteFile(marker, nil, 0o600); err != nil {
			return "", err
		}
	}
	switch {
	case exists(marker):
		return filepath.Join(prefix, "bin", name), nil
	case name == "kube-controller-manager" || name == "kube-scheduler":
		return "", errNeedsMicromamba
	case name == "helm":
		return installHelm(ctx, log)
	default:
		return installEnvtest(ctx, log, name)
	}
}

func installHelm(ctx context.Context, log io.Writer) (string, error) {
	path := binPath("tools", "helm")
	if exists(path) {
		return path, nil
	}
	progress(log, "Building %s, which takes some minutes", helmPackage)
	cmd := goCommand(ctx, Root(), "install", helmPackage)
	cmd.Env = append(cmd.Env, "GOBIN="+filepath.Dir(path))
	_, _, err := run(cmd)
	return path, err
}

func installEnvtest(ctx context.Context, log io.Writer, name string) (string, error) {
	// The link is made last, so it too marks a finished installation.
	link := binPath("envtest", envtestVersion)
	path := filepath.Join(link, name)
	if exists(path) {
		return path, nil
	}
	progress(log, "Installing etcd and Kubernetes into %s with setup-envtest", filepath.Dir(link))
	dir, _, err := run(goCommand(ctx, Root(), "run", setupEnvtest, "use", envtestVersion, "--bin-dir", filepath.Dir(link), "-p", "path"))
	if err != nil {
		return "", err
	}
	if err := os.RemoveAll(link); err != nil {
		return "", err
	}
	return path, os.Symlink(dir, link)
}

// programs holds the paths of what a cluster runs. Those it does without are empty.
type programs struct {
	etcd, apiServer, kubectl, controllerManager, helm, faultline string
}

func findPrograms(ctx context.Context, o Options) (programs, error) {
	var p programs
	for _, tool := range []struct {
		name   string
		path   *string
		wanted bool
	}{
		{"etcd", &p.etcd, true},
		{"kube-apiserver", &p.apiServer, true},
		{"kubectl", &p.kubectl, true},
		{"kube-controller-manager", &p.controllerManager, !o.APIServerOnly},
		{"helm", &p.helm, !o.NoFaultline},
		{"faultline", &p.faultline, !o.NoFaultline},
	} {
		if !tool.wanted {
			continue
		}
		path, err := Tool(ctx, o.Log, tool.name)
		if errors.Is(err, errNeedsMicromamba) {
			progress(o.Log, "Running without a garbage collector: %v", err)
		} else if err != nil {
			return programs{}, err
		}
		*tool.path = path
	}
	return p, nil
}
