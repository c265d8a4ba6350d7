// Package pool works out which nodes and MachineSets make up each pool of a layout.
package pool

import (
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

const (
	// DefaultName is the name of a pool that the layout leaves unnamed.
	DefaultName = "infra"
	// DefaultReplicas keeps a node for each replica of a two-replica component while one node is lost or being upgraded.
	DefaultReplicas = 3
)

// DefaultTaint is the taint that Red Hat's documentation gives infra nodes.
var DefaultTaint = corev1.Taint{Key: cluster.InfraRole, Value: "reserved", Effect: corev1.TaintEffectNoSchedule}

// StorageTaint is the only taint that the daemons of OpenShift Data Foundation (ODF) tolerate.
var StorageTaint = corev1.Taint{Key: cluster.StorageTaint, Value: "true", Effect: corev1.TaintEffectNoSchedule}

// Pool is a pool of the layout, resolved against a cluster.
type Pool struct {
	// Pool is the layout's entry with its defaults filled in.
	v1alpha1.Pool
	// Discovered is true if the layout names no nodes, so that the pool consists of the infra nodes that exist.
	Discovered bool
	// Selector is the node selector that components get.
	Selector labels.Set
	// NodeLabels are the labels that the pool's nodes get.
	NodeLabels labels.Set
	// A pool has MachineSets or, on a hosted cluster, NodePools.
	Sets      []Set
	NodePools []NodePool
	// Members are the pool's existing nodes, including those of its MachineSets.
	Members []*corev1.Node

	// ConfigPools names the administrator's MachineConfigPools that already select the pool's nodes. If there are any,
	// oc-infra creates no MachineConfigPool for this pool.
	ConfigPools []string

	// DefaultSizes maps the name of each worker MachineSet or NodePool that the pool clones to the machine size of its clone.
	// It is set only if the layout gives no size. SizeReason says why those sizes were chosen.
	DefaultSizes map[string]v1alpha1.Size
	SizeReason   string

	// Retired holds the labels and taints that an earlier layout put on the nodes, and that the current layout no longer has.
	Retired Retired

	// exactTaints is true if the layout lists the taints, so that a node must have them with the same values.
	exactTaints bool
	// keepsTaints is true if oc-infra adds no taint, because the administrator already keeps applications off the nodes: with
	// taints that differ from node to node, or with the cluster's default node selector.
	keepsTaints bool
}

// Set is a MachineSet of a pool.
type Set struct {
	Name, Zone string
	// Replicas is the number of machines that the layout wants. The function Replicas gives the current number. Neither counts
	// the extra machine that exists during a replacement.
	Replicas int32
	// Bounds is nil unless oc-infra autoscales the MachineSet. Replicas is then the current number, brought within the bounds.
	Bounds *Bounds
	// Existing is the MachineSet in the cluster. It is nil if the MachineSet is yet to be cloned from Source.
	Existing, Source *machinev1.MachineSet
}

// IsStorage reports whether the pool is for ODF.
func (p *Pool) IsStorage() bool { return p.Purpose == v1alpha1.PurposeStorage }

// IsUnwantedTaint reports whether a taint is to be removed from the pool's nodes: a taint that only an earlier layout had, or the
// infra taint on a storage node, which ODF does not tolerate.
func (p *Pool) IsUnwantedTaint(t corev1.Taint) bool {
	return p.IsStorage() && t.Key == cluster.InfraRole || HasTaint(p.Retired.Taints, t)
}

// HasNode reports whether the named node is a member.
func (p *Pool) HasNode(node string) bool {
	return slices.ContainsFunc(p.Members, func(n *corev1.Node) bool { return n.Name == node })
}

// RunsPinnedPods reports whether a node runs a pod that selects infra nodes, as it does once a component has moved there.
func RunsPinnedPods(s *cluster.Snapshot, n *corev1.Node) bool {
	return slices.ContainsFunc(s.PodsOn(n.Name), func(pod *corev1.Pod) bool {
		selector := labels.Set(pod.Spec.NodeSelector)
		return !cluster.IsDaemon(pod) && (selector.Has(cluster.InfraRole) || selector.Has(v1alpha1.PoolLabel))
	})
}

// RunsComponents reports whether a component has already moved to any of the pool's nodes.
func (p *Pool) RunsComponents(s *cluster.Snapshot) bool {
	return slices.ContainsFunc(p.Members, func(n *corev1.Node) bool { return RunsPinnedPods(s, n) })
}

// MissingTaints returns the pool's taints that a node, Machine or template with the given taints lacks.
func (p *Pool) MissingTaints(taints []corev1.Taint) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(p.Taints), func(want corev1.Taint) bool {
		return slices.ContainsFunc(taints, func(have corev1.Taint) bool {
			return have.MatchTaint(&want) && (have.Value == want.Value || !p.exactTaints)
		})
	})
}

// TaintsToTolerate returns the taints that a pod must tolerate to run on every node of the pool. Those are the pool's taints, and
// any other taint with which a member is isolated.
func (p *Pool) TaintsToTolerate() []corev1.Taint {
	taints := slices.Clone(p.Taints)
	for _, n := range p.Members {
		for _, t := range n.Spec.Taints {
			hasPoolKey := slices.ContainsFunc(p.Taints, func(poolTaint corev1.Taint) bool { return poolTaint.Key == t.Key })
			isKept := p.keepsTaints && cluster.IsBlockingTaint(t)
			isInfraTaint := t.Key == cluster.InfraRole && !p.IsStorage()
			if hasPoolKey || isKept || isInfraTaint {
				taints = lists.AppendUnique(taints, withoutTime(t))
			}
		}
	}
	return taints
}

