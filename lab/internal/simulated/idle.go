package simulated

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// CheckIdle returns an error that names some work that a controller has yet to do. Work that cannot be done, such as
// scheduling a pod that fits no node, does not count. If no work is left, it returns a fingerprint that changes whenever a
// pod, node or workload changes.
func (s *Operators) CheckIdle(ctx context.Context) (fingerprint uint64, err error) {
	// A round trip gives the events that the server has already sent time to arrive.
	if err := s.env.live.Get(ctx, client.ObjectKey{Name: corev1.NamespaceDefault}, &corev1.Namespace{}); err != nil {
		return 0, err
	}
	for _, operator := range s.operators {
		if err := operator.checkIdle(); err != nil {
			return 0, err
		}
	}
	lists := []client.ObjectList{
		&corev1.NodeList{}, &corev1.PodList{}, &policyv1.PodDisruptionBudgetList{},
		&appsv1.DeploymentList{}, &appsv1.ReplicaSetList{}, &appsv1.StatefulSetList{}, &appsv1.DaemonSetList{},
	}
	if s.env.cloud.controllersRun {
		lists = append(lists, &machinev1.MachineSetList{}, &machinev1.MachineList{})
	}
	for _, list := range lists {
		if err := s.env.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			return 0, err
		}
		err := meta.EachListItem(list, func(item runtime.Object) error {
			o := item.(client.Object)
			if awaitsController(o) || s.env.nodeLifecycle && awaitsUntainting(o) {
				return fmt.Errorf("%T %s is still changing", o, client.ObjectKeyFromObject(o))
			}
			version, err := strconv.ParseUint(o.GetResourceVersion(), 10, 64)
			fingerprint += version
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	return fingerprint, nil
}

// awaitsUntainting reports whether o is a Ready node that still has a taint from before it was Ready. The node lifecycle
// controller removes a NoExecute taint only on its next periodic check, which can come after all other work is done.
func awaitsUntainting(o client.Object) bool {
	node, ok := o.(*corev1.Node)
	return ok && nodeReady(node) && slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return (t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable) &&
			t.Effect != corev1.TaintEffectPreferNoSchedule
	})
}

// awaitsController reports whether one of the real controllers has yet to act on o.
func awaitsController(o client.Object) bool {
	switch o := o.(type) {
	case *corev1.Pod:
		seenByScheduler := slices.ContainsFunc(o.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodScheduled })
		return o.Spec.NodeName == "" && o.Spec.SchedulerName == corev1.DefaultSchedulerName && !seenByScheduler && !podFinished(o)
	case *policyv1.PodDisruptionBudget:
		return o.Status.ObservedGeneration < o.Generation && len(o.Status.Conditions) == 0
	case *appsv1.Deployment:
		return o.Status.ObservedGeneration < o.Generation || o.Status.AvailableReplicas != o.Status.ReadyReplicas
	case *appsv1.ReplicaSet:
		// A ReplicaSet has a condition only when it fails to create or delete a pod.
		replicaFailure := len(o.Status.Conditions) > 0
		return o.Status.ObservedGeneration < o.Generation || o.Status.AvailableReplicas != o.Status.ReadyReplicas ||
			o.Status.Replicas != *o.Spec.Replicas && !replicaFailure
	case *appsv1.StatefulSet:
		return o.Status.ObservedGeneration < o.Generation
	case *appsv1.DaemonSet:
		return o.Status.ObservedGeneration < o.Generation || o.Status.NumberAvailable != o.Status.NumberReady
	case *machinev1.MachineSet:
		return o.Status.Replicas != ptr.Deref(o.Spec.Replicas, 1)
	case *machinev1.Machine:
		drainBlocked := slices.ContainsFunc(o.Status.Conditions, func(c machinev1.Condition) bool {
			return c.Type == machinev1.MachineDrained && c.Status == corev1.ConditionFalse
		})
		return !drainBlocked && slices.Contains([]string{"", machinev1.PhaseProvisioning, machinev1.PhaseDeleting},
			ptr.Deref(o.Status.Phase, ""))
	default:
		return false
	}
}
