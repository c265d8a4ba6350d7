package machineapi

import (
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/pool"
)

// Gate passes once each MachineSet of a pool has as many Machines as it asks for, each with a node.
func (m *Provider) Gate(p *pool.Pool) (gate plan.Gate, missing int) {
	for _, set := range asSets(p.ExistingSets()) {
		machines := m.s.MachinesOf(set.Name)
		missing += max(int(specReplicas(set)), len(machines)) - len(m.s.NodesOf(machines...))
		gate = plan.Worse(gate, setGate(m.s, set))
	}
	return gate, missing
}

func setGate(s *cluster.Snapshot, set *machinev1.MachineSet) plan.Gate {
	list := finding.Command("oc", "-n", cluster.MachineNamespace, "get", "machines.machine.openshift.io", "-l", cluster.MachineSetLabel+"="+set.Name)
	if set.Status.ErrorMessage != nil {
		return plan.MachineFailed.Gate(list, "MachineSet %s has failed: %s", set.Name, *set.Status.ErrorMessage)
	}
	gate := scaledDownGate(s, set)
	machines := s.MachinesOf(set.Name)
	for _, machine := range machines {
		switch {
		case health.HasFailed(machine):
			fix := finding.Advice("If the size is the cause, correct the layout and apply again. Otherwise remove the cause, " +
				"and then delete the Machine, so that its MachineSet tries again:").Then(finding.OC("delete", cluster.RefOf(machine)))
			gate = plan.Worse(gate, plan.MachineFailed.Gate(fix, "Machine %s has failed: %s", machine.Name,
				ptr.Deref(machine.Status.ErrorMessage, "it gives no reason")))
		case s.NodeOf(machine) == nil:
			fix := finding.Advice("If a Machine stays Provisioned, its node has not joined: look for pending certificate requests with `oc get csr`.")
			gate = plan.Worse(gate, plan.MachineProvisioning.Gate(fix.Then(list), "Machine %s is %s", machine.Name,
				strings.ToLower(ptr.Deref(machine.Status.Phase, "new"))))
		}
	}
	if len(machines) < int(specReplicas(set)) {
		gate = plan.Worse(gate, plan.MachineProvisioning.Gate(list, "MachineSet %s has not created its machines yet", set.Name))
	}
	return gate
}

// scaledDownGate passes once the Machines that a MachineSet no longer asks for are gone.
func scaledDownGate(s *cluster.Snapshot, set *machinev1.MachineSet) plan.Gate {
	if len(s.MachinesOf(set.Name)) > int(specReplicas(set)) {
		return plan.MachineDeleting.Gate(nil, "MachineSet %s has not removed its extra machine yet", set.Name)
	}
	for _, machine := range cluster.List[*machinev1.Machine](s, cluster.Machines) {
		if cluster.MachineSetName(machine) == set.Name && machine.DeletionTimestamp != nil {
			fix := finding.Advice("The Machine's conditions say what delays the deletion:").Then(finding.OC("describe", cluster.RefOf(machine)))
			return plan.MachineDeleting.Gate(fix, "Machine %s is being deleted", machine.Name)
		}
	}
	return plan.Gate{}
}

// maxJoiningTime is how long after its creation a node that is not Ready counts as starting, and not as broken.
const maxJoiningTime = 10 * time.Minute

// IsJoining implements provider.Provider.
func (m *Provider) IsJoining(n *corev1.Node) bool {
	if m.s.MachineOf(n) == nil {
		// The Machine API links a Machine to its Node first, and annotates, labels and taints the Node afterwards.
		return m.s.Origin().Live && slices.ContainsFunc(m.s.Objects(cluster.Machines), func(o cluster.Object) bool {
			machine, ok := o.(*machinev1.Machine)
			return ok && m.s.NodeOf(machine) == n
		})
	}
	ready := cluster.NodeCondition(n, corev1.NodeReady)
	if ready == nil {
		return true
	}
	if ready.Status == corev1.ConditionUnknown || ready.LastTransitionTime.Sub(n.CreationTimestamp.Time) > maxJoiningTime {
		return false
	}
	isStartupTaint := func(t corev1.Taint) bool {
		return t.Key == corev1.TaintNodeNotReady || strings.HasPrefix(t.Key, "node.cloudprovider.kubernetes.io/")
	}
	// Until its CSI driver has started, a node lacks the topology labels that volumes select it by.
	isStartingDriver := func(pod *corev1.Pod) bool {
		return pod.Namespace == "openshift-cluster-csi-drivers" && cluster.IsDaemon(pod) && pod.Status.Phase == corev1.PodPending &&
			pod.CreationTimestamp.Sub(n.CreationTimestamp.Time) < maxJoiningTime
	}
	return ready.Status == corev1.ConditionFalse || slices.ContainsFunc(n.Spec.Taints, isStartupTaint) ||
		slices.ContainsFunc(m.s.PodsOn(n.Name), isStartingDriver)
}
