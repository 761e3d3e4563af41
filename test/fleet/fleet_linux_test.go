package fleet

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/test/local"
)

type fleet struct {
	*local.Cluster
	testing.TB
}

// start fills a management cluster while faultline runs, and waits until that has seen it all.
func start(t testing.TB, clusters int) fleet {
	management, err := local.Start(t.Context(), local.Options{APIServerOnly: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, management.Stop()) })
	f := fleet{management, t}
	f.kubectl("apply", "-f", filepath.Join(local.Root(), "examples", "dev", "clusterclass.yaml"))
	group, ctx := errgroup.WithContext(t.Context())
	group.SetLimit(4)
	for i := range clusters {
		group.Go(func() error { return create(ctx, f.Client, i) })
	}
	require.NoError(t, group.Wait())
	f.connect(clusters)
	f.await(func() bool { return f.labelled() == 20*clusters })
	f.await(func() bool { return f.settled() == clusters })
	return f
}

// labelled counts the Machines that have a storage group. It asks the API server's cache, since etcd takes minutes.
func (f fleet) labelled() int {
	machines := &metav1.PartialObjectMetadataList{}
	machines.SetGroupVersionKind(clusterv1.GroupVersion.WithKind("MachineList"))
	require.NoError(f, f.Client.List(f.Context(), machines, client.HasLabels{groupLabel}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}))
	return len(machines.Items)
}

// settled counts the Clusters whose condition says so.
func (f fleet) settled() int {
	return f.count(func(c *clusterv1.Cluster) bool {
		return meta.IsStatusConditionTrue(c.Status.Conditions, "PlacementSettled")
	})
}

func (f fleet) count(match func(*clusterv1.Cluster) bool) (n int) {
	clusters := &clusterv1.ClusterList{}
	require.NoError(f, f.Client.List(f.Context(), clusters, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}))
	for i := range clusters.Items {
		if match(&clusters.Items[i]) {
			n++
		}
	}
	return n
}

// scrape times a scrape, which must tell of every Cluster.
func (f fleet) scrape(clusters int) time.Duration {
	start := time.Now()
	metrics, err := f.Faultline.Scrape(f.Context())
	took := time.Since(start)
	require.NoError(f, err)
	require.Equal(f, clusters, strings.Count(metrics, `status="true",type="PlacementSettled"} 1`))
	return took
}

// evacuate times the command, which must mark every Cluster.
func (f fleet) evacuate(clusters int) time.Duration {
	start := time.Now()
	out, _, err := f.Command(f.Context(), "", "evacuate", "-A", "--all", "c", "--for=1h")
	took := time.Since(start)
	require.NoError(f, err, out)
	f.await(func() bool {
		return f.count(func(c *clusterv1.Cluster) bool { return c.Annotations["capi-faultline.github.io/evacuate"] == "c" }) == clusters
	})
	return took
}

func (f fleet) kubectl(args ...string) string {
	out, _, err := f.Kubectl(f.Context(), "", args...)
	require.NoError(f, err)
	return out
}

func (f fleet) await(done func() bool) {
	require.NoError(f, wait.PollUntilContextTimeout(f.Context(), time.Second, 10*time.Minute, true, func(context.Context) (bool, error) { return done(), nil }))
}

// writes are the API server's own counters of writes to Cluster API's kinds, and the Events, but for a new leader's.
func (f fleet) writes() []string {
	counters := regexp.MustCompile(`(?m)^apiserver_request_total\{.*cluster\.x-k8s\.io.*verb="(POST|PUT|PATCH|APPLY|DELETE)".*`).FindAllString(f.kubectl("get", "--raw", "/metrics"), -1)
	require.NotEmpty(f, counters)
	return append(counters, f.kubectl("get", "events", "-A", "--field-selector=involvedObject.kind!=Lease", "-o", "yaml"))
}

// idle restarts faultline, lets it lead for some renewals of its lease, and asserts that it has written nothing else.
func (f fleet) idle(renewals int) {
	require.NoError(f, f.Faultline.Stop(f.Context()))
	before := f.writes()
	require.NoError(f, f.Faultline.Start(f.Context()))
	f.lead(renewals)
	assert.Equal(f, 2, strings.Count(f.Faultline.Logs(), `"Starting workers" controller="cluster"`), "its controller has run")
	assert.Equal(f, before, f.writes())
}

