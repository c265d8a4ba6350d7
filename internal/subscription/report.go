package subscription

import (
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/sizing"
)

// Notice is shown with every count.
const Notice = "This is an estimate based on the subscription guide of " + RulesDate + ". Red Hat has the last word."

// Report says which nodes need an OpenShift subscription. A nil number means unknown.
type Report struct {
	Totals
	// WithoutExemptions is the count if the layout's exemptWorkloads are not accepted.
	WithoutExemptions Totals    `json:"withoutExemptions"`
	Telemetry         Telemetry `json:"telemetry"`
	// ODFNodes need an OpenShift Data Foundation subscription.
	ODFNodes []string `json:"odfNodes"`
	// SchedulableControlPlane names the control-plane nodes that are open to applications.
	SchedulableControlPlane []string `json:"schedulableControlPlane"`
	Nodes                   []Node   `json:"nodes"`
	// Notes are sentences that explain assumptions and special cases.
	Notes     []string `json:"notes"`
	RulesDate string   `json:"rulesDate"`
	Notice    string   `json:"notice"`
}

// Totals sums up a cluster. The pointers are nil if the input lacks the Nodes.
type Totals struct {
	BillableNodes *int `json:"billableNodes"`
	UnknownNodes  *int `json:"unknownNodes"`
	ExemptNodes   *int `json:"exemptNodes"`
	// CorePairs covers the billable nodes, and CorePairsAtMost also covers the unknown nodes.
	CorePairs       *int `json:"corePairs"`
	CorePairsAtMost *int `json:"corePairsAtMost"`
	// BareMetalNodes is the number of per-server subscriptions that could replace CorePairs. It is nil on a
	// platform of virtual machines.
	BareMetalNodes *int `json:"bareMetalNodes"`
	// WindowsNodes need a separate subscription, and are in none of the figures above.
	WindowsNodes     int  `json:"windowsNodes,omitempty"`
	WindowsCorePairs *int `json:"windowsCorePairs,omitempty"`
}

// Telemetry is what the cluster reports to Red Hat, based only on node labels.
type Telemetry struct {
	Nodes     *int `json:"nodes"`
	CorePairs *int `json:"corePairs"`
	// Unreported names the billable nodes that telemetry leaves out.
	Unreported []string `json:"unreported"`
	// StillMetered names the nodes that telemetry leaves out but on-demand metering counts.
	StillMetered []string `json:"stillMetered"`
}

// Node says whether one node is billable, and why.
type Node struct {
	Name     string `json:"name"`
	Billable *bool  `json:"billable"`
	// Reason is a clause: "it is a worker".
	Reason                    string `json:"reason"`
	BillableWithoutExemptions *bool  `json:"billableWithoutExemptions"`
	// Telemetry says that telemetry counts the node.
	Telemetry bool `json:"telemetry"`
	Role      Role `json:"role"`
	// Windows says that the node needs a subscription for Windows containers in place of an ordinary one.
	Windows bool   `json:"windows,omitempty"`
	Zone    string `json:"zone"`
	// CPUs is the number of logical CPUs.
	CPUs *int `json:"cpus"`
	// Workloads lists what runs on an infra or storage node, or what runs on a control-plane node besides OpenShift.
	Workloads []Workload `json:"workloads,omitempty"`
	// QuarterPairs is the node's size in quarters of a core-pair, or 0 if it is not known. Whole numbers keep a sum exact.
	QuarterPairs int `json:"-"`
}

// Status returns "billable", "exempt" or "unknown".
func (n Node) Status() string {
	switch {
	case n.Billable == nil:
		return "unknown"
	case *n.Billable:
		return "billable"
	}
	return "exempt"
}

// Role is the one role of a node that decides how it is counted.
type Role string

// The roles.
const (
	ControlPlane Role = "control-plane"
	Infra        Role = "infra"
	Storage      Role = "storage"
	Worker       Role = "worker"
)

// Workload is the pods of one owner and class on a node.
type Workload struct {
	Object cluster.Ref `json:"object"`
	Class  Class       `json:"class"`
	Reason string      `json:"reason"`
	Pods   int         `json:"pods"`
}

// Change compares the counts before and after a plan.
type Change struct {
	Before Report `json:"before"`
	After  Report `json:"after"`
	// Freed is the net drop in resource requests on the nodes that are workers both before and after the plan.
	Freed sizing.Amount `json:"freed"`
	// RemovableWorkers is how many workers could be removed after the plan, and RemovableBefore is how many could be
	// removed without it. Both are nil if not every pod was seen.
	RemovableWorkers *int `json:"removableWorkers"`
	RemovableBefore  *int `json:"removableBefore"`
	// Removable names the RemovableWorkers, and CorePairsIfRemoved is the count without them.
	Removable          []string `json:"removable"`
	CorePairsIfRemoved *int     `json:"corePairsIfRemoved"`
	// Notes are sentences that explain these figures.
	Notes []string `json:"notes"`
}
