package health

import (
	"cmp"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/pool"
)

// NodeReason is the kind of a NodeProblem.
type NodeReason string

// The reasons are listed from most to least severe. Those from NetworkUnavailable to PIDPressure are node conditions.
const (
	MachineFailed      NodeReason = "MachineFailed"
	NotReady           NodeReason = "NotReady"
	NetworkUnavailable            = NodeReason(corev1.NodeNetworkUnavailable)
	DiskPressure                  = NodeReason(corev1.NodeDiskPressure)
	MemoryPressure                = NodeReason(corev1.NodeMemoryPressure)
	PIDPressure                   = NodeReason(corev1.NodePIDPressure)
	Cordoned           NodeReason = "Cordoned"
)

// Activity is a planned operation that takes a node out of service for a while.
type Activity string

// These values appear in the JSON output.
const (
	// Joining means that the node is new and has not been Ready yet.
	Joining Activity = "Joining"
	// Updating means that the machine config operator is updating the node.
	Updating Activity = "Updating"
	// Deleting means that the Machine API or the cluster autoscaler is removing the node.
	Deleting Activity = "Deleting"
	// Draining means that oc-infra has cordoned the node to drain it.
	Draining Activity = "Draining"
)

// NodeProblem is one condition that prevents a node from running pods.
type NodeProblem struct {
	Reason NodeReason `json:"reason"`
	// Message is a clause, such as "the node is cordoned".
	Message string `json:"message"`
	// During is set if the problem is an expected part of an activity.
	During Activity `json:"during,omitempty"`
}

// IsInfraOrStorage reports whether the node has the infra label or runs storage. The health rules cover only these nodes.
func IsInfraOrStorage(n *corev1.Node) bool { return cluster.HasInfraLabel(n) || cluster.IsStorage(n) }

// InService reports whether the node has no NodeProblems.
func InService(s *cluster.Snapshot, n *corev1.Node) bool { return len(NodeProblems(s, n)) == 0 }

// IsDown reports whether the node is known not to be Ready. It is false for nil, and for a manifest that has no status.
func IsDown(n *corev1.Node) bool {
	return n != nil && cluster.NodeCondition(n, corev1.NodeReady) != nil && !cluster.NodeReady(n)
}

// NodeProblems returns what is wrong with a node, the most severe problem first.
func NodeProblems(s *cluster.Snapshot, n *corev1.Node) []NodeProblem {
	var problems []NodeProblem
	if m := s.MachineOf(n); m != nil && HasFailed(m) {
		message := "the node's Machine " + m.Name + " has failed" + FailureDetail(m)
		problems = append(problems, NodeProblem{Reason: MachineFailed, Message: message})
	}
	if IsDown(n) {
		ready := cluster.NodeCondition(n, corev1.NodeReady)
		message := "the node is not Ready" + InParentheses(cmp.Or(ready.Message, ready.Reason))
		if !ready.LastTransitionTime.IsZero() {
			message += " and has not been since " + ready.LastTransitionTime.UTC().Format("2006-01-02 15:04 MST")
		}
		problems = append(problems, NodeProblem{Reason: NotReady, Message: message, During: notReadyActivity(s, n, ready)})
	}
	for _, reason := range []NodeReason{NetworkUnavailable, DiskPressure, MemoryPressure, PIDPressure} {
		if c := cluster.NodeCondition(n, corev1.NodeConditionType(reason)); c != nil && c.Status == corev1.ConditionTrue {
			p := NodeProblem{Reason: reason, Message: "the node reports " + string(reason) + InParentheses(c.Message)}
			if reason == NetworkUnavailable && isJoining(s, n, c) {
				p.During = Joining
			}
			problems = append(problems, p)
		}
	}
	if n.Spec.Unschedulable {
		p := NodeProblem{Reason: Cordoned, Message: "the node is cordoned", During: cordonActivity(s, n)}
		if config := pool.ConfigStateOf(n); config.Failed() {
			p.Message += " and its update has failed" + InParentheses(config.Reason)
		}
		problems = append(problems, p)
	}
	return problems
}

// notReadyActivity returns the activity that explains why the node is not Ready, or "".
func notReadyActivity(s *cluster.Snapshot, n *corev1.Node, ready *corev1.NodeCondition) Activity {
	if ready.Status == corev1.ConditionFalse && isJoining(s, n, ready) {
		return Joining
	}
	// An update or a deletion stops the kubelet for a while, but a drain does not.
	if activity := cordonActivity(s, n); activity != Draining && isRecent(s, ready.LastTransitionTime, maintenanceTimeout) {
		return activity
	}
	return ""
}

// isJoining reports whether the node is new, and the condition has not changed since the node registered.
func isJoining(s *cluster.Snapshot, n *corev1.Node, c *corev1.NodeCondition) bool {
	return isRecent(s, n.CreationTimestamp, startupTimeout) &&
		!c.LastTransitionTime.IsZero() && !c.LastTransitionTime.After(n.CreationTimestamp.Time)
}

// cordonActivity returns the activity that would explain a cordon on the node, or "".
func cordonActivity(s *cluster.Snapshot, n *corev1.Node) Activity {
	config := pool.ConfigStateOf(n)
	if !config.Failed() && (config.Current != config.Desired || config.State == "Working" || config.State == "Rebooting") {
		return Updating
	}
	m := s.MachineOf(n)
	machineIsDeleting := m != nil && m.DeletionTimestamp != nil && isRecent(s, *m.DeletionTimestamp, maintenanceTimeout)
	autoscalerIsDeleting := slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == cluster.AutoscalerDeletionTaint })
	if machineIsDeleting || autoscalerIsDeleting {
		return Deleting
	}
	record, _ := edit.RecordOf(n) // A damaged undo record is treated as empty.
	if _, cordonedByUs := record.Find(edit.At("spec", "unschedulable")); cordonedByUs {
		return Draining
	}
	return ""
}

// HasFailed reports whether a Machine is in the Failed phase, which it never leaves.
func HasFailed(m *machinev1.Machine) bool {
	return ptr.Deref(m.Status.Phase, "") == machinev1.PhaseFailed
}

// FailureDetail returns a failed Machine's error message, formatted by InParentheses.
func FailureDetail(m *machinev1.Machine) string {
	return InParentheses(ptr.Deref(m.Status.ErrorMessage, ""))
}

// FailedMachinesWithoutNode returns the failed Machines that should have an infra or storage node, but have no node.
func FailedMachinesWithoutNode(s *cluster.Snapshot) []*machinev1.Machine {
	return lists.Filter(cluster.List[*machinev1.Machine](s, cluster.Machines), func(m *machinev1.Machine) bool {
		if !HasFailed(m) || m.DeletionTimestamp != nil {
			return false
		}
		set := s.MachineSet(cluster.MachineSetName(m))
		forInfraOrStorage := IsInfraOrStorage(cluster.NodeFromSpec(m.Spec)) || set != nil && IsInfraOrStorage(cluster.TemplateNode(set))
		hasNode := slices.ContainsFunc(s.Nodes(), func(n *corev1.Node) bool { return s.MachineOf(n) == m })
		return forInfraOrStorage && !hasNode
	})
}
