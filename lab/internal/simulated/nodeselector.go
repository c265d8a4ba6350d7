package simulated

import (
	"context"
	"encoding/json"
	"errors"
	"maps"

	configv1 "github.com/openshift/api/config/v1"
	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// NodeSelector adds the namespace's default node selector to each new pod, or the cluster's if the namespace has none.
const NodeSelector Name = "node-selector"

const projectSelectorAnnotation = "openshift.io/node-selector"

var errSelectorConflict = errors.New("pod node label selector conflicts with its project node label selector")

// podAdmission simulates the admission plugin with which OpenShift applies default node selectors.
type podAdmission struct{ *env }

func newPodAdmission(e *env) *operator {
	a := podAdmission{e}
	return &operator{name: NodeSelector, webhooks: []webhook{{
		name: "nodeenvironment.scheduling.openshift.io", resource: corev1.SchemeGroupVersion.WithResource("pods"), mutating: true,
		handle: func(ctx context.Context, request admission.Request) admission.Response {
			patches, err := a.admitPod(ctx, request)
			if err != nil {
				return admission.Denied(err.Error())
			}
			return admission.Patched("", patches...)
		},
	}}}
}

func (a podAdmission) admitPod(ctx context.Context, request admission.Request) ([]jsonpatch.Operation, error) {
	var pod corev1.Pod
	if err := json.Unmarshal(request.Object.Raw, &pod); err != nil {
		return nil, err
	}
	selector, err := a.projectSelector(ctx, request.Namespace)
	if err != nil || len(selector) == 0 {
		return nil, err
	}
	if labels.Conflicts(selector, pod.Spec.NodeSelector) {
		return nil, errSelectorConflict
	}
	if pod.Spec.NodeName != "" {
		var node corev1.Node
		if err := a.live.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, &node); err != nil {
			return nil, err
		}
		if !selector.AsSelector().Matches(labels.Set(node.Labels)) {
			return nil, errSelectorConflict
		}
	}
	maps.Copy(selector, pod.Spec.NodeSelector)
	return []jsonpatch.Operation{jsonpatch.NewOperation("add", "/spec/nodeSelector", selector)}, nil
}

// projectSelector returns the default node selector for a namespace. It bypasses the cache, so that a change applies to
// the very next pod.
func (a podAdmission) projectSelector(ctx context.Context, name string) (labels.Set, error) {
	var namespace corev1.Namespace
	if err := a.live.Get(ctx, client.ObjectKey{Name: name}, &namespace); err != nil {
		return nil, err
	}
	if _, ok := namespace.Annotations["scheduler.alpha.kubernetes.io/node-selector"]; ok {
		return nil, nil // Kubernetes' own PodNodeSelector handles this namespace.
	}
	selector, ok := namespace.Annotations[projectSelectorAnnotation]
	if !ok {
		var scheduler configv1.Scheduler
		if err := a.live.Get(ctx, clusterKey, &scheduler); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		selector = scheduler.Spec.DefaultNodeSelector
	}
	return labels.ConvertSelectorToLabelsMap(selector)
}
