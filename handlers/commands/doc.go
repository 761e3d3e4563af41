// Package commands does the work of the commands that talk to a cluster: status, evacuate and export.
package commands
