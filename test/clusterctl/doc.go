// Package clusterctl tests what clusterctl and Helm do to a management cluster: removing faultline, and moving Clusters to another.
package clusterctl
