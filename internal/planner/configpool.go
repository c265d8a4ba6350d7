package planner

import (
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
)

var configPoolSelectorField = edit.At("spec", "nodeSelector")

func describeConfigPool(name string) finding.Fix {
	return finding.Command("oc", "describe", "machineconfigpool", name)
}

// planConfigPool plans the MachineConfigPool that the pools ask for. Its gate holds back the nodes stage until it is rendered.
func planConfigPool(d *draft.Draft, in *inputs) {
	for _, p := range lists.Filter(in.layout.Pools, func(p *pool.Pool) bool { return len(p.ConfigPools) > 0 }) {
		useExistingConfigPools(d, p, in.layout.desiredNodes(p))
	}
	wanted := in.layout.ConfigPool()
	if wanted == nil {
		return
	}
	ph := d.BeginPhase(plan.StageConfigPool, plan.RenderConfigPool, wanted.Name)
	existing := pool.ConfigPool(d.Cluster, wanted.Name)
	if existing == nil {
		createConfigPool(ph, wanted)
		if ph.HasSteps() {
			keepKubeletConfig(ph, in, wanted)
		}
		return
	}
	if pool.IsCreated(existing) {
		ph.Patch(cluster.MachineConfigPools, existing, "", "select the pools' nodes",
			edit.Change{Field: configPoolSelectorField, Value: wanted.Spec.NodeSelector, Unrecorded: true})
		keepKubeletConfig(ph, in, existing)
	}
	for _, p := range lists.Filter(in.layout.Pools, func(p *pool.Pool) bool { return p.MachineConfigPool && len(p.ConfigPools) == 0 }) {
		for _, n := range in.layout.desiredNodes(p) {
			d.Affected.Insert(cluster.RefOf(n))
			if !pool.SelectorMatches(draft.Latest(d, existing).Spec.NodeSelector, n.Labels) {
				ph.Refuse(cluster.RefOf(wanted), selectPoolFix(p), "The MachineConfigPool exists already, and would not select node %s.", n.Name)
			}
		}
	}
	ph.Wait(renderedGate(existing))
}

func selectPoolFix(p *pool.Pool) finding.Fix {
	return finding.Advicef("Have its nodeSelector match %s, or give pool %s the labels that it selects.", p.Selector, p.Name)
}

// useExistingConfigPools plans for a pool that uses MachineConfigPools which the administrator made. It waits until they are
// rendered, and checks that they select all the pool's nodes.
func useExistingConfigPools(d *draft.Draft, p *pool.Pool, nodes []*corev1.Node) {
	var ph *draft.Phase
	for _, name := range p.ConfigPools {
		ph = d.BeginPhase(plan.StageConfigPool, plan.UseConfigPool, name)
		ph.Wait(renderedGate(pool.ConfigPool(d.Cluster, name)))
		d.Note("Pool %s uses MachineConfigPool %s, which exists already. It is left as it is.", p.Name, name)
	}
	var unselected []string
	for _, n := range nodes {
		d.Affected.Insert(cluster.RefOf(n))
		if len(pool.CustomConfigPools(d.Cluster, n.Labels)) == 0 {
			unselected = append(unselected, n.Name)
		}
	}
	if len(unselected) > 0 {
		ph.Refuse(cluster.MachineConfigPools.Ref("", p.ConfigPools[0]), selectPoolFix(p),
			"The MachineConfigPool selects some nodes of pool %s, but would not select %s. A second one would overlap with it.",
			p.Name, phrase.ShortList(unselected))
	}
}

