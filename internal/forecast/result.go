// Package forecast predicts whether pods would be scheduled on a cluster's nodes, and if not, why. It does no I/O.
//
// Each call to Roll or Evict is a batch of rollouts. The batch is simulated once, with scores like kube-scheduler's
// (score.go). The real scheduler may choose other nodes, so the outcome must then be shown to hold for every choice:
// by worst-case bounds (bounds.go), by an exhaustive search (search.go), or by a search that also replays earlier
// batches (history.go). An outcome that none of these methods confirms is reported as Uncertain.
//
// The package uses these terms:
//   - A rollout replaces the old pods of one workload with new pods. It is complete when every new pod is bound, and it
//     stalls if it can go no further while a new pod is Pending.
//   - A pod's candidates are the nodes on which the scheduler might place it.
//   - An assumed pod was placed by an earlier batch. In the real cluster it could be on any of its candidates.
//   - The movable pods of a batch are its old pods, its new pods and the assumed pods. All other pods keep their nodes.
//   - A domain is a value of a topology key, such as one zone or one hostname.
package forecast

import (
	"fmt"
	"slices"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// Result is the forecast for the pods of one workload.
type Result struct {
	Workload cluster.Ref
	// Pods is the number of pods that the workload needs, and Placed is how many of them get a node.
	Pods, Placed int
	// Nodes has the node name of each placed pod.
	Nodes []string
	// Reasons say why pods stay Pending. There are none if all pods are placed.
	Reasons []Reason
	// Uncertain means that the outcome depends on the scheduler's choices. The other fields then describe the best case
	// for the whole batch: if two workloads compete for the last node, one is Uncertain and the other has Reasons.
	Uncertain bool
	// SizeUnknown means that a pod was placed on a new node of unknown size. Such a Result is also Uncertain.
	SizeUnknown bool
	// Notes say what could not be checked, and why the Result is Uncertain.
	Notes []string
}

// Fits reports whether every pod is certain to be placed.
func (r Result) Fits() bool { return r.Placed == r.Pods && !r.Uncertain }

// Reason is one obstacle that keeps pods Pending.
type Reason struct {
	// Cause is what code branches on. Message and Fix are clauses for people to read.
	Cause Cause
	// Pod is set if the reason applies to a single StatefulSet pod.
	Pod          string
	Message, Fix string
}

// Cause is a kind of Reason.
type Cause string

// Most causes are named after the scheduling constraint that the pods do not meet.
const (
	Selector     Cause = "Selector"
	NodeAffinity Cause = "NodeAffinity"
	Taint        Cause = "Taint"
	Affinity     Cause = "Affinity"
	AntiAffinity Cause = "AntiAffinity"
	Spread       Cause = "Spread"
	HostPort     Cause = "HostPort"
	Volume       Cause = "Volume"
	Resources    Cause = "Resources"
	// Unavailable means that nodes are cordoned, not Ready or under pressure.
	Unavailable Cause = "Unavailable"
	// Admission means that the API server refuses to create the pods.
	Admission Cause = "Admission"
	// TooManyReplicas means that the workload has more than MaxReplicas, and was not simulated.
	TooManyReplicas Cause = "TooManyReplicas"
)

func (r *Result) merge(other Result) {
	r.Pods += other.Pods
	r.Placed += other.Placed
	r.Nodes = append(r.Nodes, other.Nodes...)
	r.Reasons = lists.AppendUnique(r.Reasons, other.Reasons...)
	r.Uncertain = r.Uncertain || other.Uncertain
	r.SizeUnknown = r.SizeUnknown || other.SizeUnknown
	r.Notes = lists.AppendUnique(r.Notes, other.Notes...)
}

// noteUnknownCapacity records that pods were placed on these nodes without a check of their requests.
func (r *Result) noteUnknownCapacity(nodes []*node) {
	if len(nodes) > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("resource requests were not checked on %s, whose size is not known", nodeNames(nodes)))
	}
	if slices.ContainsFunc(nodes, func(n *node) bool { return n.sizeUnknown }) {
		r.Uncertain = true
		r.SizeUnknown = true
	}
}
