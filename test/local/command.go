package local

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// command prepares a short-lived program. It is interrupted before it is
// killed, so that it can end its own children.
func command(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

func goCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := command(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GOWORK=off")
	return cmd
}

// run runs cmd to its end. Its error includes stderr.
func run(cmd *exec.Cmd) (stdout, stderr string, err error) {
	var out, errOut strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &errOut
	cmd.SysProcAttr = commandAttributes()

	runtime.LockOSThread() // see commandAttributes
	defer runtime.UnlockOSThread()
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("%s %s: %w: %s", filepath.Base(cmd.Path), strings.Join(cmd.Args[1:], " "), err, strings.TrimSpace(errOut.String()))
	}
	return out.String(), errOut.String(), err
}

// Kubectl runs kubectl as the cluster's administrator. Its error includes stderr.
func (c *Cluster) Kubectl(ctx context.Context, stdin string, args ...string) (stdout, stderr string, err error) {
	return c.asAdministrator(ctx, c.programs.kubectl, stdin, append([]string{"--cache-dir=" + c.kubectlCache()}, withoutOpenAPIPatch(args)...))
}

// Command runs one of faultline's commands, as Kubectl does.
func (c *Cluster) Command(ctx context.Context, stdin string, args ...string) (stdout, stderr string, err error) {
	return c.asAdministrator(ctx, c.programs.faultline, stdin, args)
}

// Shell runs a line as a user would type it, if that begins with the name of a Tool.
func (c *Cluster) Shell(ctx context.Context, line string) (stdout, stderr string, err error) {
	name, args, _ := strings.Cut(line, " ")
	program, err := Tool(ctx, c.options.Log, name)
	if err != nil {
		return "", "", err
	}
	const offline = "KUBECACHEDIR=$1 CLUSTERCTL_DISABLE_VERSIONCHECK=true"
	return c.asAdministrator(ctx, "sh", "", []string{"-c", offline + ` exec "$0" ` + args, program, c.kubectlCache()})
}

// Exports returns the lines with which a user's shell finds the cluster, faultline, kubectl and helm.
func (c *Cluster) Exports() string {
	dirs := []string{filepath.Dir(c.programs.faultline)}
	for _, dir := range []string{filepath.Dir(c.programs.kubectl), filepath.Dir(c.programs.helm)} {
		if !slices.Contains(append(filepath.SplitList(os.Getenv("PATH")), dirs...), dir) {
			dirs = append(dirs, dir)
		}
	}
	exports := fmt.Sprintf("export KUBECONFIG=%q\nexport PATH=%q:\"$PATH\"\n", c.Kubeconfig, strings.Join(dirs, ":"))
	if c.options.AwaitHelm {
		exports += fmt.Sprintf("export TLS_DIR=%q\n", c.tlsDir())
	}
	return exports
}

// Type runs a script in such a shell, in the repository's root, and returns all that the terminal would show.
func (c *Cluster) Type(ctx context.Context, script string) (string, error) {
	out, _, err := c.asAdministrator(ctx, "bash", "", []string{"-euo", "pipefail", "-c", "exec 2>&1; cd \"$0\"\n" + c.Exports() + script, Root()})
	return out, err
}

func (c *Cluster) asAdministrator(ctx context.Context, program, stdin string, args []string) (stdout, stderr string, err error) {
	if err := context.Cause(c.alive); err != nil {
		return "", "", err
	}
	cmd := command(ctx, program, args...)
	cmd.Env = append(c.environment(), "KUBECONFIG="+c.Kubeconfig)
	cmd.Stdin = strings.NewReader(stdin)
	return run(cmd)
}

// environment inherits next to nothing, so that no child finds the user's
// kubeconfig, proxy or container engine.
func (c *Cluster) environment() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.statePath(), "TMPDIR=" + c.statePath()}
}
