package operator

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// qualifyByNodes reports Waiting while a pool's node is out of service, in place of a status that says that all is in place,
// or that a person must act although the cluster is only being upgraded or drained. The plan may be nil.
func qualifyByNodes(status syncStatus, p *plan.Plan) syncStatus {
	if p == nil {
		return status
	}
	var outOfService []string
	inMaintenance := false
	for _, pool := range p.Pools {
		for _, n := range lists.Filter(lists.Map(pool.Nodes, p.Before.Node), func(n *corev1.Node) bool { return n != nil }) {
			if n.Spec.Unschedulable || health.IsDown(n) {
				state := "not Ready"
				if !health.IsDown(n) {
					state = "cordoned"
				}
				outOfService = append(outOfService, fmt.Sprintf("node %s is %s", n.Name, state))
				inMaintenance = inMaintenance || n.Spec.Unschedulable
			}
		}
	}
	// A finding ends with the maintenance if it is about the upgrade itself, or about pods that need a drained node.
	isTemporary := func(f plan.Finding) bool {
		return f.Rule == rule.ClusterNotSettled.Name && f.Object.Kind == cluster.ClusterVersions.Kind ||
			inMaintenance && f.Rule == audit.PlacementUnschedulable.Name && needsUnavailableNode(p, f.Object)
	}
	next, onlyTemporary := p.Next(), lists.Count(p.Blockers(), isTemporary) == len(p.Blockers())
	switch {
	case status.state == ready && len(outOfService) > 0:
		status.message = "the cluster matches the layout, but " + phrase.ShortList(outOfService)
	case status.reason == string(runrecord.Blocked) && p.Blocked() && onlyTemporary:
	case status.reason == string(runrecord.Stalled) && inMaintenance && onlyTemporary && next != nil &&
		next.Gate.Reason == plan.PodUnschedulable && next.Task == plan.PlaceComponent &&
		slices.ContainsFunc(p.Forecast, func(r forecast.Result) bool { return needsUnavailableNode(p, r.Workload) }):
	default:
		return status
	}
	status.state, status.reason = progressing, reasonWaiting
	return status
}

// needsUnavailableNode reports whether the forecast finds a workload's pods Pending because a node is out of service.
func needsUnavailableNode(p *plan.Plan, workload cluster.Ref) bool {
	return slices.ContainsFunc(p.Forecast, func(r forecast.Result) bool {
		return r.Workload == workload &&
			slices.ContainsFunc(r.Reasons, func(reason forecast.Reason) bool { return reason.Cause == forecast.Unavailable })
	})
}
