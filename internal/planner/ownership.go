package planner

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// disownCopies returns the cluster, and its components, without our labels and annotations on any object that they were
// copied to. No later decision can then take such an object for ours.
func (b *builder) disownCopies(s *cluster.Snapshot) (*cluster.Snapshot, []component.Instance) {
	s, unproven := pool.Disown(s)
	for _, u := range unproven {
		b.disown(u, "\nIf oc-infra did write them on this object, say so:\n"+
			ocOn("annotate", u.Object, "--overwrite", v1alpha1.BindingAnnotation+"="+pool.Binding(u.Object)))
	}
	instances := component.Instances(s, b.plan.Layout.Components)
	var stripped []cluster.Object
	for _, in := range instances {
		if source, ok := copiedFrom(in, instances); ok && b.disowned[in.Ref()] == nil {
			b.disown(pool.Unproven{Object: in.Object, Reason: "they were written for " + source + ", and copied from there"}, "")
			stripped = append(stripped, pool.WithoutMarks(in.Object))
		}
	}
	if len(stripped) == 0 {
		return s, instances
	}
	s = s.With(stripped...)
	return s, component.Instances(s, b.plan.Layout.Components)
}

// copiedFrom returns the instance for which every entry of an object's undo record was written, if that instance has
// another object. An IngressController that began as a copy of the default one has such a record.
func copiedFrom(in component.Instance, instances []component.Instance) (source string, ok bool) {
	if in.Object == nil {
		return "", false
	}
	record, _ := edit.RecordOf(in.Object) // A damaged one is reported where it is needed.
	for _, e := range record.Fields {
		if !slices.ContainsFunc(instances, func(other component.Instance) bool {
			return other.Name == e.Owner && other.Object != nil && other.Ref() != in.Ref() && other.Kind.GroupKind() == in.Kind.GroupKind()
		}) {
			return "", false
		}
		source = e.Owner
	}
	return source, source != ""
}

func (b *builder) disown(u pool.Unproven, otherFix string) {
	b.disowned[cluster.RefOf(u.Object)] = u.Object
	fix := "If it is a copy, remove them:"
	if pool.IsCreated(u.Object) {
		fix += "\n" + ocOn("label", u.Object, v1alpha1.CreatedLabel+"-")
	}
	var keys []string
	for _, key := range []string{v1alpha1.BindingAnnotation, v1alpha1.PoolAnnotation, v1alpha1.UndoAnnotation, v1alpha1.ReplacingAnnotation} {
		if _, ok := u.Object.GetAnnotations()[key]; ok {
			keys = append(keys, key+"-")
		}
	}
	if len(keys) > 0 {
		fix += "\n" + ocOn("annotate", u.Object, keys...)
	}
	b.raise(ownershipUnproven.On(cluster.RefOf(u.Object), fmt.Sprintf("It has oc-infra's labels or annotations, but %s. They are ignored, so oc-infra neither deletes it nor restores anything in it.", u.Reason), finding.Advice(

		fix+otherFix)))
}

// bind extends a patch, so that the object's labels and annotations are known to be its own afterwards. Copied ones are
// removed, and a MachineSet has the binding for as long as it has a record.
func (b *builder) bind(o cluster.Object, result *edit.Result) {
	ref := cluster.RefOf(o)
	if actual := b.disowned[ref]; actual != nil && b.predicted[ref] == nil {
		before, err := cluster.ToMap(actual)
		b.failed(err)
		result.Before = before
	}
	if ref.GroupKind() != cluster.MachineSets.GroupKind() {
		return
	}
	path := edit.Annotation(v1alpha1.BindingAnnotation).Path
	if pool.IsMarked(&unstructured.Unstructured{Object: result.After}) {
		b.failed(unstructured.SetNestedField(result.After, pool.Binding(o), path...))
	} else {
		unstructured.RemoveNestedField(result.After, path...)
	}
}

// ocOn returns an oc command on one object.
func ocOn(verb string, o cluster.Object, args ...string) string {
	ref := cluster.RefOf(o)
	words := []string{"oc", verb, resourceArgument(ref), ref.Name}
	if ref.Namespace != "" {
		words = append(words, "-n", ref.Namespace)
	}
	return phrase.Command(append(words, args...)...)
}

// resourceArgument names a kind with its group, since the Cluster API has Machines and MachineSets too.
func resourceArgument(ref cluster.Ref) string { return strings.ToLower(ref.GroupKind().String()) }
