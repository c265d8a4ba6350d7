package planner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/sampletest"
)

// withDeadNodes returns the cluster as the node lifecycle controller leaves it when kubelets have stopped reporting.
func withDeadNodes(s *cluster.Snapshot, names ...string) *cluster.Snapshot {
	for _, name := range names {
		for _, pod := range s.PodsOn(name) {
			pod = pod.DeepCopy()
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}}
			s = s.With(pod)
		}
	}
	return changeNodes(s, func(n *corev1.Node) {
		n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
		n.Spec.Taints = append(n.Spec.Taints,
			corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule},
			corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute})
	}, names...)
}

// withPodsTerminating returns the cluster five minutes after a node has died, when Kubernetes has deleted its pods.
func withPodsTerminating(s *cluster.Snapshot, name string) *cluster.Snapshot {
	for _, pod := range lists.Filter(s.PodsOn(name), func(pod *corev1.Pod) bool { return !cluster.IsDaemon(pod) }) {
		pod = pod.DeepCopy()
		pod.DeletionTimestamp = ptr.To(metav1.Now())
		s = s.With(pod)
	}
	return s
}

func replacing(node, with string) planFunc {
	return func(s *cluster.Snapshot) (*plan.Plan, error) {
		return planner.Replace(s, planner.ReplaceOptions{Node: node, With: with, Accept: allRisks})
	}
}

// nodeStates are the states in which a node is replaced.
var nodeStates = map[string]func(s *cluster.Snapshot, name string) *cluster.Snapshot{
	"Ready":     func(s *cluster.Snapshot, _ string) *cluster.Snapshot { return s },
	"just dead": func(s *cluster.Snapshot, name string) *cluster.Snapshot { return withDeadNodes(s, name) },
	"long dead": func(s *cluster.Snapshot, name string) *cluster.Snapshot {
		return withPodsTerminating(withDeadNodes(s, name), name)
	},
}

// resume runs a plan one write at a time, which plans again from every state that an interrupted run can leave.
func (w *world) resume(makePlan planFunc, check func()) {
	w.t.Helper()
	for !w.runFor(1, makePlan) {
		if check(); len(w.done) > 150 {
			w.t.Fatalf("no end after\n%s", outline(w.done))
		}
	}
}

func (w *world) wantRouterServing() {
	w.t.Helper()
	if !slices.ContainsFunc(w.s.PodsOf(routerDeployment), func(pod *corev1.Pod) bool { return health.IsServing(w.s, pod) }) {
		w.t.Fatalf("no router is Ready after\n%s", outline(w.done))
	}
}

func wantNothingToDo(t *testing.T, s *cluster.Snapshot, makePlan planFunc) {
	t.Helper()
	if p := mustPlan(t, s, makePlan); len(p.Steps()) > 0 || p.Blocked() {
		t.Errorf("the plan is blocked by %v, and has the steps\n%s", blockers(p), outline(p.Steps()))
	}
}

func TestReplaceWithAMachine(t *testing.T) {
	t.Parallel()
	ours := applied(t, sample(t), "").s
	for owner, start := range map[string]*cluster.Snapshot{"ours": ours, "made by hand": withoutOurMarks(ours)} {
		for state, inState := range nodeStates {
			t.Run(owner+", "+state, func(t *testing.T) {
				t.Parallel()
				old := start.MachinesOf(infraSetA)[0]
				w := &world{t: t, s: inState(start, old.Name), shipped: sample(t), serial: 1000}
				replace := replacing(old.Name, "")
				if p := mustPlan(t, w.s, replace); len(p.Removes) != 1 || p.Removes[0].Object != cluster.RefOf(old) {
					t.Errorf("the plan removes %v", p.Removes)
				}
				w.resume(replace, func() {
					w.wantRouterServing()
					if len(w.nodesOf(infraSetA)) < 2 && len(cordoned(w.s)) > 0 {
						t.Fatalf("the old node was drained before the new one came:\n%s", outline(w.done))
					}
				})
				if w.s.Node(old.Name) != nil || infraZones(w.s) != "abc" {
					t.Errorf("the infra nodes are %v", phrase.Names(w.s.NodesWhere(cluster.IsInfra)))
				}
				wantNothingToDo(t, w.s, making(planner.Options{}))
				if owner == "ours" {
					w.run(revertAll)
					sameSetup(t, sample(t), w.s)
				}
			})
		}
	}
}

func TestReplaceWithAWorker(t *testing.T) {
	t.Parallel()
	const adopt = "pools: [{" + threeNodes + "}]"
	ours := applied(t, sample(t), adopt).s
	for owner, start := range map[string]*cluster.Snapshot{
		"ours":                  ours,
		"made by hand":          withoutOurMarks(ours),
		"ours, with a selector": applied(t, sample(t), adopt+", isolation: NodeSelector").s,
	} {
		for state, inState := range nodeStates {
			t.Run(owner+", "+state, func(t *testing.T) {
				t.Parallel()
				w := &world{t: t, s: inState(start, a1), shipped: sample(t), serial: 1000}
				if p := mustPlan(t, w.s, replacing(a1, a2)); len(p.Removes) > 0 {
					t.Errorf("the plan removes %v", p.Removes)
				}
				w.resume(replacing(a1, a2), w.wantRouterServing)
				if got := phrase.Names(w.s.NodesWhere(cluster.IsInfra)); !slices.Equal(got, []string{a2, b1, c1}) || len(cordoned(w.s)) > 0 {
					t.Errorf("the infra nodes are %v, and %d nodes are cordoned", got, len(cordoned(w.s)))
				}
				recorded, err := pool.Recorded(w.s)
				must(t, err)
				if owner == "made by hand" {
					if recorded != nil {
						t.Errorf("a layout was recorded: %+v", recorded)
					}
				} else if names := recorded.Layout.Pools[0].Nodes.Names; !slices.Equal(names, []string{a2, b1, c1}) {
					t.Errorf("the recorded layout lists %v", names)
				}
				if state == "Ready" {
					wantNothingToDo(t, w.s, replacing(a1, a2))
					w.run(revertAll)
					sameSetup(t, map[bool]*cluster.Snapshot{true: start, false: sample(t)}[owner == "made by hand"], w.s)
				}
			})
		}
	}
}

