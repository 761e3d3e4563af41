version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, forbidigo, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    forbidigo:
      forbid:
      - pattern: ^time\.Sleep$
        msg: wait on a condition
    depguard:
      rules:
        # Each rule names all of faultline's packages that its own may import. docs/architecture.md has the order.
        api:
          files: ["**/pkg/**", "**/internal/words/*", "**/internal/refusal/*", "**/internal/server/*", "!$test"]
          deny: &ours
          - {pkg: github.com/capi-faultline/faultline, desc: "imports point one way; see docs/architecture.md"}
        engine:
          files: ["**/internal/engine/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/capi-faultline/faultline/internal/engine$, github.com/capi-faultline/faultline/internal/engine/schedule]
        variables:
          files: ["**/internal/classes/*", "**/internal/marks/*", "**/internal/placement/*", "**/internal/strict/*", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
          - github.com/capi-faultline/faultline/internal/classes
          - github.com/capi-faultline/faultline/internal/engine/schedule
          - github.com/capi-faultline/faultline/internal/marks
          - github.com/capi-faultline/faultline/internal/refusal
          - github.com/capi-faultline/faultline/internal/strict
          - github.com/capi-faultline/faultline/internal/words
          - github.com/capi-faultline/faultline/pkg
        patches:
          files: ["**/patches/*", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
          - github.com/capi-faultline/faultline/internal/classes
          - github.com/capi-faultline/faultline/internal/marks
          - github.com/capi-faultline/faultline/internal/placement
          - github.com/capi-faultline/faultline/internal/refusal
          - github.com/capi-faultline/faultline/internal/strict
          - github.com/capi-faultline/faultline/internal/words
          - github.com/capi-faultline/faultline/pkg
        workload:
          files: ["**/internal/workload/*", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
          - github.com/capi-faultline/faultline/internal/engine
          - github.com/capi-faultline/faultline/internal/marks
          - github.com/capi-faultline/faultline/pkg
        cluster:
          files: ["**/internal/cluster/**", "**/internal/kube/*", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
          - github.com/capi-faultline/faultline/internal/cluster
          - github.com/capi-faultline/faultline/patches
          - github.com/capi-faultline/faultline/internal/workload
          - github.com/capi-faultline/faultline/internal/engine
          - github.com/capi-faultline/faultline/internal/classes
          - github.com/capi-faultline/faultline/internal/marks
          - github.com/capi-faultline/faultline/internal/placement
          - github.com/capi-faultline/faultline/internal/refusal
          - github.com/capi-faultline/faultline/internal/strict
          - github.com/capi-faultline/faultline/internal/words
          - github.com/capi-faultline/faultline/pkg
        review:
          files: ["**/internal/review/*", "!$test"]
          deny:
          - {pkg: github.com/capi-faultline/faultline/internal/status, desc: "no decision rests on a sentence"}
        internal:
          files: ["**/internal/**", "!**/handlers/**", "!**/internal/testing/**", "!$test"]
          deny:
          - {pkg: github.com/capi-faultline/faultline/handlers, desc: "internal imports no handler"}
          - {pkg: github.com/capi-faultline/faultline/internal/server, desc: "only cmd starts a server"}
        handlers:
          files: ["**/handlers/admission/*", "**/handlers/commands/*", "**/handlers/controllers/*", "**/handlers/hooks/*", "!$test"]
          deny:
          - {pkg: github.com/capi-faultline/faultline/handlers/admission$, desc: "no handler imports another, except plan, which runs them"}
          - {pkg: github.com/capi-faultline/faultline/handlers/commands$, desc: "no handler imports another, except plan, which runs them"}
          - {pkg: github.com/capi-faultline/faultline/handlers/controllers$, desc: "no handler imports another, except plan, which runs them"}
          - {pkg: github.com/capi-faultline/faultline/handlers/hooks$, desc: "no handler imports another, except plan, which runs them"}
          - {pkg: github.com/capi-faultline/faultline/handlers/plan$, desc: "no handler imports another, except plan, which runs them"}
        fixtures:
          files: ["$all", "!**/internal/testing/**", "!**/admissiontest/**", "!$test"]
          deny:
          - {pkg: github.com/capi-faultline/faultline/internal/testing, desc: "only tests use this"}
  exclusions:
    rules:
    # Its successor cuts messages at 1 KiB, and merges Events that differ only in their message.
    - {linters: [staticcheck], text: 'SA1019: mgr\.GetEventRecorderFor'}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
