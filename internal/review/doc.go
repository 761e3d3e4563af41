// Package review is the one way that a Cluster takes through faultline. Admission, the controllers and the commands all call it.
//
//	read -> decide -> check -> forecast
//
// It reads the Cluster once, has the engines decide what is to be stored and done, checks that against the rules, and forecasts
// which Machines the write replaces. Each file is named for its stage. Nothing here writes to an API server: the handlers
// act on the Outcome, and package status words its waits.
package review
