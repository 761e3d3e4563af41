#!/usr/bin/env bash
# Makes the chart's archive and clusterctl's files for a release. Usage: release-files.sh FOLDER [TAG]
set -euo pipefail
cd "$(dirname "$0")/.."
out=$1 tag=${2:-}

version=$(sed -n 's/^appVersion: //p' deploy/charts/faultline/Chart.yaml)
if [[ -n $tag && $tag != "$version" ]]; then
  echo "The tag is $tag, but the chart is for $version. Set version and appVersion in its Chart.yaml, run make release-manifests, and tag that commit." >&2
  exit 1
fi
helm=$(go -C test run ./tool helm)
rm -rf "$out"
hack/release-manifests.sh "$helm" "$out"
"$helm" package deploy/charts/faultline --destination "$out"
