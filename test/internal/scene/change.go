package scene

import "github.com/capi-faultline/faultline/test/internal/live"

// Change applies a Cluster, waits for its Machines, and asserts that it replaced these groups and nothing else.
func (s *Scene) Change(before *live.State, cluster Cluster, replaced ...string) *live.State {
	s.t.Helper()
	s.Apply(cluster.String())
	after := s.Settled()
	s.AssertReplaced(before, after, replaced...)
	return after
}
