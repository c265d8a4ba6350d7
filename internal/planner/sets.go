package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

var (
	providerAt = edit.At("spec", "template", "spec", "providerSpec", "value")
	replicasAt = edit.At("spec", "replicas")
)

// modelSets works out each set's final template, and the nodes that it is still to bring.
func (m *maker) modelSets() {
	m.sets, m.coming = map[string]*machinev1.MachineSet{}, map[*pool.Pool][]machineset.Model{}
	m.cloneWarnings = map[string][]string{}
	for _, p := range m.layout.Pools {
		for _, set := range p.Sets {
			final, err := m.finalSet(p, set)
			if err != nil {
				m.failed(fmt.Errorf("pool %s: MachineSet %s: %w", p.Name, cmp.Or(set.Existing, set.Source).Name, err))
				return
			}
			m.sets[set.Name] = final
			// During a replacement the set has one machine more, which planReplacements accounts for.
			for range int(set.Replicas) - m.joined(set.Name) {
				m.model(p, set.Name)
			}
		}
	}
	m.noteSetsLeftOut()
	for _, warning := range slices.Sorted(maps.Keys(m.cloneWarnings)) {
		if sets := m.cloneWarnings[warning]; len(sets) == 1 {
			m.note("MachineSet %s is cloned, but %s.", sets[0], warning)
		} else {
			m.note("Each of the MachineSets %s is cloned, but %s.", phrase.List(sets), warning)
		}
	}
}

// noteSetsLeftOut names the administrator's infra MachineSets that stay beside those that the plan creates.
func (m *maker) noteSetsLeftOut() {
	creates := slices.ContainsFunc(m.layout.Pools, func(p *pool.Pool) bool {
		return slices.ContainsFunc(p.Sets, func(set pool.Set) bool { return set.Existing == nil })
	})
	left := filter.Where(m.s.MachineSets(), func(set *machinev1.MachineSet) bool {
		_, infra := set.Spec.Template.Spec.Labels[cluster.InfraRole]
		return infra && !pool.IsMarked(set) && !m.layout.HasSet(set.Name)
	})
	if creates && len(left) > 0 {
		m.note("These infra MachineSets belong to no pool of the layout, and are left as they are: %s. To use them, name them under a pool's machineSets.",
			phrase.List(phrase.Names(left)))
	}
}

func (m *maker) finalSet(p *pool.Pool, set pool.Set) (*machinev1.MachineSet, error) {
	if set.Existing != nil {
		changes, err := m.resizing(p, set.Existing)
		if err != nil {
			return nil, err
		}
		return edited(cluster.MachineSets, set.Existing, changes)
	}
	clone, warnings, err := machineset.Clone(set.Source, machineset.Options{
		Name: set.Name, Replicas: set.Replicas, NodeLabels: p.NodeLabels, Taints: p.Taints, Size: p.Machines.Size,
	})
	if err != nil {
		return nil, err
	}
	for _, warning := range warnings {
		m.cloneWarnings[warning] = filter.AppendNew(m.cloneWarnings[warning], set.Source.Name)
	}
	clone.Annotations = labels.Merge(clone.Annotations, labels.Set{v1alpha1.PoolAnnotation: m.layout.Record.For(p.Name)})
	if m.s.Topology().Service != cluster.ARO || p.IsStorage() {
		return clone, nil
	}
	// Azure waives the fee by this tag, and not by the node's label.
	return edited(cluster.MachineSets, clone, []edit.Change{{Field: providerAt.Child("tags", "node_role"), Value: "infra", Unrecorded: true}})
}

// edited returns a changed copy of an object, without adding a step.
func edited[T cluster.Object](kind cluster.Kind, o T, changes []edit.Change) (T, error) {
	result, err := edit.Apply(o, "", changes)
	if err != nil {
		return o, err
	}
	changed, err := kind.FromMap(result.After)
	typed, _ := changed.(T)
	return typed, err
}

// resizing returns the changes that give a set's template the pool's size. Only the fields of the size are compared, so
// a boot image that the platform has updated is left alone.
func (m *maker) resizing(p *pool.Pool, set *machinev1.MachineSet) ([]edit.Change, error) {
	if p.Machines == nil || machineset.HasSize(set.Spec.Template.Spec.ProviderSpec, p.Machines.Size) {
		return nil, nil
	}
	fields, warnings, err := machineset.Resize(set, p.Machines.Size)
	for _, warning := range warnings {
		m.note("The MachineSets of pool %s are resized, but %s.", p.Name, warning)
	}
	var changes []edit.Change
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		changes = append(changes, edit.Change{Field: providerAt.Child(key), Value: fields[key]})
	}
	return changes, err
}

