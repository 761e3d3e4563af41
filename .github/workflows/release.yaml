name: release
on:
  push:
    tags: ["v*"]
permissions: {contents: write, packages: write}
jobs:
  release:
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v4
      with: {fetch-depth: 0}
    - uses: actions/setup-go@v5
      # go.mod names the oldest Go that builds faultline. A release needs the newest of that series, for its security fixes.
      with: {go-version: "1.26.x", check-latest: true}
    - run: make test-unit vulncheck
    # This refuses a tag that is not the chart's version, before anything is published.
    - run: hack/release-files.sh bin/release "$GITHUB_REF_NAME"

    # The chart names the image, so the image comes first.
    - uses: docker/setup-buildx-action@v3
    - uses: docker/login-action@v3
      with: {registry: ghcr.io, username: "${{ github.actor }}", password: "${{ github.token }}"}
    - run: make image VERSION="$GITHUB_REF_NAME" IMAGE="ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME"

    - uses: anchore/sbom-action/download-syft@v0
    - uses: goreleaser/goreleaser-action@v6
      with: {version: "~> v2", args: release --clean}
      env: {GITHUB_TOKEN: "${{ github.token }}"}
    - run: gh release upload "$GITHUB_REF_NAME" dist/krew/faultline.yaml
      env: {GH_TOKEN: "${{ github.token }}"}
