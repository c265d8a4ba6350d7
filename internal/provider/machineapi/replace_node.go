package machineapi

import (
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
	"github.com/infranodes/oc-infra/internal/provider"
)

// nodeReplacement plans to replace the Machine of one node with another of its MachineSet.
type nodeReplacement struct {
	*Provider
	// node is the name of the node, which may be gone.
	node string
	set  *machinev1.MachineSet
}

// ReplaceNode implements provider.Provider.
func (m *Provider) ReplaceNode(name string, nodeGate func(*corev1.Node) plan.Gate) bool {
	old, set := findMachine(m.snapshot, name)
	if set == nil {
		return false
	}
	r := nodeReplacement{Provider: m, node: name, set: set}
	machines := m.snapshot.MachinesOf(set.Name)
	if !slices.Contains(machines, old) || isSurplus(m.snapshot, old) {
		old = nil // The Machine is being deleted, or is gone.
	}
	if !r.checkPossible(old) {
		return true
	}
	if old == nil && set.Annotations[v1alpha1.ReplacingAnnotation] != "" && len(machines) > 0 {
		// Someone has deleted the Machine since the MachineSet was scaled up, so now one of the new Machines is extra.
		old = deletionOrder(m.snapshot, set, nil)[0]
	}

	var ph *draft.Phase
	if old == nil {
		ph = m.draft.BeginPhase(plan.StageNodes, plan.WaitForScaleDown, set.Name)
		r.removeDeletedNodes(ph)
	} else {
		ph = m.addReplacement(plan.StageNodes, set, old,
			edit.Change{Field: edit.Annotation(v1alpha1.ReplacedNodeAnnotation), Value: name, Unrecorded: true})
	}
	r.awaitNodes(ph, old, nodeGate)
	if old != nil {
		m.drainAndScaleDown(plan.StageNodes, old, "a new machine of MachineSet "+set.Name+" replaces node "+name,
			edit.Change{Field: replicasField, Value: pool.Replicas(set), Unrecorded: true})
	}
	if bounds, recorded := pool.RecordedBounds(set); recorded && pool.OtherAutoscaler(m.snapshot, set) == "" {
		startAutoscaler(m.draft, plan.StageNodes, set.Name, bounds)
	}
	return true
}

// findMachine returns the Machine of a node and its MachineSet. Once the Machine is gone, only the MachineSet is returned.
func findMachine(s *cluster.Snapshot, node string) (*machinev1.Machine, *machinev1.MachineSet) {
	machine, found := lists.Find(cluster.List[*machinev1.Machine](s, cluster.Machines), func(machine *machinev1.Machine) bool {
		return machine.Status.NodeRef != nil && machine.Status.NodeRef.Name == node
	})
	if found {
		return machine, s.MachineSet(cluster.MachineSetName(machine))
	}
	set, _ := lists.Find(s.MachineSets(), func(set *machinev1.MachineSet) bool {
		return set.Annotations[v1alpha1.ReplacedNodeAnnotation] == node
	})
	return nil, set
}

// checkPossible blocks the plan, and returns false, if scaling the MachineSet up would not give an equivalent node. old is the
// node's Machine, or nil if that is being deleted or is gone.
func (r nodeReplacement) checkPossible(old *machinev1.Machine) bool {
	ph := r.draft.CheckPhase()
	ref := cluster.RefOf(r.set)
	n := r.snapshot.Node(r.node)
	zone := machineset.Zone(r.snapshot, r.set)
	replacing := r.set.Annotations[v1alpha1.ReplacingAnnotation]
	resumesReplacement := r.set.Annotations[v1alpha1.ReplacedNodeAnnotation] == r.node || old != nil && old.Name == replacing
	switch {
	case replacing != "" && !resumesReplacement:
		ph.Refuse(ref, finding.Advice("Finish that replacement first:").Run("oc", "infra", "apply"),
			"The MachineSet is already replacing Machine %s.", replacing)
	case old == nil:
		return true
	case !cluster.IsInfra(cluster.TemplateNode(r.set)):
		ph.Refuse(ref, finding.Advice("Name a worker that is to take the node's place, with --with. Scale up a MachineSet first if you need one."),
			"The MachineSet does not make infra nodes, so its new Machine could not take the place of node %s.", r.node)
	case pool.OtherAutoscaler(r.snapshot, r.set) != "":
		ph.Refuse(ref, finding.Advice("Check that the node holds no data, and delete its Machine. The MachineSet then creates another:").
			Then(finding.OC("delete", cluster.RefOf(old))),
			"The MachineSet is scaled by %s, which oc-infra did not create, so the autoscaler could remove the extra Machine or another one.",
			pool.OtherAutoscaler(r.snapshot, r.set))
	case n != nil && zone != "" && cluster.Zone(n) != "" && cluster.Zone(n) != zone:
		ph.Refuse(ref, finding.Advice("Correct the zone in the MachineSet's template."),
			"The MachineSet now creates Machines in %s, but node %s is in %s.", zone, r.node, cluster.Zone(n))
	default:
		return true
	}
	return false
}

// removeDeletedNodes takes the nodes of the Machines that a MachineSet is deleting out of the forecast.
func (r nodeReplacement) removeDeletedNodes(ph *draft.Phase) {
	for _, n := range r.snapshot.Nodes() {
		machine := r.snapshot.MachineOf(n)
		if machine == nil || cluster.MachineSetName(machine) != r.set.Name {
			continue
		}
		if machine.DeletionTimestamp != nil || machine.Annotations[cluster.DeleteMachineAnnotation] == deleteAnnotationValue {
			ph.Sim.RemoveNode(n.Name)
			ph.Deleted.Insert(cluster.RefOf(n), cluster.RefOf(machine))
		}
	}
}

// awaitNodes forecasts the nodes that a MachineSet is yet to get, and makes a phase wait for them. old may be nil.
func (r nodeReplacement) awaitNodes(ph *draft.Phase, old *machinev1.Machine, nodeGate func(*corev1.Node) plan.Gate) {
	isIgnored := func(machine *machinev1.Machine) bool { return machine == old || r.hasLostNode(machine) }
	ph.Wait(setGate(r.snapshot, r.set, isIgnored))
	missing := int(specReplicas(draft.Latest(r.draft, r.set)))
	for _, machine := range r.snapshot.MachinesOf(r.set.Name) {
		switch n := r.snapshot.NodeOf(machine); {
		case r.draft.IsDeleted(machine):
		case isIgnored(machine):
			missing--
		case n == nil:
		case r.IsJoining(n):
			ph.Wait(nodeGate(n))
			ph.Sim.RemoveNode(n.Name)
		default:
			ph.Wait(nodeGate(n))
			missing--
		}
	}
	p := provider.UnlabeledPool(r.set)
	r.desiredSets[r.set.Name] = r.set
	for range missing {
		ph.Sim.AddNode(r.addPlannedNode(ph, p, r.set.Name))
	}
}
