package machineapi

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
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
	"github.com/infranodes/oc-infra/internal/provider"
)

var (
	providerSpecField = edit.At("spec", "template", "spec", "providerSpec", "value")
	replicasField     = edit.At("spec", "replicas")
)

// Prepare works out the desired template of each MachineSet of the pools, and models the nodes that each is yet to create.
func (m *Provider) Prepare(layout pool.Layout) error {
	cloneWarnings := map[string][]string{}
	for _, p := range layout.Pools {
		for _, set := range p.Sets {
			desired, warnings, err := m.desiredSet(p, set, layout.Record)
			if err != nil {
				return fmt.Errorf("pool %s: MachineSet %s: %w", p.Name, cmp.Or(set.Existing, set.Source).Name, err)
			}
			for _, warning := range warnings {
				cloneWarnings[warning] = lists.AppendUnique(cloneWarnings[warning], set.Source.Name)
			}
			m.desiredSets[set.Name] = desired
			for range m.countNodesToCome(p, set) {
				m.addPlannedNode(m.draft.CheckPhase(), p, set.Name)
			}
		}
	}
	noteUnusedSets(m.draft, layout)
	provider.NoteClusterAPINodes(m.draft, layout)
	for _, warning := range slices.Sorted(maps.Keys(cloneWarnings)) {
		m.draft.Note("The plan clones %s, and %s.", phrase.List(cloneWarnings[warning]), warning)
	}
	checkMachinesWereRead(m.draft, layout)
	return nil
}

// countNodesToCome counts the nodes that a MachineSet is still expected to get. It does not count the extra node of a
// replacement, which Replace models.
func (m *Provider) countNodesToCome(p *pool.Pool, set pool.Set) int {
	stuck := lists.Count(m.snapshot.MachinesOf(set.Name), func(machine *machinev1.Machine) bool {
		return set.Existing != nil && m.snapshot.NodeOf(machine) == nil && m.canSkipWaitingFor(p, set.Existing, machine)
	})
	return max(0, int(set.Replicas)-m.countJoinedNodes(set.Name)-stuck)
}

// noteUnusedSets names the administrator's infra MachineSets that belong to no pool, if the plan creates new MachineSets.
func noteUnusedSets(d *draft.Draft, layout pool.Layout) {
	createsSets := slices.ContainsFunc(layout.Pools, func(p *pool.Pool) bool { return len(p.ExistingGroups()) < len(p.Sets) })
	unused := lists.Filter(d.Cluster.MachineSets(), func(set *machinev1.MachineSet) bool {
		_, infra := set.Spec.Template.Spec.Labels[cluster.InfraRole]
		return infra && !pool.HasOwnMetadata(set) && !layout.HasGroup(set.Name)
	})
	if createsSets && len(unused) > 0 {
		d.Note("These infra MachineSets belong to no pool of the layout, and are left as they are: %s. "+
			"To use them, name them under a pool's machineSets.", phrase.List(phrase.Names(unused)))
	}
}

// checkMachinesWereRead blocks a plan for a live cluster whose Machines cannot be read, because the run could not wait for them.
func checkMachinesWereRead(d *draft.Draft, layout pool.Layout) {
	reason := d.WhyIncomplete("", cluster.Machines)
	for _, p := range layout.Pools {
		switch {
		case reason == "" || len(p.Sets) == 0:
		case d.Cluster.Origin().Live:
			d.CheckPhase().Refuse(draft.WholeCluster, d.AccessFix("machines"), "Pool %s has MachineSets, and their Machines cannot be read: %s", p.Name, reason)
		case p.Machines != nil && len(p.ExistingGroups()) > 0:
			d.MarkUnchecked(fmt.Sprintf("machines of pool %s that have another size would be replaced, and %s", p.Name, reason), rule.MachinesRemoved)
		}
	}
}

// desiredSet returns a MachineSet with the template that it will have, and the warnings about cloning it.
func (m *Provider) desiredSet(p *pool.Pool, set pool.Set, record pool.Record) (*machinev1.MachineSet, []string, error) {
	if set.Existing != nil {
		changes, err := m.resizeChanges(p, set.Existing)
		if err != nil {
			return nil, nil, err
		}
		resized, err := withChanges(set.Existing, changes...)
		return resized, nil, err
	}
	clone, warnings, err := machineset.Clone(set.Source, machineset.Options{
		Name: set.Name, Replicas: set.Replicas, NodeLabels: p.NodeLabels, Taints: p.Taints, Size: p.SizeOfClone(set.Source.Name),
	})
	if err != nil {
		return nil, nil, err
	}
	clone.Annotations = labels.Merge(clone.Annotations, labels.Set{v1alpha1.PoolAnnotation: record.AnnotationFor(p.Name)})
	if set.Bounds != nil {
		const resized = false // A new MachineSet has no annotations of an earlier size.
		clone, err = withChanges(clone, autoscaleChanges(m.draft, clone, set.Bounds, resized)...)
		if err != nil {
			return nil, nil, err
		}
	}
	if m.snapshot.Topology().Service == cluster.ARO && !p.IsStorage() {
		// Azure Red Hat OpenShift waives the subscription fee for VMs with this tag, and ignores the node's label.
		clone, err = withChanges(clone, edit.Change{Field: providerSpecField.Child("tags", "node_role"), Value: "infra", Unrecorded: true})
	}
	return clone, warnings, err
}

