package main

import (
	"context"
	"fmt"

	"github.com/capi-faultline/faultline/test/internal/live"
)

// lateCluster comes up beside the example's, to be given domains later.
const lateCluster = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: late}
spec:
  topology: {classRef: {name: dev}, version: v1.34.0, controlPlane: {replicas: 3}}
`

func (d demo) play(ctx context.Context) error {
	heading("A Cluster with four domains, a pool of 7 over three of them, and a pool on two (examples/dev)")
	if err := d.applyExample(ctx, "clusterclass.yaml", "cluster.yaml"); err != nil {
		return err
	}
	if _, _, err := d.Kubectl(ctx, lateCluster, "apply", "-f", "-"); err != nil {
		return err
	}
	state, err := d.settled(ctx, "demo")
	if err != nil {
		return err
	}
	if err := printMachines(state); err != nil {
		return err
	}
	if err := d.printClass(ctx, state); err != nil {
		return err
	}

	heading("A misspelt domain is refused at kubectl apply")
	if err := d.misspell(ctx, "failureDomains: [zone-b, zone-c]", "failureDomains: [zone-b, zonec]"); err != nil {
		return err
	}
	if err := d.rebalance(ctx); err != nil {
		return err
	}
	return d.evacuate(ctx)
}

func (d demo) rebalance(ctx context.Context) error {
	heading("A Cluster that was made with no domains")
	if _, err := d.settled(ctx, "late"); err != nil {
		return err
	}
	if err := d.faultline(ctx, "status", "late"); err != nil {
		return err
	}
	heading("It is given three, and its control plane follows")
	_, warnings, err := d.Kubectl(ctx, "", "patch", "cluster", "late", "--type=merge", "-p",
		`{"spec": {"topology": {"variables": [{"name": "placement", "value": {"failureDomains": [{"name": "zone-a"}, {"name": "zone-b"}, {"name": "zone-c"}]}}]}}}`)
	if fmt.Print(warnings); err != nil {
		return err
	}
	if _, err := d.settled(ctx, "late", left("-", live.ControlPlane)); err != nil {
		return err
	}
	return d.faultline(ctx, "status", "late")
}

func (d demo) evacuate(ctx context.Context) error {
	heading("zone-b is evacuated: the old Machines go only once the new ones are available")
	if err := d.faultline(ctx, "evacuate", "demo", "zone-b"); err != nil {
		return err
	}
	if _, err := d.settled(ctx, "demo", left("zone-b", live.ControlPlane, "general")); err != nil {
		return err
	}
	return d.faultline(ctx, "status", "demo")
}
