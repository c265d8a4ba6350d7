package simulated

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	currentConfig = "machineconfiguration.openshift.io/currentConfig"
	desiredConfig = "machineconfiguration.openshift.io/desiredConfig"
	daemonState   = "machineconfiguration.openshift.io/state"
	daemonReason  = "machineconfiguration.openshift.io/reason"

	updateTimeWithoutReboot = 200 * time.Millisecond
	rebootTime              = time.Second
)

func nodeUpdating(node *corev1.Node) bool {
	return node.Annotations[currentConfig] != node.Annotations[desiredConfig]
}

func nodeDegraded(node *corev1.Node) bool {
	return node.Annotations[daemonState] == "Degraded" || node.Annotations[daemonState] == "Unreconcilable"
}

func nodeUnavailable(node *corev1.Node) bool {
	return nodeUpdating(node) || node.Spec.Unschedulable || !nodeReady(node)
}

// needsReboot reports whether a node's pending update needs a reboot. Before 4.8, every change of pool needs one.
func (c *poolController) needsReboot(node *corev1.Node) bool {
	return !c.atLeast(8) || hashOf(node.Annotations[currentConfig]) != hashOf(node.Annotations[desiredConfig])
}

// updateNodes simulates both the operator's node controller, which picks the next nodes to update, and the machine
// config daemon on each node.
func (c *poolController) updateNodes(
	ctx context.Context, pool *mcfgv1.MachineConfigPool, nodes []*corev1.Node, pools []mcfgv1.MachineConfigPool, delay *delays,
) error {
	maxUnavailable, _ := intstr.GetScaledValueFromIntOrPercent(pool.Spec.MaxUnavailable, len(nodes), false)
	updatesAllowed := max(maxUnavailable, 1) - countNodes(nodes, nodeUnavailable)
	var errs []error
	for _, node := range nodes {
		errs = append(errs, c.edit(ctx, node, func() {
			set := func(key, value string) { metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, value) }
			switch current := node.Annotations[currentConfig]; {
			case nodeDegraded(node): // A degraded node is not updated.
			case current == "":
				first := bootConfig(pool, pools)
				set(currentConfig, first)
				set(desiredConfig, first)
				set(daemonState, "Done")
			case c.orphaned(current, pools):
				set(daemonState, "Degraded")
				set(daemonReason, fmt.Sprintf("machineconfig %q not found", current))
			case nodeUpdating(node):
				c.finishUpdate(node, delay)
			case current != pool.Spec.Configuration.Name && !pool.Spec.Paused && updatesAllowed > 0 && !nodeUnavailable(node):
				updatesAllowed--
				set(desiredConfig, pool.Spec.Configuration.Name)
				set(daemonState, "Working")
				node.Spec.Unschedulable = c.needsReboot(node)
			}
		}))
	}
	return errors.Join(errs...)
}

// bootConfig returns the configuration that a new node boots with. A node of a custom pool boots as a worker.
func bootConfig(pool *mcfgv1.MachineConfigPool, pools []mcfgv1.MachineConfigPool) string {
	i := slices.IndexFunc(pools, func(p mcfgv1.MachineConfigPool) bool { return p.Name == "worker" })
	if isCustomPool(pool) && i >= 0 {
		return pools[i].Spec.Configuration.Name
	}
	return pool.Spec.Configuration.Name
}

// orphaned reports whether the pool of a rendered configuration has been deleted, which deletes the configuration too.
func (c *poolController) orphaned(rendered string, pools []mcfgv1.MachineConfigPool) bool {
	return !slices.ContainsFunc(pools, func(p mcfgv1.MachineConfigPool) bool {
		return rendered == "rendered-"+p.Name+"-"+hashOf(rendered)
	})
}

func (c *poolController) finishUpdate(node *corev1.Node, delay *delays) {
	duration := updateTimeWithoutReboot
	if c.needsReboot(node) {
		duration = rebootTime
	}
	if delay.passed("updating "+node.Name+" to "+node.Annotations[desiredConfig], duration) {
		node.Spec.Unschedulable = node.Spec.Unschedulable && !c.needsReboot(node)
		node.Annotations[currentConfig] = node.Annotations[desiredConfig]
		node.Annotations[daemonState] = "Done"
	}
}

func countNodes(nodes []*corev1.Node, matches func(*corev1.Node) bool) (n int) {
	for _, node := range nodes {
		if matches(node) {
			n++
		}
	}
	return n
}

func (c *poolController) reportPool(ctx context.Context, pool *mcfgv1.MachineConfigPool, nodes []*corev1.Node) error {
	updated := func(node *corev1.Node) bool {
		return node.Annotations[currentConfig] == pool.Spec.Configuration.Name && !nodeUpdating(node) && !nodeDegraded(node)
	}
	ready := func(node *corev1.Node) bool { return updated(node) && !nodeUnavailable(node) }
	return c.editStatus(ctx, pool, func() {
		status := &pool.Status
		status.ObservedGeneration = pool.Generation
		status.MachineCount = int32(len(nodes))
		status.UpdatedMachineCount = int32(countNodes(nodes, updated))
		status.ReadyMachineCount = int32(countNodes(nodes, ready))
		status.UnavailableMachineCount = int32(countNodes(nodes, nodeUnavailable))
		status.DegradedMachineCount = int32(countNodes(nodes, nodeDegraded))
		// An empty pool is Updated too.
		done := status.ReadyMachineCount == status.MachineCount
		if done {
			status.Configuration = pool.Spec.Configuration
		}
		for _, c := range []condition{
			{kind: "Updated", isTrue: done},
			{kind: "Updating", isTrue: !done && !pool.Spec.Paused},
			{kind: "RenderDegraded"},
			{kind: "NodeDegraded", isTrue: status.DegradedMachineCount > 0},
			{kind: "Degraded", isTrue: status.DegradedMachineCount > 0},
		} {
			setPoolCondition(status, c)
		}
	})
}

func setPoolCondition(status *mcfgv1.MachineConfigPoolStatus, c condition) {
	value := mcfgv1.MachineConfigPoolCondition{
		Type: mcfgv1.MachineConfigPoolConditionType(c.kind), Status: corev1.ConditionStatus(c.status()),
		LastTransitionTime: metav1.Now(),
	}
	sameType := func(old mcfgv1.MachineConfigPoolCondition) bool { return string(old.Type) == c.kind }
	differs := func(old mcfgv1.MachineConfigPoolCondition) bool {
		return c.differsFrom(string(old.Status), old.Message)
	}
	status.Conditions = upsert(status.Conditions, value, sameType, differs)
}
