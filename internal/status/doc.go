// Package status says where a Cluster's machines are and belong, what is moving and what is stuck.
// The commands print it, and the controllers write it as Events.
package status
