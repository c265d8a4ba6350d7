package cluster

import (
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
)

// Namespace annotations that admission plugins apply to new pods.
const (
	ProjectSelectorAnnotation    = "openshift.io/node-selector"
	UpstreamSelectorAnnotation   = "scheduler.alpha.kubernetes.io/node-selector"
	DefaultTolerationsAnnotation = "scheduler.alpha.kubernetes.io/defaultTolerations"
	TolerationsAllowedAnnotation = "scheduler.alpha.kubernetes.io/tolerationsWhitelist"
)

// Tolerates reports whether any of the tolerations covers the taint.
func Tolerates(tolerations []corev1.Toleration, taint corev1.Taint) bool {
	return corehelpers.TolerationsTolerateTaint(klog.Logger{}, tolerations, &taint, false)
}

// Selects reports whether a pod's node selector and required node affinity match the node.
func Selects(spec *corev1.PodSpec, n *corev1.Node) bool {
	// The node selector is compared by hand for speed. This runs for each pair of a workload and a node, and package
	// nodeaffinity would build a labels.Selector on every call.
	for key, want := range spec.NodeSelector {
		if value, ok := n.Labels[key]; !ok || value != want {
			return false
		}
	}
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return true
	}
	// The error is ignored, because the scheduler also treats a malformed term as matching nothing.
	ok, _ := nodeaffinity.NewRequiredNodeAffinity(nil, spec.Affinity).Match(n)
	return ok
}

// DefaultSelector returns the node selector that admission adds to new pods in a namespace, and a description of where that
// selector is configured.
func (s *Snapshot) DefaultSelector(namespace string) (selector labels.Set, source string, err error) {
	ns := s.Namespace(namespace)
	if ns == nil {
		// The cluster's default cannot be assumed: the namespace may opt out of it, as OpenShift's own namespaces do.
		return nil, "", nil
	}
	var text string
	var found bool
	for _, key := range []string{UpstreamSelectorAnnotation, ProjectSelectorAnnotation} {
		text, found = ns.Annotations[key]
		if found {
			source = fmt.Sprintf("the annotation %s of namespace %s", key, namespace)
			break
		}
	}
	if scheduler := Get[*configv1.Scheduler](s, Schedulers, "", "cluster"); !found && scheduler != nil {
		text = scheduler.Spec.DefaultNodeSelector
		source = "the cluster's default node selector"
	}
	selector, err = labels.ConvertSelectorToLabelsMap(text)
	if err != nil {
		return nil, source, fmt.Errorf("%s is malformed: %w", source, err)
	}
	return selector, source, nil
}

// Namespace returns the named namespace, or nil.
func (s *Snapshot) Namespace(name string) *corev1.Namespace {
	return Get[*corev1.Namespace](s, Namespaces, "", name)
}
