package pool

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
)

func isTainted(n *corev1.Node) bool {
	return slices.ContainsFunc(n.Spec.Taints, cluster.IsBlockingTaint)
}

// isTaintedByOwner reports whether every node of the pool, present or to come, is a tainted infra node already.
func (p *Pool) isTaintedByOwner() bool {
	nodes := p.membersAndTemplates()
	return len(nodes) > 0 && !slices.ContainsFunc(p.Sets, func(set Set) bool { return set.Existing == nil }) &&
		!slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return !cluster.HasInfraLabel(n) || !isTainted(n) })
}

// isolatingSelector returns the cluster's default node selector if the owner isolates the infra nodes with it: some have
// no taint, and it matches none of those, nor any that the layout adds. Otherwise it returns nil.
func (r *resolver) isolatingSelector(pools []*Pool) labels.Set {
	scheduler := cluster.Get[*configv1.Scheduler](r.s, cluster.Schedulers, "", "cluster")
	if scheduler == nil || r.previous != nil && r.previous.Layout.Isolation != "" {
		return nil
	}
	selector, err := labels.ConvertSelectorToLabelsMap(scheduler.Spec.DefaultNodeSelector)
	if err != nil {
		return nil
	}
	inUse := false
	for _, p := range pools {
		if p.IsStorage() {
			continue
		}
		isOpen := func(n *corev1.Node) bool {
			final := labels.Merge(labels.Merge(labels.Set{cluster.InfraRole: ""}, n.Labels), p.Labels)
			return !isTainted(n) && selector.AsSelectorPreValidated().Matches(final)
		}
		if p.ownTaints || slices.ContainsFunc(slices.Concat(p.Members, p.nextNodes()), isOpen) {
			return nil
		}
		inUse = inUse || slices.ContainsFunc(p.Members, func(n *corev1.Node) bool { return cluster.HasInfraLabel(n) && !isTainted(n) })
	}
	if !inUse {
		return nil
	}
	return selector
}

// nextNodes returns what the templates of the pool's sets make. The kubelet gives the worker role to every new node,
// which counts where the layout is what asks for machines.
func (p *Pool) nextNodes() []*corev1.Node {
	var nodes []*corev1.Node
	for _, set := range p.Sets {
		n := templateNode(cmp.Or(set.Existing, set.Source))
		if p.Machines != nil {
			n.Labels = labels.Merge(n.Labels, labels.Set{cluster.WorkerRole: ""})
		}
		nodes = append(nodes, n)
	}
	return nodes
}
