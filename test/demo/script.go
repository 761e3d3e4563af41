package main

import (
	"context"
	"errors"
	"fmt"
	"time"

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
	if err := d.evacuate(ctx); err != nil {
		return err
	}
	return d.rollOut(ctx)
}

// rollOut gives the second Cluster a pool, and has a change to its machines go through the domains.
func (d demo) rollOut(ctx context.Context) error {
	write := func(pool string) error {
		_, _, err := d.Kubectl(ctx, "", "patch", "cluster", "late", "--type=merge", "-p", `{"spec": {"topology": {"variables": [{"name": "placement", "value": {
			"failureDomains": [{"name": "zone-a"}, {"name": "zone-b"}, {"name": "zone-c"}],
			"rollout": {"order": ["zone-c"], "approval": "Manual"},
			"workerPools": [{"name": "db", "class": "worker", "replicas": 3`+pool+`}]}}]}}}`)
		return err
	}
	heading("A pool that rolls one domain at a time, zone-c first, and waits for approval after each")
	if err := write(""); err != nil {
		return err
	}
	if _, err := d.settled(ctx, "late"); err != nil {
		return err
	}
	if err := write(`, "machineDeployment": {"rollout": {"after": "` + time.Now().UTC().Format(time.RFC3339) + `"}}`); err != nil {
		return err
	}
	for _, domain := range []string{"zone-c", "zone-a"} {
		if err := errors.Join(d.statusSays(ctx, "late", "needs approval to go on from "+domain), d.faultline(ctx, "rollout", "approve", "late")); err != nil {
			return err
		}
	}
	if _, err := d.settled(ctx, "late"); err != nil {
		return err
	}
	return d.statusSays(ctx, "late", "rollout         done     done     done")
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
	before, err := d.settled(ctx, "demo")
	if err != nil {
		return err
	}
	heading("zone-b fails, and faultline keeps the health checks off its workers")
	if err := errors.Join(d.make(ctx, "fail-zone"), d.statusSays(ctx, "demo", "no Node in zone-b has answered")); err != nil {
		return err
	}
	heading("It is evacuated: the pool and etcd are whole again, and its workers are kept")
	if err := d.faultline(ctx, "evacuate", "demo", "zone-b", "--wait", "--timeout=10m"); err != nil {
		return err
	}
	if err := d.faultline(ctx, "status", "demo"); err != nil {
		return err
	}
	heading("It comes back, and the evacuation ends with the same workers")
	if err := errors.Join(d.make(ctx, "recover-zone"), d.faultline(ctx, "evacuate", "demo", "zone-b", "--undo")); err != nil {
		return err
	}
	return d.awaitWorkers(ctx, before)
}
