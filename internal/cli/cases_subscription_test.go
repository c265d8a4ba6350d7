package cli_test

import (
	"slices"
	"testing"

	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/subscription"
)

const handBuilt = casesDir + "/field/base/hand-built.yaml"

func countOf(t *testing.T, args ...string) subscription.Report {
	t.Helper()
	return decode[struct{ Subscription subscription.Report }](t, run(t, answers, append(args, "-o", "json")...)).Subscription
}

func statusOfNode(r subscription.Report, name string) string {
	return r.Nodes[slices.IndexFunc(r.Nodes, func(n subscription.Node) bool { return n.Name == name })].Status()
}

func TestCommunityRookIsNotExempt(t *testing.T) {
	t.Parallel()
	if got := statusOfNode(countOf(t, caseArgs(t, "addons/community-rook-exempt.yaml")...), "infra-2"); got != "unknown" {
		t.Errorf("infra-2 is %s, want unknown", got)
	}
}

func TestImageOriginDecidesTheExemption(t *testing.T) {
	t.Parallel()
	const argo = "ownerReferences: [{apiVersion: argoproj.io/v1beta1, kind: ArgoCD, name: a, controller: true}]"
	for _, c := range []struct{ name, namespace, metadata, image, want string }{
		{"OpenShift GitOps", "team", argo, "registry.redhat.io/openshift-gitops-1/argocd-rhel9@sha256:0a", "exempt"},
		{"a mirror of it", "team", argo, "mirror.example.com/gitops/argocd@sha256:0a", "exempt"},
		{"community Argo CD", "team", argo, "quay.io/argoproj/argocd@sha256:0a", "unknown"},
		{"Docker Hub's, by a short name", "team", argo, "argoproj/argocd:v2", "unknown"},
		{"a community image in a product's namespace", "openshift-storage", "", "quay.io/ceph/ceph:v19", "unknown"},
		{"a controller that Helm installed", "team", "labels: {app.kubernetes.io/managed-by: Helm, control-plane: controller-manager}", "example.com/widget:1", "unknown"},
		{"an application that Helm installed", "team", "labels: {app.kubernetes.io/managed-by: Helm}", "example.com/widget:1", "billable"},
	} {
		spec := "containers: [{name: main, image: '" + c.image + "'}]"
		input := write(t, `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: x, namespace: `+c.namespace+`, `+c.metadata+`}, spec: {template: {spec: {`+spec+`}}}}
---
apiVersion: v1
kind: Pod
metadata:
  {name: x-1-a, namespace: `+c.namespace+`, labels: {pod-template-hash: "1"}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: x-1, controller: true}]}
spec: {nodeName: infra-0, `+spec+`}
status: {phase: Running}`)
		if got := statusOfNode(countOf(t, "audit", "--from", handBuilt, "--from", input), "infra-0"); got != c.want {
			t.Errorf("%s: infra-0 is %s, want %s", c.name, got, c.want)
		}
	}
}

func TestTelemetryCountsSchedulableMastersWhateverTheirTaints(t *testing.T) {
	t.Parallel()
	got := countOf(t, caseArgs(t, "addons/telemetry-tainted-masters.yaml")...).Telemetry
	if nodes, pairs := ptr.Deref(got.Nodes, 0), ptr.Deref(got.CorePairs, 0); nodes != 5 || pairs != 10 {
		t.Errorf("got %d nodes and %d core-pairs, want 5 and 10", nodes, pairs)
	}
}

func TestWindowsNodesAreCountedSeparately(t *testing.T) {
	t.Parallel()
	args := caseArgs(t, "addons/windows-worker-counted.yaml")
	r := countOf(t, args...)
	got := []int{ptr.Deref(r.BillableNodes, -1), ptr.Deref(r.CorePairs, -1), ptr.Deref(r.ExemptNodes, -1), r.WindowsNodes, ptr.Deref(r.WindowsCorePairs, -1)}
	if want := []int{2, 4, 6, 1, 4}; !slices.Equal(got, want) {
		t.Errorf("got the billable nodes, core-pairs, exempt nodes, Windows nodes and their core-pairs %v, want %v", got, want)
	}
	wantAll(t, unwrapped(run(t, succeeds, args...)), "2 billable nodes, 4 core-pairs; also 1 Windows node, 4 Windows core-pairs")
}

func TestGatewaysAreReportedAsNotMoving(t *testing.T) {
	t.Parallel()
	deployment := func(placement string) string {
		return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: edge-openshift-default, namespace: openshift-ingress},
			spec: {template: {metadata: {labels: {gateway.networking.k8s.io/gateway-name: edge}}, spec: {` + placement + `}}}}`
	}
	const gateway = "{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge, namespace: openshift-ingress}}"
	for _, input := range []string{gateway, deployment("")} {
		for _, command := range []string{"plan", "status", "audit"} {
			wantAll(t, unwrapped(run(t, succeeds, command, "--from", handBuilt, "--from", write(t, input))), "openshift-ingress/edge", "does not move")
		}
	}
	pinned := deployment("nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{operator: Exists}]")
	wantNone(t, run(t, succeeds, "audit", "--from", handBuilt, "--from", write(t, pinned)), "gateway-off-infra")
}
