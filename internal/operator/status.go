package operator

import (
	"slices"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// maxListed limits the steps and findings in the status, which must stay far below etcd's limit on the size of an object.
const maxListed = 50

// fillStatus sets everything in the status except its conditions. For the metrics, it returns all findings of the audit and
// the subscription status of each node. p may be nil.
func fillStatus(
	status *v1alpha1.InfraLayoutStatus, s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec, p *plan.Plan,
) ([]finding.Finding, []subscription.Node) {
	*status = v1alpha1.InfraLayoutStatus{Conditions: status.Conditions}
	poolOf := map[string]string{}
	var blockers []plan.Finding
	if p != nil {
		fillPoolsAndSteps(status, p)
		blockers = p.Blockers()
		for _, pool := range p.Pools {
			for _, name := range pool.Components {
				poolOf[name] = pool.Name
			}
		}
	}

	view := overview.Summarize(s, &spec)
	for _, c := range view.Components {
		status.Components = append(status.Components, v1alpha1.ComponentStatus{
			Name: c.Name, Pool: poolOf[c.Name], Pinned: string(c.Pinned), Pods: int32(c.Pods), OnInfra: int32(c.OnInfra), Unknown: c.Unknown,
		})
	}
	totals := view.Subscription.Totals
	status.Subscription = v1alpha1.Subscription{
		BillableNodes: toInt32(totals.BillableNodes), UnknownNodes: toInt32(totals.UnknownNodes), CorePairs: toInt32(totals.CorePairs),
	}

	report := audit.Run(s, audit.Options{Layout: spec})
	for _, f := range blockers {
		addFinding(status, f)
	}
	for _, f := range report.Findings {
		if !slices.ContainsFunc(blockers, func(b plan.Finding) bool { return b.Rule == f.Rule && b.Object == f.Object }) {
			addFinding(status, plan.Finding{Finding: f})
		}
	}
	for _, u := range report.Unchecked {
		status.Unchecked = append(status.Unchecked, v1alpha1.Unchecked(u))
	}
	return report.Findings, view.Subscription.Nodes
}

func fillPoolsAndSteps(status *v1alpha1.InfraLayoutStatus, p *plan.Plan) {
	status.Nodes = new(int32)
	for _, pool := range p.Pools {
		entry := v1alpha1.PoolStatus{Name: pool.Name, Purpose: pool.Purpose, Zones: pool.Zones}
		entry.WantedNodes = int32(len(pool.Nodes) + len(pool.NewNodes))
		for _, name := range pool.Nodes {
			// An existing node does not count until the plan has given it the infra label.
			if n := p.Before.Node(name); n != nil && cluster.HasInfraLabel(n) {
				entry.Nodes++
				if cluster.NodeReady(n) {
					entry.ReadyNodes++
				}
			}
		}
		status.Pools = append(status.Pools, entry)
		*status.Nodes += entry.Nodes
	}
	steps := p.Steps()
	status.PendingSteps = new(int32(len(steps)))
	for _, step := range steps[:min(len(steps), maxListed)] {
		status.Steps = append(status.Steps, v1alpha1.Step{
			Stage: string(step.Stage), Action: string(step.Action), Object: step.Object.String(), Summary: step.Summary,
		})
	}
}

func addFinding(status *v1alpha1.InfraLayoutStatus, f plan.Finding) {
	if len(status.Findings) < maxListed {
		status.Findings = append(status.Findings, v1alpha1.Finding{
			Rule: f.Rule, Severity: string(f.Severity), Object: f.Object.String(), Blocks: f.Blocks,
			Message: truncate(f.Message, maxMessageBytes), Fix: truncate(f.Fix.String(), maxMessageBytes),
		})
	}
}

func toInt32(n *int) *int32 {
	if n == nil {
		return nil
	}
	return new(int32(*n))
}
