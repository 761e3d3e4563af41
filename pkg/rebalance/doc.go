// Package rebalance decides when the control plane's machines are to be replaced so that they follow
// its domains. It keeps a released interface; the work is done under internal.
package rebalance
