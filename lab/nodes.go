package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const nodePollInterval = 250 * time.Millisecond

var errNoNodeLifecycle = errors.New("the lab was started without Options.NodeLifecycle")

var pressureTaints = map[corev1.NodeConditionType]string{
	corev1.NodeDiskPressure:   corev1.TaintNodeDiskPressure,
	corev1.NodeMemoryPressure: corev1.TaintNodeMemoryPressure,
	corev1.NodePIDPressure:    corev1.TaintNodePIDPressure,
}

// FailNode stops a node's kubelet. It returns when the node is Ready=Unknown and tainted unreachable, and each of its
// pods that does not tolerate that for ever is Terminating. It also returns if the Node is deleted first, as it can be
// by a MachineHealthCheck. It needs Options.NodeLifecycle.
func (c *Cluster) FailNode(ctx context.Context, name string) error {
	if err := c.failNode(ctx, name); err != nil {
		return fmt.Errorf("failing node %s: %w", name, err)
	}
	return nil
}

func (c *Cluster) failNode(ctx context.Context, name string) error {
	node, err := c.lifecycleNode(ctx, name)
	if err != nil {
		return err
	}
	var nodes corev1.NodeList
	if err := c.Client.List(ctx, &nodes); err != nil {
		return err
	}
	if !slices.ContainsFunc(nodes.Items, func(n corev1.Node) bool { return n.Name != name && readyIs(&n, corev1.ConditionTrue) }) {
		return errors.New("no other node is Ready, and Kubernetes evicts no pod when every node is down")
	}
	c.operators.SetKubeletStopped(node, true)
	err = c.waitForNode(ctx, name, "is tainted unreachable", func(node *corev1.Node) bool {
		return readyIs(node, corev1.ConditionUnknown) &&
			hasTaint(node, corev1.TaintNodeUnreachable, corev1.TaintEffectNoSchedule) &&
			hasTaint(node, corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute)
	})
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	// A pod that tolerates the taints for a while can be replaced on the same node without end, so later pods do not count.
	first, err := c.podsToEvict(ctx, name)
	if err != nil {
		return err
	}
	return c.waitUntil(ctx, "its pods are Terminating", func(ctx context.Context) (bool, error) {
		left, err := c.podsToEvict(ctx, name)
		return left.Intersection(first).Len() == 0, err
	})
}

// RecoverNode restarts the kubelet of a failed node, as the end of a reboot does. It returns when the node is Ready and
// has no unreachable or not-ready taint. The node reports no pressure afterwards. It needs Options.NodeLifecycle.
func (c *Cluster) RecoverNode(ctx context.Context, name string) error {
	node, err := c.lifecycleNode(ctx, name)
	if err == nil {
		c.operators.SetKubeletStopped(node, false)
		err = c.waitForNode(ctx, name, "is Ready and untainted", func(node *corev1.Node) bool {
			return readyIs(node, corev1.ConditionTrue) && !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
				return t.Key == corev1.TaintNodeUnreachable || t.Key == corev1.TaintNodeNotReady
			})
		})
	}
	if err != nil {
		return fmt.Errorf("recovering node %s: %w", name, err)
	}
	return nil
}

// SetPressure makes a node's kubelet report disk, memory or PID pressure, or the end of it. It returns when the node's
// taints agree. The kubelet evicts no pod. It needs Options.NodeLifecycle.
func (c *Cluster) SetPressure(ctx context.Context, name string, kind corev1.NodeConditionType, on bool) error {
	_, err := c.lifecycleNode(ctx, name)
	if err == nil {
		err = c.operators.ReportPressure(ctx, name, kind, on)
	}
	if err == nil {
		err = c.waitForNode(ctx, name, "has taints that match its pressure", func(node *corev1.Node) bool {
			return hasTaint(node, pressureTaints[kind], corev1.TaintEffectNoSchedule) == on
		})
	}
	if err != nil {
		return fmt.Errorf("setting %s on node %s: %w", kind, name, err)
	}
	return nil
}

// lifecycleNode returns a node, or an error if the lab has no node lifecycle controller.
func (c *Cluster) lifecycleNode(ctx context.Context, name string) (*corev1.Node, error) {
	if !c.nodeLifecycle {
		return nil, errNoNodeLifecycle
	}
	node := &corev1.Node{}
	return node, c.Client.Get(ctx, client.ObjectKey{Name: name}, node)
}

// waitForNode returns a NotFound error if the Node is deleted.
func (c *Cluster) waitForNode(ctx context.Context, name, state string, holds func(*corev1.Node) bool) error {
	return c.waitUntil(ctx, "the node "+state, func(ctx context.Context) (bool, error) {
		node, err := c.lifecycleNode(ctx, name)
		return err == nil && holds(node), err
	})
}

func (c *Cluster) waitUntil(ctx context.Context, what string, holds wait.ConditionWithContextFunc) error {
	err := wait.PollUntilContextTimeout(ctx, nodePollInterval, settleTimeout, true, func(ctx context.Context) (bool, error) {
		if err := errors.Join(c.controlPlane.Err(), c.operators.Err()); err != nil {
			return false, err
		}
		return holds(ctx)
	})
	if err != nil {
		return fmt.Errorf("waiting until %s: %w", what, err)
	}
	return nil
}

// podsToEvict returns the pods on an unreachable node that the taint eviction controller has yet to delete.
func (c *Cluster) podsToEvict(ctx context.Context, node string) (sets.Set[types.UID], error) {
	var pods corev1.PodList
	err := c.Client.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node})
	uids := sets.New[types.UID]()
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil && !staysOnUnreachableNode(&pod) {
			uids.Insert(pod.UID)
		}
	}
	return uids, err
}

// staysOnUnreachableNode looks only at the first toleration that matches, as the taint eviction controller does.
func staysOnUnreachableNode(pod *corev1.Pod) bool {
	for _, t := range pod.Spec.Tolerations {
		if (t.Key == "" || t.Key == corev1.TaintNodeUnreachable) && (t.Effect == "" || t.Effect == corev1.TaintEffectNoExecute) &&
			t.Value == "" {
			return t.TolerationSeconds == nil
		}
	}
	return false
}

func readyIs(node *corev1.Node, status corev1.ConditionStatus) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == status
	})
}

func hasTaint(node *corev1.Node, key string, effect corev1.TaintEffect) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key && t.Effect == effect })
}
