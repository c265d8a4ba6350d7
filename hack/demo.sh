#!/usr/bin/env bash
# Starts the lab on the sample cluster, moves its components to infra nodes, and shows the result. Run `make demo`.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
bin/lab up --from examples/cluster --kubeconfig "$work/kubeconfig" --dir "$work/lab" &
lab=$!
trap 'kill "$lab" 2>/dev/null || true; wait "$lab" || true; rm -rf "$work"' EXIT

until [ -s "$work/kubeconfig" ]; do
	kill -0 "$lab" 2>/dev/null || exit 1 # The lab has printed its error.
	sleep 0.5
done

show() {
	printf '\n$ oc infra %s\n' "$*"
	bin/oc-infra --kubeconfig "$work/kubeconfig" "$@"
}

show plan --instance-type m6i.2xlarge
show apply --instance-type m6i.2xlarge --yes
show status
