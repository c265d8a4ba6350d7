package health

import (
	"cmp"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/pool"
)

// NodeReason is a kind of NodeProblem.
type NodeReason string

// The reasons, gravest first. Those from NetworkUnavailable to PIDPressure are node conditions.
const (
	MachineFailed      NodeReason = "MachineFailed"
	NotReady           NodeReason = "NotReady"
	NetworkUnavailable            = NodeReason(corev1.NodeNetworkUnavailable)
	DiskPressure                  = NodeReason(corev1.NodeDiskPressure)
	MemoryPressure                = NodeReason(corev1.NodeMemoryPressure)
	PIDPressure                   = NodeReason(corev1.NodePIDPressure)
	Cordoned           NodeReason = "Cordoned"
)

// Activity is something that takes a node out of service for a while, on purpose.
type Activity string

// The activities.
const (
	Joining  Activity = "Joining"
	Updating Activity = "Updating"
	// Deleting is the work of the Machine API or the autoscaler, and Draining that of oc-infra.
	Deleting Activity = "Deleting"
	Draining Activity = "Draining"
)

// NodeProblem is one thing that keeps a node from running pods.
type NodeProblem struct {
	Reason NodeReason `json:"reason"`
	// Message is a clause about the node.
	Message string `json:"message"`
	// During is set if the problem is an expected part of an activity.
	During Activity `json:"during,omitempty"`
}

// IsWatched reports whether a node's health is our concern: it has the infra label, or runs storage.
func IsWatched(n *corev1.Node) bool { return cluster.HasInfraLabel(n) || cluster.IsStorage(n) }

// IsDown reports whether a node is known not to be Ready. A manifest without a status does not say.
func IsDown(n *corev1.Node) bool {
	return cluster.NodeCondition(n, corev1.NodeReady) != nil && !cluster.NodeReady(n)
}

// NodeProblems returns what is wrong with a node, gravest first.
func NodeProblems(s *cluster.Snapshot, n *corev1.Node) []NodeProblem {
	var problems []NodeProblem
	if m := s.MachineOf(n); m != nil && HasFailed(m) {
		problems = append(problems, NodeProblem{Reason: MachineFailed, Message: "its Machine " + m.Name + " has failed" + Failure(m)})
	}
	if ready := cluster.NodeCondition(n, corev1.NodeReady); IsDown(n) {
		message := "it is not Ready" + Quote(cmp.Or(ready.Message, ready.Reason))
		if !ready.LastTransitionTime.IsZero() {
			message += " and has not been since " + ready.LastTransitionTime.UTC().Format("2006-01-02 15:04 MST")
		}
		problems = append(problems, NodeProblem{NotReady, message, downDuring(s, n, ready)})
	}
	for _, reason := range []NodeReason{NetworkUnavailable, DiskPressure, MemoryPressure, PIDPressure} {
		if c := cluster.NodeCondition(n, corev1.NodeConditionType(reason)); c != nil && c.Status == corev1.ConditionTrue {
			p := NodeProblem{Reason: reason, Message: "it reports " + string(reason) + Quote(c.Message)}
			if reason == NetworkUnavailable && isJoining(s, n, c) {
				p.During = Joining
			}
			problems = append(problems, p)
		}
	}
	if n.Spec.Unschedulable {
		p := NodeProblem{Cordoned, "it is cordoned", maintenance(s, n)}
		if config := pool.ConfigStateOf(n); config.Failed() {
			p.Message += " and its update has failed" + Quote(config.Reason)
		}
		problems = append(problems, p)
	}
	return problems
}

func downDuring(s *cluster.Snapshot, n *corev1.Node, ready *corev1.NodeCondition) Activity {
	if ready.Status == corev1.ConditionFalse && isJoining(s, n, ready) {
		return Joining
	}
	// A drain alone never takes a node down.
	if activity := maintenance(s, n); activity != Draining && within(s, ready.LastTransitionTime, maintenanceTime) {
		return activity
	}
	return ""
}

// isJoining reports whether a new node still has a condition that it registered with.
func isJoining(s *cluster.Snapshot, n *corev1.Node, c *corev1.NodeCondition) bool {
	return within(s, n.CreationTimestamp, startTime) && !c.LastTransitionTime.IsZero() && !c.LastTransitionTime.After(n.CreationTimestamp.Time)
}

// maintenance returns the activity that accounts for a cordon, or "".
func maintenance(s *cluster.Snapshot, n *corev1.Node) Activity {
	config := pool.ConfigStateOf(n)
	if !config.Failed() && (config.Current != config.Desired || config.State == "Working" || config.State == "Rebooting") {
		return Updating
	}
	if m := s.MachineOf(n); m != nil && m.DeletionTimestamp != nil && within(s, *m.DeletionTimestamp, maintenanceTime) ||
		slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == cluster.AutoscalerDeletionTaint }) {
		return Deleting
	}
	record, _ := edit.RecordOf(n) // A damaged record accounts for nothing.
	if _, ours := record.Find(edit.At("spec", "unschedulable")); ours {
		return Draining
	}
	return ""
}

// HasFailed reports whether the Machine API has given up on a Machine.
func HasFailed(m *machinev1.Machine) bool {
	return ptr.Deref(m.Status.Phase, "") == machinev1.PhaseFailed
}

// Failure quotes why a Machine has failed.
func Failure(m *machinev1.Machine) string { return Quote(ptr.Deref(m.Status.ErrorMessage, "")) }

// FailedWithoutNode returns the failed Machines that should be watched nodes, and have none.
func FailedWithoutNode(s *cluster.Snapshot) []*machinev1.Machine {
	return slices.DeleteFunc(cluster.List[*machinev1.Machine](s, cluster.Machines), func(m *machinev1.Machine) bool {
		if !HasFailed(m) || m.DeletionTimestamp != nil || slices.ContainsFunc(s.Nodes(), func(n *corev1.Node) bool { return s.MachineOf(n) == m }) {
			return true
		}
		set := s.MachineSet(cluster.MachineSetName(m))
		return !makesWatchedNode(m.Spec) && (set == nil || !makesWatchedNode(set.Spec.Template.Spec))
	})
}

func makesWatchedNode(spec machinev1.MachineSpec) bool {
	n := &corev1.Node{}
	n.Labels, n.Spec.Taints = spec.Labels, spec.Taints
	return IsWatched(n)
}
