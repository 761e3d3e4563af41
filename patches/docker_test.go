package patches_test

import (
	"testing"

	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

func TestDockerAndDevDomains(t *testing.T) {
	const (
		declared    = `[{name: b, controlPlane: false}, {name: a}]`
		workersOnly = `[{name: b, controlPlane: false}]`
		asList      = `[{name: a, controlPlane: true}, {name: b, controlPlane: false}]`
		asMap       = `{a: {controlPlane: true}, b: {controlPlane: false}}`
	)
	for name, test := range map[string]struct{ kind, version, domains, template, want string }{
		"Docker v1beta2 has a sorted list": {"DockerClusterTemplate", "v1beta2", declared, `{}`, `{failureDomains: ` + asList + `}`},
		"Docker v1beta1 has a map":         {"DockerClusterTemplate", "v1beta1", declared, `{}`, `{failureDomains: ` + asMap + `}`},
		"Dev v1beta2 has a sorted list": {
			"DevClusterTemplate", "v1beta2", declared, `{backend: {docker: {}}}`, `{backend: {docker: {failureDomains: ` + asList + `}}}`,
		},
		"Dev v1beta1 has a map": {
			"DevClusterTemplate", "v1beta1", declared, `{backend: {docker: {}}}`, `{backend: {docker: {failureDomains: ` + asMap + `}}}`,
		},
		"a list keeps attributes and loses undeclared domains": {
			"DockerClusterTemplate", "v1beta2", `[{name: a}]`,
			`{failureDomains: [{name: a, controlPlane: false, attributes: {rack: r1}}, {name: old, controlPlane: true}]}`,
			`{failureDomains: [{name: a, controlPlane: true, attributes: {rack: r1}}]}`,
		},
		"a map keeps attributes and loses undeclared domains": {
			"DockerClusterTemplate", "v1beta1", `[{name: a/b~c}]`,
			`{failureDomains: {a/b~c: {attributes: {rack: r1}}, old: {controlPlane: true}}}`,
			`{failureDomains: {a/b~c: {controlPlane: true, attributes: {rack: r1}}}}`,
		},
		"with no domain of its own the control plane stays in the list": {
			"DockerClusterTemplate", "v1beta2", workersOnly, `{failureDomains: [{name: a, controlPlane: true}]}`, `{failureDomains: ` + asList + `}`,
		},
		"with no domain of its own the control plane stays in the map": {
			"DockerClusterTemplate", "v1beta1", workersOnly, `{failureDomains: {a: {controlPlane: true}}}`, `{failureDomains: ` + asMap + `}`,
		},
		"no declared domain changes nothing": {
			"DockerClusterTemplate", "v1beta2", `[]`, `{failureDomains: [{name: z}]}`, `{failureDomains: [{name: z}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			caller.AssertPatched(t,
				hooktest.Topology{Variables: hooktest.Domains(test.domains), Cluster: hooktest.Infrastructure(test.kind, test.version, test.template)},
				hooktest.Changes{hooktest.Cluster: hooktest.Infrastructure(test.kind, test.version, test.want)})
		})
	}
}

func TestInMemoryDomainsTravelInAnAnnotation(t *testing.T) {
	const (
		key  = `capi-faultline.github.io/failure-domains`
		both = key + `: '[{"controlPlane":true,"name":"a"},{"controlPlane":false,"name":"b"}]'`
	)
	inMemory := func(metadata string) hooktest.Template {
		template := hooktest.Infrastructure("DevClusterTemplate", "v1beta2", `{backend: {inMemory: {}}}`)
		template.Metadata = metadata
		return template
	}
	for name, test := range map[string]struct{ domains, metadata, want string }{
		"no metadata yet": {
			domains: `[{name: b, controlPlane: false}, {name: a}]`,
			want:    `{annotations: {` + both + `}}`,
		},
		"other metadata stays, and an unreadable list is replaced": {
			domains:  `[{name: b, controlPlane: false}, {name: a}]`,
			metadata: `{labels: {team: x}, annotations: {note: kept, ` + key + `: "a, b"}}`,
			want:     `{labels: {team: x}, annotations: {note: kept, ` + both + `}}`,
		},
		"with no domain of its own the control plane stays": {
			domains:  `[{name: b, controlPlane: false}]`,
			metadata: `{annotations: {` + key + `: '[{"name":"a","controlPlane":true}]'}}`,
			want:     `{annotations: {` + both + `}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			caller.AssertPatched(t, hooktest.Topology{Variables: hooktest.Domains(test.domains), Cluster: inMemory(test.metadata)},
				hooktest.Changes{hooktest.Cluster: inMemory(test.want)})
		})
	}
}
