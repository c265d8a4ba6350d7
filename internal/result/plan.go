package result

import (
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/diff"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/guard"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// Plan is a plan together with the facts that a report shows beside it.
type Plan struct {
	*plan.Plan
	Cluster      overview.Identity
	Subscription subscription.Change
	// ComponentNames maps each object that configures a component to the name of the component.
	ComponentNames map[cluster.Ref]string
	// Rules describe every rule that can have a finding in the plan.
	Rules   []finding.Rule
	Effects []Effect
	// GuardRefusals is what `guard: Deny` would refuse after the plan.
	GuardRefusals []guard.Refusal
	// ChangesLayout is true if a layout has been applied to the cluster before.
	ChangesLayout bool

	// The cli package sets the remaining fields. Digest identifies the saved plan, and is "" if the plan was not saved.
	Digest    string
	Procedure []Instruction
	Diffs     []diff.Unified
}

// RemovedMachines names the Machines that the plan removes.
func (p *Plan) RemovedMachines() (names []string) {
	for _, removal := range p.Removes {
		names = append(names, removal.Object.Name)
	}
	return names
}

// OpenShift3Plan lists the changes that an administrator must make to an OpenShift 3 cluster. Its JSON keys are stable.
type OpenShift3Plan struct {
	Cluster overview.Identity `json:"cluster"`
	Blocked bool              `json:"blocked"`
	Edits   []InventoryEdit   `json:"edits"`
	// Steps change the labels of a running cluster's nodes. Commands are the same changes as shell commands.
	Steps    []plan.Step `json:"steps"`
	Commands []string    `json:"commands"`
	// Findings describe the cluster as it would be after the changes.
	Findings  []plan.Finding      `json:"findings"`
	Unchecked []finding.Unchecked `json:"unchecked"`
	Notes     []string            `json:"notes"`
	Warnings  []string            `json:"warnings"`
}

// InventoryEdit replaces Remove lines of an inventory file, starting at Line, with Text. If Line is 0, the
// administrator must find the place among the variables of the host or group that For names.
type InventoryEdit struct {
	File   string   `json:"file"`
	Line   int      `json:"line"`
	Remove int      `json:"remove"`
	Text   []string `json:"text"`
	For    string   `json:"for,omitempty"`
}
