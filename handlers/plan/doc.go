// Package plan works out from files what a management cluster would make of them. It has no rule of
// its own: it runs faultline's admission and hooks, and Cluster API's defaulting, validation and
// rendering, on a stand-in for the API server. The earlier state comes from other files, or is read from
// a real management cluster.
package plan
