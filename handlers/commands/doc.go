// Package commands does the work of the commands that talk to a cluster: status, evacuate, rollout and export.
package commands
