package pool

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// Scheduler returns the cluster's Scheduler, which holds the default node selector, or nil.
func Scheduler(s *cluster.Snapshot) *configv1.Scheduler {
	return cluster.Get[*configv1.Scheduler](s, cluster.Schedulers, "", "cluster")
}

func isTainted(n *corev1.Node) bool {
	return slices.ContainsFunc(n.Spec.Taints, cluster.IsBlockingTaint)
}

// isAlreadyTainted reports whether every node and template of the pool already has the infra label and some taint.
func (p *Pool) isAlreadyTainted() bool {
	nodes := p.membersAndTemplates()
	return len(nodes) > 0 && !slices.ContainsFunc(p.Sets, func(set Set) bool { return set.Existing == nil }) &&
		!slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return !cluster.HasInfraLabel(n) || !isTainted(n) })
}

// isolatingSelector returns the cluster's default node selector if the administrator isolates the infra nodes with it,
// and otherwise nil. That is so if some infra nodes have no taint, and the selector matches no untainted node of the pools.
func (r *resolver) isolatingSelector(pools []*Pool) labels.Set {
	scheduler := Scheduler(r.s)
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
		admitsApplications := func(n *corev1.Node) bool {
			final := labels.Merge(labels.Merge(labels.Set{cluster.InfraRole: ""}, n.Labels), p.Labels)
			return !isTainted(n) && selector.AsSelectorPreValidated().Matches(final)
		}
		if p.exactTaints || slices.ContainsFunc(slices.Concat(p.Members, p.nextNodes()), admitsApplications) {
			return nil
		}
		inUse = inUse || slices.ContainsFunc(p.Members, func(n *corev1.Node) bool { return cluster.HasInfraLabel(n) && !isTainted(n) })
	}
	if !inUse {
		return nil
	}
	return selector
}

// nextNodes returns a model of the next node of each of the pool's MachineSets. If the layout asks for machines, the
// models have the worker role, which the kubelet gives to every new node.
func (p *Pool) nextNodes() []*corev1.Node {
	var nodes []*corev1.Node
	for _, set := range p.Sets {
		n := cluster.TemplateNode(cmp.Or(set.Existing, set.Source))
		if p.Machines != nil {
			n.Labels = labels.Merge(n.Labels, labels.Set{cluster.WorkerRole: ""})
		}
		nodes = append(nodes, n)
	}
	return nodes
}
