package forecast_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/forecast/scenario"
	"github.com/infranodes/oc-infra/internal/phrase"
)

func checkPodsOn(t *testing.T, sim *forecast.Simulation, node string, want ...string) {
	t.Helper()
	if got := phrase.Names(sim.Snapshot().PodsOn(node)); !slices.Equal(got, want) {
		t.Errorf("pods on %q: got %q, want %q", node, got, want)
	}
}

func TestNewNodeGetsStaticAndDaemonSetPods(t *testing.T) {
	static := pod("proxy-a1", "a1", requesting("cpu=100m"))
	static.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: ""}
	sim := forecast.New(snapshot(objects{
		node("a1"), static, pod("tenant", "a1", requesting("cpu=1")),
		daemonSet("network", toleratingAll, requesting("cpu=1")),
		daemonSet("untolerated", requesting("cpu=1")),
		daemonSet("gpu", toleratingAll, selecting("gpu=true"), requesting("cpu=1")),
		ownedBy(cluster.DaemonSets, "unseen", pod("unseen-x", "a1", toleratingAll, requesting("cpu=400m"))),
	}))
	sim.AddNode(forecast.NewNode{Node: node("a2", infra), TemplateNode: "a1"})
	checkPodsOn(t, sim, "a2", "network-a2", "proxy-a2", "unseen-a2")
	check(t, sim.Roll(workload(deployment("web", 1, onInfra, requesting("cpu=3")))),
		"web 0/1", "Resources: a pod needs 3 of cpu, and a2 has only 2500m free => add a node, use larger nodes, or lower the requests")
}

func TestNewNodeInheritsCSITopology(t *testing.T) {
	const driverZone, driverNode = "topology.disk.example.com/zone", "topology.disk.example.com/node"
	sim := forecast.New(snapshot(append(volumes(driverZone, "a", "b"),
		node("a1", labelled(driverZone+"=a,"+driverNode+"=a1")),
		csiNode("a1", storagev1.CSINodeDriver{Name: driver, TopologyKeys: []string{driverZone, driverNode}}))))
	sim.AddNode(forecast.NewNode{Node: node("a2", infra), TemplateNode: "a1"})
	sim.AddNode(forecast.NewNode{Node: node("b2", infra), TemplateNode: "a1"})
	check(t, sim.Roll(workload(database(2, onInfra))), "db 2/2 a2 b2")
	if got := sim.Snapshot().Node("b2").Labels[driverNode]; got != "b2" {
		t.Errorf("a label that names the template node became %q, want b2", got)
	}
}

func TestNewNodeOfUnknownSize(t *testing.T) {
	sim := forecast.New(snapshot(nil))
	sim.AddNode(forecast.NewNode{Node: node("a1"), SizeUnknown: true})
	sim.AddNode(forecast.NewNode{Node: node("a2", infra)})
	const note = "resource requests were not checked on a1, whose size is not known"
	results := sim.Roll(workload(deployment("web", 1, requesting("cpu=64"))), workload(daemonSet("agent")), workload(deployment("small", 1, onInfra)))
	check(t, results, "web 1/1 a1, uncertain", note, "agent 1/1 a1, uncertain", note, "small 1/1 a2")
	for i, want := range []bool{true, true, false} {
		if results[i].SizeUnknown != want {
			t.Errorf("SizeUnknown of %s is %t, want %t", results[i].Workload, !want, want)
		}
	}
}

func TestNewNodeGetsHostnameLabel(t *testing.T) {
	sim := forecast.New(snapshot(nil))
	sim.AddNode(forecast.NewNode{Node: node("a1", func(n *corev1.Node) { n.Labels = nil })})
	check(t, sim.Roll(workload(deployment("web", 2, antiAffinityTo("web", hostname)))),
		"web 1/2 a1", "AntiAffinity: the 2 pods may not share a node, and only 1 node matches => add 1 node, or run fewer replicas")
}

func TestDaemonSetPodsFollowUpdates(t *testing.T) {
	sim := forecast.New(snapshot(objects{node("a1"), pod("tenant", "a1"), daemonSet("agent"), ownedBy(cluster.DaemonSets, "agent", pod("agent-x", "a1"))}))
	sim.Update(node("a1", infra))
	checkPodsOn(t, sim, "a1", "agent-x", "tenant")
	sim.Update(node("a1", tainted("x", corev1.TaintEffectNoExecute)))
	checkPodsOn(t, sim, "a1", "tenant")
	sim.Update(daemonSet("agent", toleratingAll))
	checkPodsOn(t, sim, "a1", "agent-a1", "tenant")
	sim.Update(annotatedNamespace(cluster.ProjectSelectorAnnotation, "role=app"))
	checkPodsOn(t, sim, "a1", "tenant")
}

