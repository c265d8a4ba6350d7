package planner

import (
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
	"github.com/infranodes/oc-infra/internal/sizing"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// sizeHeadroom is the factor by which a new node is larger than its pods need.
const sizeHeadroom = 1.25

// chooseSizes gives a default size to the machines of each Infra pool whose layout has none. The size is not recorded in the
// layout, so it only ever applies to a MachineSet or NodePool that is yet to be created.
func chooseSizes(d *draft.Draft, in *inputs) {
	for _, p := range in.layout.Pools {
		if p.Machines == nil || p.HasSize() || p.IsStorage() {
			continue
		}
		if in.options.DefaultSizes != nil {
			p.DefaultSizes = in.options.DefaultSizes[p.Name]
		} else if groups := p.Groups(d.Cluster); len(groups.Existing) > 0 {
			p.DefaultSizes = sizesOfExisting(d.Cluster, groups)
		} else if len(groups.Sources) > 0 {
			p.DefaultSizes, p.SizeReason = newSizeNeed(d.Cluster, in, p, groups.Nodes).choose(groups.Sources)
			d.Note("%s", p.SizeReason)
		}
	}
}

// sizesOfExisting gives new machines the size that a pool has, so that an interrupted run ends with the size that it began with.
func sizesOfExisting(s *cluster.Snapshot, groups pool.Groups) map[string]v1alpha1.Size {
	sizes := map[string]v1alpha1.Size{}
	for _, source := range groups.Sources {
		if size, found := lists.Find(candidateSizes(s, source.Size), func(size v1alpha1.Size) bool {
			return slices.ContainsFunc(groups.Existing, func(existing v1alpha1.Size) bool { return equality.Semantic.DeepEqual(existing, size) })
		}); found {
			sizes[source.Name] = size
		}
	}
	return sizes
}

// candidateSizes returns the sizes that a copy of a worker may get, from the smallest to the largest.
func candidateSizes(s *cluster.Snapshot, worker v1alpha1.Size) []v1alpha1.Size {
	if s.Topology().Service == cluster.ARO {
		return lists.Map(subscription.AROSizes(worker.InstanceType), func(name string) v1alpha1.Size { return v1alpha1.Size{InstanceType: name} })
	}
	if s.Platform() == configv1.OvirtPlatformType && worker.InstanceType != "" {
		return nil // The instance type hides the CPUs and memory.
	}
	return machineset.Family(s.Platform(), worker)
}

// sizeNeed is what each node of a new pool must offer.
type sizeNeed struct {
	s    *cluster.Snapshot
	pool string
	// components is the load of the fullest node with one node lost, without the node agents.
	components sizing.Amount
	// growth is the memory in it that the components are yet to grow by.
	growth int64
	// guideline is nil if the pool is not held to Red Hat's table.
	guideline *sizing.Guideline
}

func newSizeNeed(s *cluster.Snapshot, in *inputs, p *pool.Pool, nodes int) sizeNeed {
	var loads []sizing.Load
	prometheusIsElsewhere := false
	for _, instance := range in.instances {
		settings := component.LayoutSettingsFor(instance, in.layout.Record.Layout.Components)
		if !settings.Manage || instance.Agent || instance.WhyIncomplete != "" {
			continue
		}
		for _, w := range instance.Workloads(s) {
			if in.layout.Named(settings.Pool) == p {
				loads = append(loads, sizing.LoadOf(s, w.Ref(), &w.Template.Spec, w.Replicas))
			} else if w.Ref() == sizing.Prometheus {
				prometheusIsElsewhere = true
			}
		}
	}
	need := sizeNeed{s: s, pool: p.Name, components: sizing.WithOneNodeLost(loads, nodes, sizing.GrowthDays)}
	need.growth = need.components.Memory - sizing.WithOneNodeLost(loads, nodes, 0).Memory
	if !prometheusIsElsewhere && sizing.GuidelineApplies(s.Origin().Usage) {
		need.guideline = new(sizing.GuidelineFor(s))
	}
	return need
}

// choose returns the smallest size that is large enough for each source, and sentences that say why.
func (need sizeNeed) choose(sources []pool.Source) (map[string]v1alpha1.Size, string) {
	sizes, load, enough := map[string]v1alpha1.Size{}, need.components, true
	var chosen, kept []string
	for _, source := range sources {
		fits := false
		for _, size := range candidateSizes(need.s, source.Size) {
			model, ok := source.Model(size)
			if !ok {
				continue
			}
			sizes[source.Name], load = size, need.components.Plus(sizing.OfNodeAgents(need.s, model.TemplateNode))
			if fits = need.isMetBy(model.Node, load); fits {
				break
			}
		}
		if size, ok := sizes[source.Name]; ok {
			chosen, enough = lists.AppendUnique(chosen, machineset.DescribeSize(size)), enough && fits
		} else if name := machineset.DescribeSize(source.Size); name != "" {
			kept = lists.AppendUnique(kept, name)
		}
	}
	if len(chosen) == 0 && len(kept) == 0 {
		return nil, fmt.Sprintf("On this platform, the hosts decide the size of the machines of pool %s.", need.pool)
	} else if len(chosen) == 0 {
		return nil, fmt.Sprintf("The machines of pool %s have the workers' size, %s, because oc-infra does not know the other sizes "+
			"of that family.", need.pool, phrase.List(kept))
	}
	return sizes, need.explain(chosen, load, enough)
}

func (need sizeNeed) isMetBy(n *corev1.Node, load sizing.Amount) bool {
	return load.Times(sizeHeadroom).FitsIn(sizing.Allocatable(n)) && (need.guideline == nil || need.guideline.IsMetBy(n))
}

func (need sizeNeed) explain(chosen []string, load sizing.Amount, enough bool) string {
	among := "of the workers' family"
	if need.s.Topology().Service == cluster.ARO {
		among = "for which ARO waives its fee"
	}
	rank := "the smallest size " + among + " that is large enough"
	if !enough {
		rank = "the largest size " + among + ", although it is too small"
	}
	text := fmt.Sprintf("The machines of pool %s get %s, %s. With one node lost, a node needs %s by %s.",
		need.pool, phrase.List(chosen), rank, load.Minus(sizing.Amount{Memory: need.growth}), need.s.Origin().Usage.Basis())
	if gib := float64(need.growth) / (1 << 30); gib >= 0.1 {
		text += fmt.Sprintf(" At the growth that was measured, it needs %.1f GiB more in %d days.", gib, sizing.GrowthDays)
	}
	if need.guideline != nil {
		text += " " + need.guideline.String()
	}
	return text
}
