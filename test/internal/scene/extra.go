package scene

import "testing"

// Extra leaves a test to make test-all, and says why make test can do without it.
func Extra(t *testing.T, why string) {
	t.Helper()
	if testing.Short() {
		t.Skip("only make test-all runs this: ", why)
	}
}

// ExtraUnder does so with one of the runs of EachMode.
func (s *Scene) ExtraUnder(mode Mode) {
	s.t.Helper()
	if s.Mode == mode {
		Extra(s.t, "it repeats the test with the other kind of apply")
	}
}
