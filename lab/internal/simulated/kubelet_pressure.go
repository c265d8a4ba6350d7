package simulated

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// pressureReasons holds the reason that a real kubelet gives for each state of a pressure condition.
var pressureReasons = map[corev1.NodeConditionType]struct{ on, off string }{
	corev1.NodeMemoryPressure: {"KubeletHasInsufficientMemory", "KubeletHasSufficientMemory"},
	corev1.NodeDiskPressure:   {"KubeletHasDiskPressure", "KubeletHasNoDiskPressure"},
	corev1.NodePIDPressure:    {"KubeletHasInsufficientPID", "KubeletHasSufficientPID"},
}

// ReportPressure makes a node's kubelet set or clear a pressure condition.
func (s *Operators) ReportPressure(ctx context.Context, name string, kind corev1.NodeConditionType, on bool) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var node corev1.Node
		if err := s.env.live.Get(ctx, client.ObjectKey{Name: name}, &node); err != nil {
			return err
		}
		if s.env.kubeletStopped(&node) {
			return errors.New("its kubelet is stopped")
		}
		if _, ok := pressureReasons[kind]; !ok {
			return fmt.Errorf("%q is not a pressure condition", kind)
		}
		return s.env.editStatus(ctx, &node, func() { setPressure(&node, kind, on) })
	})
}

func setPressure(node *corev1.Node, kind corev1.NodeConditionType, on bool) {
	now := metav1.Now()
	want := corev1.NodeCondition{
		Type: kind, Status: corev1.ConditionFalse, Reason: pressureReasons[kind].off, LastHeartbeatTime: now, LastTransitionTime: now,
	}
	if on {
		want.Status = corev1.ConditionTrue
		want.Reason = pressureReasons[kind].on
	}
	conditions := node.Status.Conditions
	if i := slices.IndexFunc(conditions, func(c corev1.NodeCondition) bool { return c.Type == kind }); i < 0 {
		node.Status.Conditions = slices.Concat(conditions, []corev1.NodeCondition{want})
	} else if conditions[i].Status != want.Status {
		conditions[i] = want
	}
}
