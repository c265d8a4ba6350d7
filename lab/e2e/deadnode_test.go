package e2e

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/lab"
)

// spareWorker is in the same zone as adoptedNodes[0].
const spareWorker = "ip-10-0-11-21.ec2.internal"

// TestDeadNode stops the kubelet of one of three infra nodes, on which a Prometheus replica runs.
func TestDeadNode(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ pool, with string }{
		"machines":       {pool: "{machines: {}}"},
		"no Machine API": {pool: "{nodes: {names: [" + strings.Join(adoptedNodes, ", ") + "]}}", with: spareWorker},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, lab.Options{Edit: fewerWorkloads, From: []string{sample}, NodeLifecycle: true, NoMachineAPI: tc.with != ""})
			s.watchRouter(t)
			s.apply(t, "-f", layoutFile(t, "{pools: ["+tc.pool+"], components: {registry: {manage: false}}}"))
			dead := s.infraNodeInZoneA(t)
			must(t, s.FailNode(t.Context(), dead))
			must(t, s.Settle(t.Context()))
			if !s.auditNames(t, "infra-node-unhealthy", dead) {
				t.Fatal("the audit does not report the dead node")
			}

			s.apply(t, "-f", layoutFile(t, "{pools: ["+tc.pool+"]}"))
			s.wantOn(t, true, slices.DeleteFunc(names(s.infraNodes(t)), func(n string) bool { return n == dead }), registryNamespace, "")

			if tc.with == "" {
				replacesTheMachine(t, s, dead)
			} else {
				replacesWithAWorker(t, s, dead)
			}
			for _, node := range s.infraNodes(t) {
				if node.Name == dead || node.Spec.Unschedulable || !cluster.NodeReady(&node) {
					t.Errorf("infra node %s is the old one, cordoned or not Ready", node.Name)
				}
			}
			s.wantMoved(t, 3)
			auditIsClean(t, s)
			s.wantNoWrite(t, func() { s.apply(t) })
		})
	}
}

func replacesTheMachine(t *testing.T, s *testCluster, dead string) {
	s.wantNoWrite(t, func() { s.run(t, "replace", "node/"+dead, "--dry-run").exits(t, 0, "1 machine") })
	fixCase{rule: "infra-node-unhealthy", object: dead, command: "oc infra replace node/" + dead}.run(t, s)
	s.infraNodeInZoneA(t)
}

func replacesWithAWorker(t *testing.T, s *testCluster, dead string) {
	s.wantNoWrite(t, func() { s.run(t, withLongGrace("replace", "node/"+dead)...).exits(t, 1, "--with", spareWorker) })
	s.run(t, withLongGrace("replace", "node/"+dead, "--with", spareWorker)...).exits(t, 0, "pod-stuck-terminating", "prometheus-k8s-0")
	stuck := get(t, s, &corev1.Pod{ObjectMeta: named(monitoringNamespace, "prometheus-k8s-0")})
	if stuck.DeletionTimestamp == nil || stuck.Spec.NodeName != dead || s.auditNames(t, "infra-node-unhealthy", dead) {
		t.Fatalf("Prometheus was forced off the node, or the audit still counts the node: %+v", stuck.ObjectMeta)
	}
	// The administrator has switched the machine off, and deletes its Node.
	must(t, s.Client.Delete(t.Context(), &corev1.Node{ObjectMeta: named("", dead)}))
	eventually(t, "Prometheus runs on the new node", func() bool {
		return slices.ContainsFunc(s.pods(t, monitoringNamespace, stuck.Name), func(pod corev1.Pod) bool {
			return isReady(pod) && pod.Spec.NodeName == spareWorker
		})
	})
}

func (s *testCluster) infraNodeInZoneA(t *testing.T) string {
	t.Helper()
	const zone = "us-east-1a"
	nodes := names(s.nodes(t, client.HasLabels{infraRole}, client.MatchingLabels{corev1.LabelTopologyZone: zone}))
	if len(nodes) != 1 {
		t.Fatalf("got the infra nodes %v in %s, want one", nodes, zone)
	}
	return nodes[0]
}

// auditNames reports whether the audit has a finding of a rule on an object with this name.
func (s *testCluster) auditNames(t *testing.T, rule, name string) bool {
	t.Helper()
	p := s.run(t, "audit", "-o=json")
	p.wait(t)
	for _, f := range decode[auditReport](t, p).Findings {
		if f.Rule == rule && f.Object.Name == name {
			return true
		}
	}
	return false
}
