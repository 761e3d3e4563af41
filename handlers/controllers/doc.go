// Package controllers keeps placement true as the cluster changes. Each controller fetches, asks a
// pure function what should be, and writes only the difference. They keep nothing between calls that
// a restart would miss.
package controllers
