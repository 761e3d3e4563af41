// Package engine holds what the engines below it have in common: the MachineDeployments that they look at, and the actions and
// waits that they return. An engine is a pure function. It knows no annotation, client or sentence.
//
//   - pool decides how many Machines a pool has in each domain.
//   - rollout decides which domain may replace its outdated Machines.
//   - gate decides for one entry whether its MachineDeployment is paused, and which of its Machines go.
//   - health decides which domains have failed, and which Machines the health checks must skip.
//   - controlplane decides which control-plane Machine is replaced next.
package engine
