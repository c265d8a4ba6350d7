package planner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// annotateTargets does what the MachineAutoscaler controller does.
func (w *world) annotateTargets() {
	for _, set := range w.s.MachineSets() {
		owner := set.Annotations[cluster.AutoscalerOwnerAnnotation]
		if owner != "" && w.s.Get(cluster.MachineAutoscalers.Ref(set.Namespace, strings.TrimPrefix(owner, set.Namespace+"/"))) == nil {
			w.s = change(w.s, cluster.RefOf(set), func(set *machinev1.MachineSet) {
				delete(set.Annotations, cluster.AutoscalerOwnerAnnotation)
				delete(set.Annotations, cluster.AutoscalerMinAnnotation)
				delete(set.Annotations, cluster.AutoscalerMaxAnnotation)
			})
		}
	}
	for _, o := range cluster.List[*unstructured.Unstructured](w.s, cluster.MachineAutoscalers) {
		if set := w.s.MachineSet(pool.AutoscalerTarget(o)); set != nil {
			spec := as[map[string]any](o.Object["spec"])
			w.s = change(w.s, cluster.RefOf(set), func(set *machinev1.MachineSet) {
				set.Annotations = labels.Merge(set.Annotations, labels.Set{
					cluster.AutoscalerOwnerAnnotation: cluster.RefOf(o).Path(),
					cluster.AutoscalerMinAnnotation:   fmt.Sprint(spec["minReplicas"]), cluster.AutoscalerMaxAnnotation: fmt.Sprint(spec["maxReplicas"]),
				})
			})
		}
	}
}

func autoscaled(t fataler, least, most int, more string) planFunc {
	return bold(t, fmt.Sprintf("pools: [{machines: {autoscale: {min: %d, max: %d}, %s}}]", least, most, more))
}

// scaleUp does what the cluster autoscaler does.
func (w *world) scaleUp(name string, replicas int32) {
	w.s = change(w.s, cluster.MachineSets.Ref(cluster.MachineNamespace, name), func(set *machinev1.MachineSet) { set.Spec.Replicas = &replicas })
	w.settle()
}

// wantScaling compares the replicas and the bounds in force of each infra MachineSet, as in "1 in 1-2, 1".
func (w *world) wantScaling(want string) {
	w.t.Helper()
	var got []string
	for _, set := range w.s.MachineSets() {
		if bounds, active := pool.ActiveBounds(set); active {
			got = append(got, fmt.Sprintf("%d in %s", *set.Spec.Replicas, bounds))
		} else if cluster.HasInfraLabel(cluster.TemplateNode(set)) {
			got = append(got, fmt.Sprint(*set.Spec.Replicas))
		}
	}
	if strings.Join(got, ", ") != want {
		w.t.Fatalf("got the MachineSets %q, want %q", strings.Join(got, ", "), want)
	}
}

// runStepwise is a run that is killed after every write. No machine may be drained, added as a replacement or removed while the
// autoscaler may scale its MachineSet.
func (w *world) runStepwise(makePlan planFunc) {
	w.t.Helper()
	for range 200 {
		if w.runFor(1, makePlan) {
			return
		}
		for _, set := range w.s.MachineSets() {
			isMarked := slices.ContainsFunc(w.s.MachinesOf(set.Name), func(m *machinev1.Machine) bool {
				return m.Annotations["machine.openshift.io/delete-machine"] != ""
			})
			if pool.IsAutoscaled(set) && (isMarked || set.Annotations[v1alpha1.ReplacingAnnotation] != "") {
				w.t.Fatalf("MachineSet %s is still autoscaled after\n%s", set.Name, outline(w.done))
			}
		}
	}
	w.t.Fatalf("no end after 200 writes; the last were\n%s", outline(w.done[len(w.done)-6:]))
}

func findingOf(p *plan.Plan, rule string) *plan.Finding {
	if i := slices.IndexFunc(p.Findings, func(f plan.Finding) bool { return f.Rule == rule }); i >= 0 {
		return &p.Findings[i]
	}
	return nil
}

func hasNote(p *plan.Plan, parts ...string) bool {
	return slices.ContainsFunc(p.Notes, func(note string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(note, part) })
	})
}

