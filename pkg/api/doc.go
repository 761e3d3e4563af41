// Package api is what users write and what faultline writes back: the variables' types, the schemas
// generated from them, and the names of handlers, labels and annotations.
package api
