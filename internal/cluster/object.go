package cluster

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Object is a Kubernetes object with its apiVersion and kind filled in.
type Object interface {
	metav1.Object
	runtime.Object
}

// Ref is a reference to an object.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

// RefOf returns a reference to an object.
func RefOf(o Object) Ref {
	apiVersion, kind := o.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	return Ref{APIVersion: apiVersion, Kind: kind, Namespace: o.GetNamespace(), Name: o.GetName()}
}

// GroupKind returns the object's kind without its version.
func (r Ref) GroupKind() schema.GroupKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).GroupKind()
}

// Path returns namespace/name, or the name alone for a cluster-scoped object.
func (r Ref) Path() string {
	return strings.TrimPrefix(r.Namespace+"/"+r.Name, "/")
}

// KindName returns the kind for use in messages and oc commands. The ambiguous kind Config gets the first part of its
// group, as in Config.imageregistry.
func (r Ref) KindName() string {
	if r.Kind != ambiguousKind {
		return r.Kind
	}
	group, _, _ := strings.Cut(r.GroupKind().Group, ".")
	return r.Kind + "." + group
}

// ambiguousKind is a kind that exists in several API groups.
const ambiguousKind = "Config"

func (r Ref) String() string { return r.KindName() + " " + r.Path() }

// Compare orders references by namespace, name and kind.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Namespace, other.Namespace), cmp.Compare(r.Name, other.Name), cmp.Compare(r.Kind, other.Kind))
}

// ToMap returns a copy of an object as JSON-compatible values.
func ToMap(o Object) (map[string]any, error) {
	if u, ok := o.(*unstructured.Unstructured); ok {
		return runtime.DeepCopyJSON(u.Object), nil
	}
	m, err := runtime.DefaultUnstructuredConverter.ToUnstructured(o)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", RefOf(o), err)
	}
	return m, nil
}

// FromMap is the inverse of ToMap for an object of this kind.
func (k Kind) FromMap(m map[string]any) (Object, error) {
	u := &unstructured.Unstructured{Object: m}
	if k.newTyped == nil {
		return u, nil
	}
	o := k.New()
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(m, o); err != nil {
		return nil, fmt.Errorf("%s: %w", RefOf(u), err)
	}
	return o, nil
}
