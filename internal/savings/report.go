package savings

import (
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/history"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/removable"
)

// Report says what one cluster could save. It does not refer to the Snapshot, so the reports of a whole fleet fit in memory.
type Report struct {
	Cluster overview.Identity `json:"cluster"`
	Unit    Unit              `json:"unit"`
	// Today is what the cluster needs now, and Best what it needs after all the Actions.
	Today   Need     `json:"today"`
	Best    Need     `json:"best"`
	Balance *Balance `json:"balance,omitempty"`
	// Actions has the largest saving first. It is never nil.
	Actions []Action `json:"actions"`
	Move    Move     `json:"move"`
	// RemovableWorkers names the workers of all the Actions.
	RemovableWorkers []string            `json:"removableWorkers"`
	KeptWorkers      []removable.Kept    `json:"keptWorkers"`
	UsageSource      cluster.UsageSource `json:"usageSource"`
	Notes            []string            `json:"notes"`
	History          *history.History    `json:"history,omitempty"`
	Notice           string              `json:"notice"`
	// Live is true if the cluster was read from its API server.
	Live bool `json:"-"`
}

// Unit is what one subscription covers.
type Unit string

// The units.
const (
	CorePair      Unit = "core-pair"
	BareMetalNode Unit = "bare-metal node"
	// Mixed is the unit of a fleet whose clusters have both of the others.
	Mixed Unit = "subscription"
)

// Need is what a cluster needs. A nil number is not known.
type Need struct {
	// Subscriptions is in the Report's unit. SubscriptionsAtMost also covers the nodes that may be billable.
	Subscriptions       *int `json:"subscriptions"`
	SubscriptionsAtMost *int `json:"subscriptionsAtMost"`
	CorePairs           *int `json:"corePairs"`
	BillableNodes       *int `json:"billableNodes"`
	// Machines counts all nodes, billable or not.
	Machines int `json:"machines"`
	// Incomplete marks a best case that may be lower still, because it is not known which workers could be removed.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Action is one thing that lowers the need.
type Action struct {
	Summary string `json:"summary"`
	// CorePairs and Subscriptions are what the action saves after those before it.
	CorePairs     int `json:"corePairs"`
	Subscriptions int `json:"subscriptions"`
	// Command is an argv, and Then has the commands that follow it. Command is absent where a person must decide.
	Command []string   `json:"command,omitempty"`
	Then    [][]string `json:"then,omitempty"`
	// Nodes stop being billable.
	Nodes []string `json:"nodes"`
	// Advice says what a person must do or know besides the commands.
	Advice string `json:"advice,omitempty"`
}

// Commands returns Command and Then as one list.
func (a Action) Commands() [][]string {
	if a.Command == nil {
		return a.Then
	}
	return append([][]string{a.Command}, a.Then...)
}

// Move is the cost and the worth of moving the components to infra nodes.
type Move struct {
	Summary string `json:"summary"`
	// MachinesAdded and CPUsAdded are the new infra nodes, which cost money even if they need no subscription.
	MachinesAdded int `json:"machinesAdded"`
	CPUsAdded     int `json:"cpusAdded"`
	// Subscriptions is what the move saves beyond the other actions. It is negative if the move raises the need.
	Subscriptions int `json:"subscriptions"`
}

// Saved returns the subscriptions that all the actions save.
func (r *Report) Saved() (sum int) {
	for _, a := range r.Actions {
		sum += a.Subscriptions
	}
	return sum
}

// Fleet says what many clusters could save.
type Fleet struct {
	Clusters []Member `json:"clusters"`
	Totals   Totals   `json:"totals"`
	Notice   string   `json:"notice"`
}

// Member is one source of a fleet. It has a Report, an Error, or SameAs, which names another source of the same cluster that
// is counted instead.
type Member struct {
	Source string `json:"source"`
	*Report
	Error  string `json:"error,omitempty"`
	SameAs string `json:"sameAs,omitempty"`
}

// Totals sums up a fleet. SubscriptionsAtMost is nil if a cluster was not read or not counted.
type Totals struct {
	Clusters int      `json:"clusters"`
	Unit     Unit     `json:"unit"`
	Today    Need     `json:"today"`
	Best     Need     `json:"best"`
	Balance  *Balance `json:"balance,omitempty"`
	// Missing counts the clusters that are not in the totals.
	Missing int `json:"missing"`
}