func TestAutoscaledPoolFromApplyToRevert(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sample(t))
	w.runStepwise(autoscaled(t, 3, 7, ""))
	w.wantScaling("1 in 1-3, 1 in 1-2, 1 in 1-2")

	w.scaleUp(infraSetA, 3)
	if p := mustPlan(t, w.s, making(planner.Options{})); p.Next() != nil || p.Blocked() {
		t.Fatalf("the autoscaler's work causes the steps\n%s%+v", outline(p.Steps()), p.Blockers())
	}
	if _, err := planner.Make(w.s, planner.Options{Replicas: ptr.To[int32](4)}); err == nil || !strings.Contains(err.Error(), "machines.autoscale") {
		t.Errorf("got %v for --replicas, want an error that names the field", err)
	}

	w.runStepwise(autoscaled(t, 4, 6, "instanceType: r6i.2xlarge"))
	w.wantScaling("2 in 2-2, 1 in 1-2, 1 in 1-2")
	for _, n := range w.s.NodesWhere(cluster.HasInfraLabel) {
		if size := n.Labels[corev1.LabelInstanceTypeStable]; size != "r6i.2xlarge" {
			t.Errorf("node %s is still a %s", n.Name, size)
		}
	}

	old := w.s.NodesOf(w.s.MachinesOf(infraSetA)...)[0].Name
	w.runStepwise(func(s *cluster.Snapshot) (*plan.Plan, error) {
		return planner.Replace(s, planner.ReplaceOptions{Node: old, Accept: allRisks})
	})
	if w.wantScaling("2 in 2-2, 1 in 1-2, 1 in 1-2"); w.s.Node(old) != nil {
		t.Errorf("node %s was not replaced", old)
	}

	fixed := newWorld(t, w.s)
	fixed.shipped, fixed.serial = w.shipped, w.serial
	fixed.runStepwise(bold(t, "pools: [{machines: {replicas: 3, instanceType: r6i.2xlarge}}]"))
	if fixed.wantScaling("1, 1, 1"); fixed.s.MachineSet(infraSetA).Annotations[v1alpha1.AutoscaleAnnotation] != "" {
		t.Error("the bounds are still recorded")
	}

	w.runStepwise(revertAll)
	sameSetup(t, sample(t), w.s)
}

func TestAutoscaleBoundsSumToTheLayouts(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		least, most int
		more, want  string
	}{
		{2, 2, "", "1 in 1-1, 1 in 1-1"},
		{2, 3, "", "1 in 1-1, 1 in 1-1, 0 in 0-1"},
		{4, 4, "", "2 in 2-2, 1 in 1-1, 1 in 1-1"},
		{3, 9, "zones: [us-east-1a, us-east-1b]", "2 in 2-5, 1 in 1-4"},
	} {
		w := newWorld(t, sample(t))
		w.runStepwise(autoscaled(t, c.least, c.most, c.more))
		w.wantScaling(c.want)
	}
}

func TestAutoscaleFromZero(t *testing.T) {
	t.Parallel()
	const empty = "shop-7kq2m-infra-us-east-1c"
	w := newWorld(t, sample(t))
	for size, want := range map[string]string{"m6i.xlarge": "4 16Gi", "r6i.2xlarge": "8 64Gi"} {
		w.run(autoscaled(t, 2, 6, "instanceType: "+size))
		a := w.s.MachineSet(empty).Annotations
		if got := a[machineset.CPUAnnotation] + " " + a[machineset.MemoryAnnotation]; got != want {
			t.Errorf("got the capacity %q for %s, want %q", got, size, want)
		}
		for _, label := range []string{"kubernetes.io/arch=amd64", "topology.kubernetes.io/zone=us-east-1c", "topology.ebs.csi.aws.com/zone=us-east-1c"} {
			if strings.Count(a[machineset.LabelsAnnotation], label) != 1 {
				t.Errorf("got the labels %q, want %s once", a[machineset.LabelsAnnotation], label)
			}
		}
	}

	// A third node that the autoscaler may remove again does not count.
	w.scaleUp(empty, 1)
	if findingOf(mustPlan(t, w.s, making(planner.Options{})), audit.TooFewInfraNodes.Name) == nil {
		t.Error("a minimum of two nodes is not reported")
	}
	// With a lower maximum, the MachineSet loses its machine and its MachineAutoscaler.
	w.runStepwise(autoscaled(t, 2, 2, ""))
	w.wantScaling("1 in 1-1, 1 in 1-1, 0")
}