// withChanges returns a changed copy of a MachineSet.
func withChanges(set *machinev1.MachineSet, changes ...edit.Change) (*machinev1.MachineSet, error) {
	result, err := edit.Apply(set, "", changes)
	if err != nil {
		return nil, err
	}
	changed, err := cluster.MachineSets.FromMap(result.After)
	set, _ = changed.(*machinev1.MachineSet)
	return set, err
}

// resizeChanges returns the changes that give a MachineSet's template the pool's size. It compares only the fields of the size,
// so it does not undo an update of the boot image.
func (m *Provider) resizeChanges(p *pool.Pool, set *machinev1.MachineSet) ([]edit.Change, error) {
	if hasPoolSize(p, set.Spec.Template.Spec) {
		return nil, nil
	}
	fields, warnings, err := machineset.Resize(set, p.Machines.Size)
	for _, warning := range warnings {
		m.draft.Note("The MachineSets of pool %s are resized, but %s.", p.Name, warning)
	}
	var changes []edit.Change
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		changes = append(changes, edit.Change{Field: providerSpecField.Child(key), Value: fields[key]})
	}
	return changes, err
}

// hasPoolSize reports whether a Machine or a template has the size that a pool asks for. The pool may be nil.
func hasPoolSize(p *pool.Pool, spec machinev1.MachineSpec) bool {
	return p == nil || p.Machines == nil || machineset.HasSize(spec.ProviderSpec, p.Machines.Size)
}

// countJoinedNodes counts the nodes of a MachineSet that have finished joining the cluster. If the Machines were not read, it assumes
// that every replica has a node.
func (m *Provider) countJoinedNodes(set string) int {
	if existing := m.snapshot.MachineSet(set); existing != nil && m.snapshot.WhyIncomplete(cluster.Machines, "") != "" {
		return int(pool.Replicas(existing))
	}
	return len(slices.DeleteFunc(m.snapshot.NodesOf(m.snapshot.MachinesOf(set)...), m.IsJoining))
}

// addPlannedNode models one more node of a MachineSet, and adds it to the pool's planned nodes.
func (m *Provider) addPlannedNode(ph *draft.Phase, p *pool.Pool, set string) forecast.NewNode {
	earlier := lists.Filter(m.plannedNodes[p], func(n forecast.NewNode) bool {
		return n.Node.Annotations[cluster.MachineSetLabel] == set
	})
	model := machineset.ModelNode(m.snapshot, m.desiredSets[set], fmt.Sprintf("%s-new-%d", set, len(earlier)+1))
	model.Node = p.DesiredNode(model.Node)
	model.Node.Annotations = map[string]string{cluster.MachineSetLabel: set}
	if model.SizeUnknown {
		provider.ReportSizeUnknown(ph, p, model.Node, machineset.DescribeSize(machineset.SizeOf(m.desiredSets[set])))
	}
	n := forecast.NewNode{Node: model.Node, CSINode: model.CSINode, TemplateNode: model.TemplateNode, SizeUnknown: model.SizeUnknown}
	m.plannedNodes[p] = append(m.plannedNodes[p], n)
	return n
}

// PlannedNodes implements provider.Provider.
func (m *Provider) PlannedNodes(p *pool.Pool) []*corev1.Node {
	return lists.Map(m.plannedNodes[p], func(n forecast.NewNode) *corev1.Node { return n.Node })
}

// GroupChanges returns the changes that give a MachineSet the pool's size and its bounds, and raise its replicas.
func (m *Provider) GroupChanges(p *pool.Pool, group cluster.Object) []edit.Change {
	set := p.Sets[slices.IndexFunc(p.Sets, func(set pool.Set) bool { return set.Name == group.GetName() })]
	changes, err := m.resizeChanges(p, set.Existing)
	m.draft.Failed(err)
	resized := len(changes) > 0
	changes = append(changes, autoscaleChanges(m.draft, m.desiredSets[set.Name], set.Bounds, resized)...)
	if added := set.Replicas - pool.Replicas(set.Existing); added > 0 {
		changes = append(changes, edit.Change{Field: replicasField, Value: specReplicas(set.Existing) + added})
	}
	return changes
}

// Provision plans to create the MachineSets that a pool lacks. It also plans to delete the Machines that failed at a size which
// the layout no longer has, so that their MachineSet tries again.
func (m *Provider) Provision(ph *draft.Phase, p *pool.Pool) {
	for _, set := range p.Sets {
		if set.Existing == nil {
			createSet(ph, set, m.desiredSets[set.Name])
			continue
		}
		for _, machine := range m.snapshot.MachinesOf(set.Name) {
			if health.HasFailed(machine) && machine.Status.NodeRef == nil && !hasPoolSize(p, machine.Spec) {
				ph.Delete(cluster.Machines, machine, "failed at the old size, and never had a node")
				addRemoval(ph, machine, "it failed at the old size, and never had a node")
			}
		}
	}
	updateAutoscalers(ph, p)
	// A node that is still joining is among the planned nodes. As it is now it accepts no pods, which would block a resumed run.
	for _, n := range lists.Filter(p.Members, m.IsJoining) {
		ph.Sim.RemoveNode(n.Name)
	}
	for _, n := range m.plannedNodes[p] {
		ph.Sim.AddNode(n)
	}
}

func createSet(ph *draft.Phase, set pool.Set, desired *machinev1.MachineSet) {
	summary := phrase.Count(int(set.Replicas), "machine")
	if size := machineset.DescribeSize(machineset.SizeOf(desired)); size != "" {
		summary += " of " + size
	}
	if set.Zone != "" {
		summary += " in " + set.Zone
	}
	if manifest, err := machineset.Manifest(desired); !ph.Failed(err) {
		ph.Create(cluster.MachineSets, manifest, summary)
	}
}
