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

// Pin says which nodes a component's node selectors restrict it to.
type Pin string

// These values appear in the JSON output.
const (
	PinnedToInfra Pin = "infra"
	// PinnedPartly means that only some of the component's node selectors are for infra nodes.
	PinnedPartly    Pin = "partly"
	PinnedElsewhere Pin = "elsewhere"
	NotPinned       Pin = "none"
	// EveryNode is for node agents, such as DNS, which have no node selector.
	EveryNode  Pin = "every-node"
	PinUnknown Pin = "unknown"
)

var pinPhrases = map[Pin]string{
	PinnedToInfra: "pinned to infra", PinnedPartly: "partly pinned", PinnedElsewhere: "pinned elsewhere",
	NotPinned: "not pinned", EveryNode: "every node",
}

// Phrase returns the words that reports show for the Pin.
func (p Pin) Phrase() string { return cmp.Or(pinPhrases[p], "not known") }

// Component is one instance of a component, such as one router shard.
type Component struct {
	Name string `json:"name"`
	// Object is the resource that configures the component. It is zero if that resource was not read.
	Object cluster.Ref `json:"object,omitzero"`
	Pinned Pin         `json:"pinned"`
	// Selectors are the component's distinct node selectors.
	Selectors []string `json:"selectors"`
	// Pods is the number of pods that are neither finished nor terminating. OnInfra counts those on nodes with the infra
	// label, and Pending counts those that are not scheduled.
	Pods    int `json:"pods"`
	OnInfra int `json:"onInfra"`
	Pending int `json:"pending"`
	// Wanted is the sum of the workloads' desired replicas, and Ready is how many of those are Ready. Both are nil if the
	// input may lack a workload or its pods.
	Wanted *int `json:"wanted,omitempty"`
	Ready  *int `json:"ready,omitempty"`
	// Nodes are where the pods run.
	Nodes []string `json:"nodes"`
	// Unknown, if set, says why Pinned or the counts may be wrong.
	Unknown string `json:"unknown,omitempty"`
}

// PodLocations says in a few words where the component's pods run.
func (c Component) PodLocations() string {
	switch {
	case c.Pods == 0 && c.Unknown != "":
		return "not known"
	case c.Pods == 0:
		return "no pods"
	case c.Pending > 0:
		return fmt.Sprintf("%d of %d on infra, %d pending", c.OnInfra, c.Pods, c.Pending)
	}
	return fmt.Sprintf("%d of %d on infra", c.OnInfra, c.Pods)
}

// LacksReadyPods reports whether the component is known to have fewer Ready pods than desired replicas.
func (c Component) LacksReadyPods() bool { return c.Ready != nil && *c.Ready < *c.Wanted }

// Readiness returns a text such as "1 of 2", or "" if the component has no desired replicas or their number is not known.
func (c Component) Readiness() string {
	if c.Ready == nil || *c.Wanted == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d", *c.Ready, *c.Wanted)
}

func describeComponents(s *cluster.Snapshot, instances []component.Instance) []Component {
	list := make([]Component, len(instances))
	for i, in := range instances {
		c := Component{Name: in.Name, Pinned: PinUnknown, Selectors: []string{}, Nodes: []string{}}
		if in.WhyIncomplete == "" {
			c.Object = in.Ref()
		}
		c.Unknown = cmp.Or(in.WhyIncomplete, in.ConfigError)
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

// readPin sets Pinned and Selectors from the instance's node selectors.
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
	hasWorkloads := len(in.Workloads(s)) > 0
	pins := sets.New[Pin]()
	selectors := sets.New[string]()
	for i, placement := range placements {
		// Ignore the placement of an agent, which has no selector, and of a disabled feature, which has no workloads.
		if field := in.PlacementFields[i]; field.Selector.IsZero() || hasWorkloads && len(field.ExistingWorkloads(s)) == 0 {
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

// workloadsOf returns all the instance's workloads, including those for which oc-infra cannot set a node selector.
func workloadsOf(in component.Instance) sets.Set[cluster.Ref] {
	refs := sets.New[cluster.Ref]()
	for _, field := range in.PlacementFields {
		refs.Insert(field.Workloads...)
	}
	for _, skipped := range in.Skipped {
		refs.Insert(skipped.Workloads...)
	}
	return refs
}

// countPods sets Pods, OnInfra, Pending and Nodes.
func (c *Component) countPods(s *cluster.Snapshot, in component.Instance) {
	nodes := sets.New[string]()
	for _, owner := range slices.SortedFunc(maps.Keys(workloadsOf(in)), cluster.Ref.Compare) {
		c.Unknown = cmp.Or(c.Unknown, s.WhyIncomplete(cluster.Pods, owner.Namespace))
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
				c.Unknown = cmp.Or(c.Unknown, s.WhyIncomplete(cluster.Nodes, ""))
			} else if cluster.HasInfraLabel(n) {
				c.OnInfra++
			}
		}
	}
	c.Nodes = sets.List(nodes)
}

// countReady sets Wanted and Ready, unless a workload or its pods may not have been read.
func (c *Component) countReady(s *cluster.Snapshot, in component.Instance) {
	var wanted, ready int
	for owner := range workloadsOf(in) {
		w, found := s.Workload(owner)
		if s.WhyIncomplete(cluster.Pods, owner.Namespace) != "" || !found && mayBeUnread(s, owner) {
			return
		}
		if found {
			// The extra pods of one workload's rollout must not hide a missing pod of another workload.
			a := health.AvailabilityOf(s, w)
			wanted += a.Desired
			ready += min(a.Ready, a.Desired)
		}
	}
	c.Wanted, c.Ready = &wanted, &ready
}

// mayBeUnread reports whether an object that the Snapshot lacks could still exist in the cluster.
func mayBeUnread(s *cluster.Snapshot, ref cluster.Ref) bool {
	return slices.ContainsFunc(cluster.CoreKinds(), func(kind cluster.Kind) bool {
		return kind.GroupKind() == ref.GroupKind() && s.WhyIncomplete(kind, ref.Namespace) != ""
	})
}