// joined counts a set's nodes that are past joining.
func (m *maker) joined(set string) int {
	if existing := m.s.MachineSet(set); existing != nil && m.s.Unseen(cluster.Machines, "") != "" {
		return int(pool.Replicas(existing))
	}
	return len(filter.Where(m.s.MachinesOf(set), func(machine *machinev1.Machine) bool {
		n := m.s.NodeOf(machine)
		return n != nil && !m.joining(n)
	}))
}

// model adds a node to those that a pool is to get.
func (m *maker) model(p *pool.Pool, set string) machineset.Model {
	number := 1 + len(filter.Where(m.coming[p], func(model machineset.Model) bool { return model.Node.Annotations[cluster.MachineSetLabel] == set }))
	model := machineset.ModelNode(m.s, m.sets[set], fmt.Sprintf("%s-new-%d", set, number))
	model.Node = p.Final(model.Node)
	model.Node.Annotations = map[string]string{cluster.MachineSetLabel: set}
	if model.SizeUnknown {
		model.Node.Status.Capacity = nil // It is only the sibling's, and the audit would judge it.
		m.raise(machineSizeUnknown.On(cluster.Ref{Kind: "Pool", Name: p.Name}, fmt.Sprintf("The CPUs and memory of %s are not known, so the forecast could not check that the pods have room on the new machines.",
			cmp.Or(machineset.DescribeSize(machineset.SizeOf(m.sets[set])), "its machines")), finding.Advice(

			"Check the size against your provider's list. `oc infra apply --until nodes` creates the machines and moves nothing, and the next plan uses their real size.")))
	}
	m.coming[p] = append(m.coming[p], model)
	return model
}

func (m *maker) addNode(model machineset.Model) {
	m.sim.AddNode(forecast.NewNode{Node: model.Node, CSINode: model.CSINode, TemplateNode: model.TemplateNode, SizeUnknown: model.SizeUnknown})
}

func (m *maker) createSet(set pool.Set) {
	final := m.sets[set.Name]
	manifest, err := machineset.Manifest(final)
	if m.failed(err) {
		return
	}
	summary := phrase.Count(int(set.Replicas), "machine")
	if size := machineset.DescribeSize(machineset.SizeOf(final)); size != "" {
		summary += " of " + size
	}
	if set.Zone != "" {
		summary += " in " + set.Zone
	}
	m.create(cluster.MachineSets, manifest, summary)
}

// growing returns the changes to an existing set's size and, upwards, to its replicas.
func (m *maker) growing(p *pool.Pool, name string) []edit.Change {
	set := p.Sets[slices.IndexFunc(p.Sets, func(set pool.Set) bool { return set.Name == name })]
	changes, err := m.resizing(p, set.Existing)
	m.failed(err)
	if more := set.Replicas - pool.Replicas(set.Existing); more > 0 {
		changes = append(changes, edit.Change{Field: replicasAt, Value: specReplicas(set.Existing) + more})
	}
	return changes
}

// retryFailed deletes Machines that failed at a size which the layout no longer has, so that their set tries again.
func (m *maker) retryFailed(p *pool.Pool, set pool.Set) {
	for _, machine := range m.s.MachinesOf(set.Name) {
		if hasFailed(machine) && machine.Status.NodeRef == nil && isStale(p, machine) {
			m.delete(cluster.Machines, machine, "failed at the old size, and never had a node")
			m.addRemoval(machine, "it failed at the old size, and never had a node")
		}
	}
}

func isStale(p *pool.Pool, machine *machinev1.Machine) bool {
	return p.Machines != nil && !machineset.HasSize(machine.Spec.ProviderSpec, p.Machines.Size)
}

// nodesOf returns a pool's nodes as they will be, those to come included.
func (m *maker) nodesOf(p *pool.Pool) []*corev1.Node {
	var nodes []*corev1.Node
	for _, n := range p.Members {
		switch {
		case m.frozen:
			nodes = append(nodes, n)
		case !m.joining(n):
			nodes = append(nodes, p.Final(n))
		}
	}
	for _, model := range m.coming[p] {
		nodes = append(nodes, model.Node)
	}
	return nodes
}
