package machineapi

import (
	"cmp"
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
	old, set := findMachine(m.s, name)
	if set == nil {
		return false
	}
	r := nodeReplacement{m, name, set}
	machines, replacing := m.s.MachinesOf(set.Name), set.Annotations[v1alpha1.ReplacingAnnotation]
	if !slices.Contains(machines, old) || isSurplus(m.s, old) {
		old = nil // The Machine is being deleted, or is gone.
	}
	if !r.check(old) {
		return true
	}
	if old == nil && replacing != "" && len(machines) > 0 {
		// Someone has deleted the Machine since the MachineSet was scaled up, so now one of the new Machines is extra.
		old = deletionOrder(m.s, set, nil)[0]
	}

	var ph *draft.Phase
	if old == nil {
		ph = m.d.Begin(plan.StageNodes, plan.WaitForScaleDown, set.Name)
		r.removeDeletedNodes(ph)
	} else {
		ph = m.addReplacement(plan.StageNodes, set, old,
			edit.Change{Field: edit.Annotation(v1alpha1.ReplacedNodeAnnotation), Value: name, Unrecorded: true})
	}
	r.awaitNodes(ph, old, nodeGate)
	if old != nil {
		m.remove(plan.StageNodes, old, "a new machine of MachineSet "+set.Name+" replaces node "+name,
			edit.Change{Field: replicasField, Value: pool.Replicas(set), Unrecorded: true})
	}
	if bounds, recorded := pool.RecordedBounds(set); recorded && pool.OtherAutoscaler(m.s, set) == "" {
		startAutoscaler(m.d, plan.StageNodes, set.Name, bounds)
	}
	return true
}

// findMachine returns the Machine of a node and its MachineSet. Once the Machine is gone, only the MachineSet is returned.
func findMachine(s *cluster.Snapshot, node string) (*machinev1.Machine, *machinev1.MachineSet) {
	if machine, found := lists.Find(cluster.List[*machinev1.Machine](s, cluster.Machines), func(machine *machinev1.Machine) bool {
		return machine.Status.NodeRef != nil && machine.Status.NodeRef.Name == node
	}); found {
		return machine, s.MachineSet(cluster.MachineSetName(machine))
	}
	set, _ := lists.Find(s.MachineSets(), func(set *machinev1.MachineSet) bool {
		return set.Annotations[v1alpha1.ReplacedNodeAnnotation] == node
	})
	return nil, set
}

// check blocks the plan, and returns false, if scaling a MachineSet up would not give an equivalent node. The
// Machine is nil if it is being deleted.
func (r nodeReplacement) check(old *machinev1.Machine) bool {
	ph, ref, n := r.d.Checks(), cluster.RefOf(r.set), r.s.Node(r.node)
	replacing, zone := r.set.Annotations[v1alpha1.ReplacingAnnotation], machineset.Zone(r.s, r.set)
	switch {
	case replacing != "" && r.set.Annotations[v1alpha1.ReplacedNodeAnnotation] != r.node && (old == nil || old.Name != replacing):
		ph.Refuse(ref, finding.Advice("Finish that replacement first:").Run("oc", "infra", "apply"),
			"The MachineSet is already replacing Machine %s.", replacing)
	case old == nil:
		return true
	case !cluster.IsInfra(cluster.TemplateNode(r.set)):
		ph.Refuse(ref, finding.Advice("Name a worker that is to take the node's place, with --with. Scale up a MachineSet first if you need one."),
			"The MachineSet does not make infra nodes, so its new Machine could not take the place of node %s.", r.node)
	case pool.OtherAutoscaler(r.s, r.set) != "":
		ph.Refuse(ref, finding.Advice("Check that the node holds no data, and delete its Machine. The MachineSet then creates another:").
			Then(finding.OC("delete", cluster.RefOf(old))),
			"The MachineSet is scaled by %s, which oc-infra did not create, so the autoscaler could remove the extra Machine or another one.",
			pool.OtherAutoscaler(r.s, r.set))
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
	for _, n := range r.s.Nodes() {
		if machine := r.s.MachineOf(n); machine != nil && cluster.MachineSetName(machine) == r.set.Name &&
			(machine.DeletionTimestamp != nil || machine.Annotations[deleteAnnotation] == deleteAnnotationValue) {
			ph.Sim.RemoveNode(n.Name)
			ph.Deleted.Insert(cluster.RefOf(n), cluster.RefOf(machine))
		}
	}
}

// awaitNodes forecasts the nodes that a MachineSet is yet to get, and makes a phase wait for them. old may be nil.
func (r nodeReplacement) awaitNodes(ph *draft.Phase, old *machinev1.Machine, nodeGate func(*corev1.Node) plan.Gate) {
	isIgnored := func(machine *machinev1.Machine) bool { return machine == old || r.hasLostNode(machine) }
	ph.Wait(setGate(r.s, r.set, isIgnored))
	missing := int(specReplicas(draft.Latest(r.d, r.set)))
	for _, machine := range lists.Filter(r.s.MachinesOf(r.set.Name), func(machine *machinev1.Machine) bool { return !r.d.IsDeleted(machine) }) {
		switch n := r.s.NodeOf(machine); {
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
	// The new node gets only what the template has, so the pool of the model adds no label or taint.
	p := &pool.Pool{Pool: v1alpha1.Pool{Name: cmp.Or(pool.NameOn(r.set), pool.DefaultName)}}
	r.finalSets[r.set.Name] = r.set
	for range missing {
		ph.Sim.AddNode(r.addPlannedNode(ph, p, r.set.Name))
	}
}
