#!/usr/bin/env bash
# Runs faultline and the Docker example on kind. Usage: dev-on-kind.sh up | clean | STEP...
set -euo pipefail
cd "$(dirname "$0")/.."

name=${KIND_CLUSTER:-faultline}
state=${DEV_STATE:-$PWD/bin/dev/$name}
wait=${DEV_WAIT:-15m}
# Every program gets this file alone, so no other context is read or changed.
export KUBECONFIG=$state/kubeconfig

say() { printf '\n== %s\n' "$*"; }

need() {
  local missing=() program
  for program in "$@"; do
    command -v "$program" >/dev/null || missing+=("$program")
  done
  if ((${#missing[@]})); then
    echo "Install these first: ${missing[*]}" >&2
    return 1
  fi
}

prerequisites() {
  need docker kind kubectl helm clusterctl go
  docker info >/dev/null 2>&1 || { echo "Start Docker first: 'docker info' fails." >&2 && return 1; }
  docker buildx version >/dev/null 2>&1 || { echo "Install Docker's buildx plugin first: the image needs it." >&2 && return 1; }
  inotify_limits
}

# Each machine is a container with a kubelet of its own, and all share the host's limits.
inotify_limits() {
  local folder=${DEV_INOTIFY:-/proc/sys/fs/inotify} limit low=()
  for limit in max_user_instances=512 max_user_watches=524288; do
    if [[ -r $folder/${limit%=*} ]] && (($(<"$folder/${limit%=*}") < ${limit#*=})); then low+=("fs.inotify.$limit"); fi
  done
  if ((${#low[@]})); then
    echo "Raise these limits first: sudo sysctl ${low[*]}" >&2
    return 1
  fi
}

kind_has_cluster() { grep -qxF "$name" <<<"$(kind get clusters)"; }

cluster() {
  mkdir -p "$state"
  if kind_has_cluster; then
    say "Reusing the kind cluster $name"
    kind export kubeconfig --name "$name"
    return
  fi
  say "Creating the kind cluster $name"
  touch "$state/created"
  # The Docker provider makes its machines through the host's engine.
  kind create cluster --name "$name" --config - <<'END'
apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
nodes:
- role: control-plane
  extraMounts:
  - {hostPath: /var/run/docker.sock, containerPath: /var/run/docker.sock}
END
}

cluster_api() {
  kubectl get namespace capd-system >/dev/null 2>&1 && return
  local version
  version=$(go list -m -f '{{.Version}}' sigs.k8s.io/cluster-api)
  say "Installing Cluster API $version"
  CLUSTER_TOPOLOGY=true EXP_RUNTIME_SDK=true clusterctl init --wait-providers --core "cluster-api:$version" \
    --bootstrap "kubeadm:$version" --control-plane "kubeadm:$version" --infrastructure "docker:$version"
}

image() {
  say "Building and loading the image"
  # A new tag each time makes the Deployment roll.
  local tag
  tag=dev-$(date +%s)
  docker build --build-arg "VERSION=$tag" --tag "faultline:$tag" .
  echo "$tag" >>"$state/tags"
  kind load docker-image --name "$name" "faultline:$tag"
}

chart() {
  say "Installing the chart"
  helm upgrade --install faultline deploy/charts/faultline --namespace faultline-system --create-namespace \
    --set image.repository=faultline --set-string "image.tag=$(tail -n 1 "$state/tags")"
}

discovery() {
  kubectl --namespace faultline-system rollout status deployment/faultline --timeout "$wait"
  kubectl wait --for condition=Discovered extensionconfig/faultline --timeout "$wait"
}

example() {
  say "Applying examples/docker"
  # The CNI is kindnet, as Cluster API's own tests install it.
  local module
  go -C test mod download sigs.k8s.io/cluster-api/test
  module=$(go -C test list -m -f '{{.Dir}}' sigs.k8s.io/cluster-api/test)
  sed 's|[$]{DOCKER_POD_CIDRS},[$]{DOCKER_POD_IPV6_CIDRS}|192.168.0.0/16|' "$module/e2e/data/cni/kindnet/kindnet.yaml" |
    kubectl create configmap docker-cni --from-file kindnet.yaml=/dev/stdin --dry-run=client --output yaml | kubectl apply --filename -
  touch "$state/applied"
  kubectl apply --filename examples/docker/clusterclass.yaml --filename examples/docker/cluster.yaml
}

available() {
  say "Waiting for the Machines"
  kubectl wait --for condition=Available cluster/docker --timeout "$wait"
  kubectl wait --for jsonpath='{.status.controlPlane.availableReplicas}'=3 cluster/docker --timeout "$wait"
}

machines() {
  kubectl get machines --sort-by .spec.failureDomain \
    --output custom-columns=DOMAIN:.spec.failureDomain,MACHINE:.metadata.name,PHASE:.status.phase
}

# The example's containers are not kind's, so they have to go while their provider still runs.
remove_example() {
  # After a failed clusterctl init some CRDs or webhooks are missing, and no Cluster has been made.
  [[ -e $state/applied ]] || kubectl get clusters.cluster.x-k8s.io docker >/dev/null 2>&1 || return 0
  kubectl delete --ignore-not-found --timeout "$wait" --filename examples/docker/cluster.yaml
  kubectl delete --ignore-not-found --filename examples/docker/clusterclass.yaml
  kubectl delete --ignore-not-found configmap docker-cni
}

remove_chart() { helm uninstall faultline --namespace faultline-system --ignore-not-found; }

up() {
  local step
  for step in prerequisites cluster cluster_api image chart discovery example available machines; do "$step"; done
  say "Use it with: export KUBECONFIG=$KUBECONFIG"
}

clean() {
  [[ -d $state ]] || { echo "Nothing to remove." && return; }
  need docker kind kubectl helm
  if kind_has_cluster; then
    kind export kubeconfig --name "$name"
    remove_example
    if [[ -e $state/created ]]; then kind delete cluster --name "$name"; else remove_chart; fi
  fi
  [[ ! -e $state/tags ]] || sed 's/^/faultline:/' "$state/tags" | xargs docker image rm --force
  rm -f "$state"/{applied,created,kubeconfig,tags}
  rmdir "$state"
}

for step in "$@"; do
  declare -F "$step" >/dev/null || { echo "Unknown step: $step" >&2 && exit 1; }
  "$step"
done
