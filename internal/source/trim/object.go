package trim

import (
	"fmt"
	"reflect"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// Object trims a typed or unstructured object and returns it as the Go type of its kind. It modifies its argument.
func Object(kind cluster.Kind, o cluster.Object) (cluster.Object, error) {
	if u, ok := o.(*unstructured.Unstructured); ok {
		For(kind).prune(reflect.ValueOf(u.Object))
		return Convert(kind, u)
	}
	For(kind).prune(reflect.ValueOf(o))
	return Normalize(kind, o), nil
}

// Convert returns an object that is already trimmed as the Go type of its kind. A typed object gets the apiVersion of its
// Go type. A custom resource keeps its apiVersion, because its fields differ between versions.
func Convert(kind cluster.Kind, u *unstructured.Unstructured) (cluster.Object, error) {
	o, err := kind.FromMap(u.Object)
	if err != nil {
		return nil, withFieldName(kind, u, err)
	}
	// An empty selector matches no pod in v1beta1, but every pod in v1. In v1, a nil selector matches no pod.
	if pdb, ok := o.(*policyv1.PodDisruptionBudget); ok && pdb.APIVersion == "policy/v1beta1" && pdb.Spec.Selector.Size() == 0 {
		pdb.Spec.Selector = nil
	}
	return Normalize(kind, o), nil
}

// withFieldName improves the error of a failed conversion. It repeats the conversion through JSON, because only the JSON
// decoder's error names the field that has the wrong type.
func withFieldName(kind cluster.Kind, u *unstructured.Unstructured, err error) error {
	if data, marshalErr := json.Marshal(u.Object); marshalErr == nil {
		if jsonErr := json.Unmarshal(data, kind.New()); jsonErr != nil {
			return fmt.Errorf("%s: %w", cluster.RefOf(u), jsonErr)
		}
	}
	return err
}

// Normalize is the last step for an object that is already trimmed and has its Go type. It sets the kind, which protobuf
// omits, hides credentials, and removes the annotation maps and volumes that trimming has emptied.
func Normalize(kind cluster.Kind, o cluster.Object) cluster.Object {
	if _, custom := o.(*unstructured.Unstructured); !custom {
		o.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
	}
	if len(o.GetAnnotations()) == 0 {
		o.SetAnnotations(nil)
	}
	redactMessages(o)
	if spec := podSpecOf(o); spec != nil {
		spec.Volumes = lists.Filter(spec.Volumes, func(v corev1.Volume) bool { return v.VolumeSource != corev1.VolumeSource{} })
	}
	if p, ok := o.(*corev1.Pod); ok {
		trimPodByValue(p)
	}
	return o
}

func podSpecOf(o cluster.Object) *corev1.PodSpec {
	switch o := o.(type) {
	case *corev1.Pod:
		return &o.Spec
	case *batchv1.Job:
		return &o.Spec.Template.Spec
	}
	if w, ok := cluster.AsWorkload(o); ok {
		return &w.Template.Spec
	}
	return nil
}
