package planner

import (
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

var configPoolSelectorAt = edit.At("spec", "nodeSelector")

func configPool(s *cluster.Snapshot, name string) *mcfgv1.MachineConfigPool {
	return cluster.Get[*mcfgv1.MachineConfigPool](s, cluster.MachineConfigPools, "", name)
}

// planConfigPool has the MachineConfigPool rendered before any node joins it.
func (m *maker) planConfigPool() {
	for _, p := range m.layout.Pools {
		m.useConfigPools(p)
	}
	wanted := m.layout.ConfigPool()
	if wanted == nil {
		return
	}
	m.begin(StageConfigPool, wanted.Name)
	ref, existing := cluster.RefOf(wanted), configPool(m.s, wanted.Name)
	if existing == nil {
		m.createConfigPool(wanted)
		return
	}
	if pool.IsCreated(existing) {
		m.patch(cluster.MachineConfigPools, existing, "", "select the pools' nodes", edit.Change{Field: configPoolSelectorAt, Value: wanted.Spec.NodeSelector, Unrecorded: true})
	}
	for _, p := range filter.Where(m.layout.Pools, func(p *pool.Pool) bool { return p.MachineConfigPool && len(p.ConfigPools) == 0 }) {
		for _, n := range m.nodesOf(p) {
			m.concerns[cluster.RefOf(n)] = true
			if !pool.Matches(latest(m.builder, existing).Spec.NodeSelector, n.Labels) {
				m.raise(unsupportedCluster.On(ref, fmt.Sprintf("It exists already, and would not select node %s.", n.Name), finding.Advice(
					fmt.Sprintf("Have its nodeSelector match %s, or give pool %s the labels that it selects.", p.Selector, p.Name))))
			}
		}
	}
	m.waitUntilRendered(existing)
}

// useConfigPools checks that the owner's MachineConfigPools take every node of a pool, and waits for them as for ours.
func (m *maker) useConfigPools(p *pool.Pool) {
	for _, name := range p.ConfigPools {
		m.begin(StageConfigPool, name+" for "+p.Name)
		m.waitUntilRendered(configPool(m.s, name))
		m.note("Pool %s uses MachineConfigPool %s, which exists already. It is left as it is.", p.Name, name)
	}
	if len(p.ConfigPools) == 0 {
		return
	}
	var missed []*corev1.Node
	for _, n := range m.nodesOf(p) {
		m.concerns[cluster.RefOf(n)] = true
		if len(pool.CustomConfigPools(m.s, n.Labels)) == 0 {
			missed = append(missed, n)
		}
	}
	if len(missed) > 0 {
		m.raise(unsupportedCluster.On(cluster.MachineConfigPools.Ref("", p.ConfigPools[0]), fmt.Sprintf("It selects some nodes of pool %s, but would not select %s. A second MachineConfigPool for the pool would overlap with it.",
			p.Name, phrase.Some(phrase.Names(missed))), finding.Advice(

			fmt.Sprintf("Have its nodeSelector match %s, or give pool %s the labels that it selects.", p.Selector, p.Name))))
	}
}

// ownersConfigPool names the one of a pool's ConfigPools that is to manage a member.
func (m *maker) ownersConfigPool(p *pool.Pool, n *corev1.Node) string {
	if selecting := pool.CustomConfigPools(m.s, p.Final(n).Labels); len(selecting) > 0 {
		return selecting[0].Name
	}
	return p.ConfigPools[0]
}

func (m *maker) waitUntilRendered(existing *mcfgv1.MachineConfigPool) {
	switch reason := pool.Degraded(existing); {
	case existing.Spec.Configuration.Name != "":
		m.wait(passed("rendered as %s", existing.Spec.Configuration.Name))
	case reason != "":
		m.wait(stuck("MachineConfigPool %s cannot be rendered: %s", existing.Name, reason).WithFix(phrase.Command("oc", "describe", "machineconfigpool", existing.Name)))
	default:
		m.wait(waiting("MachineConfigPool %s is not rendered yet", existing.Name).WithFix("oc get clusteroperator machine-config"))
	}
}

func (m *maker) createConfigPool(mcp *mcfgv1.MachineConfigPool) {
	if reason := m.s.Unseen(cluster.MachineConfigPools, ""); reason != "" {
		m.raise(unsupportedCluster.On(cluster.RefOf(mcp), "It may exist already: "+sentence(reason), finding.Advice("Plan against the cluster itself, or a full must-gather.")))
		return
	}
	// Converted whole, the type would add a status and empty fields that the CRD refuses.
	var manifest map[string]any
	m.failed(edit.Convert(map[string]any{
		"apiVersion": mcp.APIVersion, "kind": mcp.Kind, "metadata": mcp.ObjectMeta,
		"spec": map[string]any{"machineConfigSelector": mcp.Spec.MachineConfigSelector, "nodeSelector": mcp.Spec.NodeSelector},
	}, &manifest))
	m.create(cluster.MachineConfigPools, manifest, "the workers' configuration, plus any for the role infra")
}

// configGate passes once a node runs the configuration of the named MachineConfigPool.
func (b *builder) configGate(n *corev1.Node, name string) Gate {
	state, mcp := pool.ConfigStateOf(n), configPool(b.s, name)
	fix := phrase.Command("oc", "describe", "machineconfigpool", name)
	switch {
	case state.Failed():
		return stuck("node %s cannot take its configuration: %s", n.Name, state.Reason).WithFix(fix)
	case mcp == nil || !state.SettledIn(mcp):
		return waiting("node %s has yet to settle in MachineConfigPool %s", n.Name, name).WithFix(fix)
	}
	return Gate{}
}

// removeConfigPool deletes the MachineConfigPool, if it is ours, once no node runs its configuration. Any sooner, and
// those nodes would be left pointing at a configuration that has been collected.
func (b *builder) removeConfigPool() {
	mcp := configPool(b.s, pool.ConfigPoolName)
	if mcp == nil || !pool.IsCreated(mcp) {
		return
	}
	b.begin(b.phase.Stage, "empty MachineConfigPool "+mcp.Name)
	if slices.ContainsFunc(b.snapshot().Nodes(), func(n *corev1.Node) bool { return pool.Matches(mcp.Spec.NodeSelector, n.Labels) }) {
		b.patch(cluster.MachineConfigPools, mcp, "", "select no node", edit.Change{
			Field: configPoolSelectorAt, Unrecorded: true,
			Value: metav1.LabelSelector{MatchLabels: map[string]string{"infranodes.dev/no-node": ""}},
		})
	}
	after := b.snapshot()
	for _, n := range b.s.Nodes() {
		if state := pool.ConfigStateOf(n); pool.RenderedFor(state.Current, mcp) || pool.RenderedFor(state.Desired, mcp) {
			next := "worker"
			if final := after.Node(n.Name); final != nil && pool.ConfigPoolOf(after, final) != nil {
				next = pool.ConfigPoolOf(after, final).Name
			}
			b.wait(b.configGate(n, next))
		}
	}
	b.begin(b.phase.Stage, "MachineConfigPool "+mcp.Name)
	b.delete(cluster.MachineConfigPools, mcp, "once it has no node")
}

// checkConfigPoolMoves finds what it costs nodes to change MachineConfigPool.
func (b *builder) checkConfigPoolMoves(after *cluster.Snapshot) {
	quiet := 0
	for _, n := range after.Nodes() {
		from, to := configPool(b.s, "worker"), pool.ConfigPoolOf(after, n) // Every machine boots as a worker.
		before := b.s.Node(n.Name)
		if before != nil {
			from = pool.ConfigPoolOf(b.s, before)
		}
		if from == nil || to == nil || from.Name == to.Name {
			continue
		}
		b.phase = b.causeOfMove(n, to)
		lost := kubeletConfigsOnly(b.s, from, to)
		for _, kc := range lost {
			if from.Name == "worker" && b.s.AtLeast(4, 15) {
				b.raise(kubeletConfigLost.On(cluster.RefOf(kc), fmt.Sprintf("It selects MachineConfigPool worker but not %s, so its settings will not apply to the nodes that move there.", to.Name), finding.Advice(

					fmt.Sprintf("Create a KubeletConfig with the same settings whose machineConfigPoolSelector matches pools.operator.machineconfiguration.openshift.io/%s.", to.Name))))
			}
		}
		if before == nil {
			continue
		}
		if reason := b.rebootReason(from, to, len(lost) > 0); reason != "" {
			b.raise(nodeReboot.On(cluster.RefOf(n), fmt.Sprintf("It moves from MachineConfigPool %s to %s, and %s.", from.Name, to.Name, reason), finding.Advice("Make the change in a maintenance window.")))
		} else {
			quiet++
		}
	}
	if quiet > 0 {
		b.note("%s will change MachineConfigPool without a reboot, provided that both pools render the same configuration. "+
			"That is checked again once they are rendered.", phrase.Count(quiet, "node"))
	}
}

// causeOfMove returns the phase that sends a node to another MachineConfigPool.
func (b *builder) causeOfMove(n *corev1.Node, to *mcfgv1.MachineConfigPool) *draft {
	before := b.s.Node(n.Name)
	matchedAlready := before != nil && to.Name != "worker" && pool.Matches(to.Spec.NodeSelector, before.Labels)
	for _, d := range b.drafts {
		if d.Stage == StageNodes || d.Stage == StageConfigPool && matchedAlready {
			return d
		}
	}
	return b.drafts[0]
}

func (b *builder) rebootReason(from, to *mcfgv1.MachineConfigPool, losesKubeletConfig bool) string {
	switch {
	case b.s.Version() != nil && !b.s.AtLeast(4, 7):
		return "before 4.7 that always drains and reboots it"
	case b.s.Version() != nil && !b.s.AtLeast(4, 8):
		return "4.7 always drains it for that"
	case to.Spec.Configuration.Name != "":
		if pool.ConfigHash(to.Spec.Configuration.Name) != pool.ConfigHash(from.Spec.Configuration.Name) {
			return "their configurations differ, so it will be drained and rebooted"
		}
	case losesKubeletConfig && b.s.AtLeast(4, 15), len(kubeletConfigsOnly(b.s, to, from)) > 0, from.Name != "worker":
		return "their settings differ, so it will be drained and rebooted"
	}
	return ""
}

// kubeletConfigsOnly returns the KubeletConfigs of one pool, unless the other has any: the last one replaces them all.
func kubeletConfigsOnly(s *cluster.Snapshot, one, other *mcfgv1.MachineConfigPool) []*mcfgv1.KubeletConfig {
	of := func(mcp *mcfgv1.MachineConfigPool) []*mcfgv1.KubeletConfig {
		return filter.Where(cluster.List[*mcfgv1.KubeletConfig](s, cluster.KubeletConfigs), func(kc *mcfgv1.KubeletConfig) bool {
			return pool.Matches(kc.Spec.MachineConfigPoolSelector, mcp.Labels)
		})
	}
	if len(of(other)) > 0 {
		return nil
	}
	return of(one)
}
