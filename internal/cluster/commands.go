package cluster

import (
	"github.com/capi-faultline/faultline/internal/words"
)

// Kubectl words a kubectl command in the Cluster's namespace.
func (t *State) Kubectl(args ...string) string {
	return words.Command(append([]string{"kubectl", "-n", t.Cluster.Namespace}, args...)...)
}

// EvacuateCommand words the command that evacuates a domain.
func (t *State) EvacuateCommand(domain string, flags ...string) string {
	return words.Command(append([]string{"faultline", "evacuate", "-n", t.Cluster.Namespace, t.Cluster.Name, domain}, flags...)...)
}

// ReplaceCommand words the command that replaces a Machine.
func (t *State) ReplaceCommand(machine string) string {
	return words.Command("faultline", "replace", "-n", t.Cluster.Namespace, machine)
}
