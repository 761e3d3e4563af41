// Package report says where a Cluster's machines are and belong, what is moving and what is stuck.
// It keeps a released interface; the work is done under internal.
package report
