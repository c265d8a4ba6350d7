package planner

import (
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// poolGate passes once all of a pool's nodes are Ready, marked and configured.
func (m *maker) poolGate(p *pool.Pool) Gate {
	var gate Gate
	wanted, ready := len(p.Members), 0
	for _, set := range p.Sets {
		if set.Existing != nil {
			machines := m.s.MachinesOf(set.Name)
			wanted += max(int(specReplicas(set.Existing)), len(machines)) - len(filter.Where(machines, func(machine *machinev1.Machine) bool { return m.s.NodeOf(machine) != nil }))
			gate = worst(gate, m.setGate(set.Existing))
		}
	}
	for _, n := range p.Members {
		g := m.nodeGate(p, n)
		if gate = worst(gate, g); g.State == Passed {
			ready++
		}
	}
	switch gate.State {
	case Passed:
		return passed("%s Ready", phrase.Count(ready, "node"))
	case Waiting:
		return waiting("%d of %s of pool %s Ready: %s", ready, phrase.Count(wanted, "node"), p.Name, gate.Message).WithFix(gate.Fix.String())
	}
	return gate
}

// setGate passes once a set has as many machines as it asks for, each with a node.
func (b *builder) setGate(set *machinev1.MachineSet) Gate {
	inspect := phrase.Command("oc", "-n", cluster.MachineNamespace, "get", "machines.machine.openshift.io", "-l", cluster.MachineSetLabel+"="+set.Name)
	if set.Status.ErrorMessage != nil {
		return failure("MachineSet %s has failed: %s", set.Name, *set.Status.ErrorMessage).WithFix(inspect)
	}
	gate := b.shrinkGate(set)
	machines := b.s.MachinesOf(set.Name)
	for _, machine := range machines {
		switch {
		case hasFailed(machine):
			gate = worst(gate, failure("Machine %s has failed: %s", machine.Name, ptr.Deref(machine.Status.ErrorMessage, "it gives no reason")).WithFix(
				"If the size is the cause, correct the layout and apply again. Otherwise remove the cause, then have the set try again:\n"+
					phrase.Command("oc", "-n", cluster.MachineNamespace, "delete", "machines.machine.openshift.io", machine.Name)))
		case b.s.NodeOf(machine) == nil:
			gate = worst(gate, waiting("Machine %s is %s", machine.Name, strings.ToLower(ptr.Deref(machine.Status.Phase, "new"))).WithFix(
				"A machine that stays provisioned has not joined: look for pending certificate requests with `oc get csr`.\n"+inspect))
		}
	}
	if len(machines) < int(specReplicas(set)) {
		gate = worst(gate, waiting("MachineSet %s has yet to create its machines", set.Name).WithFix(inspect))
	}
	return gate
}

// shrinkGate passes once the machines that a set no longer asks for are gone.
func (b *builder) shrinkGate(set *machinev1.MachineSet) Gate {
	if len(b.s.MachinesOf(set.Name)) > int(specReplicas(set)) {
		return waiting("MachineSet %s has yet to remove a machine", set.Name)
	}
	for _, machine := range cluster.List[*machinev1.Machine](b.s, cluster.Machines) {
		if cluster.MachineSetName(machine) == set.Name && machine.DeletionTimestamp != nil {
			return waiting("Machine %s is being deleted", machine.Name).WithFix("Its conditions say what holds it up:\n" +
				phrase.Command("oc", "-n", cluster.MachineNamespace, "describe", "machines.machine.openshift.io", machine.Name))
		}
	}
	return Gate{}
}

func (m *maker) nodeGate(p *pool.Pool, n *corev1.Node) Gate {
	describe := phrase.Command("oc", "describe", "node", n.Name)
	config := pool.ConfigStateOf(n)
	unmarked := !matches(p.LabelsFor(n.Labels), n) || slices.ContainsFunc(p.Missing(n.Spec.Taints), func(t corev1.Taint) bool { return !isNoExecute(t) })
	switch {
	case m.joining(n):
		return waiting("node %s is starting", n.Name).WithFix(describe)
	case !cluster.NodeReady(n) && config.Current != config.Desired:
		return waiting("node %s is restarting with a new configuration", n.Name).WithFix(describe)
	case !cluster.NodeReady(n):
		return stuck("node %s is not Ready", n.Name).WithFix("Repair the node, or leave it out of the pool.\n" + describe)
	case unmarked && !m.frozen:
		return waiting("node %s has yet to get the labels and taints of its Machine", n.Name).WithFix(describe)
	case p.MachineConfigPool && len(p.ConfigPools) == 0:
		return m.configGate(n, pool.ConfigPoolName)
	case p.WorkerRole == v1alpha1.WorkerRoleRemove:
		return m.configGate(n, m.ownersConfigPool(p, n))
	}
	// A pool that someone made by hand takes the node all the same, and may drain and reboot it on the way.
	if mcp := pool.ConfigPoolOf(m.s, n); mcp != nil && !mcp.Spec.Paused && config.Current != "" && !pool.RenderedFor(config.Current, mcp) {
		return m.configGate(n, mcp.Name)
	}
	return Gate{}
}

// joiningTime bounds how long after its creation a node can first report that it is not Ready, and still be starting.
const joiningTime = 10 * time.Minute

// joining reports whether a Machine's node has registered but is not fit for pods yet. It is forecast as a node to come,
// or else a run that resumes just then would be blocked by a node that is about to be fine.
func (b *builder) joining(n *corev1.Node) bool {
	if b.s.MachineOf(n) == nil {
		// The Machine API links a Machine to its Node first, and only then marks the Node.
		return b.s.Origin().Live && slices.ContainsFunc(b.s.Objects(cluster.Machines), func(o cluster.Object) bool {
			machine, ok := o.(*machinev1.Machine)
			return ok && b.s.NodeOf(machine) == n
		})
	}
	i := slices.IndexFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
	if i < 0 {
		return true
	}
	ready := n.Status.Conditions[i]
	if ready.Status == corev1.ConditionUnknown || ready.LastTransitionTime.Sub(n.CreationTimestamp.Time) > joiningTime {
		return false
	}
	return ready.Status == corev1.ConditionFalse ||
		slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool {
			return t.Key == corev1.TaintNodeNotReady || strings.HasPrefix(t.Key, "node.cloudprovider.kubernetes.io/")
		}) ||
		// Until its storage driver has started, a node lacks the labels that volumes select it by.
		slices.ContainsFunc(b.s.PodsOn(n.Name), func(pod *corev1.Pod) bool {
			return pod.Namespace == "openshift-cluster-csi-drivers" && cluster.IsDaemon(pod) && pod.Status.Phase == corev1.PodPending &&
				pod.CreationTimestamp.Sub(n.CreationTimestamp.Time) < joiningTime
		})
}

func hasFailed(machine *machinev1.Machine) bool {
	return ptr.Deref(machine.Status.Phase, "") == machinev1.PhaseFailed
}

func specReplicas(set *machinev1.MachineSet) int32 { return ptr.Deref(set.Spec.Replicas, 1) }
