package hooks

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/valyala/fastjson"
	"k8s.io/apimachinery/pkg/util/validation/field"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	"github.com/capi-faultline/faultline/handlers/internal/observe"
	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/patches"
	"github.com/capi-faultline/faultline/pkg/api"
)

type item = runtimehooksv1.GeneratePatchesRequestItem

var (
	settingsPath = field.NewPath("settings")
	itemsPath    = field.NewPath("items")
)

// topology is what the hooks need from a request.
type topology struct {
	layout *placement.Layout
	// templates has one entry for each item; those that faultline leaves alone have no role.
	templates []patches.Template
	// domains holds each worker's domain.
	domains map[string]string
}

// read decodes a request and applies the rules that need only its variables. The topology is nil
// if the request, its settings or its placement cannot be read.
func (h Handler) read(call *observe.Call, settings map[string]string, variables []runtimehooksv1.Variable, items []item) (*topology, field.ErrorList) {
	workerCount := len(items) / 2 // each MachineDeployment has two templates
	r := reader{
		workers:     make([]placement.Worker, 0, workerCount),
		workerIndex: make(map[string]int, workerCount),
		templates:   map[*byte]patches.Template{},
		picked:      map[string]map[string]string{},
	}
	builtin, err := r.variables(variables, &r.declaration.Variables)
	if err != nil {
		return nil, malformed(field.NewPath("variables").Key(runtimehooksv1.BuiltinsName), "it cannot be read")
	}
	call.About("Cluster", string(builtin.GetStringBytes("cluster", "namespace")), string(builtin.GetStringBytes("cluster", "name")))

	r.declaration.Evacuate = string(builtin.GetStringBytes("cluster", "metadata", "annotations", api.EvacuateAnnotation))

	var errs field.ErrorList
	r.declaration.Settings, errs = classes.Parse(settings, settingsPath)
	t := &topology{templates: make([]patches.Template, len(items)), domains: make(map[string]string, workerCount)}
	for i, it := range items {
		t.templates[i], err = r.item(it)
		if err != nil {
			errs = append(errs, malformed(itemsPath.Index(i), err.Error())...)
		}
	}
	if len(errs) > 0 {
		return nil, errs
	}
	t.layout, errs = placement.Resolve(r.declaration)
	if len(errs) > 0 {
		return nil, errs
	}

	t.layout.Workers = r.workers
	for i := range r.workers {
		w := &r.workers[i]
		w.Domain = w.Annotations[api.DomainAnnotation]
		if w.Domain == "" && !w.Leaving() {
			w.Domain, _ = r.declaration.DomainByVariable(w.Overrides)
		}
		t.domains[w.Name] = w.Domain
	}
	sort.Slice(r.workers, func(i, j int) bool { return r.workers[i].Name < r.workers[j].Name })
	_, errs = patches.Check(t.layout)
	errs = slices.Concat(errs, t.layout.CheckExpanded(), t.layout.CheckMembersPlaced())
	if !h.HooksOnly {
		errs = append(errs, t.layout.CheckAdmitted()...)
	}
	return t, errs
}

// reader gathers a declaration and its workers from the items of a request.
type reader struct {
	declaration placement.Declaration
	workers     []placement.Worker
	workerIndex map[string]int
	// templates caches parsed templates by the address of their bytes, which equal templates share.
	templates map[*byte]patches.Template
	parser    fastjson.Parser
	// builtin is the builtin variable that was parsed last, and builtinRaw its JSON. Both items of a MachineDeployment have the same one.
	builtin    *fastjson.Value
	builtinRaw []byte
	// picked caches the results of pick. keyBuffer is reused to build its keys.
	picked    map[string]map[string]string
	keyBuffer []byte
}

func (r *reader) template(role patches.Role, worker string, raw []byte) (t patches.Template, err error) {
	known := false
	if len(raw) > 0 {
		t, known = r.templates[&raw[0]]
	}
	if !known {
		if t, err = patches.NewTemplate(role, worker, raw); err != nil {
			return t, err
		}
		r.templates[&raw[0]] = t
	}
	t.Role, t.Worker = role, worker
	return t, nil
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
	t, err := r.template(role, name, it.Object.Raw)
	switch role {
	case patches.InfrastructureCluster:
		r.declaration.Infrastructure = t.GroupKind()
	case patches.ControlPlane:
		r.declaration.Overrides = overrides
		r.declaration.PlacesMembers = builtin.Exists("controlPlane", "metadata", "labels", marks.PlacesMembers)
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
		if v.Name != runtimehooksv1.BuiltinsName {
			continue
		}
		if r.builtin == nil || !bytes.Equal(r.builtinRaw, v.Value.Raw) {
			r.builtinRaw = v.Value.Raw
			r.builtin, err = r.parser.ParseBytes(r.builtinRaw)
		}
		builtin = r.builtin
	}
	return builtin, err
}

// worker returns the worker that an item belongs to, which is valid until the next call.
func (r *reader) worker(builtin *fastjson.Value, holder string, overrides placement.Variables) *placement.Worker {
	name := cmp.Or(string(builtin.GetStringBytes("topologyName")), holder)
	i, known := r.workerIndex[name]
	if !known {
		i = len(r.workers)
		r.workerIndex[name] = i
		r.workers = append(r.workers, placement.Worker{
			Name:        name,
			Overrides:   overrides,
			Labels:      r.pick(builtin.Get("metadata", "labels"), api.PoolLabel, api.StorageGroupLabel),
			Annotations: r.pick(builtin.Get("metadata", "annotations"), api.DomainAnnotation, api.DomainFromAnnotation, marks.MachineSpec),
		})
	}
	return &r.workers[i]
}

// pick returns those of keys that a JSON object has, with their values. Workers with the same values share one map.
func (r *reader) pick(object *fastjson.Value, keys ...string) map[string]string {
	r.keyBuffer = r.keyBuffer[:0]
	for _, key := range keys {
		if value := object.Get(key); value != nil {
			r.keyBuffer = strconv.AppendInt(append(r.keyBuffer, key...), int64(len(value.GetStringBytes())), 10)
			r.keyBuffer = append(append(r.keyBuffer, ':'), value.GetStringBytes()...)
		}
	}
	picked := r.picked[string(r.keyBuffer)]
	if picked == nil {
		picked = map[string]string{}
		for _, key := range keys {
			if object.Exists(key) {
				picked[key] = string(object.GetStringBytes(key))
			}
		}
		r.picked[string(r.keyBuffer)] = picked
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
