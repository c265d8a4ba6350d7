package planner_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/pool"
)

const ownLabel = "example.com/role"

// withoutOurMarks returns the cluster as if someone had made the same changes by hand.
func withoutOurMarks(s *cluster.Snapshot) *cluster.Snapshot {
	isOurs := func(key, _ string) bool { return strings.HasPrefix(key, "infranodes.dev/") }
	var changed []cluster.Object
	for _, kind := range kinds {
		for _, o := range s.Objects(kind) {
			o = as[cluster.Object](o.DeepCopyObject())
			objectLabels, annotations := o.GetLabels(), o.GetAnnotations()
			count := len(objectLabels) + len(annotations)
			maps.DeleteFunc(objectLabels, isOurs)
			maps.DeleteFunc(annotations, isOurs)
			if len(objectLabels)+len(annotations) < count {
				o.SetLabels(objectLabels)
				o.SetAnnotations(annotations)
				changed = append(changed, o)
			}
		}
	}
	return s.With(changed...)
}

// finishedByHand is the sample with three infra MachineSets and every component on their nodes.
func finishedByHand(t *testing.T) *cluster.Snapshot {
	w := newWorld(t, sample(t))
	w.run(bold(t, ""))
	return withoutOurMarks(w.s)
}

// remark changes the labels and taints of a node, of its Machine and of that one's MachineSet alike.
func remark(s *cluster.Snapshot, n *corev1.Node, more labels.Set, taints []corev1.Taint) *cluster.Snapshot {
	machine := s.MachineOf(n)
	set := func(spec *machinev1.MachineSpec) { spec.Labels, spec.Taints = labels.Merge(spec.Labels, more), taints }
	s = change(s, cluster.RefOf(machine), func(m *machinev1.Machine) { set(&m.Spec) })
	s = change(s, cluster.RefOf(s.MachineSet(cluster.MachineSetName(machine))), func(ms *machinev1.MachineSet) { set(&ms.Spec.Template.Spec) })
	return changeNodes(s, func(n *corev1.Node) { n.Labels, n.Spec.Taints = labels.Merge(n.Labels, more), taints }, n.Name)
}

// withConfigPool adds a MachineConfigPool of the owner's for the nodes that have the infra label.
func withConfigPool(s *cluster.Snapshot, name string) *cluster.Snapshot {
	mcp := &mcfgv1.MachineConfigPool{Spec: mcfgv1.MachineConfigPoolSpec{
		NodeSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: cluster.InfraRole, Operator: metav1.LabelSelectorOpExists}}},
		MachineConfigSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: "machineconfiguration.openshift.io/role", Operator: metav1.LabelSelectorOpIn, Values: []string{"worker", name}},
		}},
	}}
	mcp.SetGroupVersionKind(cluster.MachineConfigPools.GroupVersionKind)
	mcp.Name = name
	return s.With(mcp)
}