func TestAStatefulPodOnADeadNodeIsNamedAndNotForcedOut(t *testing.T) {
	t.Parallel()
	s := nodeStates["long dead"](applied(t, sample(t), "pools: [{"+threeNodes+"}]").s, a1)
	p := mustPlan(t, s, replacing(a1, a2))
	f, found := lists.Find(p.Findings, func(f plan.Finding) bool { return f.Rule == "pod-stuck-terminating" })
	if !found || !strings.Contains(f.Fix.String(), "oc ") || p.Blocked() {
		t.Errorf("got the finding %+v, and the blockers %v", f, blockers(p))
	}
	if slices.ContainsFunc(p.Steps(), func(step plan.Step) bool { return step.Action == plan.Delete }) {
		t.Errorf("the plan deletes something:\n%s", outline(p.Steps()))
	}
}

func TestWhatReplaceRefuses(t *testing.T) {
	t.Parallel()
	machines, adopted := applied(t, sample(t), "").s, applied(t, sample(t), "pools: [{"+threeNodes+"}]").s
	node, master := machines.MachinesOf(infraSetA)[0].Name, machines.NodesWhere(cluster.IsControlPlane)[0].Name
	// An administrator made these infra nodes, and oc-infra only added a label to them.
	discovered := applied(t, withoutOurMarks(adopted), "pools: [{labels: {team: platform}}]").s
	for name, tc := range map[string]struct {
		s                *cluster.Snapshot
		node, with, want string
	}{
		"a misspelled node":                 {adopted, a1 + "x", "", "did you mean"},
		"a misspelled worker":               {adopted, a1, "nosuch", `there is no node "nosuch"`},
		"a worker":                          {adopted, a2, "", "is not an infra node"},
		"a worker, with another":            {adopted, a2, b2, "is not in a pool"},
		"a control plane node":              {adopted, master, "", "belongs to the control plane"},
		"with a control plane node":         {adopted, a1, master, "control plane"},
		"with another infra node":           {adopted, a1, b1, "is an infra node already"},
		"with a discovered infra node":      {discovered, c1, a1, "is an infra node already"},
		"with a dead worker":                {withDeadNodes(adopted, a2), a1, a2, "cannot take the node's place"},
		"a worker's machine":                {adopted, a1, "", "does not make infra nodes"},
		"an infra machine, with a worker":   {machines, node, a2, "belongs to an infra MachineSet"},
		"a node whose volume stays in zone": {adopted, a1, c2, "prometheus-k8s"},
		"MachineSets that cannot be read":   {sampletest.WithForbidden(machines, cluster.MachineSets), node, "", "cannot be read"},
	} {
		p, err := replacing(tc.node, tc.with)(tc.s)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%+v", p.Blockers())
		}
		if !strings.Contains(strings.ToLower(got), strings.ToLower(tc.want)) {
			t.Errorf("%s: got %s, want %q", name, got, tc.want)
		}
	}
}

func TestApplyGoesOnWithADeadNode(t *testing.T) {
	t.Parallel()
	start := applied(t, sample(t), "components: {registry: {manage: false}}").s
	for state, inState := range nodeStates {
		for _, set := range start.MachineSets() {
			if !cluster.IsInfra(cluster.TemplateNode(set)) {
				continue
			}
			t.Run(state+" in "+set.Name, func(t *testing.T) {
				t.Parallel()
				w := &world{t: t, s: inState(start, start.MachinesOf(set.Name)[0].Name), shipped: sample(t), serial: 1000}
				w.run(bold(t, ""))
				pods := cluster.ActivePods(w.s, registryDeployment)
				if len(pods) != 2 || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
					return !health.IsServing(w.s, pod) || !cluster.IsInfra(w.s.Node(pod.Spec.NodeName))
				}) {
					t.Errorf("the registry is not Ready on the infra nodes after\n%s", outline(w.done))
				}
			})
		}
	}
}

func TestRepairLeavesOutTheBlockedComponent(t *testing.T) {
	t.Parallel()
	const badKey = "prometheusK8s: {retension: 3d}\n"
	options := planner.Options{Layout: spec(t, "")}
	drifted := applied(t, sample(t), "").s.With(sample(t).Get(defaultRouter))
	repair := func(s *cluster.Snapshot) *plan.Plan {
		return planner.Repair(mustPlan(t, s, making(options)), options, nil)
	}

	if p := repair(drifted); p != nil {
		t.Errorf("nothing is blocked, and the repair is\n%s", outline(p.Steps()))
	}
	if p := repair(withConfig(sample(t), badKey)); p != nil {
		t.Errorf("a pool would be built without monitoring:\n%s", outline(p.Steps()))
	}
	p := repair(withConfig(drifted, badKey))
	if p == nil || p.Blocked() || len(p.Steps()) != 1 || p.Steps()[0].Object != defaultRouter {
		t.Errorf("got the repair %+v", p)
	}
}
