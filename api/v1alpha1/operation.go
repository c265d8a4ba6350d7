package v1alpha1

// Operation has the settings of the operator. They do not affect a plan.
type Operation struct {
	// Mode is Observe, to update only the status, or Enforce, to change the cluster until it matches the layout.
	// +optional
	// +kubebuilder:default=Observe
	Mode Mode `json:"mode,omitempty"`

	// DeletionPolicy is Retain, to leave the cluster as it is when the layout is deleted, or Revert, to undo every change
	// and remove the machines that were created. Revert takes effect only if the mode is Enforce.
	// +optional
	// +kubebuilder:default=Retain
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// Guard says whether an admission policy warns about or denies applications that tolerate a pool's taints or name one
	// of its nodes. It needs OpenShift 4.17 or later. The policy is installed, changed or removed only if the mode is
	// Enforce.
	// +optional
	// +kubebuilder:default=None
	Guard Guard `json:"guard,omitempty"`
}

// Mode says whether the operator changes the cluster.
// +kubebuilder:validation:Enum=Observe;Enforce
type Mode string

// The modes.
const (
	ModeObserve Mode = "Observe"
	ModeEnforce Mode = "Enforce"
)

// DeletionPolicy says what deleting the layout does to the cluster.
// +kubebuilder:validation:Enum=Retain;Revert
type DeletionPolicy string

// The deletion policies.
const (
	DeletionRetain DeletionPolicy = "Retain"
	DeletionRevert DeletionPolicy = "Revert"
)

// Guard says how admission treats an application that could run on a pool's nodes.
// +kubebuilder:validation:Enum=None;Warn;Deny
type Guard string

// The values of Guard.
const (
	GuardNone Guard = "None"
	GuardWarn Guard = "Warn"
	GuardDeny Guard = "Deny"
)
