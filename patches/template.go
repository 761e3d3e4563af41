package patches

import (
	"errors"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/placement"
)

// Role is what a template is for.
type Role int

// The roles of the templates that faultline reads.
const (
	InfrastructureCluster Role = iota + 1
	ControlPlane
	ControlPlaneMachine
	WorkerMachine
	WorkerBootstrap
)

// Template is one template of a topology.
type Template struct {
	Role Role
	schema.GroupVersionKind
	// Worker is the name of the MachineDeployment that a worker's template belongs to.
	Worker string
	raw    []byte
}

// NewTemplate reads a template's kind. The rest is read only if a patch or a rule needs it.
func NewTemplate(role Role, worker string, raw []byte) (Template, error) {
	parser := parsers.Get()
	defer parsers.Put(parser)
	object, err := parser.ParseBytes(raw)
	if err != nil || len(object.GetStringBytes("kind")) == 0 {
		return Template{}, errors.New("not a Kubernetes object")
	}
	gvk := schema.FromAPIVersionAndKind(string(object.GetStringBytes("apiVersion")), string(object.GetStringBytes("kind")))
	return Template{Role: role, GroupVersionKind: gvk, Worker: worker, raw: raw}, nil
}

// identity is the address and length of a template's bytes. The decoder gives the equal templates of a request the same bytes.
type identity struct {
	first *byte
	size  int
}

func (t Template) identity() identity {
	if len(t.raw) == 0 {
		return identity{}
	}
	return identity{&t.raw[0], len(t.raw)}
}

// specPath names the template's spec.template.spec by the part of the topology that it renders.
func (t Template) specPath() *field.Path {
	path := field.NewPath("infrastructure")
	switch t.Role {
	case ControlPlane, ControlPlaneMachine:
		path = field.NewPath("spec", "topology", "controlPlane")
	case WorkerMachine, WorkerBootstrap:
		path = placement.WorkerPath(t.Worker)
	}
	return path.Child(t.Kind, "spec", "template", "spec")
}

// document is a template that is being read or edited.
type document struct {
	Template
	// root holds the template's spec and nothing else.
	root object
}

func (t Template) open() document {
	parser := parsers.Get()
	defer parsers.Put(parser)
	parsed, _ := parser.ParseBytes(t.raw) // NewTemplate has parsed it before
	d := document{Template: t, root: object{}}
	if spec := toGoValue(parsed.Get("spec")); spec != nil {
		d.root["spec"] = spec
	}
	return d
}

// excerpt leaves only these fields in spec.template.spec. That saves most of the work on the
// templates that a request has by the thousand, and makes most of them the same.
func (t Template) excerpt(fields []string) Template {
	parser := parsers.Get()
	defer parsers.Put(parser)
	parsed, _ := parser.ParseBytes(t.raw)
	spec := parsed.GetObject(inSpec()...)
	if spec == nil {
		return t
	}
	const start = `{"spec":{"template":{"spec":{`
	t.raw = append(make([]byte, 0, 512), start...)
	for _, name := range fields {
		if value := spec.Get(name); value != nil {
			if len(t.raw) > len(start) {
				t.raw = append(t.raw, ',')
			}
			t.raw = value.MarshalTo(append(strconv.AppendQuote(t.raw, name), ':'))
		}
	}
	t.raw = append(t.raw, "}}}}"...)
	return t
}

// inSpec makes a path under spec.template.spec.
func inSpec(path ...string) []string { return append([]string{"spec", "template", "spec"}, path...) }

// get returns the value at a path under spec.template.spec, or nil.
func (d document) get(path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(d.root, inSpec(path...)...)
	return value
}

// text returns the text at a path under spec.template.spec, or "".
func (d document) text(path ...string) string {
	value, _ := d.get(path...).(string)
	return value
}

// objects returns the objects in the list at a path under spec.template.spec.
func (d document) objects(path ...string) []object { return objectsIn(d.get(path...)) }

// set replaces the value at a path under spec.template.spec.
func (d document) set(value any, path ...string) {
	objectAt(d.root, inSpec(path[:len(path)-1]...))[path[len(path)-1]] = value
}

// remove deletes the value at a path under spec.template.spec.
func (d document) remove(path ...string) {
	unstructured.RemoveNestedField(d.root, inSpec(path...)...)
}
