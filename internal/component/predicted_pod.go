package component

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
)

// predictedPod is the pod that a workload would create under some placement, including the selector terms and tolerations
// that the operator and the namespace add.
type predictedPod struct {
	// spec has only the node selector, the affinity and the tolerations.
	spec corev1.PodSpec
	// workload has no Object if none of the field's workloads exists yet.
	workload cluster.Workload
}

// predictPods returns a predictedPod for each existing workload of the field. If no workload exists, it returns one pod that
// has only the placement.
func (in Instance) predictPods(s *cluster.Snapshot, field PlacementField, p Placement) []predictedPod {
	base := corev1.PodSpec{NodeSelector: p.Selector, Tolerations: field.effectiveTolerations(p)}
	if p.pinnedByOtherField {
		base.NodeSelector = labels.Merge(labels.Set{cluster.InfraRole: ""}, p.Selector)
	}
	var pods []predictedPod
	for _, w := range field.ExistingWorkloads(s) {
		spec := base
		template := field.affinityToSelector(&w.Template.Spec)
		spec.Affinity = template.Affinity
		// The pod template shows what the operator adds, but it can be trusted only if oc-infra has not written the field.
		// Otherwise the template may still have a value that oc-infra wrote and that a revert has just removed.
		switch {
		case len(spec.NodeSelector) > 0:
			// The placement's own selector applies.
		case field.Selector.IsZero(), field.operatorMayAddPlacement && !in.inUndoRecord(field.Selector):
			spec.NodeSelector = template.NodeSelector
		default:
			spec.NodeSelector = field.withDefaults(w, p).Selector
		}
		if field.operatorMayAddPlacement && !in.inUndoRecord(field.Tolerations) {
			notShared := func(t corev1.Toleration) bool { return !hasToleration(field.sharedTolerations, t) }
			spec.Tolerations = mergeTolerations(spec.Tolerations, lists.Filter(template.Tolerations, notShared))
		}
		selector, tolerations := namespacePlacement(s, w.Object.GetNamespace())
		spec.NodeSelector = labels.Merge(selector, spec.NodeSelector)
		spec.Tolerations = mergeTolerations(spec.Tolerations, tolerations)
		pods = append(pods, predictedPod{spec: spec, workload: w})
	}
	if len(pods) == 0 {
		return []predictedPod{{spec: base}}
	}
	return pods
}

// inUndoRecord reports whether oc-infra has written the field. It also returns true if the undo record cannot be read.
func (in Instance) inUndoRecord(field edit.Field) bool {
	record, err := edit.RecordOf(in.Object)
	_, found := record.Find(field)
	return found || err != nil
}

// namespacePlacement returns what a namespace's annotations add to its pods. The forecast reports malformed annotations.
func namespacePlacement(s *cluster.Snapshot, name string) (selector labels.Set, tolerations []corev1.Toleration) {
	ns := s.Namespace(name)
	if ns == nil {
		return nil, nil
	}
	if ns.Annotations[cluster.ProjectSelectorAnnotation] != "" || ns.Annotations[cluster.UpstreamSelectorAnnotation] != "" {
		selector, _, _ = s.DefaultSelector(name)
	}
	if json.Unmarshal([]byte(ns.Annotations[cluster.DefaultTolerationsAnnotation]), &tolerations) != nil {
		return selector, nil
	}
	return selector, tolerations
}

func (p predictedPod) selects(n *corev1.Node) bool { return cluster.Selects(&p.spec, n) }

// confinedTo reports whether the pod selects some of the target's nodes, and cannot be scheduled on any other node. Taints
// alone do not confine a pod: its selector must also rule out at least one node outside the target.
func (p predictedPod) confinedTo(t Target) bool {
	selectedOutside := lists.Filter(t.OtherNodes, p.selects)
	tolerated := func(n *corev1.Node) bool { return len(cluster.Untolerated(n.Spec.Taints, p.spec.Tolerations)) == 0 }
	return slices.ContainsFunc(t.Nodes, p.selects) && len(selectedOutside) < len(t.OtherNodes) && !slices.ContainsFunc(selectedOutside, tolerated)
}

// taintsToTolerate returns the target's taints, without any taint that is only on nodes which the pod does not select.
func (p predictedPod) taintsToTolerate(t Target) []corev1.Taint {
	return lists.Filter(t.Taints, func(taint corev1.Taint) bool {
		tainted := lists.Filter(t.Nodes, hasTaint(taint))
		return len(tainted) == 0 || slices.ContainsFunc(tainted, p.selects)
	})
}

// toleratesEnough reports whether the workload needs no more tolerations. In a discovered pool, an administrator may have
// kept the workload off some nodes on purpose, so it is enough that all its pods can run on the remaining nodes.
func (p predictedPod) toleratesEnough(t Target, agent bool) bool {
	taints := p.taintsToTolerate(t)
	if toleratesForever(p.spec.Tolerations, taints...) {
		return true
	}
	// A taint that no node has yet must be tolerated. On a hosted cluster, the NodePool's owner adds it later.
	futureTaints := lists.Filter(taints, func(taint corev1.Taint) bool { return !slices.ContainsFunc(t.Nodes, hasTaint(taint)) })
	if !t.DiscoveredPool || !toleratesForever(p.spec.Tolerations, futureTaints...) {
		return false
	}
	selected := lists.Filter(t.Nodes, p.selects)
	usable := lists.Filter(selected, func(n *corev1.Node) bool {
		return toleratesForever(p.spec.Tolerations, lists.Filter(n.Spec.Taints, cluster.IsBlockingTaint)...)
	})
	switch {
	case len(usable) == len(selected):
		return true
	case agent:
		// An agent has to run on every node that it selects.
		return false
	case p.workload.Object == nil:
		return len(usable) > 0
	}
	return nodesSuffice(t.Cluster, p.workload, usable)
}

// nodesSuffice reports whether the usable nodes are enough for a workload. No pod may be unschedulable or on another node,
// and either there is a node for each replica or all replicas already run on the nodes.
func nodesSuffice(s *cluster.Snapshot, w cluster.Workload, usable []*corev1.Node) bool {
	running := 0
	for _, pod := range s.PodsOf(w.Ref()) {
		onUsable := slices.ContainsFunc(usable, func(n *corev1.Node) bool { return n.Name == pod.Spec.NodeName })
		switch {
		case cluster.Terminating(pod):
		case cluster.UnschedulableMessage(pod) != "", pod.Spec.NodeName != "" && !onUsable:
			return false
		case onUsable:
			running++
		}
	}
	return max(len(usable), running) >= max(1, w.Replicas)
}

func hasTaint(t corev1.Taint) func(*corev1.Node) bool {
	return func(n *corev1.Node) bool {
		return slices.ContainsFunc(n.Spec.Taints, func(have corev1.Taint) bool { return have.MatchTaint(&t) && have.Value == t.Value })
	}
}
