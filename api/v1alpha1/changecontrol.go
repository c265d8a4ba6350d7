package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ChangeControl says when the operator may change the cluster. It does not affect a plan.
type ChangeControl struct {
	// Paused stops the operator from writing anything but this resource's status.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// Windows are the times at which the operator may start to move a pod or remove a machine. If there are no windows, it may
	// start at any time.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	Windows []Window `json:"windows,omitempty"`

	// Approval is Automatic, or Manual to run a plan only after "oc infra approve" has named its digest. The default is
	// Automatic.
	// +optional
	Approval Approval `json:"approval,omitempty"`
}

// Window is a recurring maintenance window.
type Window struct {
	// Schedule says when the window opens, in cron syntax: "0 22 * * 6" is every Saturday at 22:00.
	// +kubebuilder:validation:MaxLength=256
	Schedule string `json:"schedule"`

	// Duration is how long the window stays open, such as 4h or 90m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1m')",message="must be at least 1m"
	Duration metav1.Duration `json:"duration"`

	// TimeZone is the name of the schedule's time zone, such as Europe/Berlin. The default is UTC.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`
}

// Approval says whether a person must approve each plan of the operator.
// +kubebuilder:validation:Enum=Automatic;Manual
type Approval string

// The values of Approval.
const (
	ApprovalAutomatic Approval = "Automatic"
	ApprovalManual    Approval = "Manual"
)

// PlanStatus is the plan that waits for approval, or that the operator is carrying out.
type PlanStatus struct {
	// Digest identifies the plan. Pass it to "oc infra approve".
	Digest string `json:"digest"`

	// Approved is true once the operator has accepted the approval of this plan.
	// +optional
	Approved bool `json:"approved,omitempty"`

	// Content is the plan in the format of "oc infra plan --out". It lists every write, field by field.
	Content string `json:"content"`
}
