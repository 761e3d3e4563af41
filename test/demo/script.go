package main

import "context"

func (d demo) play(ctx context.Context) error {
	heading("A Cluster with four domains, a pool of 7 over three of them, and a pool on two (examples/dev)")
	if err := d.applyExample(ctx, "clusterclass.yaml", "cluster.yaml"); err != nil {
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
	return d.misspell(ctx, "failureDomains: [zone-b, zone-c]", "failureDomains: [zone-b, zonec]")
}
