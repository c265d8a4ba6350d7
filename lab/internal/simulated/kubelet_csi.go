package simulated

import (
	"context"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// nodePlugins holds, for each Ceph CSI driver that has a DaemonSet, the nodes on which its plugin is Ready.
// Any other driver is assumed to run on every node, because a dump rarely holds its pods.
type nodePlugins map[string]sets.Set[string]

func (k kubelet) findPlugins(ctx context.Context, pods []corev1.Pod) (nodePlugins, error) {
	var daemonSets appsv1.DaemonSetList
	if err := k.List(ctx, &daemonSets, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	plugins := nodePlugins{}
	for i := range daemonSets.Items {
		set := &daemonSets.Items[i]
		if !strings.HasSuffix(set.Name, cephDriverSuffix+nodePluginSuffix) {
			continue
		}
		nodes := sets.New[string]()
		for j := range pods {
			if pod := &pods[j]; metav1.IsControlledBy(pod, set) && podReady(pod) {
				nodes.Insert(pod.Spec.NodeName)
			}
		}
		plugins[strings.TrimSuffix(set.Name, nodePluginSuffix)] = nodes
	}
	return plugins, nil
}

// registerPlugins lists a driver in the node's CSINode for as long as its plugin runs there.
func (k kubelet) registerPlugins(ctx context.Context, node *corev1.Node, plugins nodePlugins) error {
	if len(plugins) == 0 {
		return nil
	}
	var csi storagev1.CSINode
	if err := k.Get(ctx, client.ObjectKeyFromObject(node), &csi); err != nil {
		return client.IgnoreNotFound(err)
	}
	return k.edit(ctx, &csi, func() {
		for _, driver := range slices.Sorted(maps.Keys(plugins)) {
			isDriver := func(d storagev1.CSINodeDriver) bool { return d.Name == driver }
			if !plugins[driver].Has(node.Name) {
				csi.Spec.Drivers = slices.DeleteFunc(csi.Spec.Drivers, isDriver)
			} else if !slices.ContainsFunc(csi.Spec.Drivers, isDriver) {
				csi.Spec.Drivers = append(csi.Spec.Drivers, storagev1.CSINodeDriver{Name: driver, NodeID: node.Name})
			}
		}
	})
}

// canMount returns false while one of the pod's volumes needs a CSI plugin that does not run on the pod's node. The
// scheduler does not check for plugins, so it can put a pod on such a node.
func (k kubelet) canMount(ctx context.Context, pod *corev1.Pod, plugins nodePlugins) (bool, error) {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil || len(plugins) == 0 {
			continue
		}
		var claim corev1.PersistentVolumeClaim
		var bound corev1.PersistentVolume
		err := k.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: volume.PersistentVolumeClaim.ClaimName}, &claim)
		if err == nil {
			err = k.Get(ctx, client.ObjectKey{Name: claim.Spec.VolumeName}, &bound)
		}
		if err != nil {
			return false, client.IgnoreNotFound(err)
		}
		if bound.Spec.CSI == nil {
			continue
		}
		if nodes, known := plugins[bound.Spec.CSI.Driver]; known && !nodes.Has(pod.Spec.NodeName) {
			return false, nil
		}
	}
	return true, nil
}
