// Package machineapi is the Provider for clusters whose nodes come from the MachineSets of OpenShift's Machine API.
package machineapi

import (
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/provider"
)

// Provider implements provider.Provider.
type Provider struct {
	draft    *draft.Draft
	snapshot *cluster.Snapshot
	drainer  provider.Drainer
	// desiredSets holds each MachineSet of the pools by name, with the template that it will have once the plan is applied.
	desiredSets map[string]*machinev1.MachineSet
	// plannedNodes holds the nodes that each pool is yet to get.
	plannedNodes map[*pool.Pool][]forecast.NewNode
}

// New returns a Provider that adds its steps to a draft.
func New(d *draft.Draft, drainer provider.Drainer) *Provider {
	return &Provider{
		draft: d, snapshot: d.Cluster, drainer: drainer,
		desiredSets: map[string]*machinev1.MachineSet{}, plannedNodes: map[*pool.Pool][]forecast.NewNode{},
	}
}

// IsInUse reports whether the cluster has any object of the Machine API.
func IsInUse(s *cluster.Snapshot) bool {
	return len(s.Objects(cluster.MachineSets))+len(s.Objects(cluster.Machines))+len(s.Objects(cluster.MachineHealthChecks)) > 0
}

// Groups returns the MachineSets.
func (m *Provider) Groups() []cluster.Object { return m.snapshot.Objects(cluster.MachineSets) }

// NodesOf returns the nodes of MachineSets.
func (m *Provider) NodesOf(sets ...cluster.Object) []*corev1.Node {
	var nodes []*corev1.Node
	for _, set := range sets {
		nodes = append(nodes, m.snapshot.NodesOf(m.snapshot.MachinesOf(set.GetName())...)...)
	}
	return nodes
}

// Targets returns the Nodes, then the Machines of the Nodes and of the MachineSets, and then the MachineSets.
func (m *Provider) Targets(nodes []*corev1.Node, sets []cluster.Object) []provider.Target {
	var targets []provider.Target
	var machines []*machinev1.Machine
	for _, n := range nodes {
		t := provider.NodeTarget(draft.Latest(m.draft, n))
		if machine := m.snapshot.MachineOf(n); machine != nil {
			t.InheritedLabels = machine.Spec.Labels
			t.InheritedTaints = machine.Spec.Taints
			t.Group = m.setOf(machine)
			if machine.DeletionTimestamp == nil {
				machines = append(machines, machine)
			}
		}
		targets = append(targets, t)
	}
	for _, set := range sets {
		machines = lists.AppendUnique(machines, m.snapshot.MachinesOf(set.GetName())...)
	}
	for _, machine := range machines {
		machine = draft.Latest(m.draft, machine)
		t := specTarget(provider.MachineLevel, cluster.Machines, machine, &machine.Spec, edit.At("spec"))
		t.Nodes = m.snapshot.NodesOf(machine)
		t.Group = m.setOf(machine)
		targets = append(targets, t)
	}
	for _, set := range asSets(sets) {
		set = draft.Latest(m.draft, set)
		t := specTarget(provider.GroupLevel, cluster.MachineSets, set, &set.Spec.Template.Spec, edit.At("spec", "template", "spec"))
		t.Nodes = m.NodesOf(set)
		targets = append(targets, t)
	}
	return targets
}

// specTarget returns the Target of a Machine or MachineSet whose MachineSpec is at specField.
func specTarget(level provider.Level, kind cluster.Kind, o cluster.Object, spec *machinev1.MachineSpec, specField edit.Field) provider.Target {
	return provider.Target{
		Level: level, Kind: kind, Object: o, Labels: spec.Labels, Taints: spec.Taints,
		LabelsField: specField.Child("metadata", "labels"), TaintsField: specField.Child("taints"),
	}
}

func (m *Provider) setOf(machine *machinev1.Machine) cluster.Object {
	return m.snapshot.Get(cluster.MachineSets.Ref(cluster.MachineNamespace, cluster.MachineSetName(machine)))
}

func asSets(groups []cluster.Object) []*machinev1.MachineSet {
	sets := make([]*machinev1.MachineSet, len(groups))
	for i, group := range groups {
		sets[i], _ = group.(*machinev1.MachineSet) // Every node group of this provider is a MachineSet.
	}
	return sets
}

// IsBeingRemoved reports whether a node's Machine is being deleted, or is the one that its MachineSet is about to delete.
func (m *Provider) IsBeingRemoved(n *corev1.Node) bool {
	machine := m.snapshot.MachineOf(n)
	return machine != nil && (machine.DeletionTimestamp != nil || isSurplus(m.snapshot, machine))
}

// isSurplus reports whether a Machine has the delete-machine annotation, and its MachineSet has been scaled down.
func isSurplus(s *cluster.Snapshot, machine *machinev1.Machine) bool {
	set := s.MachineSet(cluster.MachineSetName(machine))
	return set != nil && deleteAnnotationOf(machine) != "" && len(s.MachinesOf(set.Name)) > int(specReplicas(set))
}

// specReplicas returns a MachineSet's current spec.replicas, including the extra replica that it has during a replacement.
// pool.Replicas is the current number without that extra replica, and pool.Set.Replicas is the number that the layout wants.
func specReplicas(set *machinev1.MachineSet) int32 { return max(0, ptr.Deref(set.Spec.Replicas, 1)) }
