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
        pkg:
          files: ["**/pkg/**", "!$test"]
          deny:
          - {pkg: github.com/capi-faultline/faultline/patches, desc: "imports point one way: cmd, handlers, patches, pkg"}
          - {pkg: github.com/capi-faultline/faultline/handlers, desc: "imports point one way: cmd, handlers, patches, pkg"}
        patches:
          files: ["**/patches/**", "!$test"]
          deny:
          - {pkg: github.com/capi-faultline/faultline/handlers, desc: "imports point one way: cmd, handlers, patches, pkg"}
        internal:
          files: ["**/internal/**", "!**/handlers/**", "!$test"]
          deny:
          - {pkg: github.com/capi-faultline/faultline/handlers, desc: "internal imports no edge"}
        edges:
          files: ["**/handlers/admission/*", "**/handlers/commands/*", "**/handlers/controllers/*", "**/handlers/hooks/*", "!$test"]
          deny:
          - {pkg: github.com/capi-faultline/faultline/handlers/admission, desc: "no edge imports another, except plan, which runs them"}
          - {pkg: github.com/capi-faultline/faultline/handlers/commands, desc: "no edge imports another, except plan, which runs them"}
          - {pkg: github.com/capi-faultline/faultline/handlers/controllers, desc: "no edge imports another, except plan, which runs them"}
          - {pkg: github.com/capi-faultline/faultline/handlers/hooks, desc: "no edge imports another, except plan, which runs them"}
          - {pkg: github.com/capi-faultline/faultline/handlers/plan, desc: "no edge imports another, except plan, which runs them"}
        fixtures:
          files: ["$all", "!**/internal/testing/**", "!**/admissiontest/**", "!$test"]
          deny:
          - {pkg: github.com/capi-faultline/faultline/internal/testing, desc: "only tests use this"}
        engine:
          files: ["**/internal/pool/*", "!$test"]
          list-mode: strict
          allow: [$gostd]
  exclusions:
    rules:
    # Its successor cuts messages at 1 KiB, and merges Events that differ only in their message.
    - {linters: [staticcheck], text: 'SA1019: mgr\.GetEventRecorderFor'}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
