// Package classes reads what a ClusterClass's author tells faultline: its patch, and in that
// patch's settings the control-plane classes, some of which become ClusterClasses of their own.
package classes
