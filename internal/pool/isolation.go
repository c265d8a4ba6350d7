package pool

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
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
	createsSets := slices.ContainsFunc(p.Sets, func(set Set) bool { return set.Existing == nil })
	lacksLabelOrTaint := func(n *corev1.Node) bool { return !cluster.HasInfraLabel(n) || !isTainted(n) }
	return len(nodes) > 0 && !createsSets && !slices.ContainsFunc(nodes, lacksLabelOrTaint)
}

// isolatingSelector returns the cluster's default node selector if the administrator keeps applications off the infra nodes
// with it, and otherwise nil. It assumes so if some infra node has no taint, and the selector matches none of the pools'
// untainted nodes.
func (r *resolver) isolatingSelector() labels.Set {
	scheduler := Scheduler(r.snapshot)
	if scheduler == nil || r.previous != nil && r.previous.Layout.Isolation != "" {
		return nil
	}
	selector, err := labels.ConvertSelectorToLabelsMap(scheduler.Spec.DefaultNodeSelector)
	if err != nil {
		return nil
	}
	hasUntaintedInfraNode := false
	for _, p := range r.pools {
		if p.IsStorage() {
			continue
		}
		admitsApplications := func(n *corev1.Node) bool {
			nodeLabels := labels.Merge(labels.Merge(labels.Set{cluster.InfraRole: ""}, n.Labels), p.Labels)
			return !isTainted(n) && selector.AsSelectorPreValidated().Matches(nodeLabels)
		}
		if p.exactTaints || slices.ContainsFunc(slices.Concat(p.Members, p.nextNodes()), admitsApplications) {
			return nil
		}
		if slices.ContainsFunc(p.Members, func(n *corev1.Node) bool { return cluster.HasInfraLabel(n) && !isTainted(n) }) {
			hasUntaintedInfraNode = true
		}
	}
	if !hasUntaintedInfraNode {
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

// chooseTaints fills in a pool's taints if the layout gives none. It reports whether the taints are inherited, which means
// that the pool's nodes had them before oc-infra first ran.
func (r *resolver) chooseTaints(p *Pool, isolation v1alpha1.Isolation) (inherited bool) {
	recordedTaints := r.previous.entry(p.Name).Taints
	wasInherited := r.previous != nil && slices.Contains(r.previous.InheritedTaints, p.Name)
	switch {
	case p.IsStorage():
		p.Taints = WithTaints(p.Taints, []corev1.Taint{StorageTaint})
		p.exactTaints = true
		return false
	case isolation == "": // The administrator's default node selector isolates the pool.
		p.keepsTaints = true
		return false
	case isolation != v1alpha1.IsolationTaint:
		return false
	case p.exactTaints:
		// A layout that only repeats the inherited taints or the default taint means the same as a layout without taints.
		inherited = wasInherited && slices.Equal(recordedTaints, p.Taints)
		p.exactTaints = !inherited && !slices.Equal(p.Taints, []corev1.Taint{DefaultTaint})
		return inherited
	case wasInherited && len(recordedTaints) > 0:
		p.Taints = recordedTaints
		return true
	case recordedTaints == nil:
		// Taints are inherited only while none are recorded. Afterwards, a taint on a node may be one that oc-infra added.
		p.Taints = sharedTaints(p.representativeNodes())
		if len(p.Taints) > 0 {
			return true
		}
		if p.isAlreadyTainted() {
			p.keepsTaints = true
			return true
		}
	}
	p.Taints = []corev1.Taint{DefaultTaint}
	return false
}

// sharedTaints returns the isolating taints that all of the nodes have, provided that they are infra nodes already.
func sharedTaints(nodes []*corev1.Node) []corev1.Taint {
	if len(nodes) == 0 {
		return nil
	}
	var shared []corev1.Taint
	for _, t := range nodes[0].Spec.Taints {
		lacks := func(n *corev1.Node) bool { return !cluster.HasInfraLabel(n) || !HasTaint(n.Spec.Taints, t) }
		if cluster.IsBlockingTaint(t) && !slices.ContainsFunc(nodes, lacks) {
			shared = append(shared, withoutTime(t))
		}
	}
	return shared
}
