package local

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
)

// A server describes a long-running child.
type server struct {
	name string
	path string
	args []string
	env  []string
	// died is called if the process exits unasked. By default that fails the cluster.
	died func(*process)
}

// A process is one run of a server.
type process struct {
	name      string
	cmd       *exec.Cmd
	log       string
	logOffset int64 // where this run's output starts
	signalled atomic.Bool
	done      chan struct{}
}

// launch starts s, which runs until it is signalled or the cluster stops.
func (c *Cluster) launch(s server) (*process, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := context.Cause(c.alive); err != nil {
		return nil, err
	}

	p := &process{name: s.name, log: c.logPath(s.name), done: make(chan struct{})}
	log, err := os.OpenFile(p.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	if p.logOffset, err = log.Seek(0, io.SeekEnd); err != nil {
		return nil, err
	}

	p.cmd = exec.Command(s.path, s.args...)
	p.cmd.Dir = c.statePath()
	p.cmd.Env = slices.Concat(c.environment(), c.serverEnv, s.env)
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.SysProcAttr = serverAttributes()

	started := make(chan error)
	go func() {
		runtime.LockOSThread() // see commandAttributes
		defer runtime.UnlockOSThread()
		err := p.cmd.Start()
		started <- err
		if err != nil {
			return
		}
		_ = p.cmd.Wait() // the outcome is in ProcessState
		unasked := !p.signalled.Load()
		if unasked && s.died == nil {
			c.fail(p.exitError())
		}
		close(p.done)
		if unasked && s.died != nil {
			s.died(p)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting %s: %w", s.name, err)
	}
	c.processes = append(c.processes, p)
	return p, nil
}

func (c *Cluster) logPath(name string) string { return filepath.Join(c.Dir, name+".log") }

func (p *process) signal(signal syscall.Signal) {
	p.signalled.Store(true)
	_ = p.cmd.Process.Signal(signal) // fails only if it has already exited
}

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.done
}

func (p *process) running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// output returns what this run has logged so far.
func (p *process) output() string {
	data, _ := os.ReadFile(p.log)
	return string(data[min(p.logOffset, int64(len(data))):])
}

// exitError describes a process that has exited. It quotes the end of the log,
// since a failed CI job may keep nothing else.
func (p *process) exitError() error {
	const quoted = 10
	lines := strings.Split(strings.TrimSpace(p.output()), "\n")
	tail := strings.Join(lines[max(0, len(lines)-quoted):], "\n")
	return fmt.Errorf("%s ended unexpectedly (%s); its log %s ends:\n%s", p.name, p.cmd.ProcessState, p.log, tail)
}
