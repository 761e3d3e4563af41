package controlplane_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/failuredomains"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

// roll replaces the Machines made before a cutoff as a KubeadmControlPlane does: one by one, surging first or not.
func roll(ctx context.Context, machines []*clusterv1.Machine, domains []string, after time.Time, surge bool) []*clusterv1.Machine {
	var offered []clusterv1.FailureDomain
	for _, name := range domains {
		offered = append(offered, clusterv1.FailureDomain{Name: name})
	}
	all := collections.FromMachines(machines...)
	outdated := func(m *clusterv1.Machine) bool { return m.CreationTimestamp.Time.Before(after) }
	for n := 0; len(all.Filter(outdated)) > 0; n++ {
		add := func() {
			m := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("new-", n), CreationTimestamp: metav1.NewTime(after)}}
			m.Spec.FailureDomain = failuredomains.PickFewest(ctx, offered, all, all.Filter(collections.Not(outdated)))
			all.Insert(m)
		}
		if surge {
			add()
		}
		victims := all.Filter(outdated, collections.Not(collections.InFailureDomains(domains...)))
		if len(victims) == 0 {
			victims = all.Filter(outdated, collections.InFailureDomains(failuredomains.PickMost(ctx, offered, all, all.Filter(outdated))))
		}
		if delete(all, victims.Oldest().Name); !surge {
			add()
		}
	}
	return all.UnsortedList()
}

// even reports whether the Machines are in balance. It shares no code with the engine.
func even(machines []*clusterv1.Machine, domains []string) bool {
	counts, placed := map[string]int{}, 0
	for _, m := range machines {
		counts[m.Spec.FailureDomain]++
	}
	for _, domain := range domains {
		if placed += counts[domain]; counts[domain] < len(machines)/len(domains) || counts[domain] > (len(machines)+len(domains)-1)/len(domains) {
			return false
		}
	}
	return placed == len(machines)
}

// layouts yields every way to put n Machines, oldest first, into the domains or outside them. Domains
// are alike, so it leaves out the layouts that only swap their names.
func layouts(n int, domains []string, prefix string, used int, yield func(string)) {
	if n == 0 {
		yield(prefix)
		return
	}
	layouts(n-1, domains, prefix+[]string{" -", " gone"}[(n+used)%2], used, yield)
	for i, domain := range domains[:min(used+1, len(domains))] {
		layouts(n-1, domains, prefix+" "+domain, max(used, i+1), yield)
	}
}

func TestEveryLayoutEndsInBalance(t *testing.T) {
	ctx, random, count := logr.NewContext(t.Context(), logr.Discard()), rand.New(rand.NewPCG(5, 7)), 0
	for d := 1; d <= 5; d++ {
		for n := 1; n <= 7; n++ {
			domains := []string{"a", "b", "c", "d", "e"}[:d]
			layouts(n, domains, "", 0, func(layout string) {
				machines, surge := fixture.ControlPlane(layout), random.IntN(2) == 0
				if i := random.IntN(3 * n); i > 0 && i < n {
					machines[i].CreationTimestamp = machines[i-1].CreationTimestamp
				}
				after, replaced := controlplane.Situation{Members: cluster.AsMembers(machines, nil), Domains: domains}.Cutoff()
				if count++; even(machines, domains) != (replaced == 0) {
					t.Fatalf("%s over %v: replaces %d", layout, domains, replaced)
				}
				if replaced == 0 {
					return
				}
				if !even(roll(ctx, machines, domains, after, surge), domains) {
					t.Fatalf("%s over %v: replacing %d does not end in balance", layout, domains, replaced)
				}
				if even(roll(ctx, machines, domains, after.Add(-time.Second), surge), domains) {
					t.Fatalf("%s over %v: fewer than %d would do", layout, domains, replaced)
				}
			})
		}
	}
	t.Log(count, "layouts")
}
