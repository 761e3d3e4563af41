package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Root returns the repository's root. It panics outside the repository.
func Root() string { return root() }

var root = sync.OnceValue(func() string {
	start, err := os.Getwd()
	if err != nil {
		panic(err)
	}
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, "test", "local", "doc.go")) {
			return dir
		}
	}
	panic(start + " is not inside faultline's repository")
})

func testModule() string { return filepath.Join(Root(), "test") }

// binPath returns an absolute path in the folder of installed and built programs.
func binPath(elem ...string) string {
	dir := filepath.Join(Root(), "bin")
	if override := os.Getenv("FAULTLINE_TEST_BIN"); filepath.IsAbs(override) {
		dir = override
	} else if override != "" {
		// Each test package has its own working directory, so that is no anchor.
		dir = filepath.Join(Root(), override)
	}
	return filepath.Join(dir, filepath.Join(elem...))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// withLock runs f while no other process or goroutine holds the lock of that name.
func withLock(ctx context.Context, log io.Writer, name string, f func() error) error {
	if err := os.MkdirAll(binPath("locks"), 0o750); err != nil {
		return err
	}
	file, err := os.Create(binPath("locks", name))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()

	announce := sync.OnceFunc(func() { progress(log, "Waiting for another process to finish with %s", name) })
	err = wait.PollUntilContextCancel(ctx, pollInterval, true, func(context.Context) (bool, error) {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			announce()
			return false, nil
		}
		return true, err
	})
	if err != nil {
		return fmt.Errorf("locking %s: %w", file.Name(), err)
	}
	return f()
}

func progress(log io.Writer, format string, args ...any) {
	if log != nil {
		_, _ = fmt.Fprintf(log, format+"\n", args...)
	}
}
