package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

// build builds the program as the Dockerfile does.
func build(b *testing.B) string {
	program := filepath.Join(b.TempDir(), "faultline")
	cmd := exec.CommandContext(b.Context(), "go", "build", "-trimpath", "-ldflags=-s -w", "-o", program, ".")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	out, err := cmd.CombinedOutput()
	require.NoError(b, err, string(out))
	return program
}

// BenchmarkHooksOnlyMemory reports the real program's peak while it answers both hooks for 1,000 MachineDeployments.
func BenchmarkHooksOnlyMemory(b *testing.B) {
	benchmarkMemory(b, hooktest.Large(1000), `"status":"Success"`)
}

// BenchmarkOversizedAnswer does the same while it refuses a request whose answer would be 254 MiB.
func BenchmarkOversizedAnswer(b *testing.B) {
	benchmarkMemory(b, hooktest.Oversized(2000), "[AnswerTooLarge]")
}

func benchmarkMemory(b *testing.B, topology hooktest.Topology, answer string) {
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(b, err)
	s := hooktest.Server{Identity: hooktest.NewIdentity(b), Address: free.Addr().String(), CertDir: b.TempDir()}
	s.Write(b, s.CertDir)
	cmd := exec.Command(build(b), "serve", "--hooks-only", "--webhook-host=127.0.0.1", fmt.Sprint("--webhook-port=", free.Addr().(*net.TCPAddr).Port),
		"--webhook-cert-dir="+s.CertDir, "--health-addr=0", "--diagnostics-address=0")
	require.NoError(b, errors.Join(free.Close(), cmd.Start()))
	defer func() { require.NoError(b, errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait())) }()

	client := s.Client(b, s.Trust())
	require.Eventually(b, func() bool {
		_, err := client.Call(hooktest.HooksPath+"discovery", strings.NewReader("{}"))
		return err == nil
	}, hooktest.Patience, 10*time.Millisecond)
	body, err := json.Marshal(topology.Request())
	require.NoError(b, err)
	for b.Loop() {
		for _, path := range []string{"generatepatches/generate-patches", "validatetopology/validate-topology"} {
			reply, err := client.Call(hooktest.HooksPath+path, bytes.NewReader(body))
			require.NoError(b, err)
			require.True(b, bytes.Contains(reply.Body, []byte(answer)))
		}
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	require.NoError(b, err)
	megabytes := func(name string) float64 {
		kB, err := strconv.ParseFloat(string(regexp.MustCompile(name + `:\s+(\d+)`).FindSubmatch(status)[1]), 64)
		require.NoError(b, err)
		return kB * 1024 / 1e6
	}
	b.ReportMetric(megabytes("VmHWM"), "peak-MB")
	b.ReportMetric(megabytes("VmHWM")-megabytes("RssFile"), "peak-less-mapped-program-MB")
}

// BenchmarkPlan times the real program, from its start, on copies of the Dev example.
func BenchmarkPlan(b *testing.B) {
	program := build(b)
	cluster, err := os.ReadFile("../../examples/dev/cluster.yaml")
	require.NoError(b, err)
	for _, n := range []int{1, 200, 2000} {
		path, text := filepath.Join(b.TempDir(), "clusters.yaml"), ""
		for i := range n {
			text += "---\n" + strings.Replace(string(cluster), "name: demo", fmt.Sprint("name: demo-", i), 1)
		}
		require.NoError(b, os.WriteFile(path, []byte(text), 0o600))
		for _, from := range [][]string{nil, {"--from", path}} {
			b.Run(fmt.Sprintf("clusters=%d/from=%t", n, from != nil), func(b *testing.B) {
				var peak int64
				var busy time.Duration
				for b.Loop() {
					cmd := exec.CommandContext(b.Context(), program, append([]string{"plan", "-f", "../../examples/dev/clusterclass.yaml", "-f", path}, from...)...)
					require.NoError(b, cmd.Run())
					peak = max(peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
					busy += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
				}
				b.ReportMetric(busy.Seconds()/float64(b.N), "processor-s")
				b.ReportMetric(float64(peak)*1024/1e6, "peak-MB")
			})
		}
	}
}

// BenchmarkPlanEntries times the real program on one Cluster with many hand-written entries. More than 2,000 are refused.
func BenchmarkPlanEntries(b *testing.B) {
	program := build(b)
	cluster, err := os.ReadFile("../../examples/dev/cluster.yaml")
	require.NoError(b, err)
	for _, n := range []int{200, 1990, 50000} {
		var entries strings.Builder
		for i := range n {
			fmt.Fprintf(&entries, "      - {name: e%d, class: worker, replicas: 1, failureDomain: zone-a}\n", i)
		}
		const first = "      - name: by-field\n"
		text := strings.Replace(string(cluster), first, entries.String()+first, 1)
		b.Run(fmt.Sprint("entries=", n), func(b *testing.B) {
			for b.Loop() {
				cmd := exec.CommandContext(b.Context(), program, "plan", "-f", "../../examples/dev/clusterclass.yaml", "-f", "-")
				cmd.Stdin = strings.NewReader(text)
				out, err := cmd.Output()
				require.Equal(b, n > 2000, err != nil)
				require.Contains(b, string(out), map[bool]string{true: "Too many", false: "md e199"}[n > 2000])
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "peak-MB")
			}
		})
	}
}

// BenchmarkPlanOneChange times the real program on 2,000 Clusters, each in its own file, of which one has been edited.
func BenchmarkPlanOneChange(b *testing.B) {
	program, before, after := build(b), b.TempDir(), b.TempDir()
	cluster, err := os.ReadFile("../../examples/dev/cluster.yaml")
	require.NoError(b, err)
	for i := range 2000 {
		name := fmt.Sprint("demo-", i)
		text := strings.Replace(string(cluster), "name: demo", "name: "+name, 1)
		require.NoError(b, os.WriteFile(filepath.Join(before, name+".yaml"), []byte(text), 0o600))
		if i == 1000 {
			text = strings.Replace(text, "replicas: 7", "replicas: 8", 1)
		}
		require.NoError(b, os.WriteFile(filepath.Join(after, name+".yaml"), []byte(text), 0o600))
	}
	const class = "../../examples/dev/clusterclass.yaml"
	for b.Loop() {
		cmd := exec.CommandContext(b.Context(), program, "plan", "--changed-only", "-f", class, "-f", after, "--from", class, "--from", before)
		out, err := cmd.Output()
		require.NoError(b, err)
		require.Contains(b, string(out), "1 of 2000 Clusters changed")
		b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "peak-MB")
	}
}
