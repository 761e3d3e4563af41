package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	devv1 "sigs.k8s.io/cluster-api/test/infrastructure/docker/api/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/local"
)

const namespace = "default"

type demo struct{ *local.Cluster }

func heading(text string) { fmt.Printf("\n== %s\n\n", text) }

func examplePath(file string) string { return filepath.Join(local.Root(), "examples", "dev", file) }

func (d demo) applyExample(ctx context.Context, files ...string) error {
	for _, file := range files {
		if _, _, err := d.Kubectl(ctx, "", "apply", "-f", examplePath(file)); err != nil {
			return err
		}
	}
	return nil
}

// settled waits until a Cluster's Machines have settled and pass the checks.
func (d demo) settled(ctx context.Context, name string, checks ...func(*live.State) error) (state *live.State, err error) {
	fmt.Println("Waiting for the Machines…")
	var last error
	err = wait.PollUntilContextTimeout(ctx, time.Second, 10*time.Minute, true, func(ctx context.Context) (bool, error) {
		if state, last = live.Read(ctx, d.Client, client.ObjectKey{Namespace: namespace, Name: name}); last == nil {
			for _, check := range append(checks, (*live.State).Settled) {
				last = errors.Join(last, check(state))
			}
		}
		return last == nil, nil
	})
	return state, errors.Join(err, last)
}

func printMachines(state *live.State) error {
	var rows []string
	for _, machines := range state.Machines {
		for _, m := range machines {
			rows = append(rows, strings.Join([]string{cmp.Or(m.Spec.FailureDomain, "(none)"), live.Pool(&m), m.Name, m.Status.Phase}, "\t"))
		}
	}
	slices.Sort(rows)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	_, err := fmt.Fprintf(table, "\nDOMAIN\tGROUP\tMACHINE\tPHASE\n%s\n", strings.Join(rows, "\n"))
	return errors.Join(err, table.Flush())
}

// printClass shows the field that the example's classes differ in, as each DevMachine has it.
func (d demo) printClass(ctx context.Context, state *live.State) error {
	for _, variable := range state.Cluster.Spec.Topology.Variables {
		if variable.Name == "controlPlaneClass" {
			fmt.Printf("\nThe control plane's class is %s, which sets the VM's start-up time:\n", variable.Value.Raw)
		}
	}
	for _, m := range state.Machines[live.ControlPlane] {
		machine := &devv1.DevMachine{}
		if err := d.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: m.Spec.InfrastructureRef.Name}, machine); err != nil {
			return err
		}
		fmt.Printf("  DevMachine %s: %s\n", machine.Name, machine.Spec.Backend.InMemory.VM.Provisioning.StartupDuration.Duration)
	}
	return nil
}

// misspell applies the example's Cluster with a mistake, and prints the refusal.
func (d demo) misspell(ctx context.Context, right, wrong string) error {
	manifest, err := os.ReadFile(examplePath("cluster.yaml"))
	if err != nil {
		return err
	}
	_, message, err := d.Kubectl(ctx, strings.Replace(string(manifest), right, wrong, 1), "apply", "-f", "-")
	if err == nil {
		return fmt.Errorf("%s was accepted", wrong)
	}
	fmt.Print(message)
	return ctx.Err()
}

// faultline shows a command and what it prints.
func (d demo) faultline(ctx context.Context, args ...string) error {
	out, _, err := d.Command(ctx, "", args...)
	fmt.Printf("\n$ faultline %s\n%s\n", strings.Join(args, " "), out)
	return err
}

// statusSays waits until a Cluster's status holds text, and shows it.
func (d demo) statusSays(ctx context.Context, name, text string) error {
	var out string
	err := wait.PollUntilContextTimeout(ctx, time.Second, 10*time.Minute, true, func(ctx context.Context) (done bool, err error) {
		out, _, err = d.Command(ctx, "", "status", name)
		return strings.Contains(out, text), err
	})
	fmt.Printf("\n$ faultline status %s\n%s\n", name, out)
	return err
}

// left checks that the groups have no Machine in a domain.
func left(domain string, groups ...string) func(*live.State) error {
	return func(state *live.State) error {
		for _, group := range groups {
			if slices.Contains(strings.Fields(state.Layout()[group]), domain) {
				return fmt.Errorf("%s is still in %s", group, domain)
			}
		}
		return nil
	}
}

// make shows a target of the Makefile at work on the example's zone-b.
func (d demo) make(ctx context.Context, target string) error {
	command := "make " + target + " ZONE=zone-b"
	out, err := d.Type(ctx, "CLUSTER=demo "+command)
	fmt.Printf("$ %s\n%s", command, out)
	return err
}

// awaitWorkers waits until the example's workers are those of an earlier state, and no others. The control plane follows a minute later.
func (d demo) awaitWorkers(ctx context.Context, earlier *live.State) error {
	_, err := d.settled(ctx, "demo", func(state *live.State) error {
		if !slices.Equal(state.Workers(), earlier.Workers()) {
			return fmt.Errorf("the workers are %s", state.Workers())
		}
		return nil
	})
	if err == nil {
		fmt.Printf("\nThe workers are the %d that were there before the outage.\n", len(earlier.Workers()))
	}
	return err
}
