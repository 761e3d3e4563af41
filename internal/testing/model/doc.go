// Package model runs faultline's real admission and controller against a simulation of everything around
// them: the API server, a cache that lags, Cluster API, Machines and the cluster autoscaler. It checks the
// promises after every step. The end-to-end tests hold the same behaviour to the real neighbours.
//
// A script has one step on each line:
//
//	WAY EDIT; EDIT…          write the Cluster; WAY is apply, ssa, replace or patch
//	missed WAY EDIT; EDIT…   the same while the webhook is not installed
//	run SEED N [calm]        let N things happen, in an order that SEED chooses; calm leaves out the autoscaler
//	settle                   let everything happen that can
//	wait SECONDS             let time pass
//	kill D, slow D, mend D   what becomes of a domain
//	break ENTRY              one Machine there fails, and the health check notices
//	image NAME               the ClusterClass gets this image; the machines of "bad" never come
//	pause, resume, approve   faultline rollout
//	scale ENTRY N            the autoscaler wants N machines there
//
// The edits are listed at Manifest.edit.
package model
