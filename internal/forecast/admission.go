package forecast

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// admit returns the pod that the API server would store for a template, and the reason if admission would refuse it.
func admit(s *cluster.Snapshot, namespace string, template *corev1.PodTemplateSpec) (*corev1.Pod, *Reason) {
	template = template.DeepCopy()
	obj := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Labels: template.Labels, Annotations: template.Annotations},
		Spec:       template.Spec,
	}
	// The API server defaults a missing request to the limit in pods, but not in templates.
	for _, containers := range [][]corev1.Container{obj.Spec.InitContainers, obj.Spec.Containers} {
		for i := range containers {
			if r := &containers[i].Resources; len(r.Limits) > 0 {
				requests := maps.Clone(r.Limits)
				maps.Copy(requests, r.Requests)
				r.Requests = requests
			}
		}
	}
	if rejection := admitNodeSelector(s, obj); rejection != nil {
		return obj, rejection
	}
	return obj, admitTolerations(s, obj)
}

func rejected(fix, format string, args ...any) *Reason {
	return &Reason{Cause: Admission, Message: "admission refuses the pods: " + fmt.Sprintf(format, args...), Fix: fix}
}

// admitNodeSelector merges the default node selector of the namespace or the cluster into the pod's.
func admitNodeSelector(s *cluster.Snapshot, obj *corev1.Pod) *Reason {
	defaults, source, err := s.DefaultSelector(obj.Namespace)
	selector := labels.Set(obj.Spec.NodeSelector)
	switch {
	case err != nil:
		return rejected("write the selector as key=value,key=value", "%v", err)
	case labels.Conflicts(defaults, selector):
		return rejected(exemptNamespaceFix(s, obj.Namespace),
			"their node selector %s conflicts with %s, from %s", selector, defaults, source)
	case len(defaults) > 0:
		obj.Spec.NodeSelector = labels.Merge(defaults, selector)
	}
	return nil
}

// exemptNamespaceFix says how to exempt a namespace from the default node selector that applies to it.
func exemptNamespaceFix(s *cluster.Snapshot, namespace string) string {
	key := cluster.ProjectSelectorAnnotation
	if metav1.HasAnnotation(s.Namespace(namespace).ObjectMeta, cluster.UpstreamSelectorAnnotation) {
		key = cluster.UpstreamSelectorAnnotation
	}
	return "exempt the namespace: " + phrase.Command("oc", "annotate", "namespace", namespace, key+"=", "--overwrite")
}

// admitTolerations follows the DefaultTolerationSeconds and PodTolerationRestriction admission plugins.
func admitTolerations(s *cluster.Snapshot, obj *corev1.Pod) *Reason {
	spec := &obj.Spec
	addDefaultTolerationSeconds(spec)
	defaults, rejection := namespaceTolerations(s, obj.Namespace, cluster.DefaultTolerationsAnnotation)
	if rejection != nil {
		return rejection
	}
	for _, t := range defaults {
		addToleration(spec, t)
	}
	if !isBestEffort(spec) {
		tolerateKeys(spec, corev1.TaintEffectNoSchedule, corev1.TaintNodeMemoryPressure)
	}
	return checkAllowedTolerations(s, obj)
}

// addDefaultTolerationSeconds lets a pod stay on a not Ready or unreachable node for a while, unless the pod has its own
// toleration for that taint.
func addDefaultTolerationSeconds(spec *corev1.PodSpec) {
	const defaultSeconds int64 = 300
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		appliesToTaint := func(t corev1.Toleration) bool {
			return (t.Key == key || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
		}
		if !slices.ContainsFunc(spec.Tolerations, appliesToTaint) {
			spec.Tolerations = append(spec.Tolerations, corev1.Toleration{
				Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(defaultSeconds),
			})
		}
	}
}

// checkAllowedTolerations refuses a pod that has a toleration which is not on its namespace's list of allowed tolerations.
func checkAllowedTolerations(s *cluster.Snapshot, obj *corev1.Pod) *Reason {
	allowed, rejection := namespaceTolerations(s, obj.Namespace, cluster.TolerationsAllowedAnnotation)
	if rejection != nil {
		return rejection
	}
	if len(allowed) == 0 {
		return nil
	}
	var forbiddenKeys []string
	for _, t := range obj.Spec.Tolerations {
		if !isCovered(t, allowed) {
			forbiddenKeys = lists.AppendUnique(forbiddenKeys, strconv.Quote(t.Key))
		}
	}
	if len(forbiddenKeys) == 0 {
		return nil
	}
	return rejected("add the tolerations to the namespace's annotation "+cluster.TolerationsAllowedAnnotation,
		"namespace %s does not allow them to tolerate %s", obj.Namespace, phrase.ShortList(forbiddenKeys))
}

func namespaceTolerations(s *cluster.Snapshot, namespace, annotation string) ([]corev1.Toleration, *Reason) {
	ns := s.Namespace(namespace)
	if ns == nil || ns.Annotations[annotation] == "" {
		return nil, nil
	}
	var tolerations []corev1.Toleration
	if err := json.Unmarshal([]byte(ns.Annotations[annotation]), &tolerations); err != nil {
		return nil, rejected("write the annotation as a JSON array of tolerations",
			"the annotation %s of namespace %s is malformed", annotation, namespace)
	}
	return tolerations, nil
}

// addToleration adds a toleration unless one of the pod's tolerations covers it.
func addToleration(spec *corev1.PodSpec, t corev1.Toleration) {
	if !isCovered(t, spec.Tolerations) {
		spec.Tolerations = append(spec.Tolerations, t)
	}
}

func tolerateKeys(spec *corev1.PodSpec, effect corev1.TaintEffect, keys ...string) {
	for _, key := range keys {
		addToleration(spec, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect})
	}
}

// isCovered reports whether admission considers one of the tolerations at least as broad as t. Admission compares values
// only if t has the explicit operator Equal. If t has no operator, it is covered only by an identical toleration
// or by a toleration with the operator Exists.
func isCovered(t corev1.Toleration, by []corev1.Toleration) bool {
	return slices.ContainsFunc(by, func(broad corev1.Toleration) bool {
		anyValue := broad.Operator == corev1.TolerationOpExists
		coversKey := broad.Key == t.Key || broad.Key == "" && anyValue
		coversValue := anyValue || t.Operator == corev1.TolerationOpEqual && t.Value == broad.Value
		coversEffect := broad.Effect == t.Effect || broad.Effect == ""
		expiresSooner := broad.Effect == corev1.TaintEffectNoExecute && broad.TolerationSeconds != nil &&
			(t.TolerationSeconds == nil || *t.TolerationSeconds > *broad.TolerationSeconds)
		return coversKey && coversValue && coversEffect && !expiresSooner || equality.Semantic.DeepEqual(t, broad)
	})
}

func isBestEffort(spec *corev1.PodSpec) bool {
	return !slices.ContainsFunc(slices.Concat(spec.InitContainers, spec.Containers), func(c corev1.Container) bool {
		return !c.Resources.Requests.Cpu().IsZero() || !c.Resources.Requests.Memory().IsZero()
	})
}
