// Package topology reads a Cluster's topology and prepares it for Cluster API: it does what a hook
// cannot, because a hook sees and changes only the inside of templates.
package topology
