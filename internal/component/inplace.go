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

// ConfinedTo reports whether the instance's pods can already run only on the target, once they tolerate its taints.
func (in Instance) ConfinedTo(t Target) bool {
	placements, err := in.Placements()
	for i := range placements {
		if _, _, ok := in.keepSelector(in.PlacementFields[i], placements[i], t); !ok {
			return false
		}
	}
	return err == nil
}

// keepSelector tries to reach the target by adding only tolerations, so that pods which an administrator has already placed
// are not restarted. It returns that placement and the taints that the field must tolerate, or false if it is not enough.
func (in Instance) keepSelector(field PlacementField, from Placement, t Target) (to Placement, taints []corev1.Taint, ok bool) {
	agent := field.Selector.IsZero()
	if t.Cluster == nil || from.UnsupportedSelector || agent && !t.DiscoveredPool ||
		!agent && t.Cluster.WhyIncomplete(cluster.Nodes, "") != "" {
		return Placement{}, nil, false
	}
	enough := true
	for _, pod := range in.nextPods(t.Cluster, field, from) {
		taints = lists.AppendUnique(taints, pod.taintsToTolerate(t)...)
		enough = enough && pod.toleratesEnough(t, agent)
	}
	if enough {
		taints = lists.Filter(taints, func(taint corev1.Taint) bool {
			return toleratesForever(field.effectiveTolerations(from), taint)
		})
	}
	to.Tolerations = desiredTolerations(from.Tolerations, field.DefaultTolerations, taints)
	to.pinnedByOtherField = from.pinnedByOtherField
	if len(from.Selector) > 0 {
		to.Selector = from.Selector
	}
	canRunElsewhere := func(p nextPod) bool { return !p.confinedTo(t) }
	return to, taints, agent || !slices.ContainsFunc(in.nextPods(t.Cluster, field, to), canRunElsewhere)
}

// nextPod is the pod that a workload would create under some placement, with what its operator and namespace add.
type nextPod struct {
	// spec has only the node selector, the affinity and the tolerations.
	spec corev1.PodSpec
	// workload has no Object if none of the field's workloads exists yet.
	workload cluster.Workload
}

