package planner_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/pool"
)

// Our labels and annotations are copied, renamed, edited and damaged. Whatever is then planned deletes only what we
// created, and keeps every record that it does not restore.
func TestTamperedMarks(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, drawCluster(t))
		layout := drawLayout(t)
		if rapid.IntRange(0, 3).Draw(t, "kind of pool") > 0 {
			layout = "pools: [{machines: {replicas: 4, healthCheck: true}, machineConfigPool: true}]"
			if rapid.Bool().Draw(t, "a set was made by hand") {
				w.s = w.s.With(handMadeSet(w.s, "shop-7kq2m-platform-a"))
			}
		}
		w.settle()
		if mustPlan(t, w.s, bold(t, layout)).Blocked() {
			t.Skip("the layout does not fit the cluster")
		}
		w.run(bold(t, layout))
		var created []cluster.Ref
		for _, step := range lists.Filter(w.done, func(step plan.Step) bool { return step.Action == plan.Create }) {
			created = append(created, step.Object)
		}
		if rapid.Bool().Draw(t, "written by the first release") {
			w.s = asFirstRelease(w.s)
		}
		var copies []cluster.Ref
		for range rapid.IntRange(1, 3).Draw(t, "copies") {
			copies = append(copies, drawCopy(t, w)...)
		}
		for _, set := range w.s.MachineSets() {
			w.scale(set)
		}
		for range rapid.IntRange(0, 3).Draw(t, "edits") {
			drawDamage(t, w)
		}

		for _, makePlan := range []planFunc{making(planner.Options{Accept: allRisks}), bold(t, "pools: [{name: other, machines: {replicas: 3}}]")} {
			if p, err := makePlan(w.s); err == nil {
				wantOnlyOursDeleted(t, w.s, p, created, copies)
			}
		}
		for _, o := range []planner.RevertOptions{{All: true}, {}, {Only: []string{"monitoring"}, Force: true}, {Only: []string{"router"}, Force: true}} {
			o.Accept = allRisks
			p := mustPlan(t, w.s, reverting(o))
			wantOnlyOursDeleted(t, w.s, p, created, copies)
			wantRecordsKept(t, w, p)
		}
	})
}

func handMadeSet(s *cluster.Snapshot, name string) *machinev1.MachineSet {
	set := as[*machinev1.MachineSet](renamed(s.MachineSet("shop-7kq2m-worker-us-east-1a"), name))
	set.Spec.Replicas, set.Status = new(int32(1)), machinev1.MachineSetStatus{}
	set.Spec.Template.Spec.Labels = map[string]string{cluster.InfraRole: ""}
	set.Spec.Template.Spec.Taints = []corev1.Taint{pool.DefaultTaint}
	return set
}

func marked(s *cluster.Snapshot) []cluster.Object {
	var all []cluster.Object
	for _, kind := range kinds {
		all = lists.AppendUnique(all, lists.Filter(s.Objects(kind), func(o cluster.Object) bool { return pool.HasOwnMetadata(o) })...)
	}
	return all
}

// asFirstRelease removes the binding, which the first release did not write, and adds the field manager that an API server
// would have.
func asFirstRelease(s *cluster.Snapshot) *cluster.Snapshot {
	for _, o := range marked(s) {
		s = change(s, cluster.RefOf(o), func(o cluster.Object) {
			annotations := o.GetAnnotations()
			delete(annotations, v1alpha1.BindingAnnotation)
			o.SetAnnotations(annotations)
			o.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: v1alpha1.FieldManager}})
		})
	}
	return s
}

// renamed replaces an object's name wherever its text has it, as an administrator does with sed.
func renamed(o cluster.Object, name string) cluster.Object {
	text, _ := json.Marshal(o)
	var content map[string]any
	_ = kjson.Unmarshal([]byte(strings.ReplaceAll(string(text), `"`+o.GetName()+`"`, `"`+name+`"`)), &content)
	kind := kinds[slices.IndexFunc(kinds, func(k cluster.Kind) bool { return k.GroupKind() == cluster.RefOf(o).GroupKind() })]
	copied, _ := kind.FromMap(content)
	return copied
}

