// Package hooks answers Cluster API's topology hooks. An answer depends on the request alone: there
// is no API call, clock or randomness, so the same request always gives the same bytes.
package hooks

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/cluster-api/exp/runtime/server"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capi-faultline/faultline/handlers/internal/observe"
	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/patches"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Handler implements the three hooks.
type Handler struct {
	// HooksOnly says that no admission webhook prepares Clusters, so the hooks do not require the annotations that it writes.
	HooksOnly bool
}

// Register adds the hooks to a server.
func (h Handler) Register(s *server.Server) error {
	s.Server = h.withStreaming(s.Server)
	return errors.Join(
		s.AddExtensionHandler(server.ExtensionHandler{Hook: runtimehooksv1.DiscoverVariables, Name: api.DiscoverVariablesHandler, HandlerFunc: h.DiscoverVariables}),
		s.AddExtensionHandler(server.ExtensionHandler{Hook: runtimehooksv1.GeneratePatches, Name: api.GeneratePatchesHandler, HandlerFunc: h.GeneratePatches}),
		s.AddExtensionHandler(server.ExtensionHandler{Hook: runtimehooksv1.ValidateTopology, Name: api.ValidateTopologyHandler, HandlerFunc: h.ValidateTopology}),
	)
}

// DiscoverVariables returns the variables' schemas.
func (h Handler) DiscoverVariables(ctx context.Context, req *runtimehooksv1.DiscoverVariablesRequest, resp *runtimehooksv1.DiscoverVariablesResponse) {
	answer(ctx, api.DiscoverVariablesHandler, resp, func(*observe.Call) field.ErrorList {
		settings, errs := classes.Parse(req.Settings, settingsPath)
		if len(errs) > 0 {
			return errs
		}
		define := func(name string, schema clusterv1.JSONSchemaProps) {
			resp.Variables = append(resp.Variables, clusterv1.ClusterClassVariable{
				Name: name, Required: new(false), Schema: clusterv1.VariableSchema{OpenAPIV3Schema: schema},
			})
		}
		define(api.PlacementVariable, api.PlacementSchema())
		define(api.FailureDomainVariable, api.FailureDomainSchema())
		if len(settings.Classes) > 0 {
			define(api.ControlPlaneClassVariable, settings.Schema())
		}
		return nil
	})
}

// GeneratePatches returns a JSON patch for each template that has to change.
func (h Handler) GeneratePatches(ctx context.Context, req *runtimehooksv1.GeneratePatchesRequest, resp *runtimehooksv1.GeneratePatchesResponse) {
	answer(ctx, api.GeneratePatchesHandler, resp, func(call *observe.Call) field.ErrorList {
		t, errs := h.read(call, req.Settings, req.Variables, req.Items)
		if t == nil || slices.Contains(refusal.Reasons(errs), string(refusal.AnswerTooLarge)) {
			return errs
		}
		items := make([]runtimehooksv1.GeneratePatchesResponseItem, 0, len(t.templates))
		generator, size := patches.NewGenerator(t.layout), 0
		for i, template := range t.templates {
			patch, problems := generator.Patch(template, t.domains[template.Worker])
			errs = append(errs, problems...)
			if patch == nil {
				continue
			}
			size += patches.ItemBytes(string(req.Items[i].UID), len(patch))
			if size > patches.MaxAnswerBytes {
				return append(errs, patches.RefuseAnswerSize(t.layout))
			}
			items = append(items, runtimehooksv1.GeneratePatchesResponseItem{UID: req.Items[i].UID, PatchType: runtimehooksv1.JSONPatchType, Patch: patch})
		}
		if len(errs) == 0 && len(items) > 0 {
			resp.Items = items
		}
		return errs
	})
}

// ValidateTopology checks the finished templates.
func (h Handler) ValidateTopology(ctx context.Context, req *runtimehooksv1.ValidateTopologyRequest, resp *runtimehooksv1.ValidateTopologyResponse) {
	answer(ctx, api.ValidateTopologyHandler, resp, func(call *observe.Call) field.ErrorList {
		if i := slices.Index(req.Items, nil); i >= 0 {
			return malformed(itemsPath.Index(i), "null")
		}
		items := make([]item, len(req.Items))
		for i, it := range req.Items {
			items[i] = item{HolderReference: it.HolderReference, Object: it.Object, Variables: it.Variables}
		}
		t, errs := h.read(call, req.Settings, req.Variables, items)
		if t == nil {
			return errs
		}
		return append(errs, patches.Validate(t.templates, t.layout, t.domains)...)
	})
}

// answer runs a hook, and sets the response's status from the errors that it returns or from a panic.
func answer(ctx context.Context, hook string, resp runtimehooksv1.ResponseObject, decide func(*observe.Call) field.ErrorList) {
	call := observe.Start(hook)
	var errs field.ErrorList
	defer func() {
		if cause := recover(); cause != nil {
			log.FromContext(ctx).Error(fmt.Errorf("%v", cause), "Recovered from a panic", "hook", hook, "stack", string(debug.Stack()))
			errs = internalError(errors.New("faultline has a bug; please report it with its log"))
		}
		call.End(ctx, errs)
		resp.SetStatus(runtimehooksv1.ResponseStatusSuccess)
		if len(errs) > 0 {
			resp.SetStatus(runtimehooksv1.ResponseStatusFailure)
			resp.SetMessage(refusal.Message(errs))
		}
	}()
	errs = decide(call)
}

func internalError(err error) field.ErrorList {
	return field.ErrorList{refusal.InternalError.Of(field.InternalError(field.NewPath("request"), err))}
}
