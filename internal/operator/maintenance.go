package operator

import (
	"fmt"
	"slices"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// qualifyByMaintenance changes a status to Waiting in two cases. A ready status changes while a pool's node is cordoned or not
// Ready. A blocked status changes if its only cause is an upgrade or a drain, because no administrator has to act. p may be nil.
func qualifyByMaintenance(status syncStatus, p *plan.Plan) syncStatus {
	if p == nil {
		return status
	}
	outOfService, anyCordoned := nodesOutOfService(p)
	if status.state == ready && len(outOfService) > 0 {
		status.message = "the cluster matches the layout, but " + phrase.ShortList(outOfService)
	} else if !isCausedByMaintenance(status, p, anyCordoned) {
		return status
	}
	status.state, status.reason = progressing, reasonWaiting
	return status
}

// nodesOutOfService returns a clause for each node of a pool that is down or cordoned, and whether any of them is cordoned.
func nodesOutOfService(p *plan.Plan) (clauses []string, anyCordoned bool) {
	for _, pool := range p.Pools {
		for _, name := range pool.Nodes {
			node := p.Before.Node(name)
			if node == nil {
				continue
			}
			if health.IsDown(node) {
				clauses = append(clauses, fmt.Sprintf("node %s is not Ready", name))
			} else if node.Spec.Unschedulable {
				clauses = append(clauses, fmt.Sprintf("node %s is cordoned", name))
			}
			anyCordoned = anyCordoned || node.Spec.Unschedulable
		}
	}
	return clauses, anyCordoned
}

// isCausedByMaintenance reports whether a Blocked or Stalled status will end by itself, when the cluster's upgrade has finished
// or the cordoned nodes are back in service.
func isCausedByMaintenance(status syncStatus, p *plan.Plan, anyCordoned bool) bool {
	for _, f := range p.Blockers() {
		isUpgrade := f.Rule == rule.ClusterNotSettled.Name && f.Object.Kind == cluster.ClusterVersions.Kind
		needsDrainedNode := anyCordoned && f.Rule == audit.PlacementUnschedulable.Name && needsUnavailableNode(p, f.Object)
		if !isUpgrade && !needsDrainedNode {
			return false
		}
	}
	switch runrecord.Reason(status.reason) {
	case runrecord.Blocked:
		return p.Blocked()
	case runrecord.Stalled:
		next := p.Next()
		hasPendingPod := next != nil && next.Task == plan.PlaceComponent && next.Gate.Reason == plan.PodUnschedulable
		return anyCordoned && hasPendingPod && slices.ContainsFunc(p.Forecast, isPendingOnUnavailableNode)
	}
	return false
}

// needsUnavailableNode reports whether the forecast finds a workload's pods Pending because a node is out of service.
func needsUnavailableNode(p *plan.Plan, workload cluster.Ref) bool {
	return slices.ContainsFunc(p.Forecast, func(r forecast.Result) bool { return r.Workload == workload && isPendingOnUnavailableNode(r) })
}

func isPendingOnUnavailableNode(r forecast.Result) bool {
	return slices.ContainsFunc(r.Reasons, func(reason forecast.Reason) bool { return reason.Cause == forecast.Unavailable })
}