// drawHandFinished varies how the nodes are labelled and isolated, and how each component finds them.
func drawHandFinished(t *rapid.T, s, shipped *cluster.Snapshot) *world {
	value := rapid.SampledFrom([]string{"", "true"}).Draw(t, "label value")
	isolation := rapid.SampledFrom([]string{"usual taint", "own taint", "NoExecute", "a taint each", "selector"}).Draw(t, "isolation")
	mixed := rapid.Bool().Draw(t, "one node has another value")
	var tolerations []corev1.Toleration
	for i, n := range s.NodesWhere(cluster.IsInfra) {
		taints := map[string][]corev1.Taint{
			"usual taint":  {pool.DefaultTaint},
			"own taint":    {{Key: "dedicated", Value: "infra", Effect: corev1.TaintEffectNoSchedule}},
			"NoExecute":    {{Key: cluster.InfraRole, Effect: corev1.TaintEffectNoExecute}},
			"a taint each": {{Key: fmt.Sprint("team-", i), Effect: corev1.TaintEffectNoSchedule}},
		}[isolation]
		more := labels.Set{cluster.InfraRole: value, ownLabel: "platform"}
		if mixed && i == 2 {
			more[cluster.InfraRole] = "logging"
		}
		s = remark(s, n, more, taints)
		for _, taint := range taints {
			tolerations = append(tolerations, corev1.Toleration{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
		}
	}
	tolerations = slices.Compact(tolerations)
	if name := rapid.SampledFrom([]string{"", "infra", "infrastructure"}).Draw(t, "config pool"); name != "" {
		s = withConfigPool(s, name)
	}
	if isolation == "selector" {
		for _, n := range s.NodesWhere(func(n *corev1.Node) bool { return !cluster.IsInfra(n) && !cluster.IsControlPlane(n) }) {
			s = changeNodes(s, func(n *corev1.Node) { n.Labels[cluster.RolePrefix+"app"] = "yes" }, n.Name)
		}
		s = change(s, cluster.Schedulers.Ref("", "cluster"), func(c *configv1.Scheduler) { c.Spec.DefaultNodeSelector = cluster.RolePrefix + "app=yes" })
		for _, o := range s.Objects(cluster.Namespaces) {
			if strings.HasPrefix(o.GetName(), "openshift-") {
				s = change(s, cluster.RefOf(o), func(ns *corev1.Namespace) {
					metav1.SetMetaDataAnnotation(&ns.ObjectMeta, cluster.ProjectSelectorAnnotation, "")
				})
			}
		}
	}
	telemeter := cluster.Deployments.Ref("openshift-monitoring", "telemeter-client")
	if rapid.Bool().Draw(t, "no telemetry") {
		for _, pod := range s.PodsOf(telemeter) {
			s = s.Without(cluster.RefOf(pod))
		}
		s = s.Without(telemeter)
	}

	for _, in := range component.Instances(s, nil) {
		if !component.LayoutSettingsFor(in, nil).Manage || in.Object == nil {
			continue
		}
		in.Object = s.Get(in.Ref())
		how := rapid.SampledFrom([]string{"role", "own label", "role and os", "affinity"}).Draw(t, in.Name)
		selector := labels.Set{ownLabel: "platform"}
		switch {
		case how == "affinity" && in.Name == "registry":
			selector = nil
			shipped = change(shipped, in.PlacementFields[0].Workloads[0], func(d *appsv1.Deployment) {
				d.Spec.Template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
					NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: ownLabel, Operator: corev1.NodeSelectorOpExists}}}},
				}}}
			})
		case how == "role" && !mixed:
			selector = labels.Set{cluster.InfraRole: value}
		case how == "role and os" && !mixed:
			selector = labels.Set{cluster.InfraRole: value, corev1.LabelOSStable: "linux"}
		}
		var changes []edit.Change
		for _, part := range in.PlacementFields {
			var wantSelector, wantTolerations any
			if len(part.ExistingWorkloads(s)) > 0 {
				if list := slices.Concat(part.DefaultTolerations, tolerations); len(list) > 0 {
					wantTolerations = list
				}
				if part.LabelSelector {
					wantSelector = metav1.LabelSelector{MatchLabels: selector}
				} else if selector != nil {
					wantSelector = selector
				}
			}
			if changes = append(changes, edit.Change{Field: part.Tolerations, Value: wantTolerations, Unrecorded: true}); !part.Selector.IsZero() {
				changes = append(changes, edit.Change{Field: part.Selector, Value: wantSelector, Unrecorded: true})
			}
		}
		result, err := edit.Apply(in.Object, "", changes)
		must(t, err)
		o, err := in.Kind.FromMap(result.After)
		must(t, err)
		s = s.With(o)
	}
	w := &world{t: t, s: s, shipped: shipped, serial: 1000}
	w.settle()
	return w
}

// misplacements returns the audit's warnings and errors, apart from those of the given rules.
func misplacements(s *cluster.Snapshot, except []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(audit.Run(s, audit.Options{}).Findings, func(f finding.Finding) bool {
		return f.Severity == finding.Info || slices.ContainsFunc(except, func(e finding.Finding) bool { return e.Rule == f.Rule && e.Object == f.Object })
	})
}

func TestHandFinishedClustersHaveEmptyPlans(t *testing.T) {
	t.Parallel()
	finished := finishedByHand(t)
	// The sample has faults that no move repairs, such as the size of its nodes.
	unrelated := misplacements(finished, nil)
	rapid.Check(t, func(t *rapid.T) {
		w := drawHandFinished(t, finished, sample(t))
		if faults := misplacements(w.s, unrelated); len(faults) > 0 {
			t.Fatalf("the generated cluster has faults: %+v", faults)
		}
		p := mustPlan(t, w.s, making(planner.Options{}))
		if p.Blocked() {
			t.Fatalf("blocked: %+v", p.Blockers())
		}
		if next := p.Next(); next != nil {
			t.Fatalf("%s %s is not done: %+v\n%s", next.Stage, next.Title(), next.Gate, outline(p.Steps()))
		}
	})
}

