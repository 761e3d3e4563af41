package controlplane

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/failuredomains"
)

// Cutoff returns the earliest rollout.after that ends in balance by itself, and how many Machines it replaces.
// A cutoff selects by age alone, so it may take well-placed ones too. machines are oldest first.
func Cutoff(machines []*clusterv1.Machine, domains []string) (after time.Time, replaced int) {
	for !Balanced(rollOut(machines, replaced, domains), domains) {
		// A timestamp holds whole seconds, so Machines of the same second go together.
		after = machines[replaced].CreationTimestamp.Add(time.Second)
		for replaced < len(machines) && machines[replaced].CreationTimestamp.Time.Before(after) {
			replaced++
		}
	}
	return after, replaced
}

// rollOut returns the Machines as they are once the oldest n have been replaced. The picker breaks a
// tie by chance, and by Machines that are about to go, but only among domains that have as many
// up-to-date ones, so whether the result is balanced depends on neither.
func rollOut(machines []*clusterv1.Machine, n int, domains []string) []*clusterv1.Machine {
	offered := make([]clusterv1.FailureDomain, len(domains))
	for i, name := range domains {
		offered[i].Name = name
	}
	quiet := logr.NewContext(context.Background(), logr.Discard())
	upToDate := collections.FromMachines(machines[n:]...)
	for _, old := range machines[:n] {
		m := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: old.Name}}
		m.Spec.FailureDomain = failuredomains.PickFewest(quiet, offered, upToDate, upToDate)
		upToDate.Insert(m)
	}
	return upToDate.UnsortedList()
}
