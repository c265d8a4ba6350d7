package component

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// ConfinedTo reports whether the instance's pods can already run only on the target, once they tolerate its taints.
func (in Instance) ConfinedTo(t Target) bool {
	placements, err := in.Placements()
	if err != nil {
		return false
	}
	for i, field := range in.PlacementFields {
		if _, _, ok := in.keepSelector(field, placements[i], t); !ok {
			return false
		}
	}
	return true
}

// keepSelector tries to put a field on the target without changing its selector, so that pods which an administrator has
// already placed are not restarted. It returns the new placement, which may have more tolerations, and the taints that the
// field must tolerate. ok is false if the caller has to work out a full placement instead.
func (in Instance) keepSelector(field PlacementField, from Placement, t Target) (to Placement, taints []corev1.Taint, ok bool) {
	agent := field.Selector.IsZero()
	switch {
	case t.Cluster == nil, from.UnsupportedSelector:
		return Placement{}, nil, false
	case agent && !t.DiscoveredPool:
		// In a pool that the layout defines, an agent must tolerate every taint.
		return Placement{}, nil, false
	case !agent && t.Cluster.WhyIncomplete(cluster.Nodes, "") != "":
		// The selector may also match a node that was not read.
		return Placement{}, nil, false
	}
	alreadyTolerant := true
	for _, pod := range in.predictPods(t.Cluster, field, from) {
		taints = lists.AppendUnique(taints, pod.taintsToTolerate(t)...)
		alreadyTolerant = alreadyTolerant && pod.toleratesEnough(t, agent)
	}
	if alreadyTolerant {
		// Require only the taints that the field tolerates now, so that no toleration is added.
		taints = lists.Filter(taints, func(taint corev1.Taint) bool {
			return toleratesForever(field.effectiveTolerations(from), taint)
		})
	}
	to.Tolerations = desiredTolerations(from.Tolerations, field.DefaultTolerations, taints)
	to.pinnedByOtherField = from.pinnedByOtherField
	if len(from.Selector) > 0 {
		to.Selector = from.Selector
	}
	canRunElsewhere := func(p predictedPod) bool { return !p.confinedTo(t) }
	return to, taints, agent || !slices.ContainsFunc(in.predictPods(t.Cluster, field, to), canRunElsewhere)
}

// idleFields reports for each field whether it is known to have no pods, because its workloads are disabled, scaled to
// zero, or missing while the instance's other workloads run.
func (in Instance) idleFields(t Target) []bool {
	s := t.Cluster
	idle := make([]bool, len(in.PlacementFields))
	if s == nil || in.Agent {
		return idle
	}
	workloadsWereRead := func(namespace string) bool {
		return s.WhyIncomplete(cluster.Deployments, namespace) == "" && s.WhyIncomplete(cluster.StatefulSets, namespace) == ""
	}
	wantsPods := func(w cluster.Workload) bool { return w.Replicas > 0 || w.Ref().Kind == cluster.DaemonSets.Kind }
	active := lists.Filter(in.Workloads(s), wantsPods)
	for i, field := range in.PlacementFields {
		existing := field.ExistingWorkloads(s)
		switch {
		case slices.ContainsFunc(existing, wantsPods):
			idle[i] = false
		case field.disabled:
			idle[i] = true
		case len(active) > 0:
			idle[i] = workloadsWereRead(active[0].Object.GetNamespace())
		case field.optional:
			idle[i] = workloadsWereRead(field.Workloads[0].Namespace)
		case t.DiscoveredPool && !t.Named:
			// The workloads that exist here are all scaled to zero. If field.Workloads is empty, the meaning depends on the
			// component. An add-on lists only the workloads that were found, so an empty list proves nothing. OpenShift's
			// own components list the workloads that they expect, so an empty list means that the component was removed.
			isAddOn := field.operatorMayAddPlacement || in.NeedsEviction
			idle[i] = len(existing) > 0 || len(field.Workloads) == 0 && !isAddOn
		}
	}
	return idle
}