func drawCopy(t *rapid.T, w *world) []cluster.Ref {
	originals := lists.Filter(marked(w.s), func(o cluster.Object) bool {
		return slices.Contains([]string{"MachineSet", "MachineHealthCheck", "MachineConfigPool", "IngressController"}, cluster.RefOf(o).Kind)
	})
	original := originals[rapid.IntRange(0, len(originals)-1).Draw(t, "original")]
	name := rapid.SampledFrom([]string{
		original.GetName() + "-2", "shop-7kq2m-batch", "shop-7kq2m-infra-us-east-1d", "shop-7kq2m-infra", "oc-infra-workers", "zz",
	}).Draw(t, "name")
	copied := renamed(original, name)
	if w.s.Get(cluster.RefOf(copied)) != nil {
		return nil
	}
	copied.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: rapid.SampledFrom([]string{"kubectl-create", "kubectl-client-side-apply", "Mozilla"}).Draw(t, "manager")}})
	switch o := copied.(type) {
	case *machinev1.MachineSet:
		if rapid.Bool().Draw(t, "for another purpose") {
			o.Spec.Template.Spec.Labels, o.Spec.Template.Spec.Taints = map[string]string{cluster.RolePrefix + "batch": ""}, nil
		}
	case *unstructured.Unstructured:
		unstructured.RemoveNestedField(o.Object, "status")
	}
	w.s = w.s.With(copied)
	return []cluster.Ref{cluster.RefOf(copied)}
}

func drawDamage(t *rapid.T, w *world) {
	objects := marked(w.s)
	ref := cluster.RefOf(objects[rapid.IntRange(0, len(objects)-1).Draw(t, "object")])
	w.s = change(w.s, ref, func(o cluster.Object) {
		annotations := o.GetAnnotations()
		keys := lists.Filter(slices.Sorted(maps.Keys(annotations)), func(key string) bool { return strings.HasPrefix(key, "infranodes.dev/") })
		if len(keys) == 0 {
			return
		}
		key := rapid.SampledFrom(keys).Draw(t, "annotation")
		switch text := annotations[key]; rapid.SampledFrom([]string{"cut", "remove", "newer", "other pool", "other value", "broken config"}).Draw(t, "damage") {
		case "cut":
			annotations[key] = text[:len(text)/2]
		case "remove":
			delete(annotations, key)
		case "newer":
			annotations[key] = strings.Replace(text, `"version":1`, `"version":2`, 1)
		case "other pool":
			annotations[key] = strings.Replace(text, `"pool":"infra"`, `"pool":"batch"`, 1)
		case "other value":
			// To a revert, this is the same as someone's later edit of the field.
			annotations[key] = strings.ReplaceAll(strings.ReplaceAll(text, `"applied":{`, `"applied":{"x":"y",`), `"applied":""`, `"applied":"x"`)
		case "broken config":
			if config, ok := o.(*corev1.ConfigMap); ok {
				config.Data["config.yaml"] += "\nexternalLabels: {site: shop\n"
			}
		}
		o.SetAnnotations(annotations)
	})
}

func wantOnlyOursDeleted(t fataler, s *cluster.Snapshot, p *plan.Plan, created, copies []cluster.Ref) {
	t.Helper()
	for _, step := range slices.Concat(p.Steps(), p.Deferred) {
		if step.Action == plan.Delete && !slices.Contains(created, step.Object) {
			t.Fatalf("%s is deleted, and we did not create it:\n%s", step.Object, outline(p.Steps()))
		}
	}
	for _, set := range s.MachineSets() {
		lost := len(s.MachinesOf(set.Name)) - len(p.After.MachinesOf(set.Name))
		listed := lists.Filter(p.Removes, func(r plan.Removal) bool {
			return cluster.MachineSetName(as[*machinev1.Machine](s.Get(r.Object))) == set.Name
		})
		if lost != len(listed) {
			t.Fatalf("MachineSet %s loses %d machines, and the plan lists %v", set.Name, lost, listed)
		}
		// The administrator's own set may go back to the replicas that it had before we scaled it up.
		ref := cluster.RefOf(set)
		if lost > 0 && !slices.Contains(created, ref) && (slices.Contains(copies, ref) || len(p.After.MachinesOf(set.Name)) == 0) {
			t.Fatalf("MachineSet %s loses machines, and we did not create it:\n%s", set.Name, outline(p.Steps()))
		}
	}
}

