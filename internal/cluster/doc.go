// Package cluster reads a Cluster into one value, a State: its ClusterClass, its placement, its entries, the marks that faultline
// has stored in it, and its live objects. It turns those into the engines' inputs, and writes the engines' results back as marks.
//
// An entry is one item of the topology's workers.machineDeployments. Package entries reads and writes a single one, and
// package evacuation does so for the annotations of an evacuation. Nothing here calls an API server or decides anything.
package cluster
