package local

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const (
	capiModule     = "sigs.k8s.io/cluster-api"
	capiTestModule = capiModule + "/test"
)

// olderVersion is the release of Cluster API whose managers run, if not the one that faultline is built with.
var olderVersion = os.Getenv("FAULTLINE_TEST_CAPI")

// coreDir is the folder of the core manager, which was the module's root before v1.14.
func coreDir() string {
	if strings.HasPrefix(olderVersion, "v1.12.") || strings.HasPrefix(olderVersion, "v1.13.") {
		return ""
	}
	return "core"
}

func managersPath(elem ...string) string {
	return binPath(strings.TrimSuffix("managers-"+olderVersion, "-"), filepath.Join(elem...))
}

// An edit replaces text in a file of one of Cluster API's modules.
type edit struct{ module, file, from, to string }

const (
	anyHost      = `webhook.Options{`
	loopbackHost = `webhook.Options{Host: "127.0.0.1",`
	workloadMux  = "infrastructure/inmemory/pkg/server/mux.go"
)

// The managers listen on every interface, the Dev provider on fixed ports too,
// and no flag says otherwise. They are built from a copy with these edits.
var edits = []edit{
	{capiModule, path.Join(coreDir(), "main.go"), anyHost, loopbackHost},
	{capiModule, "controlplane/kubeadm/main.go", anyHost, loopbackHost},
	{capiModule, "bootstrap/kubeadm/main.go", anyHost, loopbackHost},
	{capiTestModule, "infrastructure/docker/main.go", anyHost, loopbackHost},
	{capiTestModule, workloadMux, `fmt.Sprintf(":%d"`, `fmt.Sprintf("127.0.0.1:%d"`},
	{capiTestModule, workloadMux, `DefaultDebugPort = 19000`, `DefaultDebugPort = 0`},
	{capiTestModule, workloadMux, `port := m.portIndex`,
		`if l, err := net.Listen("tcp", "127.0.0.1:0"); err == nil { defer l.Close(); return int32(l.Addr().(*net.TCPAddr).Port), nil }; port := m.portIndex`},
}

// A module is a Go module in the module cache.
type module struct {
	Version string `json:"Version"`
	Dir     string `json:"Dir"`
}

// downloadModules returns Cluster API's modules by their paths.
func downloadModules(ctx context.Context) (map[string]module, error) {
	modules := map[string]module{}
	for _, name := range []string{capiModule, capiTestModule} {
		out, _, err := run(goCommand(ctx, testModule(), "mod", "download", "-json", strings.TrimSuffix(name+"@"+olderVersion, "@")))
		if err != nil {
			return nil, fmt.Errorf("%w%s", err, out) // with -json the reason is on stdout
		}
		var m module
		if err := json.Unmarshal([]byte(out), &m); err != nil {
			return nil, fmt.Errorf("locating %s: %w", name, err)
		}
		modules[name] = m
	}
	return modules, nil
}

// buildManagers builds the managers, unless they exist for this version and these edits.
func buildManagers(ctx context.Context, log io.Writer, modules map[string]module) error {
	version := modules[capiModule].Version
	inputs := fmt.Sprint(version, modules[capiTestModule].Version, runtime.GOOS, runtime.GOARCH, edits)
	stamp := managersPath(fmt.Sprintf("stamp-%x", sha256.Sum256([]byte(inputs))))

	return withLock(ctx, log, "managers", func() error {
		if exists(stamp) && !slices.ContainsFunc(managers, func(m manager) bool { return !exists(m.path()) }) {
			return nil
		}
		progress(log, "Building Cluster API %s into %s. This happens once, and takes about 10 minutes on two cores.", version, managersPath())
		for _, dir := range []string{managersPath(), binPath("src")} {
			if err := os.RemoveAll(dir); err != nil {
				return err
			}
		}
		// Left in place, the copy would be found by tools that walk the repository.
		defer func() { _ = os.RemoveAll(binPath("src")) }()
		dir, flag, err := copySources(modules)
		if err != nil {
			return fmt.Errorf("copying Cluster API's source: %w", err)
		}
		for i, m := range managers {
			progress(log, "  %d of %d: %s", i+1, len(managers), m.name)
			if _, _, err := run(goCommand(ctx, dir, "build", flag, "-ldflags=-s -w", "-o", m.path(), path.Join(m.module, m.dir))); err != nil {
				return err
			}
		}
		return os.WriteFile(stamp, nil, 0o600)
	})
}

// copyPath is the same for every build, because Go's build cache is keyed by it.
func copyPath(module string) string {
	return binPath("src", strings.TrimPrefix(module, path.Dir(capiModule)))
}

// copySources makes the edited copy, and returns the folder and the flag with which go builds that.
func copySources(modules map[string]module) (dir, flag string, err error) {
	var replacements string
	for name, m := range modules {
		if err := os.CopyFS(copyPath(name), os.DirFS(m.Dir)); err != nil {
			return "", "", err
		}
		replacements += fmt.Sprintf("\nreplace %s => %q\n", name, copyPath(name))
	}
	for _, e := range edits {
		if err := e.apply(); err != nil {
			return "", "", err
		}
	}
	if olderVersion != "" {
		// It needs its own dependencies. Its test module already takes the other from the folder above.
		return copyPath(capiTestModule), "-mod=mod", nil
	}
	for extension, suffix := range map[string]string{".mod": replacements, ".sum": ""} {
		data, err := os.ReadFile(filepath.Join(testModule(), "go"+extension))
		if err != nil {
			return "", "", err
		}
		if err := os.WriteFile(binPath("src", "managers"+extension), append(data, suffix...), 0o600); err != nil {
			return "", "", err
		}
	}
	return testModule(), "-modfile=" + binPath("src", "managers.mod"), nil
}

func (e edit) apply() error {
	file := filepath.Join(copyPath(e.module), e.file)
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if !strings.Contains(string(data), e.from) {
		return fmt.Errorf("%s/%s does not contain %q: adapt the edits in test/local to this version", e.module, e.file, e.from)
	}
	return os.WriteFile(file, []byte(strings.ReplaceAll(string(data), e.from, e.to)), 0o600)
}
