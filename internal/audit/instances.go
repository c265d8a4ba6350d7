package audit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/lists"
)

// instance is one instance of a component, with its current placement and the layout's settings for it.
type instance struct {
	component.Instance
	layout component.LayoutSettings
	// placements has the value of each placement field, in the same order. If a field cannot be read, both placements and
	// PlacementFields are empty.
	placements []component.Placement
}

type instances []instance

func findInstances(s *cluster.Snapshot, entries map[string]v1alpha1.Component) instances {
	return lists.Map(component.Instances(s, entries), func(found component.Instance) instance {
		in := instance{Instance: found, layout: component.LayoutSettingsFor(found, entries)}
		if in.WhyIncomplete == "" && in.ConfigError == "" {
			var err error
			if in.placements, err = in.Placements(); err != nil {
				in.ConfigError = err.Error()
			}
		}
		for i := range in.placements {
			// An operator treats an empty node selector like a missing one, and uses its default.
			if len(in.placements[i].Selector) == 0 {
				in.placements[i].Selector = nil
			}
		}
		if in.placements == nil {
			in.PlacementFields = nil
		}
		return in
	})
}

// belongsOnInfra reports whether the layout manages the instance, or the instance is already pinned to infra nodes.
func (in instance) belongsOnInfra() bool {
	return in.layout.Manage || slices.ContainsFunc(in.placements, component.Placement.PinnedToInfra)
}

// keepsOwnPlacement reports whether an administrator pinned the instance to nodes other than infra, and apply leaves it there.
func (in instance) keepsOwnPlacement(infra []*corev1.Node) bool {
	return in.KeepIfPinned && !in.layout.Named &&
		slices.ContainsFunc(in.placements, func(p component.Placement) bool { return p.PinnedElsewhere(infra) })
}

// isAddOn reports whether the instance is of a catalog component that has no ClusterOperator. The catalog finds an
// add-on's workloads among those that were read, so it may miss some if the input is incomplete.
func (in instance) isAddOn() bool {
	entry, inCatalog := component.Lookup(in.Component())
	return inCatalog && entry.Operator == ""
}

// ControlsWorkload reports whether one of the instance's placement fields applies to the workload.
func ControlsWorkload(in component.Instance, workload cluster.Ref) bool {
	return slices.ContainsFunc(in.PlacementFields, func(field component.PlacementField) bool {
		return slices.Contains(field.Workloads, workload)
	})
}

// rollouts predicts the instance's workloads once its operator has applied the current placement.
func (in instance) rollouts(s *cluster.Snapshot) []component.Rollout {
	return component.Move{Instance: in.Instance, From: in.placements, To: in.placements}.Rollouts(s, in.Object)
}

// controllerOf returns the instance that sets the workload's placement, or nil.
func (list instances) controllerOf(workload cluster.Ref) *instance {
	if i := slices.IndexFunc(list, func(in instance) bool { return ControlsWorkload(in.Instance, workload) }); i >= 0 {
		return &list[i]
	}
	return nil
}

// namesOf returns the names of the instances that the pods belong to. It leaves out agents, which run on every node.
func (list instances) namesOf(s *cluster.Snapshot, pods []*corev1.Pod) []string {
	var names []string
	for _, pod := range pods {
		for _, in := range list {
			if !in.Agent && ControlsWorkload(in.Instance, s.Owner(pod)) {
				names = lists.AppendUnique(names, in.Name)
			}
		}
	}
	return names
}

// scheduledPods returns the workload's pods that have a node and are not terminating.
func scheduledPods(s *cluster.Snapshot, workload cluster.Ref) []*corev1.Pod {
	return lists.Filter(s.PodsOf(workload), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" && !cluster.Terminating(pod) })
}

// scheduledPodsOn returns those scheduledPods that are on one of the nodes.
func scheduledPodsOn(s *cluster.Snapshot, workload cluster.Ref, nodes []*corev1.Node) []*corev1.Pod {
	return lists.Filter(scheduledPods(s, workload), func(p *corev1.Pod) bool { return slices.Contains(nodes, s.Node(p.Spec.NodeName)) })
}
