package planner

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/provider"
)

type findingKey struct {
	rule     string
	severity finding.Severity
	object   cluster.Ref
}

func keyOf(f finding.Finding) findingKey { return findingKey{f.Rule, f.Severity, f.Object} }

// finish turns a draft into a Plan. The Plan's findings are those of the phases, and those of an audit of the predicted cluster.
func finish(d *draft.Draft, nodeProvider provider.Provider, after *cluster.Snapshot, accepted []string) (*plan.Plan, error) {
	checkGitOpsOwners(d)
	checkConfigPoolChanges(d, after)
	nodeProvider.Validate()
	if err := d.Err(); err != nil {
		return nil, err
	}

	p, options := d.Plan, audit.Options{Layout: d.Plan.Layout, Predicted: true}
	p.After = after
	findingsBefore := map[findingKey]finding.Finding{}
	for _, f := range audit.Run(d.Cluster, options).Findings {
		findingsBefore[keyOf(f)] = f
	}
	// A finding is an existing one if the cluster has one with the same rule, severity and object before the plan. Below the
	// severity Error the message must match too, because different problems may all have the whole cluster as their object.
	isExisting := func(f finding.Finding) bool {
		earlier, ok := findingsBefore[keyOf(f)]
		return ok && (f.Severity == finding.Error || earlier.Message == f.Message)
	}
	reportedKeys := sets.New[findingKey]()
	for _, ph := range d.Phases {
		if ph.Deferred {
			p.Deferred = append(p.Deferred, ph.Steps...)
		} else if ph.HasSteps() || ph.Gate.Message != "" {
			p.Phases, p.Removes = append(p.Phases, ph.Phase), append(p.Removes, ph.Removes...)
		}
		for _, f := range ph.Findings {
			if !reportedKeys.Has(keyOf(f)) {
				reportedKeys.Insert(keyOf(f))
				p.Findings = append(p.Findings, phaseFinding(ph, f, isExisting(f), accepted))
			}
		}
	}

	p.External = externalTasks(p)

	report := audit.Run(after, options)
	for _, f := range report.Findings {
		// A plan without pools need not say that components are not on infra nodes.
		expectedWithoutPools := len(p.Pools) == 0 &&
			(f.Rule == audit.ComponentOffInfra.Name || f.Rule == audit.TooFewInfraNodes.Name)
		if !reportedKeys.Has(keyOf(f)) && !expectedWithoutPools {
			p.Findings = append(p.Findings, auditFinding(d, f, isExisting(f)))
		}
	}
	// If no-workers-left blocks the plan for the cluster as a whole, drop its findings on single workloads, which repeat it.
	isForWorkload := func(f plan.Finding) bool { return f.Rule == audit.NoWorkersLeft.Name && f.Object.Namespace != "" }
	if slices.ContainsFunc(p.Blockers(), func(f plan.Finding) bool { return f.Rule == audit.NoWorkersLeft.Name && !isForWorkload(f) }) {
		p.Findings = slices.DeleteFunc(p.Findings, isForWorkload)
	}
	slices.SortStableFunc(p.Findings, func(a, b plan.Finding) int { return finding.Compare(a.Finding, b.Finding) })
	p.Unchecked = lists.AppendUnique(p.Unchecked, report.Unchecked...)
	slices.SortStableFunc(p.Unchecked, func(a, b finding.Unchecked) int { return cmp.Compare(a.Rule, b.Rule) })
	return p, nil
}

// phaseFinding decides whether a phase's finding blocks the plan. A risk blocks unless it is accepted or its phase is deferred.
// Any other error blocks unless its phase is Optional (a component that --only leaves out). It blocks even in a deferred phase,
// so that a run does not create machines that the components would not fit on.
func phaseFinding(ph *draft.Phase, f finding.Finding, existing bool, accepted []string) plan.Finding {
	result := plan.Finding{Finding: f, Existing: existing, Risk: slices.Contains(rule.Risks(), f.Rule)}
	if ph.Stage == plan.StageComponents && ph.Task == plan.PlaceComponent {
		result.Component = ph.Target
	}
	if !result.Risk {
		result.Blocks = f.Severity == finding.Error && !ph.Optional && !waitsForNode(ph.Draft, f)
		return result
	}
	result.Accepted = slices.ContainsFunc(accepted, func(entry string) bool {
		name, object, hasObject := strings.Cut(entry, ":")
		return name == f.Rule && (!hasObject || object == f.Object.Name || object == f.Object.Path())
	})
	result.Blocks = !result.Accepted && !ph.Deferred
	return result
}

// waitsForNode reports whether a finding only says that a workload's pods have no node while another is out of service.
func waitsForNode(d *draft.Draft, f finding.Finding) bool {
	return d.WaitingForNode.Has(f.Object) && (f.Rule == audit.PlacementUnschedulable.Name || f.Rule == audit.NoWorkersLeft.Name)
}

// auditFinding decides whether a finding in the predicted cluster blocks the plan. An error blocks if the plan causes it, makes
// it worse, or depends on its object. The exception is app-on-infra, if the layout asks for no isolation.
func auditFinding(d *draft.Draft, f finding.Finding, existing bool) plan.Finding {
	if !existing {
		f = f.WithFix(f.Fix.Manual()) // A command for the predicted cluster may not be safe on the present one.
	}
	if f.Severity != finding.Error || waitsForNode(d, f) {
		return plan.Finding{Finding: f, Existing: existing}
	}
	if existing {
		if how := describeWorsening(d.Cluster, d.Plan.After, f); how != "" {
			f.Message, existing = f.Message+" The plan makes this worse: "+how+".", false
		}
	}
	allowedByLayout := f.Rule == audit.AppOnInfra.Name && d.Plan.Layout.Isolation == v1alpha1.IsolationNone
	return plan.Finding{Finding: f, Existing: existing, Blocks: (!existing || d.Affected.Has(f.Object)) && !allowedByLayout}
}
