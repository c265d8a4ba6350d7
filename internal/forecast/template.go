package forecast

import (
	"fmt"
	"hash/fnv"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/infranodes/oc-infra/internal/lists"
)

// routerHashLabel identifies a revision of a router's pod template. The router's pod anti-affinity uses the label to keep pods
// of one revision apart, and its pod affinity uses it to prefer the nodes of the previous revision. The ingress operator
// updates all three whenever the template changes.
const routerHashLabel = "ingresscontroller.operator.openshift.io/hash"

// schedulingFields returns a copy of a template with only the fields that affect scheduling.
func schedulingFields(t *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	trim := func(containers []corev1.Container) (trimmed []corev1.Container) {
		for _, c := range containers {
			trimmed = append(trimmed, corev1.Container{Resources: c.Resources, Ports: c.Ports, RestartPolicy: c.RestartPolicy})
		}
		return trimmed
	}
	s := &t.Spec
	fields := (&corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: t.Labels}, Spec: corev1.PodSpec{
		NodeName: s.NodeName, NodeSelector: s.NodeSelector, Affinity: s.Affinity, Tolerations: s.Tolerations,
		TopologySpreadConstraints: s.TopologySpreadConstraints, HostNetwork: s.HostNetwork,
		InitContainers: trim(s.InitContainers), Containers: trim(s.Containers), Overhead: s.Overhead, Resources: s.Resources,
		Volumes: lists.Filter(s.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil }),
	}}).DeepCopy()
	// The router's hash is derived from the template, so it must not count as a difference between two templates.
	setRouterHash(fields, "")
	return fields
}

func sameSchedulingFields(a, b *corev1.PodTemplateSpec) bool {
	return equality.Semantic.DeepEqual(schedulingFields(a), schedulingFields(b))
}

// revisionHash is a substitute for the hash that a controller computes for a template.
func revisionHash(t *corev1.PodTemplateSpec) string {
	h := fnv.New32a()
	fmt.Fprint(h, schedulingFields(t).String())
	return rand.SafeEncodeString(fmt.Sprint(h.Sum32()))
}

// setRouterHash updates routerHashLabel in a router's labels and pod selectors. It leaves other templates unchanged.
func setRouterHash(t *corev1.PodTemplateSpec, hash string) {
	old, ok := t.Labels[routerHashLabel]
	if !ok {
		return
	}
	t.Labels[routerHashLabel] = hash
	for _, selector := range podSelectors(&corev1.Pod{Spec: t.Spec}) {
		if value, ok := selector.MatchLabels[routerHashLabel]; ok && value == old {
			selector.MatchLabels[routerHashLabel] = hash
		}
		for _, e := range selector.MatchExpressions {
			if i := slices.Index(e.Values, old); e.Key == routerHashLabel && i >= 0 {
				e.Values[i] = hash
			}
		}
	}
}

// podSelectors returns the label selectors of a pod's affinity, anti-affinity and topology spread constraints.
func podSelectors(p *corev1.Pod) []*metav1.LabelSelector {
	var selectors []*metav1.LabelSelector
	for _, a := range []corev1.PodAffinity{podAffinity(p), corev1.PodAffinity(podAntiAffinity(p))} {
		for _, t := range a.RequiredDuringSchedulingIgnoredDuringExecution {
			selectors = append(selectors, t.LabelSelector)
		}
		for _, w := range a.PreferredDuringSchedulingIgnoredDuringExecution {
			selectors = append(selectors, w.PodAffinityTerm.LabelSelector)
		}
	}
	for _, c := range p.Spec.TopologySpreadConstraints {
		selectors = append(selectors, c.LabelSelector)
	}
	return lists.Filter(selectors, func(s *metav1.LabelSelector) bool { return s != nil })
}
