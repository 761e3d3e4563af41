package hooks

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/valyala/fastjson"
	"k8s.io/apimachinery/pkg/util/validation/field"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	"github.com/capi-faultline/faultline/handlers/internal/observe"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/spread"
	"github.com/capi-faultline/faultline/patches"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/classes"
	"github.com/capi-faultline/faultline/pkg/placement"
)

type item = runtimehooksv1.GeneratePatchesRequestItem

var (
	settingsPath = field.NewPath("settings")
	itemsPath    = field.NewPath("items")
)

// topology is a request, read once.
type topology struct {
	layout *placement.Layout
	// templates has one entry for each item; those that faultline leaves alone have no role.
	templates []patches.Template
	// domains holds each worker's domain.
	domains map[string]string
}

// read decodes a request and applies the rules that need only its variables. It returns no topology
// if there is none to be made out.
func (h Handler) read(call *observe.Call, settings map[string]string, variables []runtimehooksv1.Variable, items []item) (*topology, field.ErrorList) {
	r := reader{workers: map[string]*placement.Worker{}}
	builtin, err := r.variables(variables, &r.declaration.Variables)
	if err != nil {
		return nil, malformed(field.NewPath("variables").Key(runtimehooksv1.BuiltinsName), "it cannot be read")
	}
	call.About("Cluster", string(builtin.GetStringBytes("cluster", "namespace")), string(builtin.GetStringBytes("cluster", "name")))

	r.declaration.Evacuate = string(builtin.GetStringBytes("cluster", "metadata", "annotations", api.EvacuateAnnotation))

	var errs field.ErrorList
	r.declaration.Settings, errs = classes.Parse(settings, settingsPath)
	t := &topology{templates: make([]patches.Template, len(items)), domains: map[string]string{}}
	for i, it := range items {
		if t.templates[i], err = r.item(it); err != nil {
			errs = append(errs, malformed(itemsPath.Index(i), err.Error())...)
		}
	}
	if len(errs) > 0 {
		return nil, errs
	}
	if t.layout, errs = placement.Resolve(r.declaration); len(errs) > 0 {
		return nil, errs
	}

	for _, w := range r.workers {
		if w.Domain = w.Annotations[api.DomainAnnotation]; w.Domain == "" && !w.Leaving() {
			w.Domain, _ = r.declaration.DomainByVariable(w.Overrides)
		}
		t.domains[w.Name] = w.Domain
		t.layout.Workers = append(t.layout.Workers, *w)
	}
	slices.SortFunc(t.layout.Workers, func(a, b placement.Worker) int { return cmp.Compare(a.Name, b.Name) })
	_, errs = patches.Check(t.layout)
	errs = append(errs, t.layout.CheckExpanded()...)
	if !h.HooksOnly {
		errs = append(errs, t.layout.CheckAdmitted()...)
	}
	return t, errs
}

// reader gathers a declaration and its workers from the items of a request.
type reader struct {
	declaration placement.Declaration
	workers     map[string]*placement.Worker
	parser      fastjson.Parser
}

func (r *reader) item(it item) (patches.Template, error) {
	role := roleOf(it.HolderReference)
	if role == 0 {
		return patches.Template{}, nil
	}
	var overrides placement.Variables
	builtin, err := r.variables(it.Variables, &overrides)
	if err != nil {
		return patches.Template{}, errUnreadableBuiltin
	}
	var worker *placement.Worker
	name := ""
	if role == patches.WorkerMachine || role == patches.WorkerBootstrap {
		worker = r.worker(builtin.Get("machineDeployment"), it.HolderReference.Name, overrides)
		name = worker.Name
	}
	t, err := patches.NewTemplate(role, name, it.Object.Raw)
	switch role {
	case patches.InfrastructureCluster:
		r.declaration.Infrastructure = t.GroupKind()
	case patches.ControlPlane:
		r.declaration.Overrides = overrides
	case patches.ControlPlaneMachine:
		r.declaration.Overrides, r.declaration.ControlPlaneMachine = overrides, t.GroupKind()
	case patches.WorkerMachine:
		worker.Machine = t.GroupKind()
	case patches.WorkerBootstrap:
		worker.Bootstrap = t.GroupKind()
	}
	return t, err
}

// variables records faultline's variables and returns the builtin one, which is valid until the next call.
func (r *reader) variables(variables []runtimehooksv1.Variable, into *placement.Variables) (builtin *fastjson.Value, err error) {
	for _, v := range variables {
		into.Set(v.Name, v.Value.Raw)
		if v.Name == runtimehooksv1.BuiltinsName {
			builtin, err = r.parser.ParseBytes(v.Value.Raw)
		}
	}
	return builtin, err
}

func (r *reader) worker(builtin *fastjson.Value, holder string, overrides placement.Variables) *placement.Worker {
	name := cmp.Or(string(builtin.GetStringBytes("topologyName")), holder)
	if r.workers[name] == nil {
		r.workers[name] = &placement.Worker{
			Name:        name,
			Overrides:   overrides,
			Labels:      pick(builtin.Get("metadata", "labels"), api.PoolLabel, api.StorageGroupLabel),
			Annotations: pick(builtin.Get("metadata", "annotations"), api.DomainAnnotation, api.DomainFromAnnotation, spread.MachineSpecAnnotation),
		}
	}
	return r.workers[name]
}

// pick copies the keys that an object has.
func pick(object *fastjson.Value, keys ...string) map[string]string {
	picked := map[string]string{}
	for _, key := range keys {
		if object.Exists(key) {
			picked[key] = string(object.GetStringBytes(key))
		}
	}
	return picked
}

func roleOf(holder runtimehooksv1.HolderReference) patches.Role {
	switch path := holder.FieldPath; {
	case holder.Kind == "Cluster" && path == "spec.infrastructureRef":
		return patches.InfrastructureCluster
	case holder.Kind == "Cluster" && path == "spec.controlPlaneRef":
		return patches.ControlPlane
	case holder.Kind == "MachineDeployment" && path == "spec.template.spec.infrastructureRef":
		return patches.WorkerMachine
	case holder.Kind == "MachineDeployment" && path == "spec.template.spec.bootstrap.configRef":
		return patches.WorkerBootstrap
	case strings.HasPrefix(path, "spec.machineTemplate."): // the rest depends on the control plane's contract
		return patches.ControlPlaneMachine
	}
	return 0
}

var errUnreadableBuiltin = errors.New("its builtin variable cannot be read")

func malformed(path *field.Path, problem string) field.ErrorList {
	return field.ErrorList{refusal.MalformedRequest.Forbidden(path, "%s; Cluster API sends no such request, so check what is calling faultline", problem)}
}
