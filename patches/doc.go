// Package patches says what changes in a template: one file for each infrastructure or bootstrap provider, and
// one for the overlays. Templates are JSON, so fields that faultline does not know survive.
package patches
