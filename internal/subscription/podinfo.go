package subscription

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// podInfo is what is known about a pod or a pod template.
type podInfo struct {
	// ref identifies the workload that runs the pod, or the pod itself if it has no controller.
	ref    cluster.Ref
	labels map[string]string
	spec   *corev1.PodSpec
	// annotations, podOwners and static are set only for a pod.
	annotations map[string]string
	podOwners   []metav1.OwnerReference
	static      bool
	// workload is the object that ref identifies. It is nil for a pod without a controller, and if the input lacks it.
	workload cluster.Object
}

func (p *podInfo) isBarePod() bool   { return p.ref.Kind == cluster.Pods.Kind }
func (p *podInfo) isDaemonSet() bool { return p.ref.Kind == cluster.DaemonSets.Kind }

// hasName also matches a static pod by its name without the node name, which the kubelet appends.
func (p *podInfo) hasName(name string) bool {
	return p.ref.Name == name || p.static && p.ref.Name == name+"-"+p.spec.NodeName
}

// hasLabel reports whether the pod or its workload has one of the labels, each given as "KEY" or "KEY=VALUE".
func (p *podInfo) hasLabel(labels ...string) bool {
	return slices.ContainsFunc(labels, func(label string) bool {
		return containsLabel(p.labels, label) || p.workload != nil && containsLabel(p.workload.GetLabels(), label)
	})
}

func containsLabel(labels map[string]string, label string) bool {
	key, want, hasValue := strings.Cut(label, "=")
	value, ok := labels[key]
	return ok && (!hasValue || value == want)
}

// owners returns the owners of the workload, or those of the pod if there is no workload.
func (p *podInfo) owners() []metav1.OwnerReference {
	if p.workload != nil {
		return p.workload.GetOwnerReferences()
	}
	return p.podOwners
}

func groupOf(owner metav1.OwnerReference) string {
	group, _, _ := strings.Cut(owner.APIVersion, "/")
	return group
}

func (p *podInfo) ownedBy(group, kind string) bool {
	return slices.ContainsFunc(p.owners(), func(o metav1.OwnerReference) bool { return o.Kind == kind && groupOf(o) == group })
}

func (p *podInfo) hasContainer(name string) bool {
	return slices.ContainsFunc(p.spec.Containers, func(c corev1.Container) bool { return c.Name == name })
}

func (p *podInfo) mountsHostPath(paths ...string) bool {
	return slices.ContainsFunc(p.spec.Volumes, func(v corev1.Volume) bool {
		return v.HostPath != nil && slices.Contains(paths, path.Clean(v.HostPath.Path))
	})
}
