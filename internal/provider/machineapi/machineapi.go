// Package machineapi is the Provider for clusters whose nodes come from the MachineSets of OpenShift's Machine API.
package machineapi

import (
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/provider"
)

// Provider implements provider.Provider.
type Provider struct {
	d       *draft.Draft
	s       *cluster.Snapshot
	drainer provider.Drainer
	// finalSets holds each MachineSet of the pools with the template that it will have.
	finalSets map[string]*machinev1.MachineSet
	// plannedNodes holds the nodes that each pool is yet to get.
	plannedNodes map[*pool.Pool][]forecast.NewNode
}

// New returns a Provider that adds its steps to a draft.
func New(d *draft.Draft, drainer provider.Drainer) *Provider {
	return &Provider{
		d: d, s: d.Cluster, drainer: drainer,
		finalSets: map[string]*machinev1.MachineSet{}, plannedNodes: map[*pool.Pool][]forecast.NewNode{},
	}
}

// IsInUse reports whether the cluster has any object of the Machine API.
func IsInUse(s *cluster.Snapshot) bool {
	return len(s.Objects(cluster.MachineSets))+len(s.Objects(cluster.Machines))+len(s.Objects(cluster.MachineHealthChecks)) > 0
}

// Groups returns the MachineSets.
func (m *Provider) Groups() []cluster.Object { return m.s.Objects(cluster.MachineSets) }

// NodesOf returns the nodes of MachineSets.
func (m *Provider) NodesOf(sets ...cluster.Object) []*corev1.Node {
	var nodes []*corev1.Node
	for _, set := range sets {
		nodes = append(nodes, m.s.NodesOf(m.s.MachinesOf(set.GetName())...)...)
	}
	return nodes
}

// Targets returns the Nodes, then the Machines of the Nodes and of the MachineSets, and then the MachineSets.
func (m *Provider) Targets(nodes []*corev1.Node, sets []cluster.Object) []provider.Target {
	var targets []provider.Target
	var machines []*machinev1.Machine
	for _, n := range nodes {
		t := provider.NodeTarget(draft.Latest(m.d, n))
		if machine := m.s.MachineOf(n); machine != nil {
			t.InheritedLabels, t.InheritedTaints, t.Group = machine.Spec.Labels, machine.Spec.Taints, m.setOf(machine)
			if machine.DeletionTimestamp == nil {
				machines = append(machines, machine)
			}
		}
		targets = append(targets, t)
	}
	for _, set := range sets {
		machines = lists.AppendUnique(machines, m.s.MachinesOf(set.GetName())...)
	}
	for _, machine := range machines {
		machine = draft.Latest(m.d, machine)
		t := specTarget(provider.MachineLevel, cluster.Machines, machine, &machine.Spec, edit.At("spec"))
		t.Nodes, t.Group = m.s.NodesOf(machine), m.setOf(machine)
		targets = append(targets, t)
	}
	for _, set := range asSets(sets) {
		set = draft.Latest(m.d, set)
		t := specTarget(provider.GroupLevel, cluster.MachineSets, set, &set.Spec.Template.Spec, edit.At("spec", "template", "spec"))
		t.Nodes = m.NodesOf(set)
		targets = append(targets, t)
	}
	return targets
}

func specTarget(level provider.Level, kind cluster.Kind, o cluster.Object, spec *machinev1.MachineSpec, at edit.Field) provider.Target {
	return provider.Target{
		Level: level, Kind: kind, Object: o, Labels: spec.Labels, Taints: spec.Taints,
		LabelsField: at.Child("metadata", "labels"), TaintsField: at.Child("taints"),
	}
}

func (m *Provider) setOf(machine *machinev1.Machine) cluster.Object {
	return m.s.Get(cluster.MachineSets.Ref(cluster.MachineNamespace, cluster.MachineSetName(machine)))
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
	machine := m.s.MachineOf(n)
	return machine != nil && (machine.DeletionTimestamp != nil || isSurplus(m.s, machine))
}

// isSurplus reports whether a Machine is marked for deletion, and its MachineSet has been scaled down.
func isSurplus(s *cluster.Snapshot, machine *machinev1.Machine) bool {
	set := s.MachineSet(cluster.MachineSetName(machine))
	return set != nil && deleteAnnotationOf(machine) != "" && len(s.MachinesOf(set.Name)) > int(specReplicas(set))
}

// Validate blocks a write to an object that the Cluster API has taken over. It also blocks scaling a MachineSet down while
// a Machine that is to stay has the delete-machine annotation, because the MachineSet could delete that one undrained.
func (m *Provider) Validate() {
	for _, ph := range m.d.Phases {
		for _, o := range ph.Modified {
			if authority := authorityOf(o); authority != "" && authority != machinev1.MachineAuthorityMachineAPI {
				ph.Refuse(cluster.RefOf(o), finding.Advice("Set its spec.authoritativeAPI back to MachineAPI, or use other machines."),
					"The Cluster API has taken this object over, so its Machine API copy is read-only.")
			}
		}
		for _, step := range lists.Filter(ph.Steps, func(step plan.Step) bool { return step.Object.Kind == cluster.MachineSets.Kind }) {
			machines := m.s.MachinesOf(step.Object.Name)
			staying := lists.Filter(machines, func(machine *machinev1.Machine) bool { return !m.d.IsDeleted(machine) })
			for _, machine := range staying {
				if key, ref := deleteAnnotationOf(machine), cluster.RefOf(machine); key != "" && len(staying) < len(machines) {
					ph.Refuse(ref, finding.Advice("Delete the Machine, or remove the annotation:").Then(finding.OC("annotate", ref, key+"-")),
						"The Machine is annotated for deletion, so scaling down MachineSet %s could delete it instead of the drained one.", step.Object.Name)
				}
			}
		}
	}
}

func authorityOf(o cluster.Object) machinev1.MachineAuthority {
	switch o := o.(type) {
	case *machinev1.MachineSet:
		return o.Status.AuthoritativeAPI
	case *machinev1.Machine:
		return o.Status.AuthoritativeAPI
	}
	return ""
}

// specReplicas returns a MachineSet's current spec.replicas, including the extra replica that it has during a replacement.
// pool.Replicas is the current number without that extra replica, and pool.Set.Replicas is the number that the layout wants.
func specReplicas(set *machinev1.MachineSet) int32 { return ptr.Deref(set.Spec.Replicas, 1) }
