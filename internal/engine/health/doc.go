// Package health tells the failure of a domain from that of single Machines, and decides which Machines the health checks must skip.
//
// A MachineHealthCheck sees one MachineDeployment, and so one domain of one pool. It cannot know that a whole domain is
// silent, nor how much of the pool is unhealthy. In both cases faultline holds a Machine, which means that it sets skip-remediation on it.
package health
