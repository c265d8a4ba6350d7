package component

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
)

// podPlacement is what decides where a workload's next pod may go: its part's fields, and what the workload's operator
// and namespace add to them.
type podPlacement struct {
	// spec has the node selector, the affinity and the tolerations.
	spec corev1.PodSpec
	// workload has no Object if the part runs nothing yet.
	workload cluster.Workload
}

// podPlacements returns one podPlacement for each running workload of a part, or the part's own if there is none.
func (in Instance) podPlacements(s *cluster.Snapshot, part PlacementField, p Placement) []podPlacement {
	own := corev1.PodSpec{NodeSelector: p.Selector, Tolerations: part.tolerations(p)}
	if p.pinned {
		own.NodeSelector = labels.Merge(labels.Set{cluster.InfraRole: ""}, p.Selector)
	}
	var all []podPlacement
	for _, w := range part.ExistingWorkloads(s) {
		spec, template := own, part.withSelector(&w.Template.Spec)
		spec.Affinity = template.Affinity
		switch {
		case len(spec.NodeSelector) > 0:
		case part.Selector.IsZero(), part.merges && !in.hasRecord(part.Selector):
			spec.NodeSelector = template.NodeSelector
		default:
			spec.NodeSelector = part.unset(w, p).Selector
		}
		if part.merges && !in.hasRecord(part.Tolerations) {
			spec.Tolerations = union(spec.Tolerations, filter.Where(template.Tolerations, func(t corev1.Toleration) bool { return !has(part.shared, t) }))
		}
		selector, tolerations := namespacePlacement(s, w.Object.GetNamespace())
		spec.NodeSelector, spec.Tolerations = labels.Merge(selector, spec.NodeSelector), union(spec.Tolerations, tolerations)
		all = append(all, podPlacement{spec, w})
	}
	if len(all) == 0 {
		return []podPlacement{{spec: own}}
	}
	return all
}

// hasRecord reports whether oc-infra has written the field. If so, a pod template may still show a value that a revert
// has since removed, and says nothing about what the operator adds.
func (in Instance) hasRecord(field edit.Field) bool {
	record, err := edit.RecordOf(in.Object)
	_, found := record.Find(field)
	return found || err != nil
}

// namespacePlacement returns what a namespace's own annotations add to its pods. The forecast reports malformed ones.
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

func (p podPlacement) selects(n *corev1.Node) bool { return cluster.Selects(&p.spec, n) }

func (p podPlacement) tolerates(n *corev1.Node) bool {
	return p.coversAll(filter.Where(n.Spec.Taints, cluster.IsBlockingTaint))
}

func (p podPlacement) coversAll(taints []corev1.Taint) bool {
	return !slices.ContainsFunc(taints, func(t corev1.Taint) bool { return !covers(p.spec.Tolerations, t) })
}

// confinedTo reports whether the pod selects some of the target's nodes, and can go to no other node.
func (p podPlacement) confinedTo(t Target) bool {
	selected := filter.Where(t.Others, p.selects)
	return slices.ContainsFunc(t.Nodes, p.selects) && len(selected) < len(t.Others) &&
		!slices.ContainsFunc(selected, func(n *corev1.Node) bool { return len(cluster.Untolerated(n.Spec.Taints, p.spec.Tolerations)) == 0 })
}

// taintsToTolerate leaves out the taints that only nodes which the pod does not select have.
func (p podPlacement) taintsToTolerate(t Target) []corev1.Taint {
	return filter.Where(t.Taints, func(taint corev1.Taint) bool {
		tainted := filter.Where(t.Nodes, hasTaint(taint))
		return len(tainted) == 0 || slices.ContainsFunc(tainted, p.selects)
	})
}

