// Package rollout decides which domain may replace its outdated Machines. One domain has its turn at a time, and the gates
// of all others stay closed. A turn is Rolling until the domain is up to date and available, and then Soaking until the next starts.
package rollout
