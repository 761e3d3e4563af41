// Package model runs faultline's real admission and controller against a simulation of everything around
// them: the API server, a cache that lags, Cluster API, Machines, the cluster autoscaler and the workload cluster. It checks the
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
//	health-checks            from now on they time out on every Node that does not answer, once nothing else happens
//	fail ENTRY               one Machine there fails, and waits for that
//	reclaim ENTRY            the same, and its instance is known to be gone
//	break ENTRY              one Machine there fails, and the health check notices
//	image NAME               the ClusterClass gets this image; the machines of "bad" never come, and the Pods on "crash" never start
//	pause [DURATION], resume, approve   faultline rollout
//	until TIME               let time pass; a TIME may be a duration from now
//	idle TIME                the same, while everything happens and the controller is called only when it has asked for that
//	staging held|free        the rollout of the staging Cluster does not end, or does again
//	scale ENTRY N [I]        the autoscaler wants N machines there, and marks the Ith to get there
//	mark, delete ENTRY I     the user does that to the Ith Machine there, counted from the oldest and from 0
//	request, cancel ENTRY I  faultline replace, and its undoing
//	restore [disconnected] [unheard]   every status is lost; the Machines get theirs back only after "connect"
//	recreate                 the Machines get new creation times, in reverse order, as a restore may give them
//	flaky                    in a run, the controller's writes now fail, or are overtaken by another reconcile
//	stuck-after SECONDS      faultline restarts with that flag
//	odd-kubelets             Machines report a version such as v1.34.0-eks-1
//	database                 a StatefulSet gets a replica in each of a, b and c
//	hold D, release D        its replica there stays unready once it has had to move, or no longer
//	crash D                  the same, at once
//	volume, cordon ENTRY I   the Ith Node there gets a local volume, or the user cordons it
//	check true|false         the condition that rollout.checks names
//	unreachable, reachable   what becomes of the workload cluster's API server
//	no-access                faultline runs with --workloads=false
//
// The edits are listed at Manifest.edit.
package model
