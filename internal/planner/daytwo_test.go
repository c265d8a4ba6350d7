package planner_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

const infraSetA = "shop-7kq2m-infra-us-east-1a"

// The second layout is applied over the first. Afterwards a revert must still find the way back to the very start.
func TestDayTwo(t *testing.T) {
	t.Parallel()
	const otherThree = "nodes: {names: [" + a2 + ", " + b1 + ", " + c1 + "]}"
	for name, tc := range map[string]struct {
		first, second string
		nodes         int
	}{
		"scale-up":      {"", "pools: [{machines: {replicas: 5}}]", 5},
		"scale-down":    {"pools: [{machines: {replicas: 5}}]", "pools: [{machines: {replicas: 3}}]", 3},
		"resize":        {"", "pools: [{machines: {instanceType: m6i.4xlarge, disk: 200Gi}}]", 3},
		"resize-down":   {"pools: [{machines: {replicas: 4}}]", "pools: [{machines: {replicas: 3, instanceType: m6i.4xlarge}}]", 3},
		"retaint":       {"pools: [{labels: {tier: gold}}]", "pools: [{machines: {}, labels: {rack: r1}, taints: [{key: dedicated, effect: NoSchedule}]}]", 3},
		"swap-node":     {"pools: [{" + threeNodes + "}]", "pools: [{" + otherThree + "}]", 3},
		"to-machines":   {"pools: [{" + threeNodes + "}]", "pools: [{machines: {}}]", 3},
		"drop-pool":     {"pools: [{name: infra}, {name: edge, machines: {replicas: 2}}], components: {router: {pool: edge}}", "pools: [{machines: {}}]", 3},
		"keep-worker":   {"pools: [{" + threeNodes + ", workerRole: Remove}]", "pools: [{" + threeNodes + "}]", 3},
		"to-taints":     {"pools: [{" + threeNodes + "}], isolation: NodeSelector", "pools: [{" + threeNodes + "}]", 3},
		"grow-adoption": {"pools: [{machineSets: [shop-7kq2m-worker-us-east-1a, shop-7kq2m-worker-us-east-1b]}]", "pools: [{machines: {replicas: 5}}]", 5},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, sample(t))
			w.run(bold(t, tc.first))
			golden(t, "day-two-"+name, "# "+tc.first+"\n# "+tc.second+"\n"+render(mustPlan(t, w.s, bold(t, tc.second))))
			w.run(bold(t, tc.second))
			if got := len(w.s.NodesWhere(cluster.IsInfra)); got != tc.nodes {
				t.Errorf("got %d infra nodes, want %d", got, tc.nodes)
			}
			w.run(revertAll)
			sameSetup(t, sample(t), w.s)
		})
	}
}

func TestResizeNeverHasFewerNodesOrMoreThanOneExtra(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sample(t))
	w.run(bold(t, ""))
	resize := making(planner.Options{InstanceType: "m6i.4xlarge"})
	for !w.runFor(1, resize) {
		usable := w.s.NodesWhere(func(n *corev1.Node) bool { return cluster.IsInfra(n) && !n.Spec.Unschedulable })
		if all := w.s.NodesWhere(cluster.IsInfra); len(usable) < 3 || len(all) > 4 {
			t.Fatalf("%d infra nodes, %d of them usable, after\n%s", len(all), len(usable), outline(w.done))
		}
	}
	for _, n := range w.s.NodesWhere(cluster.IsInfra) {
		if !machineset.HasSize(w.s.MachineOf(n).Spec.ProviderSpec, v1alpha1.Size{InstanceType: "m6i.4xlarge"}) {
			t.Errorf("node %s has the old size", n.Name)
		}
	}
}

func TestRetiredTaintsAndLabelsLeaveEveryHolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sample(t))
	w.run(bold(t, "pools: [{labels: {tier: gold}}]"))
	w.run(bold(t, "pools: [{machines: {}, taints: [{key: dedicated, effect: NoSchedule}]}]"))
	want := []corev1.Taint{{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}}
	for _, n := range w.s.NodesWhere(cluster.IsInfra) {
		machine := w.s.MachineOf(n)
		template := w.s.MachineSet(cluster.MachineSetName(machine)).Spec.Template.Spec
		for _, taints := range [][]corev1.Taint{n.Spec.Taints, machine.Spec.Taints, template.Taints} {
			if diff := cmp.Diff(want, taints); diff != "" {
				t.Errorf("%s: %s", n.Name, diff)
			}
		}
		if n.Labels["tier"]+machine.Spec.Labels["tier"]+template.Labels["tier"] != "" {
			t.Errorf("%s keeps the label", n.Name)
		}
	}
}

func TestAutoscaledReplicasAreLeftAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sample(t))
	w.run(bold(t, ""))
	w.s = change(w.s, cluster.MachineSets.Ref(cluster.MachineNamespace, infraSetA), func(set *machinev1.MachineSet) {
		set.Annotations["machine.openshift.io/cluster-api-autoscaler-node-group-max-size"] = "4"
		*set.Spec.Replicas = 3
	})
	w.settle()
	if steps := mustPlan(t, w.s, making(planner.Options{})).Steps(); len(steps) > 0 {
		t.Errorf("got steps:\n%s", outline(steps))
	}
}

func TestAnAbandonedDrainIsCalledOff(t *testing.T) {
	t.Parallel()
	five := bold(t, "pools: [{machines: {replicas: 5}}]")
	w := newWorld(t, sample(t))
	w.run(five)
	cordoned := func() bool {
		return slices.ContainsFunc(w.s.Nodes(), func(n *corev1.Node) bool { return n.Spec.Unschedulable })
	}
	for !cordoned() {
		if w.runFor(1, bold(t, "pools: [{machines: {replicas: 3}}]")) {
			t.Fatal("no node was ever cordoned")
		}
	}
	w.run(five)
	if cordoned() {
		t.Error("a node stays cordoned")
	}
}

func TestAMachineWithALocalVolumeIsNeverRemoved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sample(t))
	w.run(bold(t, ""))
	pv := &corev1.PersistentVolume{Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound}}
	pv.SetGroupVersionKind(cluster.PersistentVolumes.GroupVersionKind)
	pv.Name, pv.Spec.NodeAffinity = "disk", &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{
			Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{w.s.MachinesOf(infraSetA)[0].Name},
		}},
	}}}}
	for name, makePlan := range map[string]planFunc{"resize": making(planner.Options{InstanceType: "m6i.4xlarge"}), "revert": revertAll} {
		if got := blockers(mustPlan(t, w.s.With(pv), makePlan)); !slices.Equal(got, []string{"unsupported-cluster"}) {
			t.Errorf("%s is blocked by %v", name, got)
		}
	}
}

func TestSomeoneElsesDeletionMark(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"machine.openshift.io/delete-machine", "machine.openshift.io/cluster-api-delete-machine"} {
		w := newWorld(t, sample(t))
		w.run(bold(t, "pools: [{machines: {replicas: 6}}]"))
		machines := w.s.MachinesOf(infraSetA)
		mark := func(s *cluster.Snapshot, machine *machinev1.Machine) *cluster.Snapshot {
			return change(s, cluster.RefOf(machine), func(m *machinev1.Machine) { m.Annotations = map[string]string{key: "true"} })
		}
		shrink := bold(t, "pools: [{machines: {replicas: 3}}]")

		for _, machine := range machines {
			p := mustPlan(t, mark(w.s, machine), shrink)
			if p.Blocked() || p.After.Get(cluster.RefOf(machine)) != nil {
				t.Errorf("%s: %s is not the one to go; blocked by %v", key, machine.Name, blockers(p))
			}
			if slices.ContainsFunc(p.Steps(), func(step plan.Step) bool { return step.Object == cluster.RefOf(machine) }) {
				t.Errorf("%s: the mark is overwritten", key)
			}
		}
		both := mark(mark(w.s, machines[0]), machines[1])
		if got := blockers(mustPlan(t, both, shrink)); !slices.Equal(got, []string{"unsupported-cluster"}) {
			t.Errorf("%s: with two marked and one to go, the plan is blocked by %v", key, got)
		}
		if got := blockers(mustPlan(t, both, revertAll)); len(got) > 0 {
			t.Errorf("%s: with all to go, the plan is blocked by %v", key, got)
		}
	}
}

func TestAProductThatIsNoLongerNamedGoesBack(t *testing.T) {
	t.Parallel()
	s := read(t, "../../examples/cluster", "../../examples/addons")
	const pools = "pools: [{machines: {instanceType: m6i.4xlarge}}]"
	ref := cluster.Ref{APIVersion: "pipelines.openshift.io/v1alpha1", Kind: "GitopsService", Name: "cluster"}
	for layout, wantBack := range map[string]bool{pools: true, pools + ", components: {gitops: {manage: false}}": false} {
		w := newWorld(t, s)
		w.run(bold(t, pools+", components: {gitops: {}}"))
		w.run(bold(t, layout))
		if back := cmp.Equal(setup(t, s)[ref.String()], setup(t, w.s)[ref.String()]); back != wantBack {
			t.Errorf("%s: put back is %v", layout, back)
		}
	}
}
