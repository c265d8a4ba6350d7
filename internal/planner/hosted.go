package planner

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/pool"
)

const managementAdvice = "Name the management cluster with --management-kubeconfig or --management-context."

// supportsHosted blocks the plan, and returns false, if the layout asks for something that a hosted cluster does not have.
func supportsHosted(ph *draft.Phase, l *resolvedLayout) bool {
	findingsBefore := len(ph.Findings)
	if ph.Plan.Layout.Isolation == v1alpha1.IsolationNodeSelector {
		ph.Refuse(draft.WholeCluster, finding.Advice("Use isolation: Taint."),
			"The default node selector of a hosted cluster is set in its HostedCluster, not here.")
	}
	for _, p := range l.Pools {
		createFix := createPoolFix(ph.Cluster, p.Name, p.Selector, p.Taints)
		switch {
		case p.MachineConfigPool:
			ph.Refuse(draft.WholeCluster, finding.Advicef("Leave machineConfigPool and workerRole out of pool %s.", p.Name),
				"A hosted cluster has no MachineConfigPools: each NodePool has its own configuration.")
		case !l.externallyManaged && len(p.NodePools) == 0:
			if slices.ContainsFunc(p.Members, func(n *corev1.Node) bool { return !p.HasSelectorLabels(n) || pool.RecordedPoolName(n) != "" }) {
				ph.Report(rule.LabelNotInNodePool.On(cluster.Ref{Kind: "Pool", Name: p.Name}, "The pool's labels and taints are set only on its "+
					"Nodes. A node that replaces one of them, as in an upgrade, is a plain worker.", createFix))
			}
		case !l.externallyManaged:
			// oc-infra manages the pool's NodePools, which give every new node the labels and taints.
		case slices.ContainsFunc(p.Members, func(n *corev1.Node) bool { return !p.HasSelectorLabels(n) }):
			ph.Refuse(draft.WholeCluster, createFix, "The control plane is hosted, so a label set on a node is lost when its NodePool replaces it.")
		case slices.ContainsFunc(p.Members, func(n *corev1.Node) bool { return len(p.MissingTaints(n.Spec.Taints)) > 0 }):
			ph.Note("The nodes of pool %s come from a NodePool and are left as they are. To keep applications off them, add %s to its "+
				"spec.taints. A NodePool taints only new nodes, so also name the existing nodes with --nodes.", p.Name, phrase.Taints(p.Taints))
		}
	}
	return !slices.ContainsFunc(ph.Findings[findingsBefore:], func(f finding.Finding) bool { return f.Severity == finding.Error })
}

// hostedPoolFix says how a hosted cluster can get its first infra nodes.
func hostedPoolFix(s *cluster.Snapshot) finding.Fix {
	fix := createPoolFix(s, pool.DefaultName, labels.Set{cluster.InfraRole: ""}, []corev1.Taint{pool.DefaultTaint})
	if s.Topology().Service == "" {
		fix = finding.Advice(managementAdvice + " oc-infra then creates the NodePools.").Or(fix)
	}
	return fix.Or(finding.Advice("Adopt workers with --nodes. They are infra nodes only until their NodePool replaces them."))
}

// createPoolFix says how to create a NodePool: with rosa on ROSA, and with hcp elsewhere.
func createPoolFix(s *cluster.Snapshot, name string, nodeLabels labels.Set, taints []corev1.Taint) finding.Fix {
	if s.Topology().Service == cluster.ROSA {
		command := []string{"rosa", "create", "machinepool", "--cluster", "CLUSTER", "--name", name, "--replicas", "1",
			"--availability-zone", "ZONE", "--labels", nodeLabels.String()}
		if len(taints) > 0 {
			specs := lists.Map(taints, func(t corev1.Taint) string { return fmt.Sprintf("%s=%s:%s", t.Key, t.Value, t.Effect) })
			command = append(command, "--taints", strings.Join(specs, ","))
		}
		return finding.Advice("Create a machine pool in each zone, each with a name of its own, and then apply again:").Run(command...)
	}
	platform := strings.ToLower(string(s.Platform()))
	if !slices.Contains([]string{"aws", "azure", "kubevirt", "openstack"}, platform) {
		platform = "agent"
	}
	labelsText, _ := json.Marshal(nodeLabels) // Labels and taints always marshal.
	taintsText, _ := json.Marshal(append([]corev1.Taint{}, taints...))
	return finding.Advicef("Have the management cluster's administrator create a NodePool, and then apply again. This command prints "+
		"one, to which they must add spec.nodeLabels `%s` and spec.taints `%s`:", labelsText, taintsText).
		Run("hcp", "create", "nodepool", platform, "--cluster-name", "CLUSTER", "--name", name, "--replicas", "3", "--render")
}
