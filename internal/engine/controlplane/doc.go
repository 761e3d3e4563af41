// Package controlplane decides which of the control plane's Machines is to be replaced next, so that they
// are spread over its domains. The control plane's own controller does the replacing.
//
// One replacement marks a Machine with delete-machine, sets rollout.after so that a Machine is added, and
// takes rollout.after back once that exists. The ordinary scale-down then removes the marked one. A kind that
// has no rollout.after gets one replica more instead, until the added Machine is available.
//
// Where faultline places the control plane's Machines itself, this package also chooses the domain of each new one.
package controlplane
