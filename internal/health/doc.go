// Package health tells the failure of a domain from that of its machines, and decides which Machines the health checks
// must pass over. It is pure.
//
// A MachineHealthCheck sees one MachineDeployment, and so one domain of one pool. It cannot know that a whole domain is
// silent, nor how much of the pool is unhealthy. faultline holds a Machine with skip-remediation in both cases.
package health
