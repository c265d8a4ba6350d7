package provider

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/nodedata"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/pool"
)

// persistentData are the kinds of data on a node that keep oc-infra from deleting the node's Machine.
var persistentData = []nodedata.Kind{nodedata.OSD, nodedata.LocalVolume, nodedata.HostPathVolume, nodedata.RetainedVolume}

// MayHoldData reports whether removing the node's Machine could destroy data.
func MayHoldData(s *cluster.Snapshot, n *corev1.Node) bool {
	data := nodedata.OnNode(s, n)
	return len(data.OfKinds(persistentData...)) > 0 || len(data.OfKinds(nodedata.UnclaimedVolume)) > 0
}

// CheckNodeData blocks the removal of a node's machine if its disks hold data, or if its data could not be checked.
func CheckNodeData(ph *draft.Phase, n *corev1.Node) {
	data := nodedata.OnNode(ph.Cluster, n)
	if volumes := data.OfKinds(persistentData...); len(volumes) > 0 {
		ph.Refuse(cluster.RefOf(n),
			finding.Advice("Move the data first, with the procedure of the product that owns it, and then delete the PersistentVolume."),
			"The node holds the %s, so oc-infra does not remove its Machine.", phrase.ShortList(nodedata.Names(volumes)))
	} else if data.WhyIncomplete != "" {
		ph.Refuse(cluster.RefOf(n), ph.AccessFix("pods and persistentvolumes"),
			"The node's Machine is not removed, because the data on the node is not known: %s", data.WhyIncomplete)
	}
	for _, item := range data.OfKinds(nodedata.UnlocatedVolume) {
		ph.Report(rule.PodDataLoss.On(cluster.PersistentVolumes.Ref("", item.Name),
			fmt.Sprintf("No pod uses this hostPath volume at present, so its data may be on node %s, whose Machine is removed.", n.Name),
			finding.Advice("Find out which node has its directory. If it is the node that is removed, copy the data out.")))
	}
	for _, item := range data.OfKinds(nodedata.UnclaimedVolume) {
		ph.Note("The local volume %s is lost with node %s. It has no claim, so it is assumed to be empty.", item.Name, n.Name)
	}
}

// CheckHealthCheckData reports data on the machines that a pool's health check may delete. The finding is an error if the plan
// creates or changes the health check, and otherwise a warning. name is what messages call the health check.
func CheckHealthCheckData(ph *draft.Phase, p *pool.Pool, check cluster.Ref, name string, planWritesCheck bool) {
	for _, n := range p.Members {
		data := nodedata.OnNode(ph.Cluster, n)
		switch volumes := data.OfKinds(persistentData...); {
		case len(volumes) > 0:
			f := rule.HealthCheckDataLoss.On(cluster.RefOf(n),
				fmt.Sprintf("The node holds the %s, and %s would delete its Machine if the node stays not Ready for some minutes.",
					phrase.ShortList(nodedata.Names(volumes)), name),
				finding.Advicef("Set healthCheck to false for pool %s, or move the data to network storage.", p.Name))
			if !planWritesCheck {
				f.Severity = finding.Warning
			}
			ph.Report(f)
		case data.WhyIncomplete != "" && planWritesCheck && ph.Cluster.Origin().Live:
			ph.Report(rule.HealthCheckDataLoss.On(check, "The data on the pool's nodes is not known: "+phrase.EndSentence(data.WhyIncomplete),
				ph.AccessFix("persistentvolumes")))
		default:
			ph.MarkUnchecked(data.WhyIncomplete, rule.HealthCheckDataLoss)
		}
	}
}

// AddRemoval records that a phase removes a machine. If the layout says so, the removal is a risk that has to be accepted.
func AddRemoval(ph *draft.Phase, removal plan.Removal) {
	ph.Removes = append(ph.Removes, removal)
	if ph.Plan.Layout.MachineRemoval == v1alpha1.MachineRemovalRequireAcceptance {
		ph.Report(rule.MachinesRemoved.On(removal.Object, "The Machine would be deleted, because "+removal.Reason+".",
			finding.Advice("Check that you intend to delete it.")))
	}
}

// ScaleDownReason says why a pool loses machines, such as "the layout gives pool infra 2 machines". source is the subject.
func ScaleDownReason(p *pool.Pool, source string) string {
	wanted := "machines"
	if p.Machines.Replicas != nil {
		wanted = phrase.Count(int(*p.Machines.Replicas), "machine")
	}
	if p.Machines.Autoscale != nil {
		wanted = "at most " + phrase.Count(int(p.Machines.Autoscale.Max), "machine")
	}
	if len(p.Machines.Zones) > 0 {
		wanted += " in " + phrase.List(p.Machines.Zones) + " only"
	}
	return fmt.Sprintf("%s gives pool %s %s", source, p.Name, wanted)
}
