package planner

import (
	"fmt"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/pool"
)

// checkUpgradeAndConfigPools reports the risk of changing a cluster during an upgrade, or with a degraded or paused
// MachineConfigPool.
func checkUpgradeAndConfigPools(d *draft.Draft) {
	phasesWithSteps := lists.Filter(d.Phases, (*draft.Phase).HasSteps)
	if len(phasesWithSteps) == 0 {
		return
	}
	// The finding goes to the first phase that this run writes. If there is none, it goes to a deferred one and blocks nothing.
	ph, found := lists.Find(phasesWithSteps, func(ph *draft.Phase) bool { return !ph.Deferred })
	if !found {
		ph = phasesWithSteps[0]
	}
	// A cluster with one entry in its history is being installed, not upgraded.
	if cv := d.Cluster.ClusterVersion(); cv != nil && len(cv.Status.History) > 1 && cv.Status.History[0].State == configv1.PartialUpdate {
		ph.Report(rule.ClusterNotSettled.On(cluster.RefOf(cv), fmt.Sprintf("The upgrade to %s has not finished.", cv.Status.History[0].Version),
			finding.Advice("Wait for the upgrade to finish:").Run("oc", "adm", "upgrade")))
	}
	for _, mcp := range pool.ConfigPools(d.Cluster) {
		if reason := pool.WhyDegraded(mcp); reason != "" {
			ph.Report(rule.ClusterNotSettled.On(cluster.RefOf(mcp), "The MachineConfigPool is degraded: "+phrase.EndSentence(reason),
				finding.Advice("Repair it first:").Then(describeConfigPool(mcp.Name))))
		} else if mcp.Spec.Paused {
			ph.Report(rule.ClusterNotSettled.On(cluster.RefOf(mcp), "The MachineConfigPool is paused, so its nodes may have an older configuration than new nodes get.",
				audit.UnpauseFix(mcp)))
		}
	}
}
