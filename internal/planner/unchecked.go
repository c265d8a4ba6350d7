package planner

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/planner/disruption"
	"github.com/infranodes/oc-infra/internal/planner/placement"
)

// listUnchecked lists the rules that may have found nothing only because the input lacks some objects. The audit does the
// same for its own rules.
func listUnchecked(d *draft.Draft, evictor *disruption.Evictor, instances []component.Instance) {
	written := sets.New[schema.GroupKind]()
	for _, ph := range d.Phases {
		for _, step := range ph.Steps {
			written.Insert(step.Object.GroupKind())
		}
	}
	writes := func(kinds ...cluster.Kind) bool {
		return slices.ContainsFunc(kinds, func(kind cluster.Kind) bool { return written.Has(kind.GroupKind()) })
	}
	d.MarkUnchecked(d.WhyIncomplete("", cluster.MachineSets, cluster.MachineHealthChecks), rule.OwnershipUnproven)
	d.MarkUnchecked(d.WhyIncomplete("", cluster.MachineSets, cluster.Nodes), rule.RecordDamaged)
	if written.Len() > 0 {
		d.MarkUnchecked(d.WhyIncomplete("", cluster.Infrastructures, cluster.Nodes, cluster.Namespaces), rule.UnsupportedCluster)
		d.MarkUnchecked(d.WhyIncomplete("", cluster.ClusterVersions, cluster.MachineConfigPools), rule.ClusterNotSettled)
	}
	if writes(cluster.Nodes, cluster.Schedulers) {
		d.MarkUnchecked(d.WhyIncomplete("", cluster.Pods), rule.PodDataLoss, rule.OnlyReplicaEvicted)
	}
	if writes(cluster.Nodes, cluster.MachineSets, cluster.MachineConfigPools, cluster.Schedulers) {
		d.MarkUnchecked(d.WhyIncomplete("", cluster.ClusterVersions, cluster.MachineConfigPools, cluster.KubeletConfigs), rule.NodeReboot, rule.KubeletConfigLost)
	}
	if evictor.EvictsPodWithClaim() {
		d.MarkUnchecked(d.WhyIncomplete("", cluster.PersistentVolumes, cluster.PersistentVolumeClaims), audit.NoWorkersLeft)
	}
	if writes(cluster.MachineHealthChecks) {
		d.MarkUnchecked(d.WhyIncomplete("", cluster.Nodes, cluster.Machines), rule.HealthCheckDataLoss)
	}
	d.MarkUnchecked(component.WhyNamedIncomplete(d.Cluster, d.Plan.Layout.Components), audit.PlacementUnschedulable, rule.PodDataLoss, rule.SelectorTermDropped)
	for _, in := range instances {
		d.MarkUnchecked(whyInstanceIncomplete(d, in), rulesAbout(in)...)
		for _, w := range lists.Filter(in.Workloads(d.Cluster), func(w cluster.Workload) bool { return len(disruption.Claims(w)) > 0 }) {
			reason := cmp.Or(d.WhyIncomplete("", cluster.PersistentVolumes), d.WhyIncomplete(w.Object.GetNamespace(), cluster.PersistentVolumeClaims))
			d.MarkUnchecked(reason, audit.PlacementUnschedulable, rule.PodDataLoss)
			if in.Is("registry") {
				d.MarkUnchecked(reason, rule.RegistryDataLoss)
			}
		}
	}
}

// instancesToCheck returns the instances that the layout asks to move, and the agents whose settings could not be read.
func instancesToCheck(d *draft.Draft, instances []component.Instance) []component.Instance {
	return lists.Filter(instances, func(in component.Instance) bool {
		return isManagedBy(d.Plan.Layout)(in) && (!in.Agent || in.WhyIncomplete != "")
	})
}

// whyInstanceIncomplete says why the input may lack some of an instance's settings or workloads, or returns "".
func whyInstanceIncomplete(d *draft.Draft, in component.Instance) string {
	if in.WhyIncomplete != "" {
		return in.WhyIncomplete
	}
	namespace := cmp.Or(placement.Namespace(in), in.Object.GetNamespace())
	reason := d.WhyIncomplete(namespace, cluster.Deployments, cluster.StatefulSets)
	// The component may have further instances, whose settings are in objects of a kind that could not be read.
	entry, _ := component.Lookup(in.Component())
	for _, kind := range lists.Filter(entry.Kinds, func(kind cluster.Kind) bool { return kind.Namespaced && len(kind.OnlyObjects) == 0 }) {
		reason = cmp.Or(reason, d.WhyIncomplete(cmp.Or(kind.Namespace, namespace), kind))
	}
	return reason
}

// rulesAbout returns the rules that need an instance's settings and workloads.
func rulesAbout(in component.Instance) []finding.Rule {
	var rules []finding.Rule
	if in.WhyIncomplete != "" {
		rules = []finding.Rule{rule.GitOpsOwned, rule.SelectorTermDropped}
	}
	switch {
	case in.Agent:
		return lists.Filter(rules, func(r finding.Rule) bool { return r == rule.GitOpsOwned })
	case in.Is("registry"):
		return append(rules, rule.RegistryDataLoss, rule.ComponentDowntime)
	case in.Is("router"):
		return append(rules, rule.ComponentDowntime, rule.RouterBackendsChange)
	case in.Is("monitoring"):
		return append(rules, rule.MonitoringHistoryLost, rule.PodDataLoss)
	}
	return append(rules, rule.PodDataLoss, rule.EmptyDirDiscarded, rule.SelectorTermDropped)
}
