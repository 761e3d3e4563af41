// Package topology reads a Cluster's topology and prepares it for Cluster API. It keeps a released
// interface; the work is done under internal.
package topology
