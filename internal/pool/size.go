package pool

import (
	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// HasSize reports whether the layout says how many CPUs or how much memory the pool's machines have.
func (p *Pool) HasSize() bool {
	m := p.Machines
	return m != nil && (m.InstanceType != "" || m.CPUs != 0 || m.Memory != nil)
}

// SizeOfClone returns the size for a new copy of a MachineSet or NodePool. An empty field keeps the value of the source.
func (p *Pool) SizeOfClone(source string) v1alpha1.Size {
	size, chosen := p.DefaultSizes[source]
	if !chosen {
		return p.Machines.Size
	}
	size.Disk = p.Machines.Disk
	return size
}

// Groups describes the node groups of a pool, which are its MachineSets or NodePools, for choosing a machine size.
type Groups struct {
	// Nodes is the minimum number of nodes that the pool is to have.
	Nodes int
	// Existing has the size of each group that exists, without its disk.
	Existing []v1alpha1.Size
	// Sources has, for each group that does not exist yet, the worker group that it will be cloned from.
	Sources []Source
}

// Source is a MachineSet or NodePool of workers that a pool clones.
type Source struct {
	Name string
	Size v1alpha1.Size
	// Model predicts a node of a clone with another size. It returns false if the size is refused, or its resources are unknown.
	Model func(v1alpha1.Size) (machineset.Model, bool)
}

// Groups describes the pool's MachineSets or NodePools.
func (p *Pool) Groups(s *cluster.Snapshot) Groups {
	var groups Groups
	for _, set := range p.Sets {
		groups.Nodes += int(set.Replicas)
		if set.Existing == nil {
			groups.Sources = append(groups.Sources, machineSetSource(s, set))
			continue
		}
		size := machineset.SizeOf(set.Existing)
		size.Disk = nil
		groups.Existing = append(groups.Existing, size)
	}
	for _, np := range p.NodePools {
		groups.Nodes += int(np.Nodes)
		if np.Existing == nil {
			groups.Sources = append(groups.Sources, nodePoolSource(s, np))
			continue
		}
		groups.Existing = append(groups.Existing, np.Existing.Size())
	}
	return groups
}

func machineSetSource(s *cluster.Snapshot, set Set) Source {
	modelNode := func(size v1alpha1.Size) (machineset.Model, bool) {
		clone, _, err := machineset.Clone(set.Source, machineset.Options{Name: set.Name, Size: size})
		if err != nil {
			return machineset.Model{}, false
		}
		model := machineset.ModelNode(s, clone, set.Name)
		return model, !model.SizeUnknown
	}
	return Source{Name: set.Source.Name, Size: machineset.SizeOf(set.Source), Model: modelNode}
}

func nodePoolSource(s *cluster.Snapshot, np NodePool) Source {
	modelNode := func(size v1alpha1.Size) (machineset.Model, bool) {
		_, err := np.Source.Resize(size)
		model := machineset.ModelFromNeighbors(s, np.Name, np.Source.Nodes, nil, size)
		return model, err == nil && !model.SizeUnknown
	}
	return Source{Name: np.Source.Name, Size: np.Source.Size(), Model: modelNode}
}
