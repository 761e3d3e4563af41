package hooks_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

type object = map[string]any

// unknown is a field that no provider has, with numbers that a float64 would change.
const unknown = `"unknown":{"a/b~":[9007199254740993,-9223372036854775808,1.10,null,"<é>\u0000\""]}`

// random makes valid topologies. A failing seed is in the subtest's name.
type random struct{ *rand.Rand }

func forSeeds(t *testing.T, property func(*testing.T, random)) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { property(t, random{rand.New(rand.NewPCG(seed, 0))}) })
	}
}

func oneOf[T any](r random, choices ...T) T { return choices[r.IntN(len(choices))] }

func shuffled[T any](r random, items []T) []T {
	items = slices.Clone(items)
	r.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func encode[T any](value T) string {
	data, err := json.Marshal(value)
	utilruntime.Must(err)
	return string(data)
}

// object has few keys, so that two of them overlap.
func (r random) object(depth int, nulls bool) object {
	o := object{}
	for range r.IntN(5) {
		o[oneOf(r, "a", "b", "a/b", "~0", "-", "0", "image", "cluster")] = r.value(depth-1, nulls)
	}
	return o
}

func (r random) value(depth int, nulls bool) any {
	switch kind := r.IntN(6); {
	case kind <= 1 && depth > 0:
		return r.object(depth, nulls)
	case kind == 2 && depth > 0:
		return []any{r.value(depth-1, false), r.value(depth-1, false)}
	case kind == 3 && nulls:
		return nil
	}
	return oneOf[any](r, r.Int64(), true, false, 0, "", "text", "é\n<\"", []any{})
}

// spec writes an object with random and unknown fields beside the given ones.
func (r random) spec(fields ...string) string {
	return "{" + strings.Join(append(fields, unknown, `"a":`+encode(r.object(3, false))), ",") + "}"
}

// topology also returns its domains, for a test to reorder or edit.
func (r random) topology() (hooktest.Topology, []object) {
	const place = `"cluster":{"type":"name","name":"own"},"subnet":[{"type":"name","name":"own"}]`
	// Every topology declares fsn1. Its entry's unknown field is in a list that is rewritten whole.
	const entry = `{"name":"fsn1","controlPlane":true,` + unknown + `}`
	t := hooktest.Topology{Machine: hooktest.AcmeMachine(r.spec()), ControlPlane: hooktest.KubeadmControlPlane(r.spec())}
	t.Cluster = oneOf(r,
		hooktest.NutanixCluster(r.spec(`"failureDomains":[`+entry+`]`)),
		hooktest.NutanixCluster(r.spec(`"failureDomains":[]`)),
		hooktest.Infrastructure("HetznerClusterTemplate", "v1beta1", r.spec(`"controlPlaneRegions":["hel1"]`)),
		hooktest.Infrastructure("DockerClusterTemplate", "v1beta2", r.spec(`"failureDomains":[`+entry+`]`)),
		hooktest.Infrastructure("DockerClusterTemplate", "v1beta1", r.spec(`"failureDomains":{"fsn1":{`+unknown+`}}`)),
		hooktest.Infrastructure("DevClusterTemplate", "v1beta2", r.spec(`"backend":{"docker":{}}`)),
		hooktest.Infrastructure("DevClusterTemplate", "v1beta2", r.spec(`"backend":{"inMemory":{}}`)),
		hooktest.Infrastructure("AcmeClusterTemplate", "v1beta2", r.spec()),
	)
	embedded := false
	if t.Cluster.Kind == "NutanixClusterTemplate" {
		t.Machine = hooktest.NutanixMachine(r.spec(place))
		embedded = strings.Contains(t.Cluster.Spec, entry) || r.IntN(2) == 0
	}

	names := []string{"fsn1", "nbg1", "hel1"}[:1+r.IntN(3)]
	var declared []object
	for i, name := range names {
		domain := object{"name": name}
		if t.Cluster.Kind != "AcmeClusterTemplate" {
			domain["controlPlane"] = r.IntN(3) > 0
		}
		if r.IntN(3) > 0 {
			domain["nodeLabels"] = object{"zone": name, "example.com/rack": fmt.Sprint(r.IntN(9)), oneOf(r, "disk", "gpu"): ""}
		}
		if embedded {
			id := object{"type": "uuid", "uuid": fmt.Sprintf("%08d-0000-0000-0000-000000000000", i)}
			domain["nutanix"] = object{"cluster": id, "subnets": []any{object{"type": "name", "name": name}, id}}
		}
		declared = append(declared, domain)
	}
	t.Variables = hooktest.Domains(encode(declared))

	// Under "a" an overlay cannot remove the fields that a valid topology needs.
	overlay := func() object { return object{"a": r.object(3, true)} }
	t.Settings = hooktest.Classes(encode(object{"default": oneOf(r, "plain", "large"), "classes": []any{
		object{"name": "plain"}, object{"name": "large", "machineSpec": overlay(), "controlPlaneSpec": overlay()},
	}}))

	args := func(args string) string {
		return `"joinConfiguration":{"nodeRegistration":{"kubeletExtraArgs":` + args + `}}`
	}
	for i := range r.IntN(5) {
		t.Workers = append(t.Workers, hooktest.Worker{
			Name:   fmt.Sprint("md-", i),
			Domain: oneOf(r, append([]string{""}, names...)...),
			Bootstrap: oneOf(r,
				hooktest.KubeadmConfig("v1beta2", r.spec()),
				hooktest.KubeadmConfig("v1beta2", r.spec(args(`[{"name":"v","value":"2",`+unknown+`}]`))),
				hooktest.KubeadmConfig("v1beta2", r.spec(args(`[{"name":"node-labels","value":"zone=x, own=1",`+unknown+`}]`))),
				hooktest.KubeadmConfig("v1beta1", r.spec(args(`{"node-labels":"gpu=yes,"}`))),
			),
		})
	}
	return t, declared
}

// damage replaces some parts of a value with ones of any type.
func (r random) damage(value any) any {
	if r.IntN(8) == 0 {
		return r.value(2, true)
	}
	switch value := value.(type) {
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = r.damage(value[key])
		}
	case []any:
		for i := range value {
			value[i] = r.damage(value[i])
		}
	}
	return value
}