func createConfigPool(ph *draft.Phase, mcp *mcfgv1.MachineConfigPool) {
	if reason := ph.WhyIncomplete("", cluster.MachineConfigPools); reason != "" {
		ph.Refuse(cluster.RefOf(mcp), finding.Advice("Plan against the cluster itself, or a full must-gather."),
			"The MachineConfigPool may exist already: %s", reason)
		return
	}
	// Converting the whole Go type would add a status and empty fields that the CRD refuses.
	var manifest map[string]any
	ph.Failed(edit.Convert(map[string]any{
		"apiVersion": mcp.APIVersion, "kind": mcp.Kind, "metadata": mcp.ObjectMeta,
		"spec": map[string]any{"machineConfigSelector": mcp.Spec.MachineConfigSelector, "nodeSelector": mcp.Spec.NodeSelector},
	}, &manifest))
	ph.Create(cluster.MachineConfigPools, manifest, "the workers' configuration, plus any for the role infra")
}

// renderedGate passes once the Machine Config Operator has rendered a configuration for a MachineConfigPool.
func renderedGate(mcp *mcfgv1.MachineConfigPool) plan.Gate {
	if name := mcp.Spec.Configuration.Name; name != "" {
		return plan.Gate{Message: "rendered as " + name}
	}
	if reason := pool.WhyDegraded(mcp); reason != "" {
		return plan.ConfigDegraded.Gate(describeConfigPool(mcp.Name), "MachineConfigPool %s cannot be rendered: %s", mcp.Name, reason)
	}
	return plan.ConfigPending.Gate(finding.Command("oc", "get", "clusteroperator", "machine-config"), "MachineConfigPool %s is not rendered yet", mcp.Name)
}

// nodeConfigGate passes once a node runs the configuration of the named MachineConfigPool.
func nodeConfigGate(s *cluster.Snapshot, n *corev1.Node, name string) plan.Gate {
	state := pool.ConfigStateOf(n)
	mcp := pool.ConfigPool(s, name)
	switch {
	case state.Failed():
		return plan.ConfigDegraded.Gate(describeConfigPool(name), "node %s cannot apply its configuration: %s", n.Name, state.Reason)
	case mcp == nil || !state.IsUpdatedTo(mcp):
		return plan.ConfigPending.Gate(describeConfigPool(name), "node %s does not run the configuration of MachineConfigPool %s yet", n.Name, name)
	}
	return plan.Gate{}
}

// removeConfigPool plans to delete the MachineConfigPool that oc-infra created, once no node runs its configuration. Deleting it
// sooner would leave those nodes with a rendered configuration that has been garbage-collected.
func removeConfigPool(d *draft.Draft, stage plan.Stage) {
	mcp := pool.ConfigPool(d.Cluster, pool.ConfigPoolName)
	if mcp == nil {
		removeKubeletCopy(d, stage)
		return
	}
	if !pool.IsCreated(mcp) {
		return
	}
	ph := d.BeginPhase(stage, plan.EmptyConfigPool, mcp.Name)
	if slices.ContainsFunc(d.Predicted().Nodes(), func(n *corev1.Node) bool { return pool.SelectorMatches(mcp.Spec.NodeSelector, n.Labels) }) {
		// No node has this label, so the Machine Config Operator moves the nodes back to their other MachineConfigPool.
		ph.Patch(cluster.MachineConfigPools, mcp, "", "select no node", edit.Change{
			Field: configPoolSelectorField, Unrecorded: true,
			Value: metav1.LabelSelector{MatchLabels: map[string]string{"infranodes.dev/no-node": ""}},
		})
	}
	after := d.Predicted()
	for _, n := range d.Cluster.Nodes() {
		if state := pool.ConfigStateOf(n); pool.RenderedFor(state.Current, mcp) || pool.RenderedFor(state.Desired, mcp) {
			next := "worker"
			if nodeAfter := after.Node(n.Name); nodeAfter != nil && pool.ConfigPoolOf(after, nodeAfter) != nil {
				next = pool.ConfigPoolOf(after, nodeAfter).Name
			}
			ph.Wait(nodeConfigGate(d.Cluster, n, next))
		}
	}
	removeKubeletCopy(d, stage)
	d.BeginPhase(stage, plan.DeleteConfigPool, mcp.Name).Delete(cluster.MachineConfigPools, mcp, "once it has no node")
}
