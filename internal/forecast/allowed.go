package forecast

import (
	"maps"
	"reflect"

	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/infranodes/oc-infra/internal/lists"
)

// allowedNodes are the nodes whose labels and taints allow a pod, whatever other pods run there.
type allowedNodes struct {
	// selectedNodes match the node selector and node affinity.
	selectedNodes []*node
	// toleratedNodes are the selectedNodes whose taints the pod tolerates.
	toleratedNodes []*node
}

// allowedNodesCache saves a pass over all nodes for most workloads of a large drain, because few workloads have a node selector
// or tolerations of their own. It is valid until a node changes.
type allowedNodesCache struct {
	nodes   []*node
	entries []allowedNodesEntry
}

type allowedNodesEntry struct {
	pod *pod
	allowedNodes
}

// maxCachedPlacements keeps a lookup in the cache cheaper than a pass over the nodes.
const maxCachedPlacements = 32

func (c *allowedNodesCache) get(p *pod) allowedNodes {
	if entry, found := lists.Find(c.entries, func(e allowedNodesEntry) bool { return samePlacement(e.pod, p) }); found {
		return entry.allowedNodes
	}
	required := nodeaffinity.GetRequiredNodeAffinity(p.Pod)
	var allowed allowedNodes
	allowed.selectedNodes = lists.Filter(c.nodes, func(n *node) bool {
		// Like the scheduler, treat a malformed term as one that matches nothing.
		ok, _ := required.Match(n.Node)
		return ok && (p.Spec.NodeName == "" || p.Spec.NodeName == n.Name)
	})
	allowed.toleratedNodes = lists.Filter(allowed.selectedNodes, func(n *node) bool { return len(n.untolerated(p)) == 0 })
	if len(c.entries) < maxCachedPlacements {
		c.entries = append(c.entries, allowedNodesEntry{p, allowed})
	}
	return allowed
}

func samePlacement(a, b *pod) bool {
	return a.Spec.NodeName == b.Spec.NodeName && maps.Equal(a.Spec.NodeSelector, b.Spec.NodeSelector) &&
		reflect.DeepEqual(a.Spec.Tolerations, b.Spec.Tolerations) && reflect.DeepEqual(nodeAffinity(a.Pod), nodeAffinity(b.Pod))
}
