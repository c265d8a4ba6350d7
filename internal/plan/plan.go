// Package plan defines a Plan: the writes that take a cluster to a layout, the conditions to wait for between them, and
// the risks of the change. It holds data only. Package planner makes a Plan, and package apply carries it out.
//
// A Plan describes only what is left to do, and each gate is evaluated once, on the Snapshot that the Plan was made from. A gate
// never updates itself, so carrying out a Plan is a loop: make the Plan, act on its Next phase, read the cluster, and make the
// Plan again.
package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
)

// Plan is an ordered list of changes to a cluster, with their predicted result.
type Plan struct {
	// Layout has its defaults filled in.
	Layout v1alpha1.InfraLayoutSpec
	Pools  []Pool
	// Phases run in order. A phase with no steps still has a gate to pass.
	Phases []Phase
	// Deferred holds the steps that --until or --only leave for a later run.
	Deferred []Step
	// Removes has an entry for each Machine that Phases remove.
	Removes []Removal
	// External is the work outside the cluster that the plan needs.
	External []ExternalTask

	// Forecast has a result for each workload that is moved or evicted, and for each that is on its pool already.
	Forecast  []forecast.Result
	Findings  []Finding
	Unchecked []finding.Unchecked
	// Notes are sentences about the change that no rule covers.
	Notes []string
	// Suggested lists the installed components that stay where they are, because they move only if the layout lists them.
	Suggested []string

	// Before is the Snapshot that the Plan was made from. After is the predicted cluster, deferred steps included.
	Before, After *cluster.Snapshot
}

// Removal is a Machine that a plan removes, together with its node and disks.
type Removal struct {
	Object cluster.Ref `json:"object"`
	// Reason is a clause, such as "the layout no longer has pool infra".
	Reason string `json:"reason"`
	// Node is "" for a Machine that has no node.
	Node string `json:"node,omitempty"`
}

// Pool describes a pool as it will be after the plan.
type Pool struct {
	Name     string
	Purpose  v1alpha1.Purpose
	Selector labels.Set
	Taints   []corev1.Taint
	Zones    []string
	// NodeLabels are the labels that the pool's nodes get.
	NodeLabels labels.Set
	// MachineSets names the pool's MachineSets in Plan.After, and NodePools its NodePools.
	MachineSets, NodePools []string
	// Nodes exist already. NewNodes exist only in Plan.After, where they stand for machines that are yet to be created.
	Nodes, NewNodes []string
	// Components names the component instances that run on the pool.
	Components []string
	// DefaultSizes has the machine sizes that oc-infra chose because the layout sets none. Each key names the worker MachineSet
	// or NodePool that is cloned.
	DefaultSizes map[string]v1alpha1.Size
	// SizeReason explains DefaultSizes. It is set only for a new pool.
	SizeReason string
}

// DefaultSizes returns Pool.DefaultSizes by the name of the pool, for the pools that have any. The result is never nil.
func (p *Plan) DefaultSizes() map[string]map[string]v1alpha1.Size {
	sizes := map[string]map[string]v1alpha1.Size{}
	for _, pool := range p.Pools {
		if len(pool.DefaultSizes) > 0 {
			sizes[pool.Name] = pool.DefaultSizes
		}
	}
	return sizes
}

// Finding is a finding together with its effect on the plan.
type Finding struct {
	finding.Finding
	// Blocks is true if the plan must not be carried out.
	Blocks bool `json:"blocks"`
	// Risk is true if the user can keep the finding from blocking, by naming its rule in --accept or in the layout's
	// acceptedRisks.
	Risk bool `json:"risk"`
	// Accepted is true if the user has accepted the risk.
	Accepted bool `json:"accepted"`
	// Existing is true if the cluster has the problem even without the plan.
	Existing bool `json:"existing"`
	// Component names the component instance whose move causes this finding, or is "".
	Component string `json:"-"`
}

// Steps returns the steps of all phases.
func (p *Plan) Steps() []Step {
	return lists.FlatMap(p.Phases, func(phase Phase) []Step { return phase.Steps })
}

// Blockers returns the findings that block the plan.
func (p *Plan) Blockers() []Finding {
	return slices.DeleteFunc(slices.Clone(p.Findings), func(f Finding) bool { return !f.Blocks })
}

// Blocked reports whether any finding blocks the plan.
func (p *Plan) Blocked() bool { return len(p.Blockers()) > 0 }

// IsBlockedAtStart reports whether a run of the plan would end at once. A blocked plan whose next phase only waits for a gate
// may still be run: an earlier run may have left the router stuck at that gate, and this run has to roll it back.
func (p *Plan) IsBlockedAtStart() bool {
	next := p.Next()
	return p.Blocked() && (next == nil || len(next.Steps) > 0)
}

// Next returns the first phase that has steps or has not passed its gate, or nil when all is done.
func (p *Plan) Next() *Phase {
	for i := range p.Phases {
		if phase := &p.Phases[i]; len(phase.Steps) > 0 || phase.Gate.State != Passed {
			return phase
		}
	}
	return nil
}

// Phase returns the phase with the ID, or nil.
func (p *Plan) Phase(id PhaseID) *Phase {
	if i := slices.IndexFunc(p.Phases, func(phase Phase) bool { return phase.PhaseID == id }); i >= 0 {
		return &p.Phases[i]
	}
	return nil
}