// toleratesEnough reports whether the workload needs no more tolerations. In a pool that is taken as it was found, the
// owner may have kept it off some of the nodes on purpose, so it is enough that the remaining ones hold its pods.
func (p podPlacement) toleratesEnough(t Target, agent bool) bool {
	taints := p.taintsToTolerate(t)
	if p.coversAll(taints) {
		return true
	}
	// The owner of a hosted cluster is yet to add these.
	future := filter.Where(taints, func(taint corev1.Taint) bool { return !slices.ContainsFunc(t.Nodes, hasTaint(taint)) })
	if !t.DiscoveredPool || !p.coversAll(future) {
		return false
	}
	selected := filter.Where(t.Nodes, p.selects)
	open := filter.Where(selected, p.tolerates)
	if agent || len(open) == len(selected) {
		return len(open) == len(selected)
	}
	if p.workload.Object == nil {
		return len(open) > 0
	}
	pods := filter.Where(t.Cluster.PodsOf(p.workload.Ref()), func(pod *corev1.Pod) bool { return !cluster.Terminating(pod) })
	placed := filter.Where(pods, func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(open, func(n *corev1.Node) bool { return n.Name == pod.Spec.NodeName })
	})
	blocked := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		return cluster.Unschedulable(pod) != "" || pod.Spec.NodeName != "" && !slices.Contains(placed, pod)
	})
	return !blocked && max(len(open), len(placed)) >= max(1, p.workload.Replicas)
}

func hasTaint(t corev1.Taint) func(*corev1.Node) bool {
	return func(n *corev1.Node) bool {
		return slices.ContainsFunc(n.Spec.Taints, func(have corev1.Taint) bool { return have.MatchTaint(&t) && have.Value == t.Value })
	}
}

// keep returns the part's placement with its selector unchanged, and the taints that its own list must tolerate. It
// reports false if that would not put the part on the target.
func (in Instance) keep(part PlacementField, from Placement, t Target) (to Placement, taints []corev1.Taint, ok bool) {
	agent := part.Selector.IsZero()
	if t.Cluster == nil || from.UnsupportedSelector || agent && !t.DiscoveredPool || !agent && t.Cluster.Unseen(cluster.Nodes, "") != "" {
		return Placement{}, nil, false
	}
	enough := true
	for _, p := range in.podPlacements(t.Cluster, part, from) {
		taints = filter.AppendNew(taints, p.taintsToTolerate(t)...)
		enough = enough && p.toleratesEnough(t, agent)
	}
	if enough {
		taints = filter.Where(taints, func(taint corev1.Taint) bool { return covers(part.tolerations(from), taint) })
	}
	to = Placement{Tolerations: tolerationsFor(from.Tolerations, part.DefaultTolerations, taints), pinned: from.pinned}
	if len(from.Selector) > 0 {
		to.Selector = from.Selector
	}
	return to, taints, agent || !slices.ContainsFunc(in.podPlacements(t.Cluster, part, to), func(p podPlacement) bool { return !p.confinedTo(t) })
}

// ConfinedTo reports whether every part already runs on the target's nodes only, once it tolerates their taints.
func (in Instance) ConfinedTo(t Target) bool {
	placements, err := in.Placements()
	for i := range placements {
		if _, _, ok := in.keep(in.PlacementFields[i], placements[i], t); !ok {
			return false
		}
	}
	return err == nil
}

// idleParts reports for each part whether it is known to have no pods: it is switched off, scaled to zero, or absent
// while the rest of the instance runs.
func (in Instance) idleParts(t Target) []bool {
	idle := make([]bool, len(in.PlacementFields))
	if t.Cluster == nil || in.Agent {
		return idle
	}
	s := t.Cluster
	wantsPods := func(w cluster.Workload) bool { return w.Replicas > 0 || w.Ref().Kind == cluster.DaemonSets.Kind }
	active := filter.Where(in.Workloads(s), wantsPods)
	for i, part := range in.PlacementFields {
		running := part.ExistingWorkloads(s)
		switch {
		case slices.ContainsFunc(running, wantsPods):
		case part.off:
			idle[i] = true
		case len(active) > 0:
			idle[i] = seesWorkloads(s, active[0].Object.GetNamespace())
		case part.optional:
			idle[i] = seesWorkloads(s, part.Workloads[0].Namespace)
		case t.DiscoveredPool && !t.Named:
			// A product lists the workloads that it finds, and the other components list those that they expect.
			idle[i] = len(running) > 0 || len(part.Workloads) == 0 && !part.merges && !in.NeedsEviction
		}
	}
	return idle
}

func seesWorkloads(s *cluster.Snapshot, namespace string) bool {
	return s.Unseen(cluster.Deployments, namespace) == "" && s.Unseen(cluster.StatefulSets, namespace) == ""
}
