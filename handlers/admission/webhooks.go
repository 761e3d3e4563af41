package admission

import (
	"context"
	"net/http"
	"strings"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-faultline/faultline/handlers/internal/observe"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/refusal"
)

// Webhooks admits Clusters, ClusterClasses, and the new Machines of some control planes.
type Webhooks struct {
	// Cached answers the usual reads. Live is asked only where a stale answer would do harm.
	Cached, Live kube.Reader
	// Reviews creates SubjectAccessReviews.
	Reviews client.Writer
	// StuckAfter must be the controllers'.
	StuckAfter engine.StuckAfter
}

// The webhooks, by their paths.
const (
	MutateCluster        = "mutate-cluster"
	ValidateCluster      = "validate-cluster"
	ValidateClusterClass = "validate-clusterclass"

	PlaceInfrastructureMachine = "place-infrastructure-machine"
	PlaceMachine               = "place-machine"
)

// answer is a webhook's decision.
type answer struct {
	patch    []jsonpatch.Operation
	warnings []string
	refusals field.ErrorList
}

type decider func(Webhooks, context.Context, admission.Request) (answer, error)

var deciders = map[string]decider{
	MutateCluster:        Webhooks.mutateCluster,
	ValidateCluster:      Webhooks.validateCluster,
	ValidateClusterClass: Webhooks.validateClusterClass,

	PlaceInfrastructureMachine: Webhooks.placeInfrastructureMachine,
	PlaceMachine:               Webhooks.placeMachine,
}

// Register adds the webhooks to a server.
func (w Webhooks) Register(s webhook.Server) {
	for name := range deciders {
		s.Register("/"+name, &admission.Webhook{
			Handler:        admission.HandlerFunc(func(ctx context.Context, req admission.Request) admission.Response { return w.Handle(ctx, name, req) }),
			LogConstructor: func(base logr.Logger, _ *admission.Request) logr.Logger { return base },
		})
	}
}

// Handle answers a request to the named webhook.
func (w Webhooks) Handle(ctx context.Context, name string, req admission.Request) admission.Response {
	call := observe.Start(name)
	call.About(req.Kind.Kind, req.Namespace, req.Name)
	a, err := deciders[name](w, ctx, req)
	if err != nil {
		call.End(ctx, field.ErrorList{refusal.InternalError.Of(field.InternalError(nil, err))})
		return admission.Errored(http.StatusInternalServerError, err)
	}
	call.End(ctx, a.refusals)
	response := admission.Patched("", a.patch...)
	if len(a.refusals) > 0 {
		response = refused(req, a.refusals)
	}
	for _, warning := range a.warnings {
		response.Warnings = append(response.Warnings, refusal.Printable(warning))
	}
	return response
}

// refused answers a creation with the status Invalid, as the API server's own validation does, which kubectl prints as a list.
// An update gets Forbidden instead: after Invalid, kubectl apply --force and Flux with force: true delete the object and create it again.
func refused(req admission.Request, errs field.ErrorList) admission.Response {
	message := refusal.Message(errs)
	if req.Operation == admissionv1.Update {
		return admission.Denied(message)
	}
	details := &metav1.StatusDetails{Group: req.Kind.Group, Kind: req.Kind.Kind, Name: req.Name}
	for line := range strings.SplitSeq(message, "\n") {
		path, rest, _ := strings.Cut(line, ": ")
		details.Causes = append(details.Causes, metav1.StatusCause{Type: metav1.CauseTypeFieldValueInvalid, Field: path, Message: rest})
	}
	return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: &metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusUnprocessableEntity, Reason: metav1.StatusReasonInvalid, Message: message, Details: details,
	}}}
}

// decode returns a request's new and old object. Each is nil where the operation has none.
func decode[T any](req admission.Request) (object, old *T, err error) {
	var both errgroup.Group
	for into, raw := range map[**T]runtime.RawExtension{&object: req.Object, &old: req.OldObject} {
		if len(raw.Raw) > 0 {
			*into = new(T)
			both.Go(func() error { return utiljson.Unmarshal(raw.Raw, *into) })
		}
	}
	err = both.Wait()
	return object, old, err
}
