// Package simplyblock turns Nodes' storage groups into a StorageNodeSet that simplyblock will take.
// Its types hold only the fields that faultline reads or writes.
package simplyblock

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds of simplyblock's operator.
var (
	ClusterKind = schema.GroupVersionKind{Group: "storage.simplyblock.io", Version: "v1alpha1", Kind: "StorageCluster"}
	NodeSetKind = ClusterKind.GroupVersion().WithKind("StorageNodeSet")
)

// Cluster is a StorageCluster.
type Cluster struct {
	Metadata Metadata `json:"metadata"`
	Spec     struct {
		EnableFailureDomains bool `json:"enableFailureDomains"`
		Stripe               struct {
			DataChunks   int `json:"dataChunks"`
			ParityChunks int `json:"parityChunks"`
		} `json:"stripe"`
	} `json:"spec"`
	Status struct {
		Status string `json:"status"`
	} `json:"status"`
}

// NodeSet is a StorageNodeSet.
type NodeSet struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        Metadata `json:"metadata"`
	Spec            struct {
		ClusterName        string           `json:"clusterName"`
		WorkerNodes        []string         `json:"workerNodes"`
		NodeFailureDomains map[string]int32 `json:"nodeFailureDomains"`
		NodeConfigs        map[string]struct {
			FailureDomain *int32 `json:"failureDomain"`
		} `json:"nodeConfigs,omitempty"`
		Expand         bool `json:"expand,omitempty"`
		JournalManager struct {
			Count int32 `json:"count"`
		} `json:"journalManager"`
	} `json:"spec"`
}

// Metadata names an object.
type Metadata struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}
