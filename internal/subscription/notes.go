package subscription

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
)

func (r Report) notes(s *cluster.Snapshot) []string {
	if why := s.WhyIncomplete(cluster.Nodes, ""); why != "" {
		return []string{"Nothing can be counted: " + why + "."}
	}
	notes := []string{}
	add := func(names []string, format string) {
		if len(names) > 0 {
			notes = append(notes, fmt.Sprintf(format, phrase.ShortList(names)))
		}
	}
	add(namesOf(r.Nodes, func(n Node) bool { return n.billable() && !n.Telemetry && isCoreOS(s, s.Node(n.Name)) }),
		"Telemetry uses only labels and leaves out %s, but the subscription terms depend on the workloads that run there.")
	add(namesOf(r.Nodes, func(n Node) bool { return n.billable() && !isCoreOS(s, s.Node(n.Name)) }),
		"Telemetry counts only RHCOS nodes, and so leaves out %s.")
	add(namesOf(r.Nodes, func(n Node) bool { return n.Role != ControlPlane && !n.billable() && n.Telemetry }),
		"Up to 4.11, telemetry recognizes an infra node only by the label "+cluster.LegacyRole+"=infra, and so counts %s.")
	add(r.Telemetry.StillMetered,
		"On-demand metering recognizes an infra node only by the label "+cluster.InfraRole+", and so counts %s.")
	add(namesOf(r.Nodes, func(n Node) bool { return n.Billable != nil && !*n.Billable && len(n.workloadNames(Exempt)) > 0 }),
		"The count relies on your own exemptWorkloads for %s.")
	add(r.SchedulableControlPlane, "The control plane is open to applications, so every core counts on %s.")
	add(namesOf(r.Nodes, func(n Node) bool { return n.Windows }),
		"Windows nodes need a separate subscription, so the core-pairs leave out %s.")
	add(namesOf(r.Nodes, func(n Node) bool { return n.Role == ControlPlane && !n.billable() && n.Telemetry }),
		"The Scheduler has mastersSchedulable set, so telemetry counts %s whatever their taints.")
	add(r.ODFNodes, "OpenShift Data Foundation needs a separate subscription for %s.")
	add(namesOf(r.Nodes, func(n Node) bool { return n.CPUs == nil && (n.billable() || n.unknown()) }),
		"Core-pairs cannot be counted without the CPUs of %s.")
	add(namesOf(r.Nodes, func(n Node) bool { return isIBM(s.Node(n.Name)) && n.billable() }),
		"IBM Z and Power are counted in physical cores, which cannot be derived from the CPUs of %s.")
	return append(notes, r.platformNotes(s)...)
}

func (r Report) platformNotes(s *cluster.Snapshot) []string {
	var notes []string
	if r.BareMetalNodes != nil {
		note := "On physical servers, " + phrase.Count(*r.BareMetalNodes, "bare-metal subscription") + " can replace the core-pairs."
		threadsUnknown := func(n *corev1.Node) bool { return arch(n) != "arm64" && !cluster.HasLabel(n, threadingLabel) }
		if slices.ContainsFunc(s.Nodes(), threadsUnknown) {
			note += " The core-pairs assume two threads per core; without hyperthreading they double."
		}
		notes = append(notes, note)
	}
	topology := s.Topology()
	switch topology.Service {
	case cluster.ARO:
		notes = append(notes, aroLimits)
	case cluster.ROSA, cluster.OSD:
		notes = append(notes,
			string(topology.Service)+" is billed under its own terms. This count uses the terms for a self-managed cluster.")
	}
	if topology.Shape == cluster.Hosted {
		notes = append(notes, "The control plane is hosted elsewhere, and is counted with the cluster that hosts it.")
	}
	return notes
}
