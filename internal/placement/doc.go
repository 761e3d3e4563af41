// Package placement turns what a Cluster declares into a Layout, and holds the rules that need
// nothing more than that. Hooks and admission see different objects but build the same Declaration,
// so they accept and refuse the same Clusters.
package placement
