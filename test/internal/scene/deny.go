package scene

import (
	"context"
	"fmt"
	"strings"
)

// Deny has the API server refuse an operation on a resource in the namespace. A policy takes a moment to act,
// so Deny repeats a dry run of kubectl, with stdin and the arguments in probe, until that is refused.
func (s *Scene) Deny(operation, resource, stdin string, probe ...string) (release func()) {
	s.t.Helper()
	s.Apply(fmt.Sprintf(`---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %[1]s}, spec: {validations: [{expression: "false"}],
  matchConstraints: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
  resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [%[2]s], resources: [%[3]s]}]}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s},
  spec: {policyName: %[1]s, validationActions: [Deny]}}`, s.Namespace, operation, resource))
	s.Until("the policy to act", func(context.Context) error {
		if _, stderr, _ := s.Try(stdin, append(probe, "--dry-run=server")...); !strings.Contains(stderr, "ValidatingAdmissionPolicy") {
			return fmt.Errorf("the answer is %q", stderr)
		}
		return nil
	})
	return func() { s.Run("delete", "validatingadmissionpolicybinding", s.Namespace) }
}
