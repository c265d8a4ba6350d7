package overview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/health"
)

// Pin is where a component's configuration sends it.
type Pin string

// The pins.
const (
	PinnedToInfra Pin = "infra"
	// PinnedPartly means that some of the component's parts are pinned to infra nodes, and some are not.
	PinnedPartly    Pin = "partly"
	PinnedElsewhere Pin = "elsewhere"
	NotPinned       Pin = "none"
	// EveryNode is for agents, which have no selector.
	EveryNode  Pin = "every-node"
	PinUnknown Pin = "unknown"
)

// Phrase returns the pin in words.
func (p Pin) Phrase() string {
	switch p {
	case PinnedToInfra:
		return "pinned to infra"
	case PinnedPartly:
		return "partly pinned"
	case PinnedElsewhere:
		return "pinned elsewhere"
	case NotPinned:
		return "not pinned"
	case EveryNode:
		return "every node"
	default:
		return "not known"
	}
}

// Component is one instance of a component, such as one router shard.
type Component struct {
	Name string `json:"name"`
	// Object configures it. It is zero if that was not seen.
	Object cluster.Ref `json:"object,omitzero"`
	Pinned Pin         `json:"pinned"`
	// Selectors are the distinct node selectors of its parts.
	Selectors []string `json:"selectors"`
	// Pods counts those that are neither finished nor terminating. OnInfra of them are on nodes with an infra label, and
	// Pending of them on no node.
	Pods    int `json:"pods"`
	OnInfra int `json:"onInfra"`
	Pending int `json:"pending"`
	// Wanted counts the pods that its workloads ask for, and Ready those of them that are. Both are nil if a workload or
	// its pods may not have been seen.
	Wanted *int `json:"wanted,omitempty"`
	Ready  *int `json:"ready,omitempty"`
	// Nodes are where the pods run.
	Nodes []string `json:"nodes"`
	// Unknown says why the pin or the counts cannot be trusted.
	Unknown string `json:"unknown,omitempty"`
}

// PodLocations says in a few words where the component's pods are.
func (c Component) PodLocations() string {
	switch {
	case c.Pods == 0 && c.Unknown != "":
		return "not known"
	case c.Pods == 0:
		return "no pods"
	case c.Pending > 0:
		return fmt.Sprintf("%d of %d on infra, %d pending", c.OnInfra, c.Pods, c.Pending)
	default:
		return fmt.Sprintf("%d of %d on infra", c.OnInfra, c.Pods)
	}
}

// LacksReadyPods reports whether the component is known to have fewer Ready pods than it wants.
func (c Component) LacksReadyPods() bool { return c.Ready != nil && *c.Ready < *c.Wanted }

// Readiness says how many of the wanted pods are Ready, or returns "" if none are wanted or that is not known.
func (c Component) Readiness() string {
	if c.Ready == nil || *c.Wanted == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d", *c.Ready, *c.Wanted)
}

func components(s *cluster.Snapshot, instances []component.Instance) []Component {
	list := make([]Component, len(instances))
	for i, in := range instances {
		c := Component{Name: in.Name, Pinned: PinUnknown, Selectors: []string{}, Nodes: []string{}, Unknown: cmp.Or(in.Unseen, in.ConfigError)}
		if in.Unseen == "" {
			c.Object = in.Ref()
		}
		if c.Unknown == "" {
			c.readPin(s, in)
			c.countPods(s, in)
			c.countReady(s, in)
		}
		list[i] = c
	}
	slices.SortStableFunc(list, func(a, b Component) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

func (c *Component) readPin(s *cluster.Snapshot, in component.Instance) {
	if in.Agent {
		c.Pinned = EveryNode
		return
	}
	placements, err := in.Placements()
	if err != nil {
		c.Unknown = err.Error()
		return
	}
	infra := s.NodesWhere(cluster.HasInfraLabel)
	idle := len(in.Workloads(s)) == 0
	pins, selectors := sets.New[Pin](), sets.New[string]()
	for i, placement := range placements {
		// A part that is switched off has no say, and one without a selector is an agent.
		if part := in.PlacementFields[i]; part.Selector.IsZero() || !idle && len(part.ExistingWorkloads(s)) == 0 {
			continue
		}
		selectors.Insert(placement.Selector.String())
		switch elsewhere := placement.PinnedElsewhere(infra); {
		case placement.PinnedToInfra() && (!elsewhere || len(infra) == 0):
			pins.Insert(PinnedToInfra)
		case elsewhere:
			pins.Insert(PinnedElsewhere)
		default:
			pins.Insert(NotPinned)
		}
	}
	c.Selectors = sets.List(selectors.Delete(""))
	switch {
	case pins.Has(PinnedToInfra) && len(pins) == 1:
		c.Pinned = PinnedToInfra
	case pins.Has(PinnedToInfra):
		c.Pinned = PinnedPartly
	case pins.Has(PinnedElsewhere):
		c.Pinned = PinnedElsewhere
	default:
		c.Pinned = NotPinned
	}
}

// workloadsOf includes the workloads that get no placement, since they run all the same.
func workloadsOf(in component.Instance) sets.Set[cluster.Ref] {
	refs := sets.New[cluster.Ref]()
	for _, part := range in.PlacementFields {
		refs.Insert(part.Workloads...)
	}
	for _, unplaced := range in.Skipped {
		refs.Insert(unplaced.Workloads...)
	}
	return refs
}

func (c *Component) countPods(s *cluster.Snapshot, in component.Instance) {
	owners, nodes := workloadsOf(in), sets.New[string]()
	for _, owner := range slices.SortedFunc(maps.Keys(owners), cluster.Ref.Compare) {
		c.Unknown = cmp.Or(c.Unknown, s.Unseen(cluster.Pods, owner.Namespace))
		for _, pod := range s.PodsOf(owner) {
			if cluster.Terminating(pod) {
				continue
			}
			c.Pods++
			if pod.Spec.NodeName == "" {
				c.Pending++
				continue
			}
			nodes.Insert(pod.Spec.NodeName)
			if n := s.Node(pod.Spec.NodeName); n == nil {
				c.Unknown = cmp.Or(c.Unknown, s.Unseen(cluster.Nodes, ""))
			} else if cluster.HasInfraLabel(n) {
				c.OnInfra++
			}
		}
	}
	c.Nodes = sets.List(nodes)
}

func (c *Component) countReady(s *cluster.Snapshot, in component.Instance) {
	var wanted, ready int
	for owner := range workloadsOf(in) {
		w, found := s.Workload(owner)
		if s.Unseen(cluster.Pods, owner.Namespace) != "" || !found && mayBeUnseen(s, owner) {
			return
		}
		if found {
			// One workload's surge must not make up for another's missing pod.
			a := health.AvailabilityOf(s, w)
			wanted, ready = wanted+a.Wanted, ready+min(a.Ready, a.Wanted)
		}
	}
	c.Wanted, c.Ready = &wanted, &ready
}

func mayBeUnseen(s *cluster.Snapshot, ref cluster.Ref) bool {
	return slices.ContainsFunc(cluster.CoreKinds(), func(kind cluster.Kind) bool {
		return kind.GroupKind() == ref.GroupKind() && s.Unseen(kind, ref.Namespace) != ""
	})
}

// byNode returns the names of the components on each node, agents aside.
func byNode(components []Component) map[string][]string {
	hosted := map[string][]string{}
	for _, c := range components {
		if c.Pinned == EveryNode {
			continue
		}
		for _, node := range c.Nodes {
			hosted[node] = append(hosted[node], c.Name)
		}
	}
	return hosted
}
