// Package plan turns a Snapshot and a layout into ordered steps, the cluster that they lead to, and the risks of getting
// there. It does no I/O.
//
// A Plan describes only what is left to do, and each gate is judged on the Snapshot that it was made from. So carrying
// one out is a loop: plan, act on Next, read the cluster, plan again.
package plan

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
)

// Plan is the way from one state of a cluster to another.
type Plan struct {
	// Layout has its defaults filled in.
	Layout v1alpha1.InfraLayoutSpec
	Pools  []Pool
	// Phases run in order. One with no steps still has a gate to pass.
	Phases []Phase
	// Deferred holds the steps that Options.Until or Options.Only leave for a later run.
	Deferred []Step
	// Removes has an entry for each Machine that Phases take away.
	Removes []Removal

	// Forecast has the workloads that are moved or evicted, and the components' that are in place already.
	Forecast  []forecast.Result
	Findings  []Finding
	Unchecked []finding.Unchecked
	// Notes are sentences about the change that no rule covers.
	Notes []string
	// Suggested names the installed components that would move if the layout named them.
	Suggested []string

	// Before is the Snapshot that was planned from, and After the prediction, deferred steps included.
	Before, After *cluster.Snapshot
}

// Removal is a Machine that a plan takes away, and with it the node and its disks.
type Removal struct {
	Object cluster.Ref `json:"object"`
	// Reason is a clause: "the layout no longer has pool infra".
	Reason string `json:"reason"`
	// Node is "" for a Machine that has none.
	Node string `json:"node,omitempty"`
}

// Pool describes a pool as it will be.
type Pool struct {
	Name     string
	Purpose  v1alpha1.Purpose
	Selector labels.Set
	Taints   []corev1.Taint
	Zones    []string
	// NodeLabels are what its nodes get, and MachineSets names the sets in After that bring them.
	NodeLabels  labels.Set
	MachineSets []string
	// Nodes exist. NewNodes are names in After that stand for machines to come.
	Nodes, NewNodes []string
	// Components names the instances that run on it.
	Components []string
}

// Finding is a finding with its bearing on the plan.
type Finding struct {
	finding.Finding
	// Blocks says that the plan must not be carried out.
	Blocks bool `json:"blocks"`
	// Risk says that it can be accepted by name, and Accepted that it was.
	Risk     bool `json:"risk"`
	Accepted bool `json:"accepted"`
	// Existing says that the fault was there before.
	Existing bool `json:"existing"`
}

// Phase is a set of steps that may be made together, and the gate that must be passed before the next.
type Phase struct {
	Stage Stage
	// Name is the component instance, say, or "" for the stage's main phase. With Stage, it identifies the phase from one
	// Plan to the next.
	Name  string
	Steps []Step
	// Gate means something only once there are no Steps.
	Gate Gate
	// Lag is how long after the steps the gate may still pass by mistake, because no controller has reacted yet.
	Lag time.Duration
	// PutBack says that users are cut off while the gate is stuck, so the move is then to be undone. Fallback has the
	// steps for that, if the object's record does.
	PutBack  bool
	Fallback []Step
}

// Gate says how far the cluster has come after a phase's steps.
type Gate struct {
	State State
	// Message is a clause: "2 of 3 nodes are Ready".
	Message string
	// Fix says what to do if the gate stays like this.
	Fix string
}

// State is the state of a Gate.
type State int

// The states of a gate, from best to worst.
const (
	Passed State = iota
	Waiting
	// Stuck looks hopeless, but may be a passing moment, as when a pod is unschedulable until a controller catches up.
	Stuck
	// Failed will not mend itself.
	Failed
)

// Steps returns the steps of all phases.
func (p *Plan) Steps() []Step {
	var steps []Step
	for _, phase := range p.Phases {
		steps = append(steps, phase.Steps...)
	}
	return steps
}

// Blockers returns the findings that block the plan.
func (p *Plan) Blockers() []Finding {
	return slices.DeleteFunc(slices.Clone(p.Findings), func(f Finding) bool { return !f.Blocks })
}

// Blocked reports whether any finding blocks the plan.
func (p *Plan) Blocked() bool { return len(p.Blockers()) > 0 }

// Next returns the first phase that has steps or has not passed its gate, or nil when all is done.
func (p *Plan) Next() *Phase {
	for i := range p.Phases {
		if phase := &p.Phases[i]; len(phase.Steps) > 0 || phase.Gate.State != Passed {
			return phase
		}
	}
	return nil
}
