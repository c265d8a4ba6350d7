package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The types of condition.
const (
	// ConditionReady is True when the cluster matches the layout and every component runs on its pool.
	ConditionReady = "Ready"
	// ConditionProgressing is True while the operator is changing the cluster, or waiting for a change to take effect.
	ConditionProgressing = "Progressing"
	// ConditionBlocked is True when the layout cannot be applied until an administrator acts.
	ConditionBlocked = "Blocked"
	// ConditionGuarded is True when the admission policy that spec.guard requests is installed. The condition is absent if
	// no policy is requested and none is installed.
	ConditionGuarded = "Guarded"
)

// InfraLayoutStatus is the state that the operator last observed.
type InfraLayoutStatus struct {
	// ObservedGeneration is the generation of the spec that this status is about.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// ObservedRetry is the last value of the annotation infranodes.dev/retry that the operator acted on.
	// +optional
	ObservedRetry string `json:"observedRetry,omitempty"`

	// Conditions are Ready, Progressing, Blocked and, if there is a guard, Guarded.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Nodes counts the nodes of all pools.
	// +optional
	Nodes *int32 `json:"nodes,omitempty"`

	// Pools has the current state of each pool in the layout.
	// +optional
	Pools []PoolStatus `json:"pools,omitempty"`

	// Components are the installed components, whether or not the layout moves them.
	// +optional
	Components []ComponentStatus `json:"components,omitempty"`

	// PendingSteps is the number of writes that are needed to make the cluster match the layout.
	// +optional
	PendingSteps *int32 `json:"pendingSteps,omitempty"`

	// Steps are the first 50 pending writes.
	// +optional
	Steps []Step `json:"steps,omitempty"`

	// Plan is the plan that waits for approval, or that has been approved and is not finished. It is set only if
	// spec.approval is Manual.
	// +optional
	Plan *PlanStatus `json:"plan,omitempty"`

	// NextWindow is when the next of spec.windows opens. It is absent while a window is open.
	// +optional
	NextWindow *metav1.Time `json:"nextWindow,omitempty"`

	// Findings lists the findings that block the plan, followed by the audit findings, most severe first. It has at most
	// 50 entries.
	// +optional
	Findings []Finding `json:"findings,omitempty"`

	// Unchecked lists the rules that could not be checked in full.
	// +optional
	Unchecked []Unchecked `json:"unchecked,omitempty"`

	// Subscription estimates the subscriptions that the cluster needs.
	// +optional
	Subscription Subscription `json:"subscription,omitzero"`
}

// PoolStatus describes a pool.
type PoolStatus struct {
	// Name is the pool's name.
	Name string `json:"name"`

	// Purpose is what the pool's nodes are for.
	Purpose Purpose `json:"purpose"`

	// WantedNodes is the number of nodes in the pool, including those that have not been created yet.
	WantedNodes int32 `json:"wantedNodes"`

	// Nodes is the number of nodes in the pool that exist.
	Nodes int32 `json:"nodes"`

	// ReadyNodes is the number of nodes in the pool that are Ready.
	ReadyNodes int32 `json:"readyNodes"`

	// Zones are the zones that the pool spans.
	// +optional
	Zones []string `json:"zones,omitempty"`
}

// ComponentStatus describes one instance of a component, such as one router shard.
type ComponentStatus struct {
	// Name is the instance's name.
	Name string `json:"name"`

	// Pool is the pool that the layout assigns the component to. It is empty for an agent, which runs on every node, and
	// for a component that oc-infra does not manage.
	// +optional
	Pool string `json:"pool,omitempty"`

	// Pinned says which nodes the component's configuration selects. It is infra; partly, if only some of its node
	// selectors are for infra nodes; elsewhere, for other nodes; none, if it has no node selector; every-node, for a node agent;
	// or unknown.
	Pinned string `json:"pinned"`

	// Pods is the number of the component's pods that are neither finished nor terminating.
	Pods int32 `json:"pods"`

	// OnInfra is how many of the pods that are counted in pods run on infra nodes.
	OnInfra int32 `json:"onInfra"`

	// Unknown, if set, says why the other fields may be wrong or incomplete.
	// +optional
	Unknown string `json:"unknown,omitempty"`
}

// Step is one write to the cluster.
type Step struct {
	// Stage is the stage of the plan that the step belongs to.
	Stage string `json:"stage"`

	// Action is create, patch, evict or delete.
	Action string `json:"action"`

	// Object is the object that is written, as "Kind namespace/name".
	Object string `json:"object"`

	// Summary says what the write does.
	Summary string `json:"summary"`
}

// Finding is a problem in the cluster, or a risk of applying the layout.
type Finding struct {
	// Rule is the name of the rule. Run "oc infra explain RULE" for a description.
	Rule string `json:"rule"`

	// Severity is error, warning or info.
	Severity string `json:"severity"`

	// Object is the object that has the problem, as "Kind namespace/name".
	Object string `json:"object"`

	// Message says what is wrong.
	Message string `json:"message"`

	// Fix says how to fix the problem.
	// +optional
	Fix string `json:"fix,omitempty"`

	// Blocks is true if this finding stops the operator from enforcing the layout.
	// +optional
	Blocks bool `json:"blocks,omitempty"`
}

// Unchecked is a rule that needs objects which the operator could not read.
type Unchecked struct {
	// Rule is the rule's name.
	Rule string `json:"rule"`

	// Reason says what could not be read.
	Reason string `json:"reason"`
}

// Subscription estimates the OpenShift subscriptions that the cluster needs. A number that cannot be determined is absent.
type Subscription struct {
	// BillableNodes is the number of nodes that need a subscription.
	// +optional
	BillableNodes *int32 `json:"billableNodes,omitempty"`

	// UnknownNodes is the number of nodes with a workload that an administrator must classify as exempt or not.
	// +optional
	UnknownNodes *int32 `json:"unknownNodes,omitempty"`

	// CorePairs is the number of core-pair subscriptions that the billable nodes need.
	// +optional
	CorePairs *int32 `json:"corePairs,omitempty"`
}
