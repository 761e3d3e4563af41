package main

import "context"

func (d demo) play(ctx context.Context) error {
	heading("A Cluster with four domains, one of them for workers only (examples/dev)")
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
	return d.printClass(ctx, state)
}
