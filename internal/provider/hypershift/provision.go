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
		h.usedNames = append(h.usedNames, p.NodePoolNames()...)
		for _, entry := range lists.Filter(p.NodePools, pool.NodePool.StaysInPool) {
			np, err := h.desiredNodePool(p, entry)
			if err != nil {
				return fmt.Errorf("pool %s: %w", p.Name, err)
			}
			if entry.Existing == nil || h.mustWaitFor(p, entry.Existing) {
				h.addPlannedNodes(h.draft.CheckPhase(), p, np)
			}
		}
	}
	return nil
}

// desiredNodePool returns a NodePool with the size at which it will create its missing nodes. It returns an error if the NodePool
// cannot have the pool's size.
func (h *Provider) desiredNodePool(p *pool.Pool, entry pool.NodePool) (*nodepool.NodePool, error) {
	np := cmp.Or(entry.Existing, entry.Source)
	resize, err := np.Resize(p.Machines.Size)
	switch {
	case err != nil:
		return nil, err
	case entry.Existing == nil:
		return h.clone(p, np, entry.Name, &corev1.Node{}, nil, scaleChanges(entry))
	case len(np.Nodes) == 0: // GroupChanges resizes a NodePool without nodes in place.
		return np.Clone(h.snapshot, np.Name, nil, resize...)
	}
	return np, nil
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
	desired := p.DesiredNode(template)
	taints := edit.Change{Field: nodepool.TaintsField}
	if len(desired.Spec.Taints) > 0 {
		taints.Value = desired.Spec.Taints
	}
	// autoRepair is switched on only after the nodes have joined, because it would delete a machine that is slow to join.
	changes = append(changes, taints, edit.Change{Field: nodepool.LabelsField, Value: desired.Labels},
		edit.Change{Field: nodepool.AutoRepairField, Value: false})
	changes = append(changes, scale...)
	annotations = labels.Merge(annotations, labels.Set{v1alpha1.PoolAnnotation: h.record.AnnotationFor(p.Name)})
	np, err := source.Clone(h.snapshot, name, annotations, changes...)
	h.clones[name] = np
	return np, err
}

// scaleChanges returns the changes that set either spec.replicas or spec.autoScaling of a NodePool. They remove the other
// field, because HyperShift refuses a NodePool that has both.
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
	neighbors := np.Neighbors(h.nodePools)
	sameSize := lists.Filter(neighbors, func(n *corev1.Node) bool {
		changes, _ := h.nodePool(n.Labels[cluster.NodePoolLabel]).Resize(np.Size())
		return len(changes) == 0
	})
	joined := lists.Count(np.Nodes, func(n *corev1.Node) bool { return !h.IsJoining(n) })
	for i := joined; i < min(int(np.Replicas()), forecast.MaxReplicas); i++ {
		model := machineset.ModelFromNeighbors(h.snapshot, fmt.Sprintf("%s-new-%d", np.Name, i+1), neighbors, sameSize, np.Size())
		model.Node.Labels = labels.Merge(model.Node.Labels, np.Spec.NodeLabels)
		model.Node.Labels[cluster.NodePoolLabel] = np.Name
		model.Node.Spec.Taints = np.Spec.Taints
		model.Node = p.DesiredNode(model.Node)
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

// GroupChanges returns the changes that scale a NodePool. It also resizes a NodePool that has no node, such as one whose instance
// type does not exist. Resizing any other NodePool would make HyperShift replace its nodes.
func (h *Provider) GroupChanges(p *pool.Pool, group cluster.Object) []edit.Change {
	entry, found := lists.Find(p.NodePools, func(entry pool.NodePool) bool { return entry.Name == group.GetName() })
	if !found || !entry.StaysInPool() {
		return nil
	}
	if len(entry.Existing.Nodes) > 0 {
		return scaleChanges(entry)
	}
	changes, err := entry.Existing.Resize(p.Machines.Size)
	h.draft.Failed(err)
	return append(changes, scaleChanges(entry)...)
}

// Provision plans to create the NodePools that a pool lacks.
func (h *Provider) Provision(ph *draft.Phase, p *pool.Pool) {
	for _, entry := range p.NodePools {
		if entry.Existing == nil {
			createNodePool(ph, h.clones[entry.Name], entry.Zone, "")
		}
	}
	h.removeDeletedNodes(ph)
	// A node that is still joining is among the planned nodes. As it is now it accepts no pods, which would block a resumed run.
	for _, n := range lists.Filter(p.Members, h.IsJoining) {
		ph.Sim.RemoveNode(n.Name)
	}
	for _, n := range h.plannedNodes[p] {
		ph.Sim.AddNode(n)
	}
}

// createNodePool adds the step that creates a NodePool. summarySuffix is appended to the step's summary.
func createNodePool(ph *draft.Phase, np *nodepool.NodePool, zone, summarySuffix string) {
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
	ph.Create(cluster.NodePools, np.Object.Object, summary+summarySuffix)
}
