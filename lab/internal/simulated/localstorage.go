package simulated

import (
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// LocalStorage manages the diskmaker DaemonSets. It creates no volumes.
const LocalStorage Name = "local-storage"

type localSpec struct {
	NodeSelector *corev1.NodeSelector `json:"nodeSelector"`
	Tolerations  []corev1.Toleration  `json:"tolerations"`
}

func newLocalStorage(e *env) *operator {
	return newAddOn(e, LocalStorage, (*addOn).syncLocalStorage, &appsv1.DaemonSet{})
}

func (a *addOn) syncLocalStorage(ctx context.Context) error {
	return errors.Join(
		a.syncDiskmaker(ctx, "diskmaker-manager", "LocalVolume", "LocalVolumeSet"),
		a.syncDiskmaker(ctx, "diskmaker-discovery", "LocalVolumeDiscovery"))
}

// syncDiskmaker keeps a DaemonSet with this name in each namespace that has objects of the given kinds.
func (a *addOn) syncDiskmaker(ctx context.Context, name string, kinds ...string) (err error) {
	byNamespace := map[string][]customResource[localSpec]{}
	for _, kind := range kinds {
		found, err := listCustom[localSpec](ctx, a, schema.GroupKind{Group: "local.storage.openshift.io", Kind: kind})
		if err != nil {
			return err
		}
		for _, r := range found {
			byNamespace[r.GetNamespace()] = append(byNamespace[r.GetNamespace()], r)
		}
	}
	labels := map[string]string{"app": name}
	for _, owners := range byNamespace {
		place := func(pod *corev1.PodSpec) { placeDiskmaker(pod, owners) }
		err = errors.Join(err, a.ensureDaemonSet(ctx, owners[0].childMeta(name, labels), podTemplate(name, labels, "10m", "50Mi"), place))
	}
	return err
}

// placeDiskmaker gives a pod spec the tolerations and node selector terms of all owners. If any owner has no node
// selector, the pod gets no node affinity.
func placeDiskmaker(pod *corev1.PodSpec, owners []customResource[localSpec]) {
	pod.Tolerations, pod.Affinity = nil, nil
	var union corev1.NodeSelector
	for _, r := range owners {
		pod.Tolerations = append(pod.Tolerations, r.spec.Tolerations...)
		if r.spec.NodeSelector != nil {
			union.NodeSelectorTerms = append(union.NodeSelectorTerms, r.spec.NodeSelector.NodeSelectorTerms...)
		}
	}
	if !slices.ContainsFunc(owners, func(r customResource[localSpec]) bool { return r.spec.NodeSelector == nil }) {
		pod.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &union}}
	}
}
