package marks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// rawTerm leaves it to the reader of the terms to refuse what is wrong with one.
type rawTerm map[string]json.RawMessage

// migrateTerms keeps the meaning of an evacuation of format 1 or 2. There it gave the workers up, unless "keep" kept them and the control plane.
func migrateTerms(cluster *clusterv1.Cluster) *clusterv1.Cluster {
	text, stamped := cluster.Annotations[Terms], metav1.HasAnnotation(cluster.ObjectMeta, Format)
	domains := words.Names(cluster.Annotations[api.EvacuateAnnotation])
	if len(domains) == 0 || stamped && !strings.Contains(text, `"keep"`) {
		return cluster
	}
	var terms map[string]rawTerm
	if json.Unmarshal([]byte(cmp.Or(text, "{}")), &terms) != nil || terms == nil {
		return cluster
	}
	before, _ := json.Marshal(terms) // it has come from JSON
	for _, domain := range domains {
		term := rawTerm{}
		if terms[domain] != nil {
			term = terms[domain]
		}
		switch keep := string(term["keep"]); {
		case keep == "true":
			delete(term, "keep")
			term["keepControlPlane"] = json.RawMessage("true")
		case keep == "false", keep == "" && !stamped && term["keepControlPlane"] == nil && isBeingLeft(cluster, domain):
			delete(term, "keep")
			term["giveUpWorkers"] = json.RawMessage("true")
		}
		if !stamped && term["by"] == nil && wasEvacuatedByHand(cluster) {
			term["by"] = json.RawMessage(`"hand"`)
		}
		if len(term) > 0 {
			terms[domain] = term
		}
	}
	after, _ := json.Marshal(terms)
	if !bytes.Equal(before, after) {
		cluster = cluster.DeepCopy()
		cluster.Annotations[Terms] = string(after)
	}
	return cluster
}

// isBeingLeft tells an evacuation that an earlier release has admitted from one in a manifest, which has no version either.
func isBeingLeft(cluster *clusterv1.Cluster, domain string) bool {
	return slices.ContainsFunc(cluster.Spec.Topology.Workers.MachineDeployments, func(e clusterv1.MachineDeploymentTopology) bool {
		kept := strings.Contains(e.Metadata.Annotations[Move], "Kept")
		return e.FailureDomain == domain && e.Metadata.Annotations[api.DomainFromAnnotation] == api.FromLeaving && !kept
	})
}

func wasEvacuatedByHand(cluster *clusterv1.Cluster) bool {
	return slices.ContainsFunc(cluster.ManagedFields, func(m metav1.ManagedFieldsEntry) bool {
		return IsByHand(m.Manager) && m.FieldsV1 != nil && strings.Contains(m.FieldsV1.GetRawString(), `"f:`+api.EvacuateAnnotation+`"`)
	})
}
