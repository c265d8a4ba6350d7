package simulated

import (
	"context"
	"fmt"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

const heartbeatInterval = 2 * time.Second

// addHeartbeats renews the Lease of each node whose kubelet runs. That happens outside the kubelet's sync, so that
// neither a long sync nor a pause makes a node look dead.
func addHeartbeats(ctx context.Context, mgr manager.Manager, e *env) error {
	var nodes corev1.NodeList
	if err := e.live.List(ctx, &nodes); err != nil {
		return err
	}
	// A node that was unreachable in the dump stays unreachable.
	for _, node := range nodes.Items {
		if readyCondition(&node).Status == corev1.ConditionUnknown {
			e.stoppedKubelets.Store(node.UID, true)
		}
	}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		var renewals sync.WaitGroup
		defer renewals.Wait()
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			var nodes corev1.NodeList
			if err := e.List(ctx, &nodes); err != nil {
				mgr.GetLogger().Error(err, "listing nodes for their heartbeats")
			}
			for _, node := range nodes.Items {
				if e.kubeletStopped(&node) {
					continue
				}
				// One slow request must not delay another node's heartbeat, or this node's next one.
				renewals.Go(func() {
					if err := e.renewLease(ctx, &node); err != nil {
						mgr.GetLogger().Error(err, "renewing a Lease", "node", node.Name)
					}
				})
			}
		}, heartbeatInterval)
		return nil
	}))
}

func (e *env) renewLease(ctx context.Context, node *corev1.Node) error {
	now := metav1.NowMicro()
	lease := &coordinationv1.Lease{ObjectMeta: objectMeta(corev1.NamespaceNodeLease, node.Name)}
	patch := fmt.Appendf(nil, `{"spec": {"renewTime": %q}}`, now.UTC().Format(metav1.RFC3339Micro))
	if err := e.live.Patch(ctx, lease, client.RawPatch(types.MergePatchType, patch)); !apierrors.IsNotFound(err) {
		return err
	}
	lease.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}}
	lease.Spec = coordinationv1.LeaseSpec{HolderIdentity: &node.Name, RenewTime: &now}
	return client.IgnoreAlreadyExists(e.live.Create(ctx, lease))
}

func (e *env) kubeletStopped(node *corev1.Node) bool {
	_, stopped := e.stoppedKubelets.Load(node.UID)
	return stopped
}

// SetKubeletStopped stops or restarts the kubelet of one node. It waits for a sync in progress, so that a stopped
// kubelet changes no pod after it returns.
func (s *Operators) SetKubeletStopped(node *corev1.Node, stopped bool) {
	s.operators[Kubelet].betweenSyncs(func() {
		if stopped {
			s.env.stoppedKubelets.Store(node.UID, true)
		} else {
			s.env.stoppedKubelets.Delete(node.UID)
		}
	})
}
