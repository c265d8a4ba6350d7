// Package forecast says whether pods would schedule on a cluster's nodes, and if not, why. It does no I/O.
//
// Each call to Roll or Evict is a batch of jobs. A batch is played once, the way the scheduler tends to (score.go). Its
// outcome is then shown to hold for every choice of the scheduler's, by counting (proof.go) or else by trying them all
// (search.go), if need be together with those of the batches before it (history.go), or is marked Uncertain.
package forecast

import (
	"fmt"
	"slices"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
)

// Result is what becomes of one workload's pods.
type Result struct {
	Workload     cluster.Ref
	Pods, Placed int
	// Nodes has one name per placed pod.
	Nodes []string
	// Reasons say why pods stay Pending. There are none if all are placed.
	Reasons []Reason
	// Uncertain means that the pods fit or not depending on the scheduler's choices. The other fields describe the
	// best case found for the call as a whole: of two workloads that need the same last place, one is Uncertain, and the
	// other has Reasons and is not.
	Uncertain bool
	// SizeUnknown means that a pod was placed on a new node whose size is not known, so that it may find no room there.
	// Such a Result is Uncertain too.
	SizeUnknown bool
	// Notes say what could not be checked, and why the result is Uncertain.
	Notes []string
}

// Fits reports whether every pod is sure to be placed.
func (r Result) Fits() bool { return r.Placed == r.Pods && !r.Uncertain }

// Reason is one thing that keeps pods Pending.
type Reason struct {
	Cause Cause
	// Pod is set if one replica is meant.
	Pod          string
	Message, Fix string
}

// Cause is a kind of Reason.
type Cause string

// The causes.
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

func (r *Result) add(other Result) {
	r.Pods += other.Pods
	r.Placed += other.Placed
	r.Nodes = append(r.Nodes, other.Nodes...)
	r.Reasons = filter.AppendNew(r.Reasons, other.Reasons...)
	r.Uncertain = r.Uncertain || other.Uncertain
	r.SizeUnknown = r.SizeUnknown || other.SizeUnknown
	r.Notes = filter.AppendNew(r.Notes, other.Notes...)
}

// noteUnmeasured records that pods were placed on these nodes without a check for room.
func (r *Result) noteUnmeasured(nodes []*node) {
	if len(nodes) > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("room was not checked on %s, whose size is not known", names(nodes)))
	}
	if slices.ContainsFunc(nodes, func(n *node) bool { return n.sizeUnknown }) {
		r.Uncertain, r.SizeUnknown = true, true
	}
}

func count[T any](list []T, test func(T) bool) int {
	n := 0
	for _, item := range list {
		if test(item) {
			n++
		}
	}
	return n
}