// wantRecordsKept makes a revert's patches, and checks that each entry of each undo record was restored or is still there.
func wantRecordsKept(t fataler, w *world, p *plan.Plan) {
	t.Helper()
	run := newWorld(t, w.s)
	for _, step := range lists.Filter(p.Steps(), func(step plan.Step) bool { return step.Action == plan.Patch }) {
		run.write(step)
	}
	for _, before := range marked(w.s) {
		ref := cluster.RefOf(before)
		after := run.s.Get(ref)
		if p.After.Get(ref) == nil && ref.Kind != cluster.ConfigMaps.Kind {
			continue // A machine or a set of ours goes with its record.
		}
		was, damaged := edit.RecordOf(before)
		if damaged != nil && before.GetAnnotations()[v1alpha1.UndoAnnotation] != after.GetAnnotations()[v1alpha1.UndoAnnotation] {
			t.Fatalf("%s loses a record that could not be read", ref)
		}
		is, _ := edit.RecordOf(after)
		if p.After.Get(ref) == nil {
			is = edit.Record{}
		}
		unrestored, err := edit.Unrestored(after, was.Fields)
		must(t, err)
		for _, e := range unrestored {
			if !slices.ContainsFunc(slices.Concat(is.Fields, is.Unrestored), func(kept edit.Entry) bool {
				return kept.Equal(e.Field) && fmt.Sprint(kept.Original) == fmt.Sprint(e.Original)
			}) {
				t.Fatalf("%s loses the record of %s, which was not restored:\n%s", ref, e.Field, outline(p.Steps()))
			}
		}
	}
}

func TestObjectsOfTheFirstReleaseAreStillOurs(t *testing.T) {
	t.Parallel()
	const layout = "pools: [{machines: {healthCheck: true}, machineConfigPool: true}]"
	moved := asFirstRelease(applied(t, sample(t), layout).s)
	withManagers := func(s *cluster.Snapshot, managers ...metav1.ManagedFieldsEntry) *cluster.Snapshot {
		for _, o := range marked(s) {
			s = change(s, cluster.RefOf(o), func(o cluster.Object) { o.SetManagedFields(managers) })
		}
		return s
	}
	workerSets := []cluster.Ref{}
	for _, set := range sample(t).MachineSets() {
		workerSets = append(workerSets, cluster.RefOf(set))
	}
	for name, s := range map[string]*cluster.Snapshot{
		"applied":                      moved,
		"exported without managers":    withManagers(moved),
		"rendered and created by hand": withManagers(moved, metav1.ManagedFieldsEntry{Manager: "kubectl-create"}),
		"one worker set is gone":       moved.Without(workerSets[0]),
		"all worker sets are gone":     withManagers(moved).Without(workerSets...),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if steps := mustPlan(t, s, making(planner.Options{})).Steps(); len(steps) > 0 {
				t.Errorf("the plan has steps:\n%s", outline(steps))
			}
			deletes := lists.Filter(mustPlan(t, s, revertAll).Steps(), func(step plan.Step) bool { return step.Action == plan.Delete })
			if len(deletes) != 5 {
				t.Errorf("want three MachineSets, the MachineHealthCheck and the MachineConfigPool deleted, got:\n%s", outline(deletes))
			}
		})
	}
}

