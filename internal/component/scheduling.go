package component

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

func containsLabels(have, want labels.Set) bool { return want.AsSelectorPreValidated().Matches(have) }

func matchesSelector(selector labels.Set) func(*corev1.Node) bool {
	return func(n *corev1.Node) bool { return containsLabels(n.Labels, selector) }
}

func selectsInfra(selector labels.Set) bool {
	return selector.Has(cluster.InfraRole) || selector.Has(v1alpha1.PoolLabel)
}

func isArchOrOSLabel(key string) bool {
	key = strings.TrimPrefix(key, "beta.")
	return key == corev1.LabelArchStable || key == corev1.LabelOSStable
}

// tolerateNoSchedule returns a toleration for the NoSchedule taints with a key, whatever their value.
func tolerateNoSchedule(key string) corev1.Toleration {
	return corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}
}

func hasToleration(list []corev1.Toleration, t corev1.Toleration) bool {
	return slices.ContainsFunc(list, func(other corev1.Toleration) bool { return t.MatchToleration(&other) })
}

// mergeTolerations returns a copy of list that also has each toleration in more.
func mergeTolerations(list, more []corev1.Toleration) []corev1.Toleration {
	list = slices.Clone(list)
	for _, t := range more {
		if !hasToleration(list, t) {
			list = append(list, t)
		}
	}
	return list
}

// toleratesForever reports whether every taint is tolerated without tolerationSeconds, after which a pod would be evicted.
func toleratesForever(tolerations []corev1.Toleration, taints ...corev1.Taint) bool {
	permanent := lists.Filter(tolerations, func(t corev1.Toleration) bool { return t.TolerationSeconds == nil })
	return !slices.ContainsFunc(taints, func(taint corev1.Taint) bool { return !cluster.Tolerates(permanent, taint) })
}

// taintsOnSelectedNodes returns a function for Instance.relevantTaints. It keeps the taints of the nodes that spec selects.
func taintsOnSelectedNodes(s *cluster.Snapshot, spec *corev1.PodSpec) func(Target) []corev1.Taint {
	return func(t Target) []corev1.Taint {
		selected := lists.Filter(slices.Concat(t.Nodes, s.Nodes()), func(n *corev1.Node) bool { return cluster.Selects(spec, n) })
		taintKeys := map[string]bool{}
		for _, n := range selected {
			for _, taint := range n.Spec.Taints {
				taintKeys[taint.Key] = true
			}
		}
		return lists.Filter(t.Taints, func(taint corev1.Taint) bool { return taintKeys[taint.Key] })
	}
}

// specWithAffinity returns a pod spec that selects the nodes which match one of the terms, or all nodes if there are none.
func specWithAffinity(terms []corev1.NodeSelectorTerm) *corev1.PodSpec {
	if len(terms) == 0 {
		return &corev1.PodSpec{}
	}
	affinity := &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms}}
	return &corev1.PodSpec{Affinity: &corev1.Affinity{NodeAffinity: affinity}}
}

// tolerateSelectedNodesOnly limits an agent's tolerations to the taints of the nodes that its spec.nodeSelector selects.
func tolerateSelectedNodesOnly(o configObject, in *Instance) {
	var spec corev1.PodSpec
	if o.decode("spec.nodeSelector", &spec.NodeSelector, in) && len(spec.NodeSelector) > 0 {
		in.relevantTaints = taintsOnSelectedNodes(o.snapshot, &spec)
	}
}
