package component

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

// object is another operator's resource, in its cluster.
type object struct {
	*unstructured.Unstructured
	s *cluster.Snapshot
	// home is the namespace of its workloads.
	home string
}

// objectsOf leaves out those that are being deleted.
func objectsOf(s *cluster.Snapshot, kind cluster.Kind) []object {
	var objects []object
	for _, u := range cluster.List[*unstructured.Unstructured](s, kind) {
		if u.GetDeletionTimestamp() == nil {
			objects = append(objects, object{u, s, u.GetNamespace()})
		}
	}
	return objects
}

func fieldAt(dotted string) edit.Field { return edit.At(strings.Split(dotted, ".")...) }

// get returns the value at a dotted path, or nil.
func (o object) get(dotted string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, fieldAt(dotted).Path...)
	return value
}

func (o object) has(dotted string) bool { return o.get(dotted) != nil }

func (o object) text(dotted string) string {
	text, _ := o.get(dotted).(string)
	return text
}

// is returns a test of the text at a dotted path.
func is(dotted string, values ...string) func(object) bool {
	return func(o object) bool { return slices.Contains(values, o.text(dotted)) }
}

// isTrue returns a test of the boolean at a dotted path.
func isTrue(dotted string) func(object) bool {
	return func(o object) bool { return o.get(dotted) == true }
}

// describeIf returns a function that gives the text for an object that passes the test, and "" for any other.
func describeIf(test func(object) bool, text string) func(object) string {
	return func(o object) string {
		if test(o) {
			return text
		}
		return ""
	}
}

// always returns a home that does not vary.
func always(namespace string) func(object) string { return func(object) string { return namespace } }

// hasNoOwner leaves out an object that another operator made and would put back, as the ingress operator does with the
// mesh for the Gateway API.
func hasNoOwner(o object) bool { return len(o.GetOwnerReferences()) == 0 }
