// Package gate looks after one entry of a pool. It decides whether the entry's MachineDeployment is paused, and which of
// its Machines go when it shrinks.
//
// The gate is spec.paused on the MachineDeployment. Unlike the OnDelete strategy alone, a pause still holds when the MachineSets
// lose their status, as they do in clusterctl move or a restore.
//
// While a paused MachineDeployment has one MachineSet, Cluster API scales that, so the entry grows from the template that it runs.
// While it has several, or needs a Machine of the new template, it also has the OnDelete strategy. Cluster API then scales
// none of its MachineSets, and faultline does.
package gate
