package subscription

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// subject is the evidence on a pod or a pod template.
type subject struct {
	// ref names the pod's Owner.
	ref    cluster.Ref
	labels map[string]string
	// annotations are set for a pod only.
	annotations map[string]string
	owners      []metav1.OwnerReference
	spec        *corev1.PodSpec
	static      bool
	// workload is nil for a bare pod, and when the Owner was not seen.
	workload cluster.Object
}

func (s *subject) bare() bool   { return s.ref.Kind == cluster.Pods.Kind }
func (s *subject) daemon() bool { return s.ref.Kind == cluster.DaemonSets.Kind }

// named also accepts a static pod's name without the node's, which the kubelet appends.
func (s *subject) named(name string) bool {
	return s.ref.Name == name || s.static && s.ref.Name == name+"-"+s.spec.NodeName
}

// mark is a label. With no value, any will do.
type mark struct{ key, value string }

func (m mark) on(labels map[string]string) bool {
	value, ok := labels[m.key]
	return ok && (m.value == "" || m.value == value)
}

// has reports whether the pod or its workload has the label.
func (s *subject) has(m mark) bool {
	return m.on(s.labels) || s.workload != nil && m.on(s.workload.GetLabels())
}

// creators returns the owners of the workload or, without one, of the pod.
func (s *subject) creators() []metav1.OwnerReference {
	if s.workload != nil {
		return s.workload.GetOwnerReferences()
	}
	return s.owners
}

func groupOf(owner metav1.OwnerReference) string {
	group, _, _ := strings.Cut(owner.APIVersion, "/")
	return group
}

func (s *subject) ownedBy(group, kind string) bool {
	return slices.ContainsFunc(s.creators(), func(o metav1.OwnerReference) bool { return o.Kind == kind && groupOf(o) == group })
}

func (s *subject) hasContainer(name string) bool {
	for i := range s.spec.Containers {
		if s.spec.Containers[i].Name == name {
			return true
		}
	}
	return false
}

// image returns the first container's image: the others are often sidecars, which say nothing of the pod.
func (s *subject) image() string {
	if len(s.spec.Containers) == 0 {
		return ""
	}
	return s.spec.Containers[0].Image
}

// mounts reports whether the pod has one of these host directories as a volume.
func (s *subject) mounts(paths ...string) bool {
	for i := range s.spec.Volumes {
		if host := s.spec.Volumes[i].HostPath; host != nil && slices.Contains(paths, path.Clean(host.Path)) {
			return true
		}
	}
	return false
}

// repository returns an image reference without its tag and digest.
func repository(image string) string {
	image, _, _ = strings.Cut(image, "@")
	dir, name := path.Split(image)
	name, _, _ = strings.Cut(name, ":")
	return image[:len(dir)+len(name)]
}
