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

// Labels and annotations that oc-infra writes on cluster objects. They are the only state that it keeps.
const (
	// PoolLabel names a node's pool. It is used where the role label alone would match several pools.
	PoolLabel = "infranodes.dev/pool"
	// CreatedLabel is "true" on every object that oc-infra created.
	CreatedLabel = "infranodes.dev/created"
	// BindingAnnotation holds a hash of the kind, namespace and name of the object that oc-infra wrote its labels and
	// annotations on. A copy of the object under another name is therefore not mistaken for the original.
	BindingAnnotation = "infranodes.dev/written-on"
	// PoolAnnotation holds the resolved spec of the pool that a MachineSet or an adopted node belongs to.
	PoolAnnotation = "infranodes.dev/pool-spec"
	// ApprovedPlanAnnotation is on the InfraLayout. It approves the plan whose digest it holds. The operator removes the
	// annotation once it has recorded the approval in the status.
	ApprovedPlanAnnotation = "infranodes.dev/approved-plan"
	// AutoscaleAnnotation is on a MachineSet of an autoscaled pool. It holds the MachineSet's share of the pool's minimum
	// and maximum, as MIN-MAX.
	AutoscaleAnnotation = "infranodes.dev/autoscale"
	// ReplacingAnnotation is on a MachineSet that has one extra replica. It names the Machine that is being replaced.
	ReplacingAnnotation = "infranodes.dev/replacing"
	// ReplacedNodeAnnotation is on a MachineSet. It names the last node that `oc infra replace` replaced there, so that the
	// command can resume after that node is gone.
	ReplacedNodeAnnotation = "infranodes.dev/replaced-node"
	// UndoAnnotation holds the original values of the fields that oc-infra changed in an object.
	UndoAnnotation = "infranodes.dev/undo"
)

// The annotation and the finalizer of the InfraLayout.
const (
	// RetryAnnotation makes the operator try again after a failure, each time its value changes.
	RetryAnnotation = "infranodes.dev/retry"
	// RevertFinalizer delays the deletion of an InfraLayout until its changes have been reverted.
	RevertFinalizer = "infranodes.dev/revert"
)
