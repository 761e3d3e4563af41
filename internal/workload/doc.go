// Package workload looks at what runs on the Machines. It answers the engines' questions about a workload cluster, cordons and
// drains its Nodes for an evacuation, and finds the Pods that cannot leave a domain.
//
// It caches nothing: each look lists what it needs, a page at a time, and keeps a few fields of each object until it ends.
// What it returns holds names and codes, and never a message from the workload cluster.
package workload
