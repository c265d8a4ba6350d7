package planner_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/pool"
)

// These tests do to a cluster what its people and its slow controllers do, and the world does not.

func infraZones(s *cluster.Snapshot) string {
	var zones []string
	for _, n := range s.NodesWhere(cluster.IsInfra) {
		zones = append(zones, strings.TrimPrefix(cluster.Zone(n), "us-east-1"))
	}
	slices.Sort(zones)
	return strings.Join(zones, "")
}

func cordoned(s *cluster.Snapshot) []*corev1.Node {
	return s.NodesWhere(func(n *corev1.Node) bool { return n.Spec.Unschedulable })
}

// runUntil stops a run after the write that makes the condition true.
func (w *world) runUntil(makePlan planFunc, reached func() bool) {
	w.t.Helper()
	for !reached() {
		if w.runFor(1, makePlan) {
			w.t.Fatalf("the run ended first:\n%s", outline(w.done))
		}
	}
}

func TestChangingZones(t *testing.T) {
	t.Parallel()
	const ab, abc = "zones: [us-east-1a, us-east-1b]", "zones: [us-east-1a, us-east-1b, us-east-1c]"
	for _, tc := range []struct{ first, second, want string }{
		{abc, ab, "aab"},
		{ab, abc, "aabc"},
		{ab, abc + ", replicas: 3", "abc"},
	} {
		w := applied(t, sample(t), "pools: [{machines: {"+tc.first+"}}]")
		if done := w.runFor(40, bold(t, "pools: [{machines: {"+tc.second+"}}]")); !done || infraZones(w.s) != tc.want {
			t.Errorf("%s, then %s: done is %v, with nodes in %s; want %s", tc.first, tc.second, done, infraZones(w.s), tc.want)
		}
	}
}

func TestMachinesAddedByHandStay(t *testing.T) {
	t.Parallel()
	scaled := applied(t, sample(t), "")
	scaled.s = change(scaled.s, cluster.MachineSets.Ref(cluster.MachineNamespace, infraSetA), func(set *machinev1.MachineSet) { *set.Spec.Replicas++ })

	beside := applied(t, sample(t), "pools: [{machines: {replicas: 3}}]")
	theirs := beside.s.MachineSet(infraSetA).DeepCopy()
	theirs.Name, theirs.Labels, theirs.Annotations = "acs", nil, nil
	theirs.Spec.Template.Labels[cluster.MachineSetLabel] = theirs.Name
	beside.s = beside.s.With(theirs)

	for name, w := range map[string]*world{"to a pool with no number": scaled, "in another set": beside} {
		w.settle()
		if steps := mustPlan(t, w.s, making(planner.Options{})).Steps(); len(steps) > 0 {
			t.Errorf("%s:\n%s", name, outline(steps))
		}
	}
}

func TestAReplacedNodeStaysUntilItsPodsRunElsewhere(t *testing.T) {
	t.Parallel()
	w, resize := applied(t, sample(t), ""), making(planner.Options{InstanceType: "m6i.4xlarge"})
	w.runUntil(resize, func() bool { return mustPlan(t, w.s, resize).Next().Task == plan.RemoveMachine })
	s := change(w.s, cluster.RefOf(w.s.PodsOf(routerDeployment)[0]), func(pod *corev1.Pod) { pod.Status.Conditions = nil })
	if next := mustPlan(t, s, resize).Next(); len(next.Steps) > 0 || !strings.Contains(next.Gate.Message, "router-default") {
		t.Errorf("the gate is %+v, after\n%s", next.Gate, outline(next.Steps))
	}
}

func TestApplyCallsOffAnAbandonedRevert(t *testing.T) {
	t.Parallel()
	w := applied(t, sample(t), "")
	want := w.s
	w.runUntil(revertAll, func() bool { return len(cordoned(w.s)) == 3 })
	w.run(making(planner.Options{}))
	sameSetup(t, want, w.s)
}

func TestRevertCallsOffAnAbandonedDrain(t *testing.T) {
	t.Parallel()
	w := applied(t, sample(t), "pools: [{machineSets: [shop-7kq2m-worker-us-east-1a, shop-7kq2m-worker-us-east-1b]}]")
	w.runUntil(bold(t, "pools: [{machines: {replicas: 3}}]"), func() bool { return len(cordoned(w.s)) > 0 })
	w.run(revertAll)
	sameSetup(t, sample(t), w.s)
}

func TestADrainDoesNotWaitForADeadNode(t *testing.T) {
	t.Parallel()
	w := applied(t, sample(t), "")
	w.runUntil(revertAll, func() bool { return mustPlan(t, w.s, revertAll).Next().Task == plan.RemoveMachine })
	node := mustPlan(t, w.s, revertAll).Next().Target
	s := change(barePod(node)(w.s), cluster.Pods.Ref("shop", "debug"), func(pod *corev1.Pod) { pod.DeletionTimestamp = ptr.To(metav1.Now()) })
	for status, waits := range map[corev1.ConditionStatus]bool{corev1.ConditionTrue: true, corev1.ConditionUnknown: false} {
		s := changeNodes(s, func(n *corev1.Node) {
			n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status}}
		}, node)
		if next := mustPlan(t, s, revertAll).Next(); (len(next.Steps) == 0) != waits {
			t.Errorf("with Ready %s, the next phase is %s: %+v", status, next.Title(), next.Gate)
		}
	}
}

