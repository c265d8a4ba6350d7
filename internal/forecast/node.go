package forecast

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
)

// sameNode is a topology key under which every node is a domain of its own.
const sameNode = ""

type node struct {
	*corev1.Node
	// id indexes tables that have an entry per node.
	id int
	// planned is set for a node from AddNode.
	planned, sizeUnknown bool
	// barriers are the taints that the scheduler enforces.
	barriers    []corev1.Taint
	allocatable amounts
	pods        []*pod
	// requested is nil until used is called, which spares adding up the nodes that no pod is meant for.
	requested amounts
}

func (sim *Simulation) setNode(obj *corev1.Node) *node {
	sim.history.forget()
	n := sim.nodeByName[obj.Name]
	if n == nil {
		n = &node{id: sim.nodeIDs}
		sim.nodeIDs++
		sim.nodes = append(sim.nodes, n)
		sim.nodeByName[obj.Name] = n
	}
	n.Node, n.barriers, n.allocatable = obj, barriers(obj), sim.resources.amounts(obj.Status.Allocatable)
	return n
}

// barriers includes the taints that the node controller derives from a cordon and from readiness, as input may lack them.
func barriers(n *corev1.Node) []corev1.Taint {
	taints := filter.Where(n.Spec.Taints, func(t corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule })
	derive := func(key string) {
		taints = filter.AppendNew(taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	}
	if n.Spec.Unschedulable {
		derive(corev1.TaintNodeUnschedulable)
	}
	for _, c := range n.Status.Conditions {
		switch {
		case c.Type == corev1.NodeReady && c.Status == corev1.ConditionFalse:
			derive(corev1.TaintNodeNotReady)
		case c.Type == corev1.NodeReady && c.Status == corev1.ConditionUnknown:
			derive(corev1.TaintNodeUnreachable)
		}
	}
	return taints
}

// bars returns the taints that keep a pod off the node, passing ones included.
func (n *node) bars(p *pod) []corev1.Taint {
	return filter.Where(n.barriers, func(t corev1.Taint) bool { return !cluster.Tolerates(p.Spec.Tolerations, t) })
}

// expels reports whether a running pod with these tolerations would be thrown off the node.
func (n *node) expels(tolerations []corev1.Toleration) bool {
	return slices.ContainsFunc(cluster.Untolerated(n.Spec.Taints, tolerations), isNoExecute)
}

func isNoExecute(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectNoExecute }

// domain returns the node's value for a topology key.
func (n *node) domain(key string) (string, bool) {
	if key == sameNode {
		return n.Name, true
	}
	value, ok := n.Labels[key]
	return value, ok
}

// gaLabels gives the successor of each label that volumes from in-tree drivers still name.
var gaLabels = map[string]string{
	corev1.LabelFailureDomainBetaZone:   corev1.LabelTopologyZone,
	corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
}

// volumeLabels returns the node's labels as a volume's node affinity sees them after CSI migration.
func (n *node) volumeLabels() labels.Set {
	set := labels.Set{}
	for beta, ga := range gaLabels {
		if value, ok := n.Labels[ga]; ok {
			set[beta] = value
		}
	}
	maps.Copy(set, n.Labels)
	return set
}
