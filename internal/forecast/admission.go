package forecast

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// admit returns the pod that the API server would store for a template, and the reason if it would refuse it.
func admit(s *cluster.Snapshot, namespace string, template *corev1.PodTemplateSpec) (*corev1.Pod, *Reason) {
	template = template.DeepCopy()
	obj := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Labels: template.Labels, Annotations: template.Annotations},
		Spec:       template.Spec,
	}
	requestLimits(&obj.Spec)
	if refusal := admitSelector(s, obj); refusal != nil {
		return obj, refusal
	}
	return obj, admitTolerations(s, obj)
}

// requestLimits makes a limit stand for a missing request, as the API server does for pods but not for templates.
func requestLimits(spec *corev1.PodSpec) {
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			if r := &containers[i].Resources; len(r.Limits) > 0 {
				requests := maps.Clone(r.Limits)
				maps.Copy(requests, r.Requests)
				r.Requests = requests
			}
		}
	}
}

func admitSelector(s *cluster.Snapshot, obj *corev1.Pod) *Reason {
	defaults, source, err := s.DefaultSelector(obj.Namespace)
	if err != nil {
		return refused(err.Error(), "write it as key=value,key=value")
	}
	if labels.Conflicts(defaults, obj.Spec.NodeSelector) {
		return refused(fmt.Sprintf("their node selector %s conflicts with %s, from %s", labels.Set(obj.Spec.NodeSelector), defaults, source),
			optOut(s, obj.Namespace))
	}
	if len(defaults) > 0 {
		obj.Spec.NodeSelector = labels.Merge(defaults, obj.Spec.NodeSelector)
	}
	return nil
}

// optOut says how to free a namespace from the default node selector that applies to it.
func optOut(s *cluster.Snapshot, namespace string) string {
	key := cluster.ProjectSelectorAnnotation
	if metav1.HasAnnotation(s.Namespace(namespace).ObjectMeta, cluster.UpstreamSelectorAnnotation) {
		key = cluster.UpstreamSelectorAnnotation
	}
	return "exempt the namespace: " + phrase.Command("oc", "annotate", "namespace", namespace, key+"=", "--overwrite")
}

func admitTolerations(s *cluster.Snapshot, obj *corev1.Pod) *Reason {
	spec := &obj.Spec
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool {
			return (t.Key == key || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
		}) {
			t := exists(key, corev1.TaintEffectNoExecute)
			t.TolerationSeconds = ptr.To[int64](300)
			spec.Tolerations = append(spec.Tolerations, t)
		}
	}
	defaults, refusal := annotatedTolerations(s, obj.Namespace, cluster.DefaultTolerationsAnnotation)
	if refusal != nil {
		return refusal
	}
	if !bestEffort(spec) {
		defaults = append(defaults, exists(corev1.TaintNodeMemoryPressure, corev1.TaintEffectNoSchedule))
	}
	tolerate(spec, defaults...)

	allowed, refusal := annotatedTolerations(s, obj.Namespace, cluster.TolerationsAllowedAnnotation)
	if len(allowed) == 0 {
		return refusal
	}
	var keys []string
	for _, t := range spec.Tolerations {
		if !covered(t, allowed) {
			keys = filter.AppendNew(keys, fmt.Sprintf("%q", t.Key))
		}
	}
	if len(keys) == 0 {
		return nil
	}
	return refused(fmt.Sprintf("namespace %s does not allow them to tolerate %s", obj.Namespace, phrase.Some(keys)),
		"add the tolerations to the namespace's annotation "+cluster.TolerationsAllowedAnnotation)
}

func annotatedTolerations(s *cluster.Snapshot, namespace, key string) ([]corev1.Toleration, *Reason) {
	ns := s.Namespace(namespace)
	if ns == nil || ns.Annotations[key] == "" {
		return nil, nil
	}
	var tolerations []corev1.Toleration
	if err := json.Unmarshal([]byte(ns.Annotations[key]), &tolerations); err != nil {
		return nil, refused(fmt.Sprintf("the annotation %s of namespace %s is malformed", key, namespace), "write it as a JSON array of tolerations")
	}
	return tolerations, nil
}

func refused(why, fix string) *Reason {
	return &Reason{Cause: Admission, Message: "its pods are refused: " + why, Fix: fix}
}

func exists(key string, effect corev1.TaintEffect) corev1.Toleration {
	return corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
}

// tolerate adds the tolerations that the pod's own do not cover.
func tolerate(spec *corev1.PodSpec, tolerations ...corev1.Toleration) {
	for _, t := range tolerations {
		if !covered(t, spec.Tolerations) {
			spec.Tolerations = append(spec.Tolerations, t)
		}
	}
}

// covered reports whether admission takes one of the tolerations to be at least as broad as t. It compares values only if
// t spells out the operator Equal: without an operator, t needs its exact copy or a toleration of any value.
func covered(t corev1.Toleration, by []corev1.Toleration) bool {
	return slices.ContainsFunc(by, func(broad corev1.Toleration) bool {
		if equality.Semantic.DeepEqual(t, broad) {
			return true
		}
		anyValue := broad.Operator == corev1.TolerationOpExists
		shorter := broad.Effect == corev1.TaintEffectNoExecute && broad.TolerationSeconds != nil &&
			(t.TolerationSeconds == nil || *t.TolerationSeconds > *broad.TolerationSeconds)
		return (broad.Key == t.Key || broad.Key == "" && anyValue) && (broad.Effect == t.Effect || broad.Effect == "") && !shorter &&
			(anyValue || t.Operator == corev1.TolerationOpEqual && t.Value == broad.Value)
	})
}

func bestEffort(spec *corev1.PodSpec) bool {
	return !slices.ContainsFunc(slices.Concat(spec.InitContainers, spec.Containers), func(c corev1.Container) bool {
		return !c.Resources.Requests.Cpu().IsZero() || !c.Resources.Requests.Memory().IsZero()
	})
}
