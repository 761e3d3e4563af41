// Package pool decides what becomes of a pool's entries: how many machines each asks for, and when
// one may give some up. It is pure, and knows no Cluster, annotation or client.
//
// Machines that change domain are a move. A move is make before break: the pool gives up an available
// machine only while it has its whole size available without it. The table of phases is in
// docs/architecture.md.
//
// A domain that fails to provide its share may spill it to the others.
//
// Machines that are replaced where they are make a rollout. Roll decides whose turn it is.
//
// Step and Roll count machines. Decide then looks after each entry: it keeps its gate, and chooses which Machines go.
package pool
