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

// Propose returns a layout that leads to the same plan as having no layout. It also has this cluster's values for the settings
// that the layout leaves commented out.
func Propose(s *cluster.Snapshot, recorded v1alpha1.InfraLayoutSpec) (*result.StarterLayout, error) {
	layout := &result.StarterLayout{Cluster: overview.Identify(s), Recorded: recorded, Taints: []corev1.Taint{pool.DefaultTaint}}
	for _, instance := range component.Instances(s, recorded.Components) {
		_, named := recorded.Components[instance.Component()]
		if named || instance.Agent || instance.WhyIncomplete != "" || instance.NothingToPlace() {
			continue
		}
		if c, _ := component.Lookup(instance.Component()); c.Default {
			layout.DefaultComponents = lists.AppendUnique(layout.DefaultComponents, instance.Component())
		} else {
			layout.OptionalComponents = lists.AppendUnique(layout.OptionalComponents, instance.Component())
		}
	}
	if len(recorded.Pools) > 0 {
		return layout, nil
	}
	return layout, proposePool(layout, s)
}

func proposePool(layout *result.StarterLayout, s *cluster.Snapshot) error {
	nodes := s.NodesWhere(func(n *corev1.Node) bool { return !cluster.IsControlPlane(n) })
	layout.StorageNodes = phrase.Names(lists.Filter(nodes, cluster.IsStorage))
	resolved, err := pool.Resolve(s, v1alpha1.InfraLayoutSpec{}, nil)
	if noMachines, ok := errors.AsType[*pool.NoMachinesError](err); ok {
		layout.WhyNoMachines = noMachines.Reason
		layout.Adoption = planner.ProposeNodes(s, layout.Recorded)
		return nil
	} else if err != nil {
		return err
	}
	p := resolved.Pools[0]
	layout.UseExisting = p.Discovered
	layout.ExistingNodes = phrase.Names(p.Members)
	layout.Zones = p.Zones()
	layout.KeepsSelector = len(resolved.KeptSelector) > 0
	if len(p.Taints) > 0 {
		layout.Taints = p.Taints
	}
	if p.Machines != nil {
		layout.Replicas = p.Machines.Replicas
	}
	if len(p.Sets) > 0 {
		layout.Size = machineset.SizeOf(cmp.Or(p.Sets[0].Existing, p.Sets[0].Source))
	} else if len(p.NodePools) > 0 {
		layout.Size = cmp.Or(p.NodePools[0].Existing, p.NodePools[0].Source).Size()
	}
	useDefaultSize(layout, s)
	return nil
}

// useDefaultSize replaces the workers' size with the size that a plan would choose. If the cluster cannot be planned, the layout
// keeps the workers' size.
func useDefaultSize(layout *result.StarterLayout, s *cluster.Snapshot) {
	planned, err := planner.Make(s, planner.Options{})
	if err != nil || len(planned.Pools) == 0 {
		return
	}
	layout.SizeReason = planned.Pools[0].SizeReason
	sizes := planned.Pools[0].DefaultSizes
	if len(sizes) == 0 {
		return
	}
	// The plan has a size for each MachineSet or NodePool that it copies, but a layout has only one. Take the first by name.
	size := sizes[slices.Min(slices.Collect(maps.Keys(sizes)))]
	size.Disk = layout.Size.Disk
	layout.Size = size
	layout.SizeReason += " " + s.Origin().Usage.Describe()
}
