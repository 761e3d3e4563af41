// Package controllers keeps placement true as the cluster changes. The Cluster controller takes a survey, makes the writes that
// it calls for, and reports it. The ClusterClass controller keeps the derived ClusterClasses in step with their base.
// Neither keeps anything between calls that a restart would miss.
package controllers
