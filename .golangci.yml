version: "2"
run:
  timeout: 30m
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
  exclusions:
    rules:
    # Its successor cuts messages at 1 KiB, and merges Events that differ only in their message.
    - {linters: [staticcheck], text: 'SA1019: mgr\.GetEventRecorderFor'}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