// A layout that adds to a hand-finished cluster keeps its label values and its MachineConfigPool, wherever a run stops.
func TestHandFinishedClustersAreKeptByALayout(t *testing.T) {
	t.Parallel()
	finished := finishedByHand(t)
	rapid.Check(t, func(t *rapid.T) {
		w := drawHandFinished(t, finished, sample(t))
		before := w.s
		layout := bold(t, rapid.SampledFrom([]string{
			"pools: [{labels: {tier: gold}}]", "pools: [{machineConfigPool: true}]", "pools: [{workerRole: Remove}]",
			"pools: [{nodes: {selector: {matchLabels: {" + ownLabel + ": platform}}}}]",
		}).Draw(t, "layout"))
		w.runFor(rapid.IntRange(1, 8).Draw(t, "apply is killed after"), layout)
		w.run(layout)
		if steps := mustPlan(t, w.s, making(planner.Options{})).Steps(); len(steps) > 0 {
			t.Fatalf("a plan after apply has steps:\n%s", outline(steps))
		}
		for _, step := range w.done {
			ownPool := step.Object.Kind == cluster.MachineConfigPools.Kind && len(pool.ConfigPools(before)) > 2
			if step.Stage == plan.StageAgents || step.Stage == plan.StageComponents || ownPool {
				t.Fatalf("a needless step:\n%s", outline(w.done))
			}
		}
		for _, n := range before.NodesWhere(cluster.IsInfra) {
			if after := w.s.Node(n.Name); after.Labels[cluster.InfraRole] != n.Labels[cluster.InfraRole] || !slices.Equal(after.Spec.Taints, n.Spec.Taints) {
				t.Fatalf("node %s has %v and %v", n.Name, after.Labels, after.Spec.Taints)
			}
		}
		w.run(revertAll)
		sameSetup(t, before, w.s)
	})
}

func TestMachineTakesItsNodesLabelValue(t *testing.T) {
	t.Parallel()
	s := changeNodes(sample(t), func(n *corev1.Node) { n.Labels[cluster.InfraRole] = "" }, a1, b1)
	w := newWorld(t, changeNodes(s, func(n *corev1.Node) { n.Labels[cluster.InfraRole] = "logging" }, c1))
	w.run(bold(t, "pools: [{"+threeNodes+"}]"))
	n := w.s.Node(c1)
	if onNode, onMachine := n.Labels[cluster.InfraRole], w.s.MachineOf(n).Spec.Labels[cluster.InfraRole]; onNode != "logging" || onMachine != "logging" {
		t.Errorf("the value is %q on the node and %q on its Machine", onNode, onMachine)
	}
}

func TestNewMachinesJoinTheOwnersConfigPool(t *testing.T) {
	t.Parallel()
	w := newWorld(t, withConfigPool(sample(t), "infrastructure"))
	w.settle()
	before := w.s
	w.run(bold(t, "pools: [{machines: {}, workerRole: Remove}]"))
	for _, n := range w.s.NodesWhere(cluster.IsInfra) {
		if mcp := pool.ConfigPoolOf(w.s, n); mcp.Name != "infrastructure" || cluster.HasLabel(n, cluster.WorkerRole) {
			t.Errorf("node %s is in %s, with the labels %v", n.Name, mcp.Name, n.Labels)
		}
	}
	w.run(revertAll)
	sameSetup(t, before, w.s)
}

// A pod that restarts while the nodes are sealed stays Pending until the run goes on, so it must not stop the run.
func TestSealedNodesDoNotStopAResumedRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sample(t))
	const layout = "pools: [{" + threeNodes + ", taints: [{key: ops, effect: NoSchedule}, {key: ops, effect: NoExecute}]}]"
	w.run(making(planner.Options{Layout: spec(t, layout), Accept: allRisks, Until: plan.StageComponents}))
	w.s = changeNodes(w.s, func(n *corev1.Node) {
		n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: "infranodes.dev/sealing", Effect: corev1.TaintEffectNoSchedule})
	}, a1, b1, c1)
	router := cluster.Deployments.Ref("openshift-ingress", "router-default")
	w.write(plan.Step{Action: plan.Evict, Object: cluster.RefOf(w.s.PodsOf(router)[0])})
	if !slices.ContainsFunc(w.s.PodsOf(router), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" }) {
		t.Fatal("no router is Pending")
	}
	w.run(bold(t, layout))
	if taints := w.s.Node(a1).Spec.Taints; len(taints) != 2 {
		t.Errorf("taints = %v", taints)
	}
}
