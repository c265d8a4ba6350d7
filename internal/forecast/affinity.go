package forecast

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/lists"
)

// affinityTerm is a parsed PodAffinityTerm, or the parsed pod selector of a topology spread constraint.
type affinityTerm struct {
	topologyKey string
	selector    labels.Selector
	namespaces  []string
	// namespaceSelector is nil if the term has none.
	namespaceSelector labels.Selector
}

func parseTerm(owner *pod, t corev1.PodAffinityTerm) affinityTerm {
	parsed := affinityTerm{topologyKey: t.TopologyKey, namespaces: t.Namespaces}
	if t.NamespaceSelector != nil {
		parsed.namespaceSelector = parseSelector(t.NamespaceSelector)
	} else if len(t.Namespaces) == 0 {
		parsed.namespaces = []string{owner.Namespace}
	}
	selector := t.LabelSelector.DeepCopy()
	addLabelKeys := func(keys []string, op metav1.LabelSelectorOperator) {
		for _, key := range keys {
			if value, ok := owner.Labels[key]; ok && selector != nil {
				requirement := metav1.LabelSelectorRequirement{Key: key, Operator: op, Values: []string{value}}
				selector.MatchExpressions = append(selector.MatchExpressions, requirement)
			}
		}
	}
	addLabelKeys(t.MatchLabelKeys, metav1.LabelSelectorOpIn)
	addLabelKeys(t.MismatchLabelKeys, metav1.LabelSelectorOpNotIn)
	parsed.selector = parseSelector(selector)
	return parsed
}

func parseSpreadTerm(owner *pod, c corev1.TopologySpreadConstraint) affinityTerm {
	return parseTerm(owner, corev1.PodAffinityTerm{LabelSelector: c.LabelSelector, MatchLabelKeys: c.MatchLabelKeys})
}

// parseSelector returns a selector that matches nothing if s is malformed. The API server does not store malformed selectors.
func parseSelector(s *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(s)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

func (t affinityTerm) matchesNamespace(s *clusterState, namespace string) bool {
	if slices.Contains(t.namespaces, namespace) {
		return true
	}
	if t.namespaceSelector == nil {
		return false
	}
	namespaceLabels := labels.Set{corev1.LabelMetadataName: namespace}
	if ns := s.objects.Namespace(namespace); ns != nil {
		maps.Copy(namespaceLabels, ns.Labels)
	}
	return t.namespaceSelector.Matches(namespaceLabels)
}

func (t affinityTerm) matches(s *clusterState, p *pod) bool {
	return t.selector.Matches(labels.Set(p.Labels)) && t.matchesNamespace(s, p.Namespace)
}

// matchingPods returns the pods that the term selects, whether or not they are bound.
func (t affinityTerm) matchingPods(s *clusterState) []*pod {
	namespaces := lists.AppendUnique(nil, t.namespaces...)
	if t.namespaceSelector != nil {
		all := slices.Sorted(maps.Keys(s.podsByNamespace))
		namespaces = lists.Filter(all, func(name string) bool { return t.matchesNamespace(s, name) })
	}
	selected := func(p *pod) bool { return !p.deleted && t.selector.Matches(labels.Set(p.Labels)) }
	return lists.FlatMap(namespaces, func(name string) []*pod { return lists.Filter(s.podsByNamespace[name], selected) })
}

func (p *pod) requiredAntiAffinity() []affinityTerm {
	if p.cachedAntiAffinity == nil {
		for _, t := range podAntiAffinity(p.Pod).RequiredDuringSchedulingIgnoredDuringExecution {
			p.cachedAntiAffinity = append(p.cachedAntiAffinity, parseTerm(p, t))
		}
	}
	return p.cachedAntiAffinity
}

func podAffinity(p *corev1.Pod) corev1.PodAffinity {
	return ptr.Deref(ptr.Deref(p.Spec.Affinity, corev1.Affinity{}).PodAffinity, corev1.PodAffinity{})
}

func podAntiAffinity(p *corev1.Pod) corev1.PodAntiAffinity {
	return ptr.Deref(ptr.Deref(p.Spec.Affinity, corev1.Affinity{}).PodAntiAffinity, corev1.PodAntiAffinity{})
}

func nodeAffinity(p *corev1.Pod) corev1.NodeAffinity {
	return ptr.Deref(ptr.Deref(p.Spec.Affinity, corev1.Affinity{}).NodeAffinity, corev1.NodeAffinity{})
}
