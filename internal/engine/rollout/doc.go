// Package rollout decides which domain may replace its outdated Machines. One domain has its turn at a time, and the gates
// of all others stay closed. A turn is Rolling until the domain is up to date and available, Checking until its
// workloads have recovered, and then Soaking until the next starts.
package rollout
