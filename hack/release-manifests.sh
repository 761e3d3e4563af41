#!/usr/bin/env bash
# Makes clusterctl's provider files from the chart. Usage: release-manifests.sh HELM FOLDER [HELM FLAG...]
set -euo pipefail
helm=$1 out=$2
shift 2
chart=$(dirname "$0")/../deploy/charts/faultline
mkdir -p "$out"

components=$("$helm" template faultline "$chart" --namespace faultline-system --kube-version 1.34.0 --set tls.turtles=true "$@")
cat >"$out/runtime-extension-components.yaml" <<END
# Generated from deploy/charts/faultline by make release-manifests. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: faultline-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
$(grep -v -e '^# Source: ' -e '^[[:space:]]*$' <<<"$components")
END

# clusterctl upgrades only from a release series that the file lists, so it lists every one so far.
IFS=. read -r major minor _ < <(sed -n 's/^appVersion: v//p' "$chart/Chart.yaml")
series="- {major: $major, minor: $minor, contract: v1beta2}"
metadata=$(cat "$chart/../../clusterctl/metadata.yaml")
grep -qxF -- "$series" <<<"$metadata" || metadata+=$'\n'$series
echo "$metadata" >"$out/metadata.yaml"
