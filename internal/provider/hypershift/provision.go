package hypershift

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
	"github.com/infranodes/oc-infra/internal/pool/nodepool"
	"github.com/infranodes/oc-infra/internal/provider"
)

// Prepare clones the NodePools that the pools lack, and models the nodes that are yet to join.
func (h *Provider) Prepare(layout pool.Layout) error {
	h.record = layout.Record
	for _, p := range layout.Pools {
		h.names = append(h.names, p.NodePoolNames()...)
		for _, entry := range lists.Filter(p.NodePools, pool.NodePool.Stays) {
			np := cmp.Or(entry.Existing, entry.Source)
			resize, err := np.Resize(p.Machines.Size)
			if err == nil && entry.Existing == nil {
				np, err = h.clone(p, np, entry.Name, &corev1.Node{}, nil, scaleChanges(entry))
			} else if err == nil && len(np.Nodes) == 0 {
				np, err = np.Clone(h.s, np.Name, nil, resize...) // GroupChanges resizes this NodePool.
			}
			if err != nil {
				return fmt.Errorf("pool %s: %w", p.Name, err)
			}
			if entry.Existing == nil || h.isAwaited(p, entry.Existing) {
				h.addPlannedNodes(h.d.Checks(), p, np)
			}
		}
	}
	return nil
}

// clone returns a new NodePool of a pool. Its nodes get the pool's labels and taints, in addition to those of template.
func (h *Provider) clone(
	p *pool.Pool, source *nodepool.NodePool, name string, template *corev1.Node, annotations labels.Set, scale []edit.Change,
) (*nodepool.NodePool, error) {
	if problems := validation.IsDNS1123Label(name); len(problems) > 0 {
		return nil, fmt.Errorf("%s cannot be the name of a NodePool: %s; give the pool a shorter name", name, problems[0])
	}
	changes, err := source.Resize(p.SizeOfClone(source.Name))
	if err != nil {
		return nil, err
	}
	final := p.Final(template)
	taints := edit.Change{Field: nodepool.TaintsField}
	if len(final.Spec.Taints) > 0 {
		taints.Value = final.Spec.Taints
	}
	// autoRepair is switched on only after the nodes have joined, because it would delete a machine that is slow to join.
	changes = append(changes, taints, edit.Change{Field: nodepool.LabelsField, Value: final.Labels},
		edit.Change{Field: nodepool.AutoRepairField, Value: false})
	changes = append(changes, scale...)
	np, err := source.Clone(h.s, name, labels.Merge(annotations, labels.Set{v1alpha1.PoolAnnotation: h.record.For(p.Name)}), changes...)
	h.clones[name] = np
	return np, err
}

// scaleChanges returns the changes that give a NodePool its replicas or its bounds. It may have only one of the two.
func scaleChanges(entry pool.NodePool) []edit.Change {
	replicas := edit.Change{Field: nodepool.ReplicasField, Unrecorded: true}
	bounds := edit.Change{Field: nodepool.AutoScalingField, Unrecorded: true}
	if entry.Max > 0 {
		bounds.Value = nodepool.AutoScaling{Min: entry.Nodes, Max: entry.Max}
	} else {
		replicas.Value = entry.Nodes
	}
	return []edit.Change{replicas, bounds}
}

// addPlannedNodes models the nodes that a NodePool is yet to get, and adds them to the pool's planned nodes.
func (h *Provider) addPlannedNodes(ph *draft.Phase, p *pool.Pool, np *nodepool.NodePool) (nodes []forecast.NewNode) {
	for i := lists.Count(np.Nodes, func(n *corev1.Node) bool { return !h.IsJoining(n) }); i < min(int(np.Replicas()), forecast.MaxReplicas); i++ {
		neighbors := np.Neighbors(h.all)
		sameSize := lists.Filter(neighbors, func(n *corev1.Node) bool {
			changes, _ := h.named(n.Labels[cluster.NodePoolLabel]).Resize(np.Size())
			return len(changes) == 0
		})
		model := machineset.ModelLike(h.s, fmt.Sprintf("%s-new-%d", np.Name, i+1), neighbors, sameSize, np.Size())
		model.Node.Labels = labels.Merge(labels.Merge(model.Node.Labels, np.Spec.NodeLabels), labels.Set{cluster.NodePoolLabel: np.Name})
		model.Node.Spec.Taints = np.Spec.Taints
		model.Node = p.Final(model.Node)
		if model.SizeUnknown {
			provider.ReportSizeUnknown(ph, p, model.Node, machineset.DescribeSize(np.Size()))
		}
		nodes = append(nodes, forecast.NewNode{
			Node: model.Node, CSINode: model.CSINode, TemplateNode: model.TemplateNode, SizeUnknown: model.SizeUnknown,
		})
	}
	h.plannedNodes[p] = append(h.plannedNodes[p], nodes...)
	return nodes
}

// PlannedNodes implements provider.Provider.
func (h *Provider) PlannedNodes(p *pool.Pool) []*corev1.Node {
	return lists.Map(h.plannedNodes[p], func(n forecast.NewNode) *corev1.Node { return n.Node })
}

// GroupChanges scales a NodePool. It resizes only one that has no node to lose, such as one whose instance type does not exist.
func (h *Provider) GroupChanges(p *pool.Pool, group cluster.Object) []edit.Change {
	entry, found := lists.Find(p.NodePools, func(entry pool.NodePool) bool { return entry.Name == group.GetName() })
	if !found || !entry.Stays() {
		return nil
	}
	if len(entry.Existing.Nodes) > 0 {
		return scaleChanges(entry)
	}
	changes, err := entry.Existing.Resize(p.Machines.Size)
	h.d.Failed(err)
	return append(changes, scaleChanges(entry)...)
}

// Provision plans to create the NodePools that a pool lacks.
func (h *Provider) Provision(ph *draft.Phase, p *pool.Pool) {
	for _, entry := range p.NodePools {
		if entry.Existing == nil {
			create(ph, h.clones[entry.Name], entry.Zone, "")
		}
	}
	h.removeDeletedNodes(ph)
	// A node that is still joining is one of the planned nodes. Forecasting it as it is would block a resumed run.
	for _, n := range lists.Filter(p.Members, h.IsJoining) {
		ph.Sim.RemoveNode(n.Name)
	}
	for _, n := range h.plannedNodes[p] {
		ph.Sim.AddNode(n)
	}
}

func create(ph *draft.Phase, np *nodepool.NodePool, zone, purpose string) {
	summary := phrase.Count(int(np.Replicas()), "machine")
	if bounds := np.Spec.AutoScaling; bounds != nil && bounds.Max > bounds.Min {
		summary = fmt.Sprintf("%d to %d machines", bounds.Min, bounds.Max)
	}
	if size := machineset.DescribeSize(np.Size()); size != "" {
		summary += " of " + size
	}
	if zone != "" {
		summary += " in " + zone
	}
	ph.Create(cluster.NodePools, np.Object.Object, summary+purpose)
}
