package planner

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

var (
	hostedControlPlaneRestart = risk("hosted-control-plane-restart", "The plan replaces every pod of a hosted cluster's control plane.",
		"A change to a HostedCluster's placement rolls its API servers, etcd and controllers. A control plane with single "+
			"replicas is down meanwhile, and a highly available one needs nodes in different zones. Its users may not be this "+
			"cluster's. Agree on a time with them, and accept the risk for that HostedCluster.")
	disksTaken = risk("disks-taken", "A toleration lets LVM Storage onto existing nodes, where it takes disks.",
		"LVM Storage makes a volume group on every node that it can run on. Without a deviceSelector it takes all unused disks, "+
			"and with forceWipeDevicesAndDestroyAllData it wipes those that are listed. A revert does not give them back. Check "+
			"the nodes' disks, or keep the device classes off those nodes with a nodeSelector.")
)

// reportUnplaced says which of an instance's workloads the plan leaves as they are, unless they need nothing.
func (m *maker) reportUnplaced(in component.Instance, p *pool.Pool, taints []corev1.Taint) {
	if !picks(m.options.Only, in) || in.Agent && len(taints) == 0 || !in.Agent && p == nil {
		return
	}
	if in.NotForecast != "" {
		m.unchecked(audit.PlacementUnschedulable, in.NotForecast)
	}
	needsPlacing := func(ref cluster.Ref) bool {
		w, _ := m.s.Workload(ref)
		if in.Agent {
			return len(cluster.Untolerated(taints, w.Template.Spec.Tolerations)) > 0
		}
		return !p.Selector.AsSelectorPreValidated().Matches(labels.Set(w.Template.Spec.NodeSelector))
	}
	// The audit reports the same objects under the same rules, so the plan shows each finding once.
	switch u, ok := in.SummarizeSkipped(needsPlacing); {
	case !ok:
	case !in.Agent:
		m.raise(audit.ComponentOffInfra.On(in.Ref(), u.Message, finding.Advice(u.Fix)))
	case len(u.Workloads) == 0:
		m.raise(audit.AgentShutOut.On(in.Ref(), u.Message, finding.Advice(u.Fix)))
	default:
		for _, ref := range u.Workloads {
			m.raise(audit.AgentShutOut.On(ref, "It cannot start on tainted nodes. "+u.Message, finding.Advice(u.Fix+"\n"+ocOn("edit", in.Object))))
		}
	}
}

func (b *builder) raiseControlPlaneRestart(in component.Instance) {
	b.raise(hostedControlPlaneRestart.On(in.Ref(), "Every pod of its control plane is replaced, including its API servers and etcd.", finding.Advice(
		"Agree on a time with the users of that cluster, or "+leaveAloneFix(in))))
}

func (b *builder) checkDisksTaken(move component.Move) {
	if move.Disruption.TakesDisksOn == nil || len(move.ChangedFields()) == 0 {
		return
	}
	if reason := b.s.Unseen(cluster.Nodes, ""); reason != "" {
		b.unchecked(disksTaken, reason)
	}
	if nodes := move.Disruption.TakesDisksOn(move); len(nodes) > 0 {
		b.raise(disksTaken.On(move.Ref(), fmt.Sprintf("A taint has kept it off %s. With the toleration, it takes the disks there that its device classes match.", phrase.Some(phrase.Names(nodes))), finding.Advice(

			"Check that those disks are meant for it, or give each device class a nodeSelector, or "+leaveAloneFix(move.Instance))))
	}
}
