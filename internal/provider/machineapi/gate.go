package machineapi

import (
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/provider"
)

// Gate implements provider.Provider.
func (m *Provider) Gate(p *pool.Pool) (gate plan.Gate, missing int) {
	for _, set := range asSets(p.ExistingGroups()) {
		machines := m.snapshot.MachinesOf(set.Name)
		missing += max(int(specReplicas(set)), len(machines)) - len(m.snapshot.NodesOf(machines...))
		ignore := func(machine *machinev1.Machine) bool { return m.canSkipWaitingFor(p, set, machine) }
		gate = plan.Worse(gate, setGate(m.snapshot, set, ignore))
	}
	return gate, missing
}

// FinalGate implements provider.Provider.
func (m *Provider) FinalGate(p *pool.Pool) (gate plan.Gate) {
	for _, set := range asSets(p.ExistingGroups()) {
		gate = plan.Worse(gate, setGate(m.snapshot, set, m.hasLostNode))
	}
	return gate
}

// hasLostNode reports whether a Machine had a node, and has since failed or lost its Node. The audit reports such a Machine, and
// `oc infra replace` replaces it.
func (m *Provider) hasLostNode(machine *machinev1.Machine) bool {
	if machine.Status.NodeRef == nil || machine.DeletionTimestamp != nil {
		return false
	}
	if health.HasFailed(machine) {
		return true
	}
	nodeIsMissing := m.snapshot.NodeOf(machine) == nil && m.snapshot.WhyIncomplete(cluster.Nodes, "") == ""
	// The Node of a new Machine may be missing only because the Nodes were read before the Machines.
	return nodeIsMissing && isOlderThan(m.snapshot, machine.CreationTimestamp, health.MaxJoiningTime)
}

// canSkipWaitingFor reports whether the components may move without waiting for a Machine. If the pool already runs components,
// they do not wait for a Machine that failed to start, never joined or is stuck in its deletion, unless the MachineSet is
// replacing a Machine.
func (m *Provider) canSkipWaitingFor(p *pool.Pool, set *machinev1.MachineSet, machine *machinev1.Machine) bool {
	isReplacing := pool.Replicas(set) < specReplicas(set)
	switch {
	case m.hasLostNode(machine):
		return true
	case isReplacing || !p.RunsComponents(m.snapshot):
		return false
	case machine.DeletionTimestamp != nil:
		return isOlderThan(m.snapshot, *machine.DeletionTimestamp, health.MaxJoiningTime)
	case health.HasFailed(machine):
		return hasPoolSize(p, machine.Spec) // Provision deletes a Machine that failed at another size.
	}
	return machine.Status.NodeRef == nil && isOlderThan(m.snapshot, machine.CreationTimestamp, provider.MaxProvisioningTime)
}

func isOlderThan(s *cluster.Snapshot, t metav1.Time, age time.Duration) bool {
	return !t.IsZero() && s.Origin().CapturedAt.After(t.Add(age))
}

// setGate passes once a MachineSet has as many Machines as it asks for, and each that is not ignored has a node.
func setGate(s *cluster.Snapshot, set *machinev1.MachineSet, ignore func(*machinev1.Machine) bool) plan.Gate {
	listMachines := finding.Command("oc", "-n", cluster.MachineNamespace, "get", "machines.machine.openshift.io", "-l", cluster.MachineSetLabel+"="+set.Name)
	if set.Status.ErrorMessage != nil {
		return plan.MachineFailed.Gate(listMachines, "MachineSet %s has failed: %s", set.Name, *set.Status.ErrorMessage)
	}
	gate := deletionGate(s, set, ignore)
	machines := s.MachinesOf(set.Name)
	for _, machine := range machines {
		switch {
		case ignore(machine):
		case health.HasFailed(machine):
			fix := finding.Advice("If the size is the cause, correct the layout and apply again. Otherwise remove the cause, " +
				"and then delete the Machine, so that its MachineSet tries again:").Then(finding.OC("delete", cluster.RefOf(machine)))
			gate = plan.Worse(gate, plan.MachineFailed.Gate(fix, "Machine %s has failed: %s", machine.Name,
				ptr.Deref(machine.Status.ErrorMessage, "it gives no reason")))
		case s.NodeOf(machine) == nil:
			fix := finding.Advice("If a Machine stays Provisioned, its node has not joined: look for pending certificate requests with `oc get csr`.")
			gate = plan.Worse(gate, plan.MachineProvisioning.Gate(fix.Then(listMachines), "Machine %s is %s", machine.Name,
				strings.ToLower(ptr.Deref(machine.Status.Phase, "new"))))
		}
	}
	if len(machines) < int(specReplicas(set)) {
		gate = plan.Worse(gate, plan.MachineProvisioning.Gate(listMachines, "MachineSet %s has not created its machines yet", set.Name))
	}
	return gate
}

// scaledDownGate passes once the Machines that a MachineSet no longer asks for are gone.
func scaledDownGate(s *cluster.Snapshot, set *machinev1.MachineSet) plan.Gate {
	return deletionGate(s, set, func(*machinev1.Machine) bool { return false })
}

// deletionGate passes once a MachineSet has no more Machines than replicas, and none is being deleted that is not ignored.
func deletionGate(s *cluster.Snapshot, set *machinev1.MachineSet, ignore func(*machinev1.Machine) bool) plan.Gate {
	if len(s.MachinesOf(set.Name)) > int(specReplicas(set)) {
		return plan.MachineDeleting.Gate(nil, "MachineSet %s has not removed its extra machine yet", set.Name)
	}
	for _, machine := range cluster.List[*machinev1.Machine](s, cluster.Machines) {
		if cluster.MachineSetName(machine) == set.Name && machine.DeletionTimestamp != nil && !ignore(machine) {
			fix := finding.Advice("The Machine's conditions say what delays the deletion:").Then(finding.OC("describe", cluster.RefOf(machine)))
			return plan.MachineDeleting.Gate(fix, "Machine %s is being deleted", machine.Name)
		}
	}
	return plan.Gate{}
}

// IsJoining implements provider.Provider.
func (m *Provider) IsJoining(n *corev1.Node) bool {
	if m.snapshot.MachineOf(n) == nil {
		// The Machine API sets a Machine's nodeRef first, and annotates, labels and taints the Node afterwards. So a Node that has
		// no machine annotation is still joining if some Machine refers to it.
		return m.snapshot.Origin().Live && slices.ContainsFunc(m.snapshot.Objects(cluster.Machines), func(o cluster.Object) bool {
			machine, ok := o.(*machinev1.Machine)
			return ok && m.snapshot.NodeOf(machine) == n
		})
	}
	return health.IsStarting(m.snapshot, n)
}
