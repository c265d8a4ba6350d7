// Package starter decides which layout the init command proposes for an OpenShift 4 cluster. It does no I/O.
package starter

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
	"github.com/infranodes/oc-infra/internal/result"
)

// Propose returns a layout that leads to the same plan as no layout, and this cluster's values for the other settings.
func Propose(s *cluster.Snapshot, recorded v1alpha1.InfraLayoutSpec) (*result.StarterLayout, error) {
	l := &result.StarterLayout{Cluster: overview.Identify(s), Recorded: recorded, Taints: []corev1.Taint{pool.DefaultTaint}}
	for _, in := range component.Instances(s, recorded.Components) {
		if _, named := recorded.Components[in.Component()]; named || in.Agent || in.WhyIncomplete != "" || in.NothingToPlace() {
			continue
		}
		if c, _ := component.Lookup(in.Component()); c.Default {
			l.DefaultComponents = lists.AppendUnique(l.DefaultComponents, in.Component())
		} else {
			l.OptionalComponents = lists.AppendUnique(l.OptionalComponents, in.Component())
		}
	}
	if len(recorded.Pools) > 0 {
		return l, nil
	}
	return l, proposePool(l, s)
}

func proposePool(l *result.StarterLayout, s *cluster.Snapshot) error {
	nodes := s.NodesWhere(func(n *corev1.Node) bool { return !cluster.IsControlPlane(n) })
	l.StorageNodes = phrase.Names(lists.Filter(nodes, cluster.IsStorage))
	resolved, err := pool.Resolve(s, v1alpha1.InfraLayoutSpec{}, nil)
	if noMachines, ok := errors.AsType[*pool.NoMachinesError](err); ok {
		l.NoMachines = noMachines.Reason
		l.Adoption = planner.ProposeNodes(s, l.Recorded)
		return nil
	} else if err != nil {
		return err
	}
	p := resolved.Pools[0]
	l.UseExisting, l.ExistingNodes, l.Zones, l.KeepsSelector = p.Discovered, phrase.Names(p.Members), p.Zones(), len(resolved.KeptSelector) > 0
	if len(p.Taints) > 0 {
		l.Taints = p.Taints
	}
	if p.Machines != nil {
		l.Replicas = p.Machines.Replicas
	}
	if len(p.Sets) > 0 {
		l.Size = machineset.SizeOf(cmp.Or(p.Sets[0].Existing, p.Sets[0].Source))
	} else if len(p.NodePools) > 0 {
		l.Size = cmp.Or(p.NodePools[0].Existing, p.NodePools[0].Source).Size()
	}
	// A cluster that cannot be planned still gets a layout, with the workers' size.
	if planned, err := planner.Make(s, planner.Options{}); err == nil && len(planned.Pools) > 0 {
		sizes := planned.Pools[0].DefaultSizes
		if l.SizeReason = planned.Pools[0].SizeReason; len(sizes) > 0 {
			chosen := sizes[slices.Min(slices.Collect(maps.Keys(sizes)))]
			chosen.Disk, l.SizeReason = l.Size.Disk, l.SizeReason+" "+s.Origin().Usage.Describe()
			l.Size = chosen
		}
	}
	return nil
}
