package component

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

// configObject is an object of another operator's kind, with the cluster that it is in. Paths in it are keys joined by dots.
type configObject struct {
	*unstructured.Unstructured
	snapshot *cluster.Snapshot
	// workloadNamespace is where a workloadFinder searches. If it is empty, every namespace is searched.
	workloadNamespace string
}

// namespaced and clusterScoped declare a kind. The arguments are those that `oc api-resources` prints.
func namespaced(apiVersion, kind, plural string) cluster.Kind {
	return clusterScoped(apiVersion, kind, plural).In("")
}

func clusterScoped(apiVersion, kind, plural string) cluster.Kind {
	group, version, _ := strings.Cut(apiVersion, "/")
	return cluster.Custom(group, version, kind, plural)
}

// objectsOf returns the objects of a kind, except those that are being deleted.
func objectsOf(s *cluster.Snapshot, kind cluster.Kind) []configObject {
	var objects []configObject
	for _, u := range cluster.List[*unstructured.Unstructured](s, kind) {
		if u.GetDeletionTimestamp() == nil {
			objects = append(objects, configObject{Unstructured: u, snapshot: s, workloadNamespace: u.GetNamespace()})
		}
	}
	return objects
}

func fieldAt(path string) edit.Field { return edit.At(strings.Split(path, ".")...) }

func (o configObject) get(path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, fieldAt(path).Path...)
	return value
}

func (o configObject) has(path string) bool { return o.get(path) != nil }

func (o configObject) stringAt(path string) string {
	text, _ := o.get(path).(string)
	return text
}

// decode converts the value at a path to a Go type. If that fails, it sets the instance's ConfigError and returns false.
func (o configObject) decode(path string, into any, in *Instance) bool {
	err := edit.Convert(o.get(path), into)
	if err != nil {
		in.ConfigError = path + ": " + err.Error()
	}
	return err == nil
}

func (o configObject) owns(other metav1.Object) bool {
	return slices.ContainsFunc(other.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return owner.Kind == o.GetKind() && owner.Name == o.GetName()
	})
}

// valueIs returns a condition that holds if the string at path is one of values. An unset field counts as "".
func valueIs(path string, values ...string) func(configObject) bool {
	return func(o configObject) bool { return slices.Contains(values, o.stringAt(path)) }
}

func isTrue(path string) func(configObject) bool {
	return func(o configObject) bool { return o.get(path) == true }
}

func isSet(path string) func(configObject) bool {
	return func(o configObject) bool { return o.has(path) }
}

func not(condition func(configObject) bool) func(configObject) bool {
	return func(o configObject) bool { return !condition(o) }
}

// hasNoOwner is the condition that no other operator owns the object. An owner would overwrite an edit.
func hasNoOwner(o configObject) bool { return len(o.GetOwnerReferences()) == 0 }

// skipIfOwned skips an object that has an owner. Unlike the condition hasNoOwner, it tells the user why.
func skipIfOwned(o configObject) *Skip {
	if hasNoOwner(o) {
		return nil
	}
	owner := o.GetOwnerReferences()[0]
	return &Skip{
		Reason: fmt.Sprintf("%s %s owns the %s and sets its placement", owner.Kind, owner.Name, o.GetKind()),
		Fix:    fmt.Sprintf("Set the placement through %s %s.", owner.Kind, owner.Name),
	}
}

// messageIf returns a function that gives the message for an object that meets the condition, and otherwise "".
func messageIf(condition func(configObject) bool, message string) func(configObject) string {
	return func(o configObject) string {
		if condition(o) {
			return message
		}
		return ""
	}
}

// fixed returns a function that gives the same value for every object.
func fixed(value string) func(configObject) string { return func(configObject) string { return value } }

// valueOr returns a function that gives the string at path, or fallback if that is unset.
func valueOr(path, fallback string) func(configObject) string {
	return func(o configObject) string { return cmp.Or(o.stringAt(path), fallback) }
}
