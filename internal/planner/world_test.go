package planner_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// world is a cluster whose controllers act at once. It shows that planning converges from wherever a run stops, far
// faster than the lab can. How real controllers and the real scheduler behave is for the lab to show.
type world struct {
	t fataler
	s *cluster.Snapshot
	// shipped is the cluster before any run, whose templates stand for the operators' defaults.
	shipped *cluster.Snapshot
	done    []plan.Step
	serial  int
}

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func newWorld(t fataler, s *cluster.Snapshot) *world { return &world{t: t, s: s, shipped: s} }

type planFunc func(*cluster.Snapshot) (*plan.Plan, error)

func making(o planner.Options) planFunc {
	return func(s *cluster.Snapshot) (*plan.Plan, error) { return planner.Make(s, o) }
}

func reverting(o planner.RevertOptions) planFunc {
	return func(s *cluster.Snapshot) (*plan.Plan, error) { return planner.Revert(s, o) }
}

// run carries out a plan to its end.
func (w *world) run(makePlan planFunc) {
	w.t.Helper()
	if !w.runFor(200, makePlan) {
		w.t.Fatalf("no end after 200 writes; the last were\n%s", outline(w.done[len(w.done)-6:]))
	}
}

// runFor is a run that is killed after so many writes. It reports whether the plan was done before that.
func (w *world) runFor(writes int, makePlan planFunc) bool {
	w.t.Helper()
	for writes > 0 {
		p, err := makePlan(w.s)
		must(w.t, err)
		if p.Blocked() {
			w.t.Fatalf("blocked after %d writes: %+v", len(w.done), p.Blockers())
		}
		phase := p.Next()
		if phase == nil {
			return true
		}
		due := slices.DeleteFunc(slices.Clone(phase.Steps), func(step plan.Step) bool { return step.WaitReason != "" })
		if len(due) == 0 {
			w.t.Fatalf("%s %s waits for ever: %+v\n%s", phase.Stage, phase.Title(), phase.Gate, outline(phase.Steps))
		}
		for _, step := range due[:min(writes, len(due))] {
			w.write(step)
			writes--
		}
		w.settle()
	}
	return false
}

func (w *world) write(step plan.Step) {
	w.t.Helper()
	w.done = append(w.done, step)
	current := w.s.Get(step.Object)
	if (current == nil) != (step.Action == plan.Create) {
		w.t.Fatalf("cannot %s %s: it exists is %v", step.Action, step.Object, current != nil)
	}
	sim := forecast.New(w.s)
	switch step.Action {
	case plan.Create:
		sim.Update(w.patched(step, map[string]any{}))
	case plan.Patch:
		content, err := cluster.ToMap(current)
		must(w.t, err)
		sim.Update(w.patched(step, content))
	case plan.Evict:
		pod := as[*corev1.Pod](current)
		if !health.IsOnDownNode(w.s, pod) {
			sim.Evict(pod)
			break
		}
		// No kubelet confirms that the pod has stopped.
		pod = pod.DeepCopy()
		pod.DeletionTimestamp = ptr.To(metav1.Now())
		sim = forecast.New(w.s.With(pod))
	case plan.Delete:
		sim = forecast.New(w.s.Without(step.Object))
	}
	w.s = sim.Snapshot()
	w.namePods()
}

func (w *world) patched(step plan.Step, content map[string]any) cluster.Object {
	before, err := json.Marshal(content)
	must(w.t, err)
	body, err := json.Marshal(step.Body)
	must(w.t, err)
	after, err := jsonpatch.MergePatch(before, body)
	must(w.t, err)
	var merged map[string]any
	must(w.t, kjson.Unmarshal(after, &merged))
	i := slices.IndexFunc(kinds, func(k cluster.Kind) bool { return k.GroupKind() == step.Object.GroupKind() })
	o, err := kinds[i].FromMap(merged)
	must(w.t, err)
	return o
}

func (w *world) settle() {
	for _, set := range w.s.MachineSets() {
		w.scale(set)
	}
	w.annotateTargets()
	w.linkNodes()
	w.configureNodes()
	w.operate()
	w.namePods()
}

// namePods gives new pods names of their own. The forecast's are alike from one simulation to the next.
func (w *world) namePods() {
	for _, pod := range w.s.Pods() {
		if strings.Contains(pod.Name, "-new") {
			w.serial++
			renamed := pod.DeepCopy()
			renamed.Name = fmt.Sprintf("%s-%d", w.s.Owner(pod).Name, w.serial)
			w.s = w.s.Without(cluster.RefOf(pod)).With(renamed)
		}
	}
}