func TestComponentsWaitForNodesToJoinAHandMadeConfigPool(t *testing.T) {
	t.Parallel()
	mcp := pool.ConfigPools(applied(t, sample(t), "pools: [{machineConfigPool: true}]").s)[0].DeepCopy()
	mcp.Labels = nil
	w := newWorld(t, sample(t).With(mcp))
	w.run(making(planner.Options{Until: plan.StageNodes}))
	s := changeNodes(w.s, func(n *corev1.Node) {
		for _, key := range []string{"currentConfig", "desiredConfig"} {
			n.Annotations["machineconfiguration.openshift.io/"+key] = "rendered-worker-1"
		}
	}, w.nodesOf(infraSetA)[0].Name)
	if next := mustPlan(t, s, making(planner.Options{})).Next(); next.Gate.Reason != plan.ConfigPending {
		t.Errorf("the next phase is %s: %+v", next.Title(), next.Gate)
	}
}

func TestASelectorMayNameTheWorkerRoleThatIsRemoved(t *testing.T) {
	t.Parallel()
	s := changeNodes(sample(t), func(n *corev1.Node) { n.Labels["rack"] = "r1" }, a1, b1, c1)
	w := applied(t, s, `pools: [{nodes: {selector: {matchLabels: {rack: r1, node-role.kubernetes.io/worker: ""}}}, workerRole: Remove}]`)
	if got := infraZones(w.s); got != "abc" {
		t.Errorf("got infra nodes in %q", got)
	}
}

func TestTheBalancerRiskOutlastsTheNodesStage(t *testing.T) {
	t.Parallel()
	w := applied(t, setting(t, defaultRouter, "HostNetwork", "status", "endpointPublishingStrategy", "type")(sample(t)), "pools: [{"+threeNodes+"}]")
	options := planner.Options{Layout: spec(t, "pools: [{machines: {}}]"), Until: plan.StageNodes}
	w.run(making(options))
	options.Until = ""
	if got := blockers(mustPlan(t, w.s.With(podsOf(w.s, routerDeployment, a1, b1)...), making(options))); !slices.Contains(got, "router-backends-change") {
		t.Errorf("blocked by %v", got)
	}
}

// podsOf returns a workload's pods, put on these nodes.
func podsOf(s *cluster.Snapshot, workload cluster.Ref, nodes ...string) (pods []cluster.Object) {
	for i, pod := range s.PodsOf(workload) {
		pod = pod.DeepCopy()
		pod.Spec.NodeName = nodes[i]
		pods = append(pods, pod)
	}
	return pods
}

func TestAStatefulSetKeepsItsMajority(t *testing.T) {
	t.Parallel()
	s := sample(t)
	for i, node := range []string{a1, b1, c1} {
		s = adding(cluster.Pods, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint("zookeeper-", i), OwnerReferences: []metav1.OwnerReference{
				{APIVersion: "apps/v1", Kind: "StatefulSet", Name: "zookeeper", Controller: ptr.To(true)},
			}},
			Spec:   corev1.PodSpec{NodeName: node},
			Status: corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		})(s)
	}
	steps := mustPlan(t, s, making(planner.Options{Nodes: []string{a1, b1, c1}})).Steps()
	if due := slices.DeleteFunc(steps, func(step plan.Step) bool { return step.Workload.Name != "zookeeper" || step.WaitReason != "" }); len(due) != 1 {
		t.Errorf("evicted at once:\n%s", outline(due))
	}
}

func TestRevertGivesTheMachineAPITimeToPutAMarkBack(t *testing.T) {
	t.Parallel()
	for _, phase := range mustPlan(t, applied(t, sample(t), "pools: [{"+threeNodes+"}]").s, revertAll).Phases {
		if (phase.Task == plan.RestoreTaints || phase.Task == plan.RestoreLabels) && phase.SettleDelay == 0 {
			t.Errorf("phase %s has no settle delay", phase.Title())
		}
	}
}

func TestNoMachineGoesWhileVolumesAreHidden(t *testing.T) {
	t.Parallel()
	s := applied(t, sample(t), "").s
	coverage := maps.Clone(s.Origin().Coverage)
	coverage[cluster.PersistentVolumes.GroupKind()] = cluster.KindCoverage{Reason: "listing persistentvolumes is forbidden"}
	hidden := cluster.New(cluster.Origin{Live: true, Coverage: coverage})
	for _, kind := range kinds {
		hidden = hidden.With(s.Objects(kind)...)
	}
	if got := blockers(mustPlan(t, hidden, revertAll)); !slices.Contains(got, "unsupported-cluster") {
		t.Errorf("blocked by %v", got)
	}
}

func TestADrainDoesNotChaseAPodThatToleratesTheCordon(t *testing.T) {
	t.Parallel()
	s := applied(t, sample(t), "").s
	pod := s.PodsOf(cluster.Deployments.Ref("shop", "storefront"))[0]
	s = change(s, cluster.RefOf(pod), func(pod *corev1.Pod) {
		pod.Spec.NodeName, pod.Spec.Tolerations = s.MachinesOf(infraSetA)[0].Name, []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	})
	p := mustPlan(t, s, revertAll)
	if slices.ContainsFunc(p.Steps(), func(step plan.Step) bool { return step.Object == cluster.RefOf(pod) }) {
		t.Error("it is evicted, and its replacement may land on the same node")
	}
	if notes := strings.Join(p.Notes, "\n"); !strings.Contains(notes, "shop/storefront") {
		t.Errorf("notes:\n%s", notes)
	}
}
