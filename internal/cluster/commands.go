package cluster

import "github.com/capi-faultline/faultline/internal/words"

// Kubectl words a kubectl command in the Cluster's namespace.
func (s *State) Kubectl(args ...string) string {
	return words.Command(append([]string{"kubectl", "-n", s.Cluster.Namespace}, args...)...)
}

// WorkloadKubectl words a kubectl command for the workload cluster. It names a kubeconfig, so that it fails where it would reach another.
func (s *State) WorkloadKubectl(args ...string) string {
	return words.Command(append([]string{"kubectl", "--kubeconfig", s.Cluster.Name + ".kubeconfig"}, args...)...)
}

// EvacuateCommand words the command that evacuates a domain.
func (s *State) EvacuateCommand(domain string, flags ...string) string {
	return words.Command(append([]string{"faultline", "evacuate", "-n", s.Cluster.Namespace, s.Cluster.Name, domain}, flags...)...)
}

// ReplaceCommand words the command that replaces a Machine.
func (s *State) ReplaceCommand(machine string) string {
	return words.Command("faultline", "replace", "-n", s.Cluster.Namespace, machine)
}

// RolloutCommand words one of the rollout commands for the Cluster.
func (s *State) RolloutCommand(verb string) string {
	return words.Command("faultline", "rollout", verb, "-n", s.Cluster.Namespace, s.Cluster.Name)
}