func (w *world) scale(set *machinev1.MachineSet) {
	machines := w.s.MachinesOf(set.Name)
	for range int(*set.Spec.Replicas) - len(machines) {
		w.serial++
		name := fmt.Sprintf("%s-%d", set.Name, w.serial)
		machine := &machinev1.Machine{
			ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, Name: name, Labels: set.Spec.Template.Labels},
			Spec:       set.Spec.Template.Spec,
			Status:     machinev1.MachineStatus{Phase: ptr.To(machinev1.PhaseRunning), NodeRef: &corev1.ObjectReference{Name: name}},
		}
		machine.SetGroupVersionKind(cluster.Machines.GroupVersionKind)
		model := machineset.ModelNode(w.s, set, name)
		model.Node.Annotations = map[string]string{cluster.MachineAnnotation: set.Namespace + "/" + name}
		sim := forecast.New(w.s.With(machine))
		sim.AddNode(forecast.NewNode{Node: model.Node, CSINode: model.CSINode, TemplateNode: model.TemplateNode})
		w.s = sim.Snapshot()
	}
	for range len(machines) - int(*set.Spec.Replicas) {
		i := slices.IndexFunc(machines, func(m *machinev1.Machine) bool { return m.Annotations["machine.openshift.io/delete-machine"] != "" })
		if i < 0 {
			w.t.Fatalf("MachineSet %s was scaled down with no machine marked", set.Name)
		}
		n := w.s.NodeOf(machines[i])
		for _, pod := range w.s.PodsOn(n.Name) {
			if !cluster.IsDaemon(pod) && !cluster.IsStatic(pod) && !health.IsStuckTerminating(w.s, pod) {
				w.t.Fatalf("node %s was removed with pod %s on it", n.Name, pod.Name)
			}
		}
		sim := forecast.New(w.s.Without(cluster.RefOf(machines[i])))
		sim.RemoveNode(n.Name)
		w.s, machines = sim.Snapshot(), slices.Delete(machines, i, i+1)
	}
}

func (w *world) linkNodes() {
	sim := forecast.New(w.s)
	for _, n := range w.s.Nodes() {
		if machine := w.s.MachineOf(n); machine != nil {
			linked := n.DeepCopy()
			maps.Copy(linked.Labels, machine.Spec.Labels)
			for _, t := range machine.Spec.Taints {
				if !slices.ContainsFunc(linked.Spec.Taints, func(have corev1.Taint) bool { return have.MatchTaint(&t) }) {
					linked.Spec.Taints = append(linked.Spec.Taints, t)
				}
			}
			if !equality.Semantic.DeepEqual(n, linked) {
				sim.Update(linked)
			}
		}
	}
	w.s = sim.Snapshot()
}

func (w *world) configureNodes() {
	for _, mcp := range pool.ConfigPools(w.s) {
		if mcp.Spec.Configuration.Name == "" {
			rendered := mcp.DeepCopy()
			workers := pool.ConfigPools(w.s)[len(pool.ConfigPools(w.s))-1]
			rendered.Spec.Configuration.Name = "rendered-" + mcp.Name + "-" + pool.ConfigHash(workers.Spec.Configuration.Name)
			w.s = w.s.With(rendered)
		}
	}
	if config, mcp := pool.KubeletCopy(w.s), pool.ConfigPool(w.s, pool.ConfigPoolName); config != nil && mcp != nil {
		const generated = "99-infra-generated-kubelet"
		config, mcp = config.DeepCopy(), mcp.DeepCopy()
		config.Finalizers, mcp.Spec.Configuration.Source = []string{generated}, []corev1.ObjectReference{{Name: generated}}
		w.s = w.s.With(config, mcp)
	}
	for _, n := range w.s.Nodes() {
		mcp := pool.ConfigPoolOf(w.s, n)
		if mcp == nil {
			w.t.Fatalf("node %s is in no MachineConfigPool after\n%s", n.Name, outline(w.done))
		}
		if !pool.ConfigStateOf(n).IsUpdatedTo(mcp) {
			const prefix = "machineconfiguration.openshift.io/"
			n, name := n.DeepCopy(), mcp.Spec.Configuration.Name
			n.Annotations = labels.Merge(n.Annotations, labels.Set{prefix + "currentConfig": name, prefix + "desiredConfig": name, prefix + "state": "Done"})
			w.s = w.s.With(n)
		}
	}
}

// operate carries each instance's placement over to its workloads, and schedules what is Pending.
func (w *world) operate() {
	sim := forecast.New(w.s)
	for _, in := range component.Instances(w.s, nil) {
		if in.Object == nil || in.ConfigError != "" {
			continue
		}
		placements, err := in.Placements()
		must(w.t, err)
		for i, part := range in.PlacementFields {
			for _, current := range part.ExistingWorkloads(w.s) {
				shipped, _ := w.shipped.Workload(current.Ref())
				wanted := shipped.Copy()
				spec := &wanted.Template.Spec
				if len(placements[i].Selector) > 0 {
					spec.NodeSelector = placements[i].Selector
				}
				spec.Tolerations = slices.Concat(spec.Tolerations, placements[i].Tolerations)
				if part.Render != nil {
					part.Render(wanted.Template, in.Object)
				}
				if d, ok := wanted.Object.(*appsv1.Deployment); ok && in.Is("router") {
					d.Spec.Replicas = new(component.RouterReplicas(w.s, in.Object))
					d.Status.Replicas, d.Status.UpdatedReplicas = *d.Spec.Replicas, *d.Spec.Replicas
					d.Status.ReadyReplicas, d.Status.AvailableReplicas = *d.Spec.Replicas, *d.Spec.Replicas
					wanted, _ = cluster.AsWorkload(d)
				}
				if ds, ok := wanted.Object.(*appsv1.DaemonSet); ok && equality.Semantic.DeepEqual(ds, current.Object) {
					continue
				}
				sim.Roll(wanted)
			}
		}
	}
	w.s = sim.Snapshot()
}

func as[T any](o any) T {
	typed, _ := o.(T)
	return typed
}

func must(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func outline(steps []plan.Step) string {
	var text strings.Builder
	for _, step := range steps {
		object := step.Object
		if step.Action == plan.Evict {
			object = step.Workload
		}
		fmt.Fprintf(&text, "%-11s %-6s %s: %s\n", step.Stage, step.Action, object, step.Summary)
	}
	return text.String()
}