// nextPods returns a nextPod for each existing workload of the field. If there is none, it returns one made from p alone.
func (in Instance) nextPods(s *cluster.Snapshot, field PlacementField, p Placement) []nextPod {
	base := corev1.PodSpec{NodeSelector: p.Selector, Tolerations: field.effectiveTolerations(p)}
	if p.pinnedByOtherField {
		base.NodeSelector = labels.Merge(labels.Set{cluster.InfraRole: ""}, p.Selector)
	}
	var pods []nextPod
	for _, w := range field.ExistingWorkloads(s) {
		spec, template := base, field.affinityToSelector(&w.Template.Spec)
		spec.Affinity = template.Affinity
		// A template shows what the operator adds only if oc-infra has not written the field. Otherwise it may still show a
		// value that a revert has just removed.
		switch {
		case len(spec.NodeSelector) > 0:
		case field.Selector.IsZero(), field.operatorMayAdd && !in.inUndoRecord(field.Selector):
			spec.NodeSelector = template.NodeSelector
		default:
			spec.NodeSelector = field.withDefaults(w, p).Selector
		}
		if field.operatorMayAdd && !in.inUndoRecord(field.Tolerations) {
			notShared := func(t corev1.Toleration) bool { return !hasToleration(field.sharedTolerations, t) }
			spec.Tolerations = mergeTolerations(spec.Tolerations, lists.Filter(template.Tolerations, notShared))
		}
		selector, tolerations := namespacePlacement(s, w.Object.GetNamespace())
		spec.NodeSelector = labels.Merge(selector, spec.NodeSelector)
		spec.Tolerations = mergeTolerations(spec.Tolerations, tolerations)
		pods = append(pods, nextPod{spec, w})
	}
	if len(pods) == 0 {
		return []nextPod{{spec: base}}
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
	if ns.Annotations[cluster.ProjectSelectorAnnotation]+ns.Annotations[cluster.UpstreamSelectorAnnotation] != "" {
		selector, _, _ = s.DefaultSelector(name)
	}
	if json.Unmarshal([]byte(ns.Annotations[cluster.DefaultTolerationsAnnotation]), &tolerations) != nil {
		return selector, nil
	}
	return selector, tolerations
}

func (p nextPod) selects(n *corev1.Node) bool { return cluster.Selects(&p.spec, n) }

// confinedTo reports whether the pod selects some of the target's nodes, and cannot be scheduled on any other node.
func (p nextPod) confinedTo(t Target) bool {
	others := lists.Filter(t.Others, p.selects)
	tolerated := func(n *corev1.Node) bool { return len(cluster.Untolerated(n.Spec.Taints, p.spec.Tolerations)) == 0 }
	return slices.ContainsFunc(t.Nodes, p.selects) && len(others) < len(t.Others) && !slices.ContainsFunc(others, tolerated)
}

// taintsToTolerate returns the target's taints, except those that are only on nodes which the pod does not select.
func (p nextPod) taintsToTolerate(t Target) []corev1.Taint {
	return lists.Filter(t.Taints, func(taint corev1.Taint) bool {
		tainted := lists.Filter(t.Nodes, hasTaint(taint))
		return len(tainted) == 0 || slices.ContainsFunc(tainted, p.selects)
	})
}

// toleratesEnough reports whether the workload needs no more tolerations. In a discovered pool, an administrator may have
// kept the workload off some nodes on purpose, so it is enough that all its pods can run on the remaining nodes.
func (p nextPod) toleratesEnough(t Target, agent bool) bool {
	taints := p.taintsToTolerate(t)
	if toleratesForever(p.spec.Tolerations, taints...) {
		return true
	}
	// A taint that no node has yet must be tolerated. On a hosted cluster, the NodePool's owner adds it later.
	future := lists.Filter(taints, func(taint corev1.Taint) bool { return !slices.ContainsFunc(t.Nodes, hasTaint(taint)) })
	if !t.DiscoveredPool || !toleratesForever(p.spec.Tolerations, future...) {
		return false
	}
	selected := lists.Filter(t.Nodes, p.selects)
	usable := lists.Filter(selected, func(n *corev1.Node) bool {
		return toleratesForever(p.spec.Tolerations, lists.Filter(n.Spec.Taints, cluster.IsBlockingTaint)...)
	})
	if agent || len(usable) == len(selected) {
		return len(usable) == len(selected)
	}
	if p.workload.Object == nil {
		return len(usable) > 0
	}
	running := 0
	for _, pod := range t.Cluster.PodsOf(p.workload.Ref()) {
		onUsable := slices.ContainsFunc(usable, func(n *corev1.Node) bool { return n.Name == pod.Spec.NodeName })
		switch {
		case cluster.Terminating(pod):
		case cluster.UnschedulableMessage(pod) != "", pod.Spec.NodeName != "" && !onUsable:
			return false
		case onUsable:
			running++
		}
	}
	return max(len(usable), running) >= max(1, p.workload.Replicas)
}

func hasTaint(t corev1.Taint) func(*corev1.Node) bool {
	return func(n *corev1.Node) bool {
		return slices.ContainsFunc(n.Spec.Taints, func(have corev1.Taint) bool { return have.MatchTaint(&t) && have.Value == t.Value })
	}
}

// idleFields reports for each field whether it is known to have no pods, because its workloads are disabled, scaled to
// zero, or missing while the instance's other workloads run.
func (in Instance) idleFields(t Target) []bool {
	s, idle := t.Cluster, make([]bool, len(in.PlacementFields))
	if s == nil || in.Agent {
		return idle
	}
	allSeen := func(namespace string) bool {
		return s.WhyIncomplete(cluster.Deployments, namespace) == "" && s.WhyIncomplete(cluster.StatefulSets, namespace) == ""
	}
	wantsPods := func(w cluster.Workload) bool { return w.Replicas > 0 || w.Ref().Kind == cluster.DaemonSets.Kind }
	active := lists.Filter(in.Workloads(s), wantsPods)
	for i, field := range in.PlacementFields {
		existing := field.ExistingWorkloads(s)
		switch {
		case slices.ContainsFunc(existing, wantsPods):
		case field.disabled:
			idle[i] = true
		case len(active) > 0:
			idle[i] = allSeen(active[0].Object.GetNamespace())
		case field.optional:
			idle[i] = allSeen(field.Workloads[0].Namespace)
		case t.DiscoveredPool && !t.Named:
			// An add-on lists only the workloads that were found, so its empty list proves nothing. OpenShift's own
			// components list the workloads that they expect, so their empty list means that the component was removed.
			isAddOn := field.operatorMayAdd || in.NeedsEviction
			idle[i] = len(existing) > 0 || len(field.Workloads) == 0 && !isAddOn
		}
	}
	return idle
}
