package planner

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/nodedata"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

func (b *builder) refuse(message, fix string) {
	b.raise(unsupportedCluster.On(cluster.Infrastructures.Ref("", "cluster"), message, finding.Advice(fix)))
}

func (m *maker) refuseManaged() bool {
	service := m.s.Topology().Service
	if service != cluster.ROSA && service != cluster.OSD {
		return false
	}
	m.refuse(fmt.Sprintf("On %s, Red Hat manages the infra nodes and what runs on them, and its webhooks deny these changes.", service),
		"Ask Red Hat support for a change. The audit works here as anywhere:\noc infra audit")
	return true
}

func (m *maker) refuseWithoutMachines(reason string) {
	candidates := m.s.NodesWhere(func(n *corev1.Node) bool {
		return !cluster.IsControlPlane(n) && !cluster.IsStorage(n) && !cluster.IsWindows(n)
	})
	switch shape := m.s.Topology().Shape; {
	case shape == cluster.Hosted:
		m.refuse("The control plane is hosted, so nodes come from NodePools on the management cluster.",
			nodePoolFix(labels.Set{cluster.InfraRole: ""}, []corev1.Taint{pool.DefaultTaint}))
	case shape != cluster.Standard && len(candidates) == 0:
		m.refuse(fmt.Sprintf("This is a %s cluster: every node belongs to the control plane, which is never made infra.", shape),
			"Infra nodes save nothing here, since nodes that run applications stay billable. If you add workers, name them with --nodes.")
	default:
		fix := "Name the nodes to use with --nodes, and leave at least one worker for applications."
		if len(candidates) > 0 {
			fix += " The workers are " + phrase.Some(phrase.Names(candidates)) + "."
		}
		state := "There are no infra nodes"
		if shared := m.s.NodesWhere(cluster.HasInfraLabel); len(shared) > 0 {
			state = fmt.Sprintf("oc-infra moves no component to control-plane or storage nodes such as %s. There are no other infra nodes", phrase.Some(phrase.Names(shared)))
			fix = "Nothing is needed if the components are to stay where they are: `oc infra audit` checks them there. Otherwise: " + fix
		}
		m.refuse(fmt.Sprintf("%s, and no machines can be planned: %s.", state, reason), fix)
	}
}

func nodePoolFix(nodeLabels labels.Set, taints []corev1.Taint) string {
	labelsText, _ := json.Marshal(nodeLabels) // Neither can fail.
	taintsText, _ := json.Marshal(append([]corev1.Taint{}, taints...))
	return fmt.Sprintf("On the management cluster, create a NodePool with spec.nodeLabels `%s` and spec.taints `%s`. "+
		"Once its nodes have joined, plan again: the components can be moved from here.", labelsText, taintsText)
}

// refuseLayout reports whether the cluster rules out the resolved layout.
func (m *maker) refuseLayout() bool {
	if m.frozen = m.s.Topology().Shape == cluster.Hosted; m.frozen {
		m.checkHosted()
	}
	if len(m.phase.findings) > 0 {
		return true
	}
	if o := m.s.Get(cluster.InfraLayouts.Ref("", v1alpha1.Name)); o != nil && m.options.Layout == nil && isEnforced(o) {
		m.note("The operator enforces InfraLayout %s, and undoes whatever differs from it.", v1alpha1.Name)
	}
	return false
}

func (m *maker) checkHosted() {
	if m.plan.Layout.Isolation == v1alpha1.IsolationNodeSelector {
		m.refuse("The default node selector of a hosted cluster is set in its HostedCluster, not here.", "Use isolation: Taint.")
	}
	for _, p := range m.layout.Pools {
		lacks := func(n *corev1.Node) bool { return !p.HasSelectorLabels(n) }
		switch {
		case p.MachineConfigPool:
			m.refuse("A hosted cluster has no MachineConfigPools: each NodePool has its own configuration.",
				"Leave machineConfigPool and workerRole out of pool "+p.Name+".")
		case len(p.Members) == 0 || slices.ContainsFunc(p.Members, lacks):
			m.refuse("The control plane is hosted, so a label set on a node is lost when its NodePool replaces it.", nodePoolFix(p.Selector, p.Taints))
		case slices.ContainsFunc(p.Members, func(n *corev1.Node) bool { return len(p.Missing(n.Spec.Taints)) > 0 }):
			m.note("The nodes of pool %s come from a NodePool and are left as they are. To keep applications off them, add %s to its "+
				"spec.taints; the components will tolerate it.", p.Name, phrase.Taints(p.Taints))
		}
	}
}

// checkStorage blocks a Storage pool that Data Foundation could not run on. Where it runs already, the audit warns.
func (m *maker) checkStorage() {
	var nodes []*corev1.Node
	pools := filter.Where(m.layout.Pools, (*pool.Pool).IsStorage)
	for _, p := range pools {
		nodes = append(nodes, m.nodesOf(p)...)
	}
	nodes = append(nodes, m.s.NodesWhere(func(n *corev1.Node) bool { return cluster.IsStorage(n) && m.layout.Of(n.Name) == nil })...)
	running := slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return m.s.Node(n.Name) != nil && m.osdOn(n) != "" })
	shortfall := audit.StorageShortfall(nodes)
	if reason := m.s.Unseen(cluster.Pods, nodedata.StorageNamespace); len(pools) > 0 && shortfall != "" && reason != "" {
		m.unchecked(audit.StorageNodeMisconfigured, reason)
	}
	if len(pools) > 0 && shortfall != "" && !running {
		f := audit.StorageNodeMisconfigured.On(cluster.Infrastructures.Ref("", "cluster"), shortfall, finding.Advice("Give pool "+pools[0].Name+" more nodes, or larger ones."))
		f.Severity = finding.Error
		m.raise(f)
	}
}

func matches(selector labels.Set, n *corev1.Node) bool {
	return selector.AsSelectorPreValidated().Matches(labels.Set(n.Labels))
}

// sentence ends a clause from elsewhere with one full stop.
func sentence(text string) string { return strings.TrimRight(text, ". \n") + "." }
