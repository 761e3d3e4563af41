version: 2
project_name: faultline

before:
  hooks:
  - hack/release-files.sh bin/release {{ if not .IsSnapshot }}{{ .Tag }}{{ end }}

builds:
- main: ./cmd/faultline
  env: [CGO_ENABLED=0]
  targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
  flags: [-trimpath]
  ldflags: ["-s -w -X main.version=v{{ .Version }}"]
  mod_timestamp: "{{ .CommitTimestamp }}"

archives:
- files: [LICENSE, README.md]
  format_overrides:
  - {goos: windows, formats: [zip]}

sboms:
- artifacts: archive

checksum:
  name_template: checksums.txt
  extra_files: &files
  - glob: bin/release/*

krews:
- name: faultline
  homepage: https://github.com/capi-faultline/faultline
  url_template: https://github.com/capi-faultline/faultline/releases/download/{{ .Tag }}/{{ .ArtifactName }}
  short_description: Plan, watch and evacuate Cluster API failure domains
  description: |
    Shows what a change to a Cluster or a ClusterClass does to its Machines, shows
    where the Machines are, and evacuates a failure domain in one Cluster or a fleet.
    All but plan, explain and schema need faultline on the management cluster.
  repository: {owner: capi-faultline, name: krew-index}
  # The workflow attaches the manifest to the release.
  skip_upload: true

changelog:
  disable: true

release:
  extra_files: *files
