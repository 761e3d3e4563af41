// Package status puts a survey into words: a table of where a Cluster's Machines are and belong, a note for each
// wait, and the Cluster's conditions. The commands print that, and the controllers write it as Events and conditions.
// Nothing decides by what a note says.
package status