func TestAutoscaleMinMustHoldTheComponents(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sample(t))
	w.run(autoscaled(t, 3, 6, ""))
	// No machine is removed now, but the autoscaler could then leave a single node.
	if got := blockers(mustPlan(t, w.s, autoscaled(t, 1, 6, ""))); !slices.Equal(got, []string{audit.AutoscaleMinTooLow.Name}) {
		t.Errorf("got the blockers %v", got)
	}
}

func TestAutoscalersOfOthersAreLeftAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sample(t))
	w.run(autoscaled(t, 3, 6, ""))
	// The administrator puts a renamed copy, with other bounds, in the place of oc-infra's MachineAutoscaler.
	own := as[*unstructured.Unstructured](w.s.Get(pool.AutoscalerRef(infraSetA))).DeepCopy()
	own.SetName("mine")
	must(t, unstructured.SetNestedField(own.Object, int64(4), "spec", "maxReplicas"))
	w.s, w.done = w.s.Without(pool.AutoscalerRef(infraSetA)).With(own), nil
	w.settle()

	if p := mustPlan(t, w.s, making(planner.Options{})); !hasNote(p, infraSetA, "MachineAutoscaler mine") {
		t.Errorf("got the notes %q", p.Notes)
	}
	w.run(autoscaled(t, 3, 6, ""))
	w.wantScaling("1 in 1-4, 1 in 1-1, 1 in 1-1")
	p, err := planner.Replace(w.s, planner.ReplaceOptions{Node: w.s.NodesOf(w.s.MachinesOf(infraSetA)...)[0].Name, Accept: allRisks})
	if must(t, err); !p.Blocked() {
		t.Error("a node is replaced while the administrator's MachineAutoscaler scales its MachineSet")
	}
	w.run(revertAll)
	if slices.ContainsFunc(w.done, func(step plan.Step) bool { return step.Object == cluster.RefOf(own) }) {
		t.Errorf("the administrator's MachineAutoscaler was written:\n%s", outline(w.done))
	}
}

func TestAutoscalersThatCannotBeRead(t *testing.T) {
	t.Parallel()
	hidden := func(s *cluster.Snapshot, live bool) *cluster.Snapshot {
		origin := cluster.Origin{Live: live, CapturedAt: s.Origin().CapturedAt, Coverage: cluster.Coverage{}}
		var objects []cluster.Object
		for _, kind := range kinds {
			if kind.Kind != cluster.MachineAutoscalers.Kind {
				origin.Coverage[kind.GroupKind()], objects = s.Origin().Coverage[kind.GroupKind()], append(objects, s.Objects(kind)...)
			}
		}
		return cluster.New(origin, objects...)
	}
	if p := mustPlan(t, hidden(sample(t), false), autoscaled(t, 3, 6, "")); len(p.After.Objects(cluster.MachineAutoscalers)) > 0 || len(p.Unchecked) == 0 {
		t.Errorf("got the steps\n%sand the unchecked rules %v", outline(p.Steps()), p.Unchecked)
	}
	w := newWorld(t, sample(t))
	w.run(autoscaled(t, 3, 6, ""))
	for name, makePlan := range map[string]planFunc{
		"apply": autoscaled(t, 3, 7, ""), "without autoscale": bold(t, "pools: [{machines: {replicas: 3}}]"), "revert": revertAll,
	} {
		if mustPlan(t, w.s, makePlan).Blocked() || !mustPlan(t, hidden(w.s, true), makePlan).Blocked() {
			t.Errorf("%s: want the plan blocked only while the MachineAutoscalers cannot be read", name)
		}
	}
}

func TestAutoscaleAdoptedSetIsRestored(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sample(t))
	w.run(bold(t, ""))
	// Without oc-infra's metadata, the MachineSets are like ones that an administrator made.
	w.run(reverting(planner.RevertOptions{Accept: allRisks}))
	for _, set := range w.s.MachineSets() {
		w.s = w.s.With(pool.WithoutOwnMetadata(set))
	}
	before := w.s.MachineSet(infraSetA)
	w.runStepwise(autoscaled(t, 3, 6, ""))
	w.wantScaling("1 in 1-2, 1 in 1-2, 1 in 1-2")
	w.runStepwise(revertAll)
	if w.wantScaling("1, 1, 1"); !labels.Equals(before.Annotations, w.s.MachineSet(infraSetA).Annotations) {
		t.Errorf("got the annotations %v, want %v", w.s.MachineSet(infraSetA).Annotations, before.Annotations)
	}
}
