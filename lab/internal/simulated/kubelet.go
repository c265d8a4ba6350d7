package simulated

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Kubelet marks new nodes Ready, starts the pods on Ready nodes once their volumes can be mounted, and removes deleted
// pods.
const Kubelet Name = "kubelet"

const (
	podStartTime   = 100 * time.Millisecond
	maxPodStopTime = 2 * time.Second
	nodeStartTime  = 300 * time.Millisecond
	// startingReason marks a node that is booting. A node that is NotReady for any other reason stays NotReady.
	startingReason = "KubeletStarting"
)

// kubelet simulates the kubelets of all nodes.
type kubelet struct{ *env }

func newKubelet(e *env) *operator {
	k := kubelet{e}
	return &operator{name: Kubelet, sync: k.syncKubelets, watches: []client.Object{
		&corev1.Pod{}, &corev1.Node{}, &storagev1.CSINode{}, &corev1.PersistentVolumeClaim{}, &corev1.PersistentVolume{},
	}}
}

func (k kubelet) syncKubelets(ctx context.Context, delay *delays) error {
	var nodes corev1.NodeList
	var pods corev1.PodList
	if err := errors.Join(k.List(ctx, &nodes), k.List(ctx, &pods, client.UnsafeDisableDeepCopy)); err != nil {
		return err
	}
	plugins, err := k.findPlugins(ctx, pods.Items)
	if err != nil {
		return err
	}
	var errs []error
	ready := map[string]bool{}
	for _, node := range nodes.Items {
		if k.kubeletStopped(&node) {
			ready[node.Name] = false
			continue
		}
		errs = append(errs, k.startNode(ctx, &node, delay), k.registerPlugins(ctx, &node, plugins))
		ready[node.Name] = nodeReady(&node)
	}
	for i := range pods.Items {
		pod := &pods.Items[i]
		isReady, exists := ready[pod.Spec.NodeName]
		switch {
		case isReady:
			errs = append(errs, k.syncPod(ctx, pod, plugins, delay))
		case !exists && pod.Spec.NodeName != "":
			errs = append(errs, k.deleteOrphanedPod(ctx, pod))
		}
	}
	return errors.Join(errs...)
}

// readyCondition returns a node's Ready condition. A node that has none counts as booting.
func readyCondition(node *corev1.Node) corev1.NodeCondition {
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady {
			return c
		}
	}
	return corev1.NodeCondition{Reason: startingReason}
}

func nodeReady(node *corev1.Node) bool { return readyCondition(node).Status == corev1.ConditionTrue }

// startNode marks a node Ready shortly after it boots or its kubelet restarts.
func (k kubelet) startNode(ctx context.Context, node *corev1.Node, delay *delays) error {
	ready := readyCondition(node)
	// Only the node lifecycle controller reports Unknown, and a running kubelet corrects it.
	restarted := k.nodeLifecycle && ready.Status == corev1.ConditionUnknown
	starting := ready.Reason == startingReason || restarted
	if !starting || !delay.passed("node "+node.Name, nodeStartTime) {
		return nil
	}
	return k.editStatus(ctx, node, func() {
		node.Status.Conditions = []corev1.NodeCondition{{
			Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady",
			LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
		}}
		if k.nodeLifecycle {
			for _, kind := range slices.Sorted(maps.Keys(pressureReasons)) {
				setPressure(node, kind, false)
			}
		}
	})
}

func podReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func podFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// syncPod starts or stops one pod. It must not change pod, which belongs to the cache.
func (k kubelet) syncPod(ctx context.Context, pod *corev1.Pod, plugins nodePlugins, delay *delays) error {
	id := pod.Namespace + "/" + pod.Name + " " + string(pod.UID)
	if pod.DeletionTimestamp != nil {
		// Each second of the grace period lasts a millisecond, so a router pod, whose grace period is an hour, stays
		// Terminating for a while, as real routers do.
		grace := time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Millisecond
		if grace == 0 || !delay.passed("stopping "+id, min(grace, maxPodStopTime)) {
			return nil
		}
		return k.forceDeletePod(ctx, pod)
	}
	if podFinished(pod) || podReady(pod) {
		return nil
	}
	mountable, err := k.canMount(ctx, pod, plugins)
	if err != nil || mountable && !delay.passed("starting "+id, podStartTime) {
		return err
	}
	pod = pod.DeepCopy()
	if !mountable {
		return k.editStatus(ctx, pod, func() { markCreating(pod) })
	}
	return k.editStatus(ctx, pod, func() { markRunning(pod) })
}

// markCreating sets ContainerCreating, which is the only sign in a pod's status that a volume cannot be mounted.
func markCreating(pod *corev1.Pod) {
	pod.Status.ContainerStatuses = nil
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image,
			State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}},
		})
	}
}

func markRunning(pod *corev1.Pod) {
	now := metav1.Now()
	status := &pod.Status
	status.Phase = corev1.PodRunning
	status.StartTime = &now
	status.Conditions, status.ContainerStatuses, status.InitContainerStatuses = nil, nil, nil
	for _, kind := range []corev1.PodConditionType{
		corev1.PodScheduled, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady,
	} {
		status.Conditions = append(status.Conditions,
			corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Ready: true, Started: new(true),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		})
	}
}

// deleteOrphanedPod removes a pod whose node is gone, as the pod garbage collector does after a minute.
func (k kubelet) deleteOrphanedPod(ctx context.Context, pod *corev1.Pod) error {
	err := k.live.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, &corev1.Node{})
	if !apierrors.IsNotFound(err) {
		return err
	}
	return k.forceDeletePod(ctx, pod)
}

func (k kubelet) forceDeletePod(ctx context.Context, pod *corev1.Pod) error {
	// The UID precondition protects a StatefulSet's new pod, which has the same name.
	return client.IgnoreNotFound(k.Delete(ctx, pod.DeepCopy(), client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID}))
}
