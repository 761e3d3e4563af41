#!/usr/bin/env bash
# Fails if the exported Go API breaks a program that was written against a release.
# hack/released holds each release's API, as written by: apidiff -m -w FILE MODULE
set -euo pipefail
cd "$(dirname "$0")/.."

apidiff=${1:?pass the path of apidiff}
for released in hack/released/*.api; do
  # apidiff exits with 0 whatever it finds.
  breaks=$("$apidiff" -m -incompatible "$released" "$(go list -m)" 2> >(grep -v '^Ignoring internal package' >&2))
  if [[ -n $breaks ]]; then
    printf 'The Go API is not compatible with %s:\n%s\n' "$released" "$breaks" >&2
    exit 1
  fi
done
