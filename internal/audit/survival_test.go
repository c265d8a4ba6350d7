package audit

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
)

func init() {
	scenarios[SinglePointOfFailure.Name] = []scenario{
		{"one Prometheus", wantWarning, (*testCluster).runOnePrometheus},
		{"every infra node in one zone", wantWarning, func(w *testCluster) { w.each(cluster.IsInfra, inZoneA) }},
		{"a Prometheus on a dead node", wantWarning, func(w *testCluster) { w.takeDown(w.PodsOf(prometheus)[0].Spec.NodeName, time.Hour) }},
		{"one router, which another node can run", wantNothing, (*testCluster).runOneRouter},
		{"one Prometheus in a predicted cluster", wantNothing, func(w *testCluster) { w.runOnePrometheus(); w.Predicted = true }},
	}
}

func (w *testCluster) runOneReplica(workload cluster.Ref) {
	w.set(workload, "spec.replicas", "1")
	w.remove(cluster.RefOf(w.PodsOf(workload)[1]))
}

func (w *testCluster) runOnePrometheus() { w.runOneReplica(prometheus) }

// runOneRouter leaves one router pod, on infra-a.
func (w *testCluster) runOneRouter() {
	w.runOneReplica(router)
	w.pods(router, func(p *corev1.Pod) { p.Spec.NodeName = "infra-a" })
}

func TestSurvivalOfTheRouter(t *testing.T) {
	single := func(more func(*testCluster)) func(*testCluster) {
		return func(w *testCluster) { w.runOneRouter(); more(w) }
	}
	const recovers, staysDown, unknown = "recovers infra-a, recovers us-east-1a", "stays-down infra-a, stays-down us-east-1a", "unknown, unknown"
	for _, tc := range []struct {
		name, want string
		change     func(*testCluster)
	}{
		{"two replicas in two zones", "stays-up, stays-up", func(*testCluster) {}},
		{"one replica", recovers, (*testCluster).runOneRouter},
		{"infra nodes in one zone", "stays-up, stays-down us-east-1a", func(w *testCluster) { w.each(cluster.IsInfra, inZoneA) }},
		{"a cluster in one zone", "stays-up, not-applicable", func(w *testCluster) { w.each(func(*corev1.Node) bool { return true }, inZoneA) }},
		{"infra nodes without a zone", "stays-up, unknown", func(w *testCluster) {
			w.each(cluster.IsInfra, func(n *corev1.Node) { delete(n.Labels, corev1.LabelTopologyZone) })
		}},
		{"the other infra nodes are dead", staysDown, single(func(w *testCluster) { w.takeDown("infra-b", time.Hour); w.takeDown("infra-c", time.Hour) })},
		{"the other infra nodes are full", staysDown, single(func(w *testCluster) {
			w.each(func(n *corev1.Node) bool { return n.Name == "infra-b" || n.Name == "infra-c" }, func(n *corev1.Node) { size(n, "10m", "1Mi") })
		})},
		{"pinned by hand to one node", staysDown, single(func(w *testCluster) {
			w.template(router, func(s *corev1.PodSpec) { s.NodeSelector = map[string]string{corev1.LabelHostname: "infra-a"} })
		})},
		{"tolerates every taint", staysDown, single(func(w *testCluster) { w.pods(router, func(p *corev1.Pod) { p.Spec.Tolerations = tolerateAll }) })},
		{"down already, with every infra node", "stays-down, stays-down", func(w *testCluster) {
			for _, name := range infraNodes {
				w.takeDown(name, time.Hour)
			}
		}},
		{"not Ready", unknown, func(w *testCluster) { w.pods(router, func(p *corev1.Pod) { w.start(p, time.Minute, "") }) }},
		{"nodes of unknown size", "unknown infra-a, unknown us-east-1a", single(func(w *testCluster) {
			w.each(cluster.IsInfra, func(n *corev1.Node) { n.Status.Allocatable = nil })
		})},
		{"pods not read", unknown, func(w *testCluster) { w.hide(cluster.Pods) }},
		{"Deployments not read", unknown, func(w *testCluster) { w.hide(cluster.Deployments) }},
	} {
		w := testCluster{Snapshot: movedCluster()}
		tc.change(&w)
		report, all := RunWithSurvival(w.Snapshot, w.Options)
		s, _ := lists.Find(all, func(s Survival) bool { return s.Component == "router/default" })
		describe := func(l Loss) string { return strings.TrimSpace(string(l.Outcome) + " " + l.Worst) }
		if got := describe(s.NodeLoss) + ", " + describe(s.ZoneLoss); got != tc.want {
			t.Errorf("%s: got %+v, want %s", tc.name, s, tc.want)
		}
		reported := slices.ContainsFunc(findingsOf(report, SinglePointOfFailure.Name), func(f finding.Finding) bool { return f.Object == router })
		if reported != (s.ZoneLoss.Outcome == StaysDown) {
			t.Errorf("%s: having a finding is %t for %+v", tc.name, reported, s)
		}
		if s.ZoneLoss.Outcome == OutcomeUnknown && !slices.Contains(unchecked(report), SinglePointOfFailure.Name) {
			t.Errorf("%s: the rule passed although the outcome is unknown", tc.name)
		}
	}
}
