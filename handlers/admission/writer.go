package admission

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/review"
)

// writer is whoever has sent a request.
type writer struct {
	// manager is empty if the request names none.
	manager, user string
}

func writerOf(req admission.Request) writer {
	var options metav1.UpdateOptions
	_ = utiljson.Unmarshal(req.Options.Raw, &options) // a request may have none
	return writer{manager: options.FieldManager, user: req.UserInfo.Username}
}

func (w writer) String() string {
	switch {
	case w.manager == marks.Evacuator:
		return "faultline evacuate --undo"
	case w.manager != "":
		return "a write by the field manager " + w.manager
	case w.user != "":
		return "a write by " + w.user + ", with no field manager,"
	}
	return "this write"
}

// mode tells the controller's writes, which take a move a step further, from everyone else's.
func (w writer) mode() review.Mode {
	if w.manager == marks.FieldManager {
		return review.Advance
	}
	return review.Edit
}

// noteEvacuations warns of an evacuation that a write ends, and records that in the Cluster.
func (w writer) noteEvacuations(cluster, old *clusterv1.Cluster, o review.Outcome) []string {
	if old == nil || o.State == nil {
		return nil
	}
	// No manifest has the endings that the controller is yet to announce, so they are carried over a user's write.
	if unannounced := old.Annotations[marks.Ended]; unannounced != "" && w.mode() != review.Advance {
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, marks.Ended, unannounced)
	}
	ending := evacuation.Ending{Domains: evacuation.Ended(old, cluster), By: w.String(), At: time.Now()}
	if len(ending.Domains) == 0 {
		return nil
	}
	if len(o.Expired) > 0 {
		ending.By = "its time is over, so " + ending.By
		if evacuation.TermsOf(old)[o.Expired[0]].By == evacuation.ByFaultline {
			ending.By = "the domain has recovered, so faultline"
		}
	}
	ending.Record(cluster)
	return []string{ending.String()}
}
