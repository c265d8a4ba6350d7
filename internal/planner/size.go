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

const (
	bytesPerGiB = 1 << 30
	// minShownGrowthGiB is the least memory growth that is worth a sentence in the plan.
	minShownGrowthGiB = 0.1
)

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
			req := newSizeRequirement(d.Cluster, in, p, groups.Nodes)
			p.DefaultSizes, p.SizeReason = req.choose(groups.Sources)
			d.Note("%s", p.SizeReason)
		}
	}
}

// sizesOfExisting gives a pool's new node groups the size of its existing ones, so that a resumed run does not choose again.
func sizesOfExisting(s *cluster.Snapshot, groups pool.Groups) map[string]v1alpha1.Size {
	isInUse := func(size v1alpha1.Size) bool {
		return slices.ContainsFunc(groups.Existing, func(existing v1alpha1.Size) bool { return equality.Semantic.DeepEqual(existing, size) })
	}
	sizes := map[string]v1alpha1.Size{}
	for _, source := range groups.Sources {
		if size, found := lists.Find(candidateSizes(s, source.Size), isInUse); found {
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

// sizeRequirement is what each node of a new pool must offer.
type sizeRequirement struct {
	snapshot *cluster.Snapshot
	pool     string
	// components is what the components' pods need on the busiest node after the pool has lost one node. It leaves out DaemonSets.
	components sizing.Amount
	// growth is the part of components.Memory, in bytes, that is expected growth and not yet in use.
	growth int64
	// guideline is Red Hat's recommended size for infra nodes, or nil if it does not apply to the pool.
	guideline *sizing.Guideline
}

func newSizeRequirement(s *cluster.Snapshot, in *inputs, p *pool.Pool, nodes int) sizeRequirement {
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
	req := sizeRequirement{snapshot: s, pool: p.Name, components: sizing.WithOneNodeLost(loads, nodes, sizing.GrowthDays)}
	req.growth = req.components.Memory - sizing.WithOneNodeLost(loads, nodes, 0).Memory
	if !prometheusIsElsewhere && sizing.GuidelineApplies(s.Origin().Usage) {
		req.guideline = new(sizing.GuidelineFor(s))
	}
	return req
}

// choose returns the smallest size that is large enough for the clone of each worker node group, and sentences that say why.
func (req sizeRequirement) choose(sources []pool.Source) (map[string]v1alpha1.Size, string) {
	sizes := map[string]v1alpha1.Size{}
	load := req.components
	allFit := true
	// chosen and workerSizes describe the sizes for the message. A source with no candidate size keeps the workers' size.
	var chosen, workerSizes []string
	for _, source := range sources {
		fits := false
		for _, size := range candidateSizes(req.snapshot, source.Size) {
			model, ok := source.Model(size)
			if !ok {
				continue
			}
			sizes[source.Name] = size // If no size fits, the last and largest one stays.
			load = req.components.Plus(sizing.OfNodeAgents(req.snapshot, model.TemplateNode))
			fits = req.isMetBy(model.Node, load)
			if fits {
				break
			}
		}
		if size, ok := sizes[source.Name]; ok {
			chosen = lists.AppendUnique(chosen, machineset.DescribeSize(size))
			allFit = allFit && fits
		} else if name := machineset.DescribeSize(source.Size); name != "" {
			workerSizes = lists.AppendUnique(workerSizes, name)
		}
	}
	if len(chosen) == 0 && len(workerSizes) == 0 {
		return nil, fmt.Sprintf("On this platform, the hosts decide the size of the machines of pool %s.", req.pool)
	}
	if len(chosen) == 0 {
		return nil, fmt.Sprintf("The machines of pool %s have the workers' size, %s, because oc-infra does not know the other sizes "+
			"of that family.", req.pool, phrase.List(workerSizes))
	}
	return sizes, req.explain(chosen, load, allFit)
}

func (req sizeRequirement) isMetBy(n *corev1.Node, load sizing.Amount) bool {
	return load.Times(sizeHeadroom).FitsIn(sizing.Allocatable(n)) && (req.guideline == nil || req.guideline.IsMetBy(n))
}

func (req sizeRequirement) explain(chosen []string, load sizing.Amount, allFit bool) string {
	among := "of the workers' family"
	if req.snapshot.Topology().Service == cluster.ARO {
		among = "for which ARO waives its fee"
	}
	rank := "the smallest size " + among + " that is large enough"
	if !allFit {
		rank = "the largest size " + among + ", although it is too small"
	}
	text := fmt.Sprintf("The machines of pool %s get %s, %s. With one node lost, a node needs %s by %s.",
		req.pool, phrase.List(chosen), rank, load.Minus(sizing.Amount{Memory: req.growth}), req.snapshot.Origin().Usage.Basis())
	if gib := float64(req.growth) / bytesPerGiB; gib >= minShownGrowthGiB {
		text += fmt.Sprintf(" At the growth that was measured, it needs %.1f GiB more in %d days.", gib, sizing.GrowthDays)
	}
	if req.guideline != nil {
		text += " " + req.guideline.String()
	}
	return text
}
