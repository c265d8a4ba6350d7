package planner_test

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
)

func TestAGateWaitsForPodsToBeAvailable(t *testing.T) {
	t.Parallel()
	done := applied(t, sample(t), "").s
	alertmanager := func(minReadySeconds, available int32) variant {
		return changing(cluster.StatefulSets.Ref("openshift-monitoring", "alertmanager-main"), func(set *appsv1.StatefulSet) {
			set.Spec.MinReadySeconds, set.Status.AvailableReplicas = minReadySeconds, available
		})
	}
	for name, tc := range map[string]struct {
		variant variant
		message string
	}{
		"a StatefulSet is only Ready": {alertmanager(90, 1), "alertmanager-main has 1 of 2 pods available; a pod must be Ready for 90s"},
		"a Deployment is only Ready": {
			changing(routerDeployment, func(d *appsv1.Deployment) { d.Status.AvailableReplicas = 0 }),
			"router-default has 0 of 2 pods available; a pod must be Ready for 30s",
		},
		"a StatefulSet is available":              {alertmanager(90, 2), ""},
		"an old cluster has no availableReplicas": {alertmanager(0, 0), ""},
	} {
		t.Run(name, func(t *testing.T) {
			phase := mustPlan(t, tc.variant(done), making(planner.Options{})).Next()
			if (phase == nil) != (tc.message == "") || phase != nil && (phase.Gate.State != plan.Waiting || !strings.Contains(phase.Gate.Message, tc.message)) {
				t.Errorf("the next phase is %+v, want a wait with %q", phase, tc.message)
			}
		})
	}
}

// withNodePlacement sets spec.nodePlacement, and leaves the workload as it is.
func withNodePlacement(t *testing.T, s *cluster.Snapshot, ref cluster.Ref, text string) *cluster.Snapshot {
	var placement map[string]any
	must(t, yaml.Unmarshal([]byte(text), &placement))
	return change(s, ref, func(o *unstructured.Unstructured) {
		must(t, unstructured.SetNestedMap(o.Object, placement, "spec", "nodePlacement"))
	})
}

// ignoredFinding returns the message of the finding that blocks a plan for an ignored placement, or "".
func ignoredFinding(p *plan.Plan) string {
	if i := slices.IndexFunc(p.Blockers(), func(f plan.Finding) bool { return f.Rule == "placement-ignored" }); i >= 0 {
		return p.Blockers()[i].Message
	}
	return ""
}

func TestAPlacementThatTheDNSOperatorIgnoresBlocks(t *testing.T) {
	t.Parallel()
	const worker = "ip-10-0-11-21.ec2.internal"
	dns := cluster.Ref{APIVersion: "operator.openshift.io/v1", Kind: "DNS", Name: "default"}
	cordoned := changeNodes(sample(t), func(n *corev1.Node) { n.Spec.Unschedulable = true }, worker)
	for name, tc := range map[string]struct {
		s                      *cluster.Snapshot
		selector, layout, want string
	}{
		"a selector that matches nothing":   {sample(t), "rack: r9", "", "rack=r9 matches no node"},
		"infra nodes that do not exist yet": {sample(t), cluster.InfraRole + ": ''", "", "matches no node"},
		"a cordoned node":                   {cordoned, corev1.LabelHostname + ": " + worker, "", "is cordoned"},
		"a selector that fits":              {cordoned, cluster.WorkerRole + ": ''", "", ""},
		"DNS is left alone":                 {sample(t), "rack: r9", "components: {dns: {manage: false}}", ""},
		"there is no taint to tolerate":     {sample(t), "rack: r9", "isolation: None", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := mustPlan(t, withNodePlacement(t, tc.s, dns, "nodeSelector: {"+tc.selector+"}"), bold(t, tc.layout))
			if got := ignoredFinding(p); (got == "") != (tc.want == "") || !strings.Contains(got, tc.want) {
				t.Errorf("got the finding %q, want one with %q", got, tc.want)
			}
		})
	}
}

func TestARevertToASelectorThatTheIngressOperatorRefusesBlocks(t *testing.T) {
	t.Parallel()
	router := cluster.Ref{APIVersion: "operator.openshift.io/v1", Kind: "IngressController", Namespace: "openshift-ingress-operator", Name: "default"}
	w := applied(t, withNodePlacement(t, sample(t), router, "nodeSelector: {matchExpressions: [{key: rack, operator: Exists}]}"), "")
	if got := ignoredFinding(mustPlan(t, w.s, reverting(planner.RevertOptions{}))); !strings.Contains(got, "router-default") {
		t.Errorf("got the finding %q, want one that names the router", got)
	}
	// This is the finding's advice.
	corrected := withNodePlacement(t, w.s, router, "nodeSelector: {matchLabels: {"+cluster.WorkerRole+": ''}}")
	if p := mustPlan(t, corrected, reverting(planner.RevertOptions{})); p.Blocked() {
		t.Errorf("the revert is still blocked: %+v", p.Blockers())
	}
}
