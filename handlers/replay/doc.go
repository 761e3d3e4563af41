// Package replay holds only a test: that an upgrade of faultline replaces no machine. It replays what
// the real Cluster API managers have asked and stored for each example.
package replay
