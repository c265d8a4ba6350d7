package planner

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
)

// listUnchecked lists the rules of a plan that may have found nothing only because something was not seen. The audit does
// the same for its own rules.
func (b *builder) listUnchecked(instances []component.Instance) {
	touches := func(kinds ...cluster.Kind) bool {
		return slices.ContainsFunc(b.drafts, func(d *draft) bool {
			return slices.ContainsFunc(d.Steps, func(step Step) bool {
				return len(kinds) == 0 || slices.ContainsFunc(kinds, func(kind cluster.Kind) bool { return kind.GroupKind() == step.Object.GroupKind() })
			})
		})
	}
	changesNodes := touches(cluster.Nodes, cluster.MachineSets, cluster.MachineConfigPools, cluster.Schedulers)
	for _, need := range []struct {
		applies bool
		kinds   []cluster.Kind
		rules   []finding.Rule
	}{
		{true, []cluster.Kind{cluster.MachineSets, cluster.MachineHealthChecks}, []finding.Rule{ownershipUnproven}},
		{true, []cluster.Kind{cluster.MachineSets, cluster.Nodes}, []finding.Rule{recordDamaged}},
		{touches(), []cluster.Kind{cluster.Infrastructures, cluster.Nodes, cluster.Namespaces}, []finding.Rule{unsupportedCluster}},
		{touches(), []cluster.Kind{cluster.ClusterVersions, cluster.MachineConfigPools}, []finding.Rule{clusterNotSettled}},
		{touches(cluster.Nodes, cluster.Schedulers), []cluster.Kind{cluster.Pods}, []finding.Rule{podDataLoss}},
		{changesNodes, []cluster.Kind{cluster.ClusterVersions, cluster.MachineConfigPools, cluster.KubeletConfigs}, []finding.Rule{nodeReboot, kubeletConfigLost}},
		{b.evictsAClaim(), []cluster.Kind{cluster.PersistentVolumes, cluster.PersistentVolumeClaims}, []finding.Rule{audit.NoWorkersLeft}},
		{touches(cluster.MachineHealthChecks), []cluster.Kind{cluster.Nodes, cluster.Machines}, []finding.Rule{healthCheckDataLoss}},
	} {
		if reason := b.firstUnseen("", need.kinds...); need.applies && reason != "" {
			b.uncheckedAll(reason, need.rules...)
		}
	}
	if reason := component.NamedUnseen(b.s, b.plan.Layout.Components); reason != "" {
		b.uncheckedAll(reason, audit.PlacementUnschedulable, podDataLoss, selectorTermDropped)
	}
	for _, in := range instances {
		if reason := b.unseenOf(in); reason != "" {
			b.uncheckedAll(reason, rulesAbout(in)...)
		}
		for _, w := range filter.Where(in.Workloads(b.s), func(w cluster.Workload) bool { return len(claimsOf(w)) > 0 }) {
			if reason := cmp.Or(b.s.Unseen(cluster.PersistentVolumes, ""), b.s.Unseen(cluster.PersistentVolumeClaims, w.Object.GetNamespace())); reason != "" {
				b.uncheckedAll(reason, audit.PlacementUnschedulable, podDataLoss)
				if in.Is("registry") {
					b.unchecked(registryDataLoss, reason)
				}
			}
		}
	}
}

// evictsAClaim reports whether a pod to be evicted has a volume, which may limit where it can go.
func (b *builder) evictsAClaim() bool {
	for ref := range b.evicted {
		if pod, ok := b.s.Get(ref).(*corev1.Pod); ok && len(claimsIn(&pod.Spec)) > 0 {
			return true
		}
	}
	return false
}

func (b *builder) uncheckedAll(reason string, rules ...finding.Rule) {
	for _, rule := range rules {
		b.unchecked(rule, reason)
	}
}

func (b *builder) firstUnseen(namespace string, kinds ...cluster.Kind) string {
	for _, kind := range kinds {
		if reason := b.s.Unseen(kind, namespace); reason != "" {
			return reason
		}
	}
	return ""
}

// managed returns the instances that the layout asks to move, whether or not they could be read.
func (m *maker) managed() []component.Instance {
	return filter.Where(m.instances, func(in component.Instance) bool {
		return component.LayoutSettingsFor(in, m.plan.Layout.Components).Manage && (!in.Agent || in.Unseen != "")
	})
}

// unseenOf says why an instance's settings or workloads may be incomplete, or returns "".
func (b *builder) unseenOf(in component.Instance) string {
	if in.Unseen != "" {
		return in.Unseen
	}
	namespace := cmp.Or(namespaceOf(in), in.Object.GetNamespace())
	reason := b.firstUnseen(namespace, cluster.Deployments, cluster.StatefulSets)
	// Another part of the same product may be configured by a kind that was not seen.
	entry, _ := component.Lookup(in.Component())
	for _, kind := range filter.Where(entry.Kinds, func(kind cluster.Kind) bool { return kind.Namespaced && len(kind.Only) == 0 }) {
		reason = cmp.Or(reason, b.s.Unseen(kind, cmp.Or(kind.Namespace, namespace)))
	}
	return reason
}

// rulesAbout returns the rules of a plan that look at an instance's settings and workloads.
func rulesAbout(in component.Instance) []finding.Rule {
	var rules []finding.Rule
	if in.Unseen != "" {
		rules = []finding.Rule{gitopsOwned, selectorTermDropped}
	}
	switch {
	case in.Agent:
		return filter.Where(rules, func(rule finding.Rule) bool { return rule == gitopsOwned })
	case in.Is("registry"):
		return append(rules, registryDataLoss, componentDowntime)
	case in.Is("router"):
		return append(rules, componentDowntime, routerBackendsChange)
	case in.Is("monitoring"):
		return append(rules, monitoringHistoryLost, podDataLoss)
	}
	return append(rules, podDataLoss, emptyDirDiscarded, selectorTermDropped)
}
