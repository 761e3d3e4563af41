package workload

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/pkg/api"
)

func checkFinding(problem Problem, check api.RolloutCheck) Finding {
	return Finding{Problem: problem, Namespace: check.Namespace, Kind: check.Kind, Name: check.Name, Condition: check.Condition}
}

// failingChecks finds those of rollout.checks that do not hold.
func failingChecks(ctx context.Context, r client.Reader, checks []api.RolloutCheck) (findings []Finding, err error) {
	for _, check := range checks {
		o := &unstructured.Unstructured{}
		o.SetGroupVersionKind(schema.FromAPIVersionAndKind(check.APIVersion, check.Kind))
		// The client refuses a name without a namespace before it asks, so a namespace that is left out is tried as kubectl would.
		switch err := r.Get(ctx, client.ObjectKey{Namespace: cmp.Or(check.Namespace, metav1.NamespaceDefault), Name: check.Name}, o); {
		case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
			findings = append(findings, checkFinding(CheckMissing, check))
		case err != nil:
			return nil, err
		case !isTrue(o, check.Condition):
			findings = append(findings, checkFinding(CheckFalse, check))
		}
	}
	return findings, nil
}

// isTrue reports whether an object has a true condition of this type, which is not about an earlier generation.
func isTrue(o *unstructured.Unstructured, conditionType string) bool {
	// The object may be of any kind, so its conditions need not have all the usual fields, nor their types.
	list, _, _ := unstructured.NestedSlice(o.Object, "status", "conditions")
	for _, item := range list {
		if c, _ := item.(map[string]any); c["type"] == conditionType {
			observed, has, _ := unstructured.NestedInt64(c, "observedGeneration")
			isStale := has && observed < o.GetGeneration()
			return c["status"] == string(metav1.ConditionTrue) && !isStale
		}
	}
	return false
}
