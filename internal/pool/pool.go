// Package pool works out which nodes and MachineSets make up each pool of a layout.
package pool

import (
	"maps"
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
	// DefaultName is the name of a pool that is given none.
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
	// Selector is the node selector that components get. NodeLabels are the labels that the nodes get.
	Selector, NodeLabels labels.Set
	// A pool has MachineSets or, on a hosted cluster, NodePools.
	Sets      []Set
	NodePools []NodePool
	// Members are the pool's existing nodes, including those of its MachineSets.
	Members []*corev1.Node

	// ConfigPools names the administrator's MachineConfigPools that the pool uses in place of the one named ConfigPoolName.
	ConfigPools []string

	// DefaultSizes has the size for the clone of each source, if the layout gives none. SizeReason says why it was chosen.
	DefaultSizes map[string]v1alpha1.Size
	SizeReason   string

	// Retired is what an earlier layout put on the nodes, and this one no longer has.
	Retired Retired

	// exactTaints is true if the layout lists the taints, so that a node must have them with the same values.
	exactTaints bool
	// keepsTaints is true if the members have no taint in common, and each keeps the isolation that the administrator gave it.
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
	// Existing is nil for a MachineSet that is yet to be cloned from Source.
	Existing, Source *machinev1.MachineSet
}

// IsStorage reports whether the pool is for ODF.
func (p *Pool) IsStorage() bool { return p.Purpose == v1alpha1.PurposeStorage }

// Unwanted reports whether a taint on one of the pool's nodes is to be removed.
func (p *Pool) Unwanted(t corev1.Taint) bool {
	return p.IsStorage() && t.Key == cluster.InfraRole || HasTaint(p.Retired.Taints, t)
}

// Has reports whether the named node is a member.
func (p *Pool) Has(node string) bool {
	return slices.ContainsFunc(p.Members, func(n *corev1.Node) bool { return n.Name == node })
}

// RunsPinnedPods reports whether a node runs a pod that selects infra nodes, as it does once a component has moved there.
func RunsPinnedPods(s *cluster.Snapshot, n *corev1.Node) bool {
	return slices.ContainsFunc(s.PodsOn(n.Name), func(pod *corev1.Pod) bool {
		selector := labels.Set(pod.Spec.NodeSelector)
		return !cluster.IsDaemon(pod) && (selector.Has(cluster.InfraRole) || selector.Has(v1alpha1.PoolLabel))
	})
}

// Missing returns those of the pool's taints that the given taints of a node, Machine or template lack.
func (p *Pool) Missing(taints []corev1.Taint) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(p.Taints), func(want corev1.Taint) bool {
		return slices.ContainsFunc(taints, func(have corev1.Taint) bool {
			return have.MatchTaint(&want) && (have.Value == want.Value || !p.exactTaints)
		})
	})
}

// ToTolerate returns the taints that a pod must tolerate to run in the pool: the pool's own, and any on its members
// that have the same key with another value or effect. If the members keep their own taints, it returns those too.
func (p *Pool) ToTolerate() []corev1.Taint {
	taints := slices.Clone(p.Taints)
	for _, n := range p.Members {
		for _, t := range n.Spec.Taints {
			ours := slices.ContainsFunc(p.Taints, func(own corev1.Taint) bool { return own.Key == t.Key })
			if (ours || p.keepsTaints && cluster.IsBlockingTaint(t) || t.Key == cluster.InfraRole && !p.IsStorage()) && !slices.Contains(taints, withoutTime(t)) {
				taints = append(taints, withoutTime(t))
			}
		}
	}
	return taints
}

// roleLabels mean the same whatever their value. An existing value is kept, because the administrator may select by it.
var roleLabels = []string{cluster.InfraRole, cluster.LegacyRole, cluster.StorageLabel}

// LabelsFor returns NodeLabels for a node, Machine or template that has the given labels. Its role labels keep their values.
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

// Final returns a copy of a member with the labels and taints that it will end up with.
func (p *Pool) Final(n *corev1.Node) *corev1.Node {
	final := *n
	final.Labels = labels.Merge(n.Labels, p.LabelsFor(n.Labels))
	for _, key := range p.Retired.Labels {
		delete(final.Labels, key)
	}
	if p.WorkerRole == v1alpha1.WorkerRoleRemove {
		delete(final.Labels, cluster.WorkerRole)
	}
	final.Spec.Taints = WithTaints(slices.DeleteFunc(slices.Clone(n.Spec.Taints), p.Unwanted), p.Missing(n.Spec.Taints))
	return &final
}

// WithTaints returns the taints with others added, each in place of one that has its key and effect.
func WithTaints(taints, added []corev1.Taint) []corev1.Taint {
	return append(slices.DeleteFunc(slices.Clone(taints), func(t corev1.Taint) bool { return HasTaint(added, t) }), added...)
}

// Zones returns the zones in which the pool has, or will have, nodes.
func (p *Pool) Zones() []string {
	zones := map[string]bool{}
	for _, n := range p.Members {
		zones[cluster.Zone(n)] = true
	}
	for _, set := range p.Sets {
		if set.Replicas > 0 {
			zones[set.Zone] = true
		}
	}
	for _, np := range p.NodePools {
		zones[np.Zone] = zones[np.Zone] || np.Stays()
	}
	maps.DeleteFunc(zones, func(zone string, has bool) bool { return zone == "" || !has })
	return slices.Sorted(maps.Keys(zones))
}

// SetNames returns the names of the pool's MachineSets.
func (p *Pool) SetNames() []string {
	return lists.Map(p.Sets, func(set Set) string { return set.Name })
}

// ExistingSets returns those of the pool's MachineSets and NodePools that exist.
func (p *Pool) ExistingSets() []cluster.Object {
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
