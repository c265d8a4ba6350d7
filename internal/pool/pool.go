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
)

const (
	// DefaultName is the name of a pool that is given none.
	DefaultName = "infra"
	// DefaultReplicas lets every two-replica component survive the loss of a node, and then an upgrade.
	DefaultReplicas = 3
)

// DefaultTaint is the taint of Red Hat's current documentation.
var DefaultTaint = corev1.Taint{Key: cluster.InfraRole, Value: "reserved", Effect: corev1.TaintEffectNoSchedule}

// StorageTaint is the only taint that ODF's daemons tolerate.
var StorageTaint = corev1.Taint{Key: cluster.StorageTaint, Value: "true", Effect: corev1.TaintEffectNoSchedule}

// Pool is a pool of the layout, resolved against a cluster.
type Pool struct {
	// Pool is the layout's entry with its defaults filled in.
	v1alpha1.Pool
	// Found says that the layout names no nodes, and the infra nodes that exist are taken as they are.
	Found bool
	// Selector is what components use, and NodeLabels what the nodes get.
	Selector, NodeLabels labels.Set
	Sets                 []Set
	// Members are the nodes that exist, those of Sets included.
	Members []*corev1.Node

	// ConfigPools names the owner's MachineConfigPools that serve a pool which asks for one, in place of ConfigPoolName.
	ConfigPools []string

	// Retired is what an earlier layout put on the nodes, and this one no longer has.
	Retired Retired

	// ownTaints says that the layout spells the taints out, so that their values matter too.
	ownTaints bool
	// keepsTaints says that the members share no taint, but each is isolated in a way of its owner's choosing.
	keepsTaints bool
}

// Set is a MachineSet of a pool.
type Set struct {
	Name, Zone string
	// Replicas is the wanted number, without the extra one of a replacement.
	Replicas int32
	// Existing is nil for a set that is to be cloned from Source.
	Existing, Source *machinev1.MachineSet
}

// IsStorage reports whether the pool is for ODF.
func (p *Pool) IsStorage() bool { return p.Purpose == v1alpha1.PurposeStorage }

// Unwanted reports whether a taint on one of the pool's nodes is to go.
func (p *Pool) Unwanted(t corev1.Taint) bool {
	return p.IsStorage() && t.Key == cluster.InfraRole ||
		slices.ContainsFunc(p.Retired.Taints, func(retired corev1.Taint) bool { return retired.MatchTaint(&t) })
}

// Has reports whether the named node is a member.
func (p *Pool) Has(node string) bool {
	return slices.ContainsFunc(p.Members, func(n *corev1.Node) bool { return n.Name == node })
}

// Missing returns the pool's taints that a node, Machine or template with the given ones still needs.
func (p *Pool) Missing(taints []corev1.Taint) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(p.Taints), func(want corev1.Taint) bool {
		return slices.ContainsFunc(taints, func(have corev1.Taint) bool {
			return have.MatchTaint(&want) && (have.Value == want.Value || !p.ownTaints)
		})
	})
}

// ToTolerate returns the taints that a pod must tolerate to run in the pool: its own, and the variants of them, with
// another value or effect, that its members carry. If the members are isolated one by one, it returns what isolates them.
func (p *Pool) ToTolerate() []corev1.Taint {
	taints := slices.Clone(p.Taints)
	for _, n := range p.Members {
		for _, t := range n.Spec.Taints {
			ours := slices.ContainsFunc(p.Taints, func(own corev1.Taint) bool { return own.Key == t.Key })
			if (ours || p.keepsTaints && cluster.IsBlockingTaint(t) || t.Key == cluster.InfraRole && !p.IsStorage()) && !hasTaint(taints, t) {
				taints = append(taints, bare(t))
			}
		}
	}
	return taints
}

// roleLabels mean the same with any value, so the layout has no value for them, and their owner may select by it.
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

// HasSelectorLabels reports whether a node has the labels that components select the pool by, whatever its role's value.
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
	replaced := func(t corev1.Taint) bool {
		return slices.ContainsFunc(added, func(a corev1.Taint) bool { return a.MatchTaint(&t) })
	}
	return append(slices.DeleteFunc(slices.Clone(taints), replaced), added...)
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
	delete(zones, "")
	return slices.Sorted(maps.Keys(zones))
}

func hasTaint(taints []corev1.Taint, t corev1.Taint) bool {
	return slices.ContainsFunc(taints, func(have corev1.Taint) bool { return have.MatchTaint(&t) && have.Value == t.Value })
}

func bare(t corev1.Taint) corev1.Taint {
	return corev1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect}
}

// Replicas returns the number of machines that a set has when none is being replaced.
func Replicas(set *machinev1.MachineSet) int32 {
	n := ptr.Deref(set.Spec.Replicas, 1)
	if set.Annotations[v1alpha1.ReplacingAnnotation] != "" && n > 0 {
		n--
	}
	return n
}

// templateNode returns the part of a set's future nodes that its template decides.
func templateNode(set *machinev1.MachineSet) *corev1.Node {
	n := &corev1.Node{}
	n.Labels, n.Spec.Taints = set.Spec.Template.Spec.Labels, set.Spec.Template.Spec.Taints
	return n
}