// roleLabels mean the same whatever their value. An existing value is kept, because the administrator may select by it.
var roleLabels = []string{cluster.InfraRole, cluster.LegacyRole, cluster.StorageLabel}

// LabelsFor returns the labels that the pool sets on a node, Machine or template that has the given labels. They are
// NodeLabels, except that a role label which the object already has keeps its value.
func (p *Pool) LabelsFor(have labels.Set) labels.Set {
	wanted := labels.Merge(p.NodeLabels, nil)
	for _, key := range roleLabels {
		if wanted.Has(key) && have.Has(key) {
			wanted[key] = have[key]
		}
	}
	return wanted
}

// HasSelectorLabels reports whether a node has the labels that components select the pool by, whatever the infra label's value.
func (p *Pool) HasSelectorLabels(n *corev1.Node) bool {
	return cluster.HasLabel(n, cluster.InfraRole) && (!p.Selector.Has(v1alpha1.PoolLabel) || n.Labels[v1alpha1.PoolLabel] == p.Name)
}

// DesiredNode returns a copy of a node with the labels and taints that it will have once the layout is applied.
func (p *Pool) DesiredNode(n *corev1.Node) *corev1.Node {
	desired := *n
	desired.Labels = labels.Merge(n.Labels, p.LabelsFor(n.Labels))
	for _, key := range p.Retired.Labels {
		delete(desired.Labels, key)
	}
	if p.WorkerRole == v1alpha1.WorkerRoleRemove {
		delete(desired.Labels, cluster.WorkerRole)
	}
	keptTaints := slices.DeleteFunc(slices.Clone(n.Spec.Taints), p.IsUnwantedTaint)
	desired.Spec.Taints = WithTaints(keptTaints, p.MissingTaints(n.Spec.Taints))
	return &desired
}

// WithTaints returns taints together with added. An added taint replaces a taint that has the same key and effect.
func WithTaints(taints, added []corev1.Taint) []corev1.Taint {
	return append(withoutTaints(taints, added), added...)
}

// withoutTaints returns a copy of taints without any taint that has the key and effect of a removed one.
func withoutTaints(taints, removed []corev1.Taint) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(taints), func(t corev1.Taint) bool { return HasTaint(removed, t) })
}

// Zones returns the zones in which the pool has, or will have, nodes.
func (p *Pool) Zones() []string {
	zones := cluster.Zones(p.Members)
	for _, set := range p.Sets {
		if set.Replicas > 0 && set.Zone != "" {
			zones = lists.AppendUnique(zones, set.Zone)
		}
	}
	for _, np := range p.NodePools {
		if np.StaysInPool() && np.Zone != "" {
			zones = lists.AppendUnique(zones, np.Zone)
		}
	}
	return slices.Sorted(slices.Values(zones))
}

// SetNames returns the names of the pool's MachineSets.
func (p *Pool) SetNames() []string {
	return lists.Map(p.Sets, func(set Set) string { return set.Name })
}

// ExistingGroups returns the pool's MachineSets and NodePools that already exist in the cluster.
func (p *Pool) ExistingGroups() []cluster.Object {
	var sets []cluster.Object
	for _, set := range p.Sets {
		if set.Existing != nil {
			sets = append(sets, set.Existing)
		}
	}
	for _, np := range p.NodePools {
		if np.Existing != nil {
			sets = append(sets, np.Existing.Object)
		}
	}
	return sets
}

// HasTaint reports whether one of the taints has the key and effect of t.
func HasTaint(taints []corev1.Taint, t corev1.Taint) bool {
	return slices.ContainsFunc(taints, func(have corev1.Taint) bool { return have.MatchTaint(&t) })
}

// HasLabels reports whether a node has all of the labels.
func HasLabels(n *corev1.Node, set labels.Set) bool {
	return set.AsSelectorPreValidated().Matches(labels.Set(n.Labels))
}

func withoutTime(t corev1.Taint) corev1.Taint {
	return corev1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect}
}

// Replicas returns a MachineSet's current spec.replicas, less the extra replica that it has during a replacement.
func Replicas(set *machinev1.MachineSet) int32 {
	n := ptr.Deref(set.Spec.Replicas, 1)
	if set.Annotations[v1alpha1.ReplacingAnnotation] != "" && n > 0 {
		n--
	}
	return n
}

// representativeNodes returns the members or, if there are none, the template of the first existing MachineSet.
func (p *Pool) representativeNodes() []*corev1.Node {
	nodes := slices.Clone(p.Members)
	for _, set := range p.Sets {
		if set.Existing != nil && len(nodes) == 0 {
			nodes = append(nodes, cluster.TemplateNode(set.Existing))
		}
	}
	return nodes
}

// membersAndTemplates returns the members, and a Node with the labels and taints of each existing MachineSet or NodePool.
func (p *Pool) membersAndTemplates() []*corev1.Node {
	nodes := slices.Clone(p.Members)
	for _, set := range p.Sets {
		if set.Existing != nil {
			nodes = append(nodes, cluster.TemplateNode(set.Existing))
		}
	}
	for _, np := range p.NodePools {
		if np.Existing != nil {
			nodes = append(nodes, np.Existing.TemplateNode())
		}
	}
	return nodes
}