func TestMatchDaemonSet(t *testing.T) {
	s := snapshot(nil)
	n := node("a1", infra, tainted(corev1.TaintNodeDiskPressure, corev1.TaintEffectNoSchedule))
	if selected, taints := forecast.MatchDaemonSet(s, daemonSet("agent"), n); !selected || !slices.Equal(taints, n.Spec.Taints[:1]) {
		t.Errorf("got %t and %v, want it selected and kept off by the infra taint alone", selected, taints)
	}
	if selected, _ := forecast.MatchDaemonSet(s, daemonSet("agent", selecting("gpu=true")), n); selected {
		t.Error("selected a node without its label")
	}
}

func TestRemoveNode(t *testing.T) {
	s := snapshot(append(running(statefulSet(2), "a1", "a2"), node("a1"), node("a2")))
	sim := forecast.New(s)
	sim.RemoveNode("a1")
	check(t, sim.Evict(s.PodsOn("a1")...), "db 1/1 a2")
	check(t, sim.Evict(s.PodsOn("a1")...), "db 1/1 a2")
	checkPodsOn(t, sim, "a2", "db-0", "db-1")
	if sim.Snapshot().Node("a1") != nil {
		t.Error("the node remains")
	}
}

func TestSnapshotShowsTheOutcome(t *testing.T) {
	sim := forecast.New(snapshot(append(running(deployment("web", 2), "a2"), node("a1", infra), node("a2"))))
	moved := workload(deployment("web", 2, onInfra, antiAffinityTo("web", hostname)))
	sim.Roll(moved)
	after := sim.Snapshot()
	var got []string
	for _, p := range after.PodsOf(moved.Ref()) {
		got = append(got, fmt.Sprintf("%s %s %t", p.Spec.NodeName, p.Status.Phase, cluster.PodReady(p)))
	}
	// The old pod is kept, because one new pod stays Pending.
	if diff := cmp.Diff([]string{"a1 Running true", " Pending false", "a2  false"}, got); diff != "" {
		t.Error(diff)
	}
	if stored, _ := after.Workload(moved.Ref()); !cmp.Equal(stored.Template, moved.Template) {
		t.Error("the new template was not stored")
	}
}

func TestInputIsUnchangedAndResultsAreDeterministic(t *testing.T) {
	forecastOf := func(s scenario.Scenario) (results []forecast.Result) {
		sim := forecast.New(s.Snapshot())
		for _, step := range s.Steps {
			results = slices.Concat(results, sim.Evict(step.Running()[:min(1, len(step.Running()))]...), sim.Roll(step.Workloads()...))
		}
		sim.Snapshot()
		return results
	}
	for seed := range uint64(200) {
		s := scenario.New(seed)
		if diff := cmp.Diff(forecastOf(s), forecastOf(s)); diff != "" {
			t.Errorf("%s: results differ:\n%s", s.Name, diff)
		}
		if !reflect.DeepEqual(s, scenario.New(seed)) {
			t.Errorf("%s was changed", s.Name)
		}
	}
}

func TestTooManyReplicasAreRefused(t *testing.T) {
	const reason = "TooManyReplicas: the workload asks for more than the 1000 replicas that can be forecast => lower the number of replicas"
	sim := forecast.New(snapshot(objects{node("a1")}))
	check(t, sim.Roll(workload(deployment("web", 2e9)), workload(database(2e9)), workload(deployment("small", 1))),
		"web 0/2000000000", reason, "db 0/2000000000", reason, "small 1/1 a1")
}

func TestLabelThatLeavesTooFewNodesIsNamed(t *testing.T) {
	web := workload(deployment("web", 2, antiAffinityTo("web", hostname)))
	web.Template.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "remote", Operator: corev1.NodeSelectorOpDoesNotExist}}}},
	}}
	check(t, forecast.New(snapshot(objects{node("a1"), node("a2", labelled("remote=yes"))})).Roll(web), "web 1/2 a1",
		"AntiAffinity: the 2 pods may not share a node, and only 1 node matches => add 1 node, or run fewer replicas",
		"NodeAffinity: the required node affinity rules out the label remote, which a2 has => remove the label remote from a2, or add nodes without that label")
}
