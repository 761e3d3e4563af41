// Demo starts a local management cluster and shows faultline at work on real Machines.
// With KEEP=1 in its environment it leaves the cluster up until Ctrl-C, and with EMPTY=1 it does only that, and does not install faultline.
// With WORKLOAD=1 it also starts a real workload cluster for the Cluster in hack/workload.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/test/local"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	empty := os.Getenv("EMPTY") == "1"
	management, err := local.Start(ctx, local.Options{Log: os.Stderr, AwaitHelm: empty, EveryVersion: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, management.Stop()) }()

	if !empty {
		err = demo{management}.play(ctx)
	}
	if err != nil {
		if ctx.Err() == nil {
			management.KeepLogs()
			return fmt.Errorf("%w (the logs are in %s)", err, management.Dir)
		}
		return errors.New("interrupted")
	}
	if empty || os.Getenv("KEEP") == "1" {
		exports := management.Exports()
		if os.Getenv("WORKLOAD") == "1" {
			workload, err := management.StartWorkload(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "shop"})
			if err != nil {
				return err
			}
			exports += fmt.Sprintf("export WORKLOAD_KUBECONFIG=%q\n", workload.Kubeconfig)
		}
		fmt.Printf("\nThe management cluster stays up until you press Ctrl-C. In another terminal, run:\n\n%s", exports)
		<-ctx.Done()
	}
	return nil
}
