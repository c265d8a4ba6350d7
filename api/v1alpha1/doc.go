// Package v1alpha1 holds InfraLayout, the description of a cluster's infrastructure nodes and what runs on them.
//
// +kubebuilder:object:generate=true
// +groupName=infranodes.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "infranodes.dev", Version: "v1alpha1"}

// AddToScheme registers this API's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &InfraLayout{}, &InfraLayoutList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

const (
	// Kind is the kind of an InfraLayout.
	Kind = "InfraLayout"
	// Name is the name of a cluster's one InfraLayout.
	Name = "cluster"
	// FieldManager is the field manager of every write that oc-infra makes.
	FieldManager = "oc-infra"
)

// Marks left on cluster objects. They are the only state that oc-infra keeps.
const (
	// PoolLabel names a node's pool, where the role label alone would match several.
	PoolLabel = "infranodes.dev/pool"
	// CreatedLabel is "true" on every object that oc-infra created.
	CreatedLabel = "infranodes.dev/created"
	// BindingAnnotation identifies the object on which the other labels and annotations were written, so that a copy of
	// that object is not taken for it.
	BindingAnnotation = "infranodes.dev/written-on"
	// PoolAnnotation holds the resolved spec of the pool that a MachineSet or an adopted node belongs to.
	PoolAnnotation = "infranodes.dev/pool-spec"
	// ReplacingAnnotation names the Machine for whose replacement a MachineSet has one replica extra.
	ReplacingAnnotation = "infranodes.dev/replacing"
	// UndoAnnotation holds what oc-infra replaced in an object.
	UndoAnnotation = "infranodes.dev/undo"
)

// Marks on the InfraLayout itself.
const (
	// RetryAnnotation makes an operator that has stopped try again, whenever its value changes.
	RetryAnnotation = "infranodes.dev/retry"
	// RevertFinalizer holds up the deletion of an InfraLayout until its changes are undone.
	RevertFinalizer = "infranodes.dev/revert"
)
