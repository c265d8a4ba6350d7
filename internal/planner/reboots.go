package planner

import (
	"fmt"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/pool"
)

// checkConfigPoolChanges reports the reboots and the lost kubelet settings of nodes that change MachineConfigPool.
func checkConfigPoolChanges(d *draft.Draft, after *cluster.Snapshot) {
	s := d.Cluster
	withoutReboot := 0
	for _, n := range after.Nodes() {
		from := pool.ConfigPool(s, "worker") // Every new machine boots as a worker.
		to := pool.ConfigPoolOf(after, n)
		before := s.Node(n.Name)
		if before != nil {
			from = pool.ConfigPoolOf(s, before)
		}
		if from == nil || to == nil || from.Name == to.Name {
			continue
		}
		ph := phaseThatChangesConfigPool(d, before, to)
		if from.Name == "worker" && s.AtLeast(4, 15) {
			checkKubeletConfigKept(ph, after, from, to)
		}
		if before == nil || health.IsDown(before) {
			continue
		}
		if reason := whyReboots(s, after, from, to); reason != "" {
			ph.Report(rule.NodeReboot.On(cluster.RefOf(n), fmt.Sprintf("The node moves from MachineConfigPool %s to %s, and %s.", from.Name, to.Name, reason),
				finding.Advice("Make the change in a maintenance window.")))
		} else {
			withoutReboot++
		}
	}
	if withoutReboot > 0 {
		d.Note("%s will change MachineConfigPool without a reboot, provided that both pools render the same configuration. "+
			"That is checked again once they are rendered.", phrase.Count(withoutReboot, "node"))
	}
}

// phaseThatChangesConfigPool returns the phase that moves a node to a MachineConfigPool. That is the nodes stage, which labels
// the node. But a node that has the labels already moves as soon as the config-pool stage creates the MachineConfigPool. n is
// nil for a node that does not exist yet.
func phaseThatChangesConfigPool(d *draft.Draft, n *corev1.Node, to *mcfgv1.MachineConfigPool) *draft.Phase {
	hasLabelsAlready := n != nil && to.Name != "worker" && pool.SelectorMatches(to.Spec.NodeSelector, n.Labels)
	for _, ph := range d.Phases {
		if ph.Stage == plan.StageNodes || ph.Stage == plan.StageConfigPool && hasLabelsAlready {
			return ph
		}
	}
	return d.CheckPhase()
}

// whyReboots says why a node is drained or rebooted when it changes MachineConfigPool, or returns "".
func whyReboots(s, after *cluster.Snapshot, from, to *mcfgv1.MachineConfigPool) string {
	switch {
	case s.Version() != nil && !s.AtLeast(4, 7):
		return "before 4.7 that always drains and reboots it"
	case s.Version() != nil && !s.AtLeast(4, 8):
		return "OpenShift 4.7 always drains a node that changes MachineConfigPool"
	case to.Spec.Configuration.Name != "" && !awaitsKubeletCopy(s, after, to):
		if pool.ConfigHash(to.Spec.Configuration.Name) != pool.ConfigHash(from.Spec.Configuration.Name) {
			return "their configurations differ, so it will be drained and rebooted"
		}
	case from.Name != "worker", kubeletSettingsDiffer(after, from, to):
		return "their settings differ, so it will be drained and rebooted"
	}
	return ""
}
