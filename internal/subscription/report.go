package subscription

import "github.com/infranodes/oc-infra/internal/cluster"

// Notice goes with every count.
const Notice = "This is an estimate by the subscription guide of " + RulesDate + ". Red Hat has the last word."

// Report says which nodes need an OpenShift subscription. A nil number is one that cannot be known.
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
	// Notes are sentences on what was assumed, and on what the numbers alone do not show.
	Notes     []string `json:"notes"`
	RulesDate string   `json:"rulesDate"`
	Notice    string   `json:"notice"`
}

// Totals sums up a cluster. All are nil if its nodes were not seen.
type Totals struct {
	BillableNodes *int `json:"billableNodes"`
	UnknownNodes  *int `json:"unknownNodes"`
	ExemptNodes   *int `json:"exemptNodes"`
	// CorePairs covers the billable nodes, and CorePairsAtMost the unknown ones too.
	CorePairs       *int `json:"corePairs"`
	CorePairsAtMost *int `json:"corePairsAtMost"`
	// BareMetalNodes is the number of per-server subscriptions that could stand in for CorePairs. It is nil on a
	// platform of virtual machines.
	BareMetalNodes *int `json:"bareMetalNodes"`
	// WindowsNodes take a subscription of their own, and are in none of the figures above.
	WindowsNodes     int  `json:"windowsNodes,omitempty"`
	WindowsCorePairs *int `json:"windowsCorePairs,omitempty"`
}

// Telemetry is what the cluster reports to Red Hat, which goes by labels alone.
type Telemetry struct {
	Nodes     *int `json:"nodes"`
	CorePairs *int `json:"corePairs"`
	// Unreported names the billable nodes that telemetry leaves out.
	Unreported []string `json:"unreported"`
	// StillMetered names the nodes that it leaves out but on-demand metering does not.
	StillMetered []string `json:"stillMetered"`
}

// Node is the verdict on one node.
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
	// CPUs are logical ones.
	CPUs *int `json:"cpus"`
	// Workloads lists what runs on an infra or storage node, and what is not the platform's on a control-plane node.
	Workloads []Workload `json:"workloads,omitempty"`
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

// Change is what a plan does to the count.
type Change struct {
	Before Report `json:"before"`
	After  Report `json:"after"`
	// Freed is what the pods that leave the remaining workers had requested there, less what arrives.
	Freed Room `json:"freed"`
	// RemovableWorkers could be removed afterwards, and RemovableBefore could have been without the plan. They are nil
	// if not every pod was seen.
	RemovableWorkers *int `json:"removableWorkers"`
	RemovableBefore  *int `json:"removableBefore"`
	// Removable names the RemovableWorkers, and CorePairsIfRemoved is the count without them.
	Removable          []string `json:"removable"`
	CorePairsIfRemoved *int     `json:"corePairsIfRemoved"`
	// Notes are sentences that say all this to a person.
	Notes []string `json:"notes"`
}

// Room is an amount of requests.
type Room struct {
	MilliCPU    int64 `json:"milliCPU"`
	MemoryBytes int64 `json:"memoryBytes"`
}
