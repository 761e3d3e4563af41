// Package local runs a Cluster API management cluster as plain processes on
// loopback, for the end-to-end tests and the demo. It needs no Docker and no root.
//
// The cluster is etcd, kube-apiserver, the garbage collector, Cluster API's
// core, KubeadmControlPlane and kubeadm bootstrap managers, the Dev provider
// with its in-memory backend, and faultline. Three stand-ins run in the calling
// process: one for faultline's Service, one that publishes the failure domains
// of in-memory DevClusters, and on request one for the cluster autoscaler.
// With Options.AwaitHelm, stand-ins for the kubelet and the cluster's network
// take the place of the first.
//
// An in-memory workload cluster schedules nothing. StartWorkload starts a real one.
//
// Once a process has died unexpectedly, every call to the cluster fails with an
// error that names the process's log. On Linux the processes end with their
// parent however it ends; elsewhere they end on Stop and on Ctrl-C.
//
// These environment variables apply:
//
//	KUBEBUILDER_ASSETS   a folder searched for programs before the PATH
//	FAULTLINE_TEST_BIN   where programs are installed and built, in place of bin/
//	FAULTLINE_TEST_RACE  if set, faultline is built with the race detector
package local
