#!/usr/bin/env bash
# Makes the Nodes in one failure domain of the local management cluster stop answering, or answer again.
# It touches only the Machines of the Dev provider. NAMESPACE and CLUSTER narrow that further.
set -euo pipefail

if [[ $# != 2 || -z $2 || ($1 != fail && $1 != recover) ]]; then
  echo "usage: make fail-zone ZONE=NAME, or make recover-zone ZONE=NAME" >&2
  exit 1
fi
verb=$1 zone=$2 now=$(date -u +%Y-%m-%dT%H:%M:%SZ)

# patch prints what the node controller, or a kubelet that is back, would write. A member that lacks kubeadm's taint is not ready.
# A real API server ignores the status here. There the annotation silences the kubelet's stand-in, and the node controller does the rest.
patch() {
  local taints='' status=True others=False silent=false
  if [[ $1 != '<none>' ]]; then
    taints='{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}'
  fi
  if [[ $verb == fail ]]; then
    taints+=${taints:+,}'{"key": "node.kubernetes.io/unreachable", "effect": "NoExecute"}' status=Unknown others=Unknown silent=true
  fi
  printf '{"metadata": {"annotations": {"local.test/silent": "%s"}}, ' "$silent"
  printf '"spec": {"taints": [%s]}, "status": {"conditions": [{"type": "Ready", "status": "%s", "lastTransitionTime": "%s"}' "$taints" "$status" "$now"
  printf ', {"type": "%s", "status": "'"$others"'"}' MemoryPressure DiskPressure PIDPressure
  printf ']}}'
}

columns='NS:.metadata.namespace,CLUSTER:.spec.clusterName,KIND:.spec.infrastructureRef.kind,ZONE:.spec.failureDomain,NODE:.status.nodeRef.name'
columns+=',MEMBER:.metadata.labels.cluster\.x-k8s\.io/control-plane'
scope=(--all-namespaces)
if [[ -n ${NAMESPACE:-} ]]; then
  scope=(--namespace "$NAMESPACE")
fi
machines=$(kubectl get machines "${scope[@]}" --no-headers -o custom-columns="$columns")

dir=$(mktemp -d)
trap 'rm -r "$dir"' EXIT
found=0
while read -r namespace cluster kind domain node member; do
  if [[ $kind != DevMachine || $domain != "$zone" || $node == '<none>' || ${CLUSTER:-$cluster} != "$cluster" ]]; then
    continue
  fi
  kubeconfig=$dir/$namespace.$cluster
  if [[ ! -f $kubeconfig ]]; then
    kubectl get secret "$cluster-kubeconfig" --namespace "$namespace" -o go-template='{{.data.value | base64decode}}' >"$kubeconfig"
  fi
  kubectl patch node "$node" --kubeconfig "$kubeconfig" --cache-dir "$dir/cache" --type merge --patch "$(patch "$member")" >/dev/null
  found=$((found + 1))
done <<<"$machines"

if [[ $found == 0 ]]; then
  echo "no Machine of the Dev provider has a Node in $zone; kubectl get machines -A -o wide lists their domains" >&2
  exit 1
elif [[ $verb == fail ]]; then
  echo "The Nodes in $zone have stopped answering."
else
  echo "The Nodes in $zone answer again."
fi