// The copy has the very name that oc-infra would give to the pool's MachineSet in the third zone.
func TestACopyForAFurtherZoneIsNotOurs(t *testing.T) {
	t.Parallel()
	const original, name = "shop-7kq2m-infra-us-east-1a", "shop-7kq2m-infra-us-east-1c"
	moved := applied(t, sample(t), "pools: [{machines: {replicas: 2}}]").s
	withCopy := func(s *cluster.Snapshot, edit func(original, copied *machinev1.MachineSet)) *cluster.Snapshot {
		first := s.MachineSet(original).DeepCopy()
		copied := as[*machinev1.MachineSet](renamed(first, name))
		copied.Spec.Template.Spec.ProviderSpec = s.MachineSet("shop-7kq2m-worker-us-east-1c").Spec.Template.Spec.ProviderSpec
		edit(first, copied)
		return s.With(first, copied)
	}
	for evidence, s := range map[string]*cluster.Snapshot{
		"the binding": withCopy(moved, func(_, _ *machinev1.MachineSet) {}),
		"the field managers": withCopy(asFirstRelease(moved), func(_, copied *machinev1.MachineSet) {
			copied.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "kubectl-client-side-apply"}}
		}),
		"its age": withCopy(asFirstRelease(moved), func(original, copied *machinev1.MachineSet) {
			original.CreationTimestamp = metav1.Date(2026, 11, 1, 9, 0, 0, 0, time.UTC)
			copied.CreationTimestamp, copied.ManagedFields = metav1.Date(2026, 11, 20, 9, 0, 0, 0, time.UTC), nil
		}),
	} {
		p := mustPlan(t, s, revertAll)
		if p.After.MachineSet(name) == nil || p.After.MachineSet(original) != nil {
			t.Errorf("by %s: want only the original deleted, got\n%s", evidence, outline(p.Steps()))
		}
	}
}

func TestAnAdoptedCopyLosesTheCopiedMarks(t *testing.T) {
	t.Parallel()
	w := applied(t, sample(t), "")
	w.s = w.s.With(renamed(w.s.MachineSet("shop-7kq2m-infra-us-east-1a"), "shop-7kq2m-edge"))
	w.settle()
	w.run(bold(t, "pools: [{name: infra}, {name: edge, machineSets: [shop-7kq2m-edge]}]"))
	if set := w.s.MachineSet("shop-7kq2m-edge"); pool.IsCreated(set) || pool.RecordedPoolName(set) != "edge" {
		t.Fatalf("got the labels %v and the annotations %v, want an adopted set of pool edge after\n%s", set.Labels, set.Annotations, outline(w.done))
	}
	w.run(revertAll)
	if set := w.s.MachineSet("shop-7kq2m-edge"); set == nil || len(w.s.MachinesOf(set.Name)) != 1 || pool.HasOwnMetadata(set) {
		t.Errorf("got %+v, want the copy with its machine and none of our marks", set)
	}
}

func TestASetAddedLaterIsNotTaken(t *testing.T) {
	t.Parallel()
	s := sample(t)
	for _, name := range []string{"first", "second", "third"} {
		s = s.With(handMadeSet(s, name))
	}
	const layout = "pools: [{machines: {replicas: 3, zones: [us-east-1a]}}], components: {monitoring: {manage: false}}"
	w := newWorld(t, s)
	w.settle()
	w.run(bold(t, layout))
	w.s = w.s.With(handMadeSet(s, "later"))
	w.settle()
	if p := mustPlan(t, w.s, bold(t, layout)); len(p.Steps()) > 0 {
		t.Errorf("the plan has steps:\n%s", outline(p.Steps()))
	}
}

func TestARecordedNumberIsNamedAsTheCause(t *testing.T) {
	t.Parallel()
	w := applied(t, sample(t), "pools: [{machines: {replicas: 5}}], machineRemoval: RequireAcceptance")
	w.s = change(w.s, cluster.MachineSets.Ref(cluster.MachineNamespace, "shop-7kq2m-infra-us-east-1b"), func(set *machinev1.MachineSet) { *set.Spec.Replicas += 2 })
	w.settle()
	p := mustPlan(t, w.s, making(planner.Options{}))
	if len(p.Removes) != 2 || p.Removes[0].Reason != "the layout that an earlier run recorded gives pool infra 5 machines" || !slices.Equal(blockers(p), []string{"machines-removed"}) {
		t.Errorf("got the removals %+v and the blockers %v", p.Removes, blockers(p))
	}
	if p := mustPlan(t, w.s, reverting(planner.RevertOptions{All: true})); len(p.Removes) != 7 || !slices.Contains(blockers(p), "machines-removed") {
		t.Errorf("the revert has the removals %+v and the blockers %v", p.Removes, blockers(p))
	}
}