// lead waits for some renewals of faultline's lease.
func (f fleet) lead(renewals int) {
	seen := sets.New[time.Time]()
	f.await(func() bool {
		leases := &coordinationv1.LeaseList{}
		require.NoError(f, f.Client.List(f.Context(), leases, client.MatchingFields{"metadata.name": "faultline"}))
		return seen.Insert(leases.Items[0].Spec.RenewTime.Time).Len() > renewals
	})
}

func (f fleet) peakMB() float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", f.Faultline.PIDs()[0]))
	require.NoError(f, err)
	kB, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)[1]), 64)
	require.NoError(f, err)
	return kB * 1024 / 1e6
}

// withdrawClasses tries to take the classes out of the ClusterClass, for which admission reads every Cluster.
func (f fleet) withdrawClasses() (refusal string) {
	_, refusal, err := f.Kubectl(f.Context(), "", "patch", "clusterclass", "dev", "--type=json", "-p", `[{"op": "remove", "path": "/spec/patches/0/external/settings"}]`)
	require.Error(f, err)
	return refusal
}

// There are more Machines, and then more Clusters, than fit one page of a list.
func TestAFleet(t *testing.T) {
	f := start(t, 15)
	t.Run("nothing is written while nothing changes", func(t *testing.T) { fleet{f.Cluster, t}.idle(8) })
	t.Run("each Cluster is scraped, and has its Machines from whichever page", func(t *testing.T) {
		fleet{f.Cluster, t}.scrape(15)
		out, _, err := f.Command(t.Context(), "", "status", "-A", "--domain", "c")
		require.NoError(t, err)
		assert.Len(t, regexp.MustCompile(`survives +control plane: 1 of 3, pool p: [56] of 17\n`).FindAllString(out, -1), 15)
	})
	t.Run("only those that roll are connected to", func(t *testing.T) {
		f := fleet{f.Cluster, t}
		f.outdate(15)
		assert.Zero(t, f.connections())
		f.roll(2, 2)
		assert.Equal(t, 2, f.connections())
	})
	t.Run("one command marks them all", func(t *testing.T) {
		f := fleet{f.Cluster, t}
		f.evacuate(15)
		f.awaitCordons(15, 2)
	})
	t.Run("a class's users are found on any page", func(t *testing.T) {
		for i := range 250 {
			other := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("another-", i)}, Spec: clusterv1.ClusterSpec{Paused: new(true)}}
			require.NoError(t, f.Client.Create(t.Context(), other))
		}
		assert.Contains(t, fleet{f.Cluster, t}.withdrawClasses(), "used by default/cluster-0, default/cluster-1, ")
	})
}

// BenchmarkFleet reports faultline's peak memory as 1,000 Clusters with 20,000 Machines arrive, after a restart, while 50 roll, and as all are evacuated.
func BenchmarkFleet(b *testing.B) {
	f := start(b, 1000)
	require.Contains(b, f.withdrawClasses(), "default/cluster-999; ")
	growing := f.peakMB()
	for b.Loop() {
		f.idle(60)
	}
	b.ReportMetric(growing, "growing-peak-MB")
	b.ReportMetric(f.scrape(1000).Seconds(), "scrape-s")
	b.ReportMetric(f.peakMB(), "restarted-peak-MB")

	f.outdate(1000)
	f.lead(15)
	writes, reconciles := f.writes(), f.reconciles()
	f.lead(30)
	assert.Equal(b, writes, f.writes(), "Clusters that wait are not written")
	assert.Equal(b, reconciles, f.reconciles(), "nor polled")

	f.roll(50, 1000)
	b.ReportMetric(f.peakMB(), "rolling-peak-MB")
	b.ReportMetric(f.evacuate(1000).Seconds(), "evacuate-s")
	f.awaitCordons(1000, 50)
	b.ReportMetric(f.peakMB(), "evacuated-peak-MB")
}
