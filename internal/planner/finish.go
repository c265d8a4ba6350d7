package planner

import (
	"cmp"
	"slices"
	"strings"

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

// findingKey identifies a finding, whatever its message is. A Plan has one finding of its phases for each key.
type findingKey struct {
	rule     string
	severity finding.Severity
	object   cluster.Ref
}

func keyOf(f finding.Finding) findingKey {
	return findingKey{rule: f.Rule, severity: f.Severity, object: f.Object}
}

// finish turns a draft into a Plan. after is the predicted cluster, and accepted lists the risks that the user has accepted.
func finish(d *draft.Draft, nodeProvider provider.Provider, after *cluster.Snapshot, accepted []string) (*plan.Plan, error) {
	checkGitOpsOwners(d)
	checkConfigPoolChanges(d, after)
	nodeProvider.Validate()
	if err := d.Err(); err != nil {
		return nil, err
	}

	p := d.Plan
	p.After = after
	for _, ph := range d.Phases {
		if ph.Deferred {
			p.Deferred = append(p.Deferred, ph.Steps...)
		} else if ph.HasSteps() || ph.Gate.Message != "" {
			p.Phases = append(p.Phases, ph.Phase)
			p.Removes = append(p.Removes, ph.Removes...)
		}
	}
	p.External = externalTasks(p)

	options := audit.Options{Layout: p.Layout, Predicted: true}
	auditBefore := audit.Run(d.Cluster, options)
	auditAfter := audit.Run(after, options)
	p.Findings = collectFindings(d, auditBefore.Findings, auditAfter.Findings, accepted)
	p.Unchecked = lists.AppendUnique(p.Unchecked, auditAfter.Unchecked...)
	slices.SortStableFunc(p.Unchecked, func(a, b finding.Unchecked) int { return cmp.Compare(a.Rule, b.Rule) })
	return p, nil
}

// collectFindings returns the findings of the phases and of the audit of the predicted cluster, and decides which of them block
// the plan. before and after are the audit's findings on the present and on the predicted cluster.
func collectFindings(d *draft.Draft, before, after []finding.Finding, accepted []string) []plan.Finding {
	beforeByKey := map[findingKey]finding.Finding{}
	for _, f := range before {
		beforeByKey[keyOf(f)] = f
	}
	// A finding is an existing one if the cluster has one with the same rule, severity and object before the plan. Below the
	// severity Error the message must match too, because different problems may all have the whole cluster as their object.
	isExisting := func(f finding.Finding) bool {
		earlier, ok := beforeByKey[keyOf(f)]
		return ok && (f.Severity == finding.Error || earlier.Message == f.Message)
	}

	var findings []plan.Finding
	indexByKey := map[findingKey]int{}
	for _, ph := range d.Phases {
		for _, f := range ph.Findings {
			result := phaseFinding(ph, f, isExisting(f), accepted)
			if i, reported := indexByKey[keyOf(f)]; !reported {
				indexByKey[keyOf(f)] = len(findings)
				findings = append(findings, result)
			} else if result.Blocks && !findings[i].Blocks {
				findings[i] = result // A phase that is deferred or left out reported it first, but this phase is carried out.
			}
		}
	}
	for _, f := range after {
		// A plan without pools, such as a revert, is not meant to leave the components on infra nodes.
		expectedWithoutPools := len(d.Plan.Pools) == 0 &&
			(f.Rule == audit.ComponentOffInfra.Name || f.Rule == audit.TooFewInfraNodes.Name)
		if _, reported := indexByKey[keyOf(f)]; !reported && !expectedWithoutPools {
			findings = append(findings, auditFinding(d, f, isExisting(f)))
		}
	}
	findings = withoutRepeatedNoWorkersLeft(findings)
	slices.SortStableFunc(findings, func(a, b plan.Finding) int { return finding.Compare(a.Finding, b.Finding) })
	return findings
}

// withoutRepeatedNoWorkersLeft drops the no-workers-left findings on single workloads, if that rule already blocks the plan for
// the cluster as a whole.
func withoutRepeatedNoWorkersLeft(findings []plan.Finding) []plan.Finding {
	blocksCluster := func(f plan.Finding) bool {
		return f.Rule == audit.NoWorkersLeft.Name && f.Object.Namespace == "" && f.Blocks
	}
	isForWorkload := func(f plan.Finding) bool { return f.Rule == audit.NoWorkersLeft.Name && f.Object.Namespace != "" }
	if slices.ContainsFunc(findings, blocksCluster) {
		return slices.DeleteFunc(findings, isForWorkload)
	}
	return findings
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
	result.Accepted = isAccepted(f, accepted)
	result.Blocks = !result.Accepted && !ph.Deferred
	return result
}

// isAccepted reports whether one of the accepted risks, each of the form RULE or RULE:OBJECT, covers a finding.
func isAccepted(f finding.Finding, accepted []string) bool {
	return slices.ContainsFunc(accepted, func(entry string) bool {
		name, object, hasObject := strings.Cut(entry, ":")
		return name == f.Rule && (!hasObject || object == f.Object.Name || object == f.Object.Path())
	})
}

// waitsForNode reports whether a finding only says that a workload's pods are Pending because a node is out of service.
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
			f.Message += " The plan makes this worse: " + how + "."
			existing = false
		}
	}
	allowedByLayout := f.Rule == audit.AppOnInfra.Name && d.Plan.Layout.Isolation == v1alpha1.IsolationNone
	return plan.Finding{Finding: f, Existing: existing, Blocks: (!existing || d.Affected.Has(f.Object)) && !allowedByLayout}
}
