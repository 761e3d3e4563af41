package admission

import (
	"fmt"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-faultline/faultline/internal/evacuation"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/words"
)

// writer is whoever has sent a request.
type writer struct {
	// manager is empty if the request names none.
	manager, user string
	updates       bool
}

func writerOf(req admission.Request) writer {
	var options metav1.UpdateOptions
	_ = utiljson.Unmarshal(req.Options.Raw, &options) // a request may have none
	return writer{manager: options.FieldManager, user: req.UserInfo.Username, updates: req.Operation == admissionv1.Update}
}

func (w writer) String() string {
	switch {
	case w.manager != "":
		return "a write by the field manager " + w.manager
	case w.user != "":
		return "a write by " + w.user + ", with no field manager,"
	}
	return "this write"
}

// mode tells the controller's writes, which take a move a step further, from everyone else's.
func (w writer) mode() review.Mode {
	if w.manager == kube.FieldOwner {
		return review.Advance
	}
	return review.Expand
}

// isKubectl goes by the prefix, as Flux does.
func (w writer) isKubectl() bool { return strings.HasPrefix(w.manager, "kubectl") }

// mayForce reports whether the writer may be a tool that answers "invalid" by deleting the object to create it anew, as Flux
// does with force: true. kubectl does so only with --force, and prints any other status behind the whole patch.
func (w writer) mayForce() bool {
	return w.updates && w.manager != "" && w.manager != kube.FieldOwner && !w.isKubectl()
}

// noteEvacuations warns of an evacuation that a write ends, or that will not last. It records the first in the Cluster.
func (w writer) noteEvacuations(cluster, old *clusterv1.Cluster, o review.Outcome) (warnings []string) {
	if old == nil || o.Topology == nil {
		return nil
	}
	if untold := old.Annotations[marks.Ended]; untold != "" && w.mode() != review.Advance {
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, marks.Ended, untold) // no manifest holds it
	}
	if ending := (evacuation.Ending{Domains: evacuation.Ended(old, cluster), By: w.String(), At: time.Now()}); len(ending.Domains) > 0 {
		if len(o.Verdict.Expired) > 0 {
			ending.By = "its time is over, so " + ending.By
		}
		ending.Record(cluster)
		warnings = append(warnings, ending.String())
	}
	if begun := evacuation.Ended(cluster, old); len(begun) > 0 && w.isKubectl() && evacuation.ManagedByFlux(old) {
		warnings = append(warnings, fmt.Sprintf("Flux manages this Cluster and undoes what kubectl writes, so it will end the evacuation of %s; to make that last, run: %s",
			words.List(begun), o.Topology.EvacuateCommand(strings.Join(begun, ","))))
	}
	return warnings
}
