package forecast

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// perNodeKey is an internal topology key under which every node is a domain of its own, whatever its labels.
const perNodeKey = ""

// node corresponds to kube-scheduler's NodeInfo.
type node struct {
	*corev1.Node
	// id is the node's index in slices that have an entry for each node.
	id int
	// planned is set for a node that AddNode added, which does not exist in the real cluster.
	planned bool
	// sizeUnknown is copied from NewNode.SizeUnknown.
	sizeUnknown          bool
	taints               []corev1.Taint
	allocatable          quantities
	reportsNoAllocatable bool
	// domains caches the labels that are used as topology keys, because a large drain looks them up for each pod on each node.
	domains []nodeDomain
	pods    []*pod
	// requested is the sum of the pods' requests. It is computed on first use, because most nodes are never a candidate
	// for any pod.
	requested quantities
}

// effectiveTaints returns the taints that the scheduler enforces. It adds the taints that the node controller puts on a
// cordoned or not Ready node, because the Node in the Snapshot may not have them yet.
func effectiveTaints(n *corev1.Node) []corev1.Taint {
	taints := lists.Filter(n.Spec.Taints, func(t corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule })
	add := func(key string) {
		taints = lists.AppendUnique(taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	}
	if n.Spec.Unschedulable {
		add(corev1.TaintNodeUnschedulable)
	}
	switch ready := cluster.NodeCondition(n, corev1.NodeReady); {
	case ready == nil:
	case ready.Status == corev1.ConditionFalse:
		add(corev1.TaintNodeNotReady)
	case ready.Status == corev1.ConditionUnknown:
		add(corev1.TaintNodeUnreachable)
	}
	return taints
}

// untolerated returns the taints that keep a pod off the node, including transient ones such as a cordon.
func (n *node) untolerated(p *pod) []corev1.Taint {
	return lists.Filter(n.taints, func(t corev1.Taint) bool { return !cluster.Tolerates(p.Spec.Tolerations, t) })
}

// hasUntoleratedPermanentTaint is like untolerated, but ignores transient taints such as a cordon.
func (n *node) hasUntoleratedPermanentTaint(p *pod) bool {
	return slices.ContainsFunc(n.untolerated(p), cluster.IsBlockingTaint)
}

// evicts reports whether a NoExecute taint would evict a running pod that has these tolerations.
func (n *node) evicts(tolerations []corev1.Toleration) bool {
	return slices.ContainsFunc(cluster.Untolerated(n.Spec.Taints, tolerations), cluster.IsNoExecute)
}

// selects reports whether a pod's nodeName, node selector and required node affinity all match a node.
func selects(spec *corev1.PodSpec, n *corev1.Node) bool {
	return (spec.NodeName == "" || spec.NodeName == n.Name) && cluster.Selects(spec, n)
}

// domain returns the node's value for a topology key.
func (n *node) domain(key string) (string, bool) {
	if key == perNodeKey {
		return n.Name, true
	}
	for i := range n.domains {
		if d := &n.domains[i]; d.key == key {
			return d.value, d.exists
		}
	}
	value, exists := n.Labels[key]
	n.domains = append(n.domains, nodeDomain{key: key, value: value, exists: exists})
	return value, exists
}

type nodeDomain struct {
	key, value string
	exists     bool
}

func (n *node) hasTopologyKey(key string) bool {
	_, ok := n.domain(key)
	return ok
}

// groupByDomain groups nodes by their value for a topology key. It omits the nodes that lack the key.
func groupByDomain(nodes []*node, key string) map[string][]*node {
	groups := map[string][]*node{}
	for _, n := range nodes {
		if domain, ok := n.domain(key); ok {
			groups[domain] = append(groups[domain], n)
		}
	}
	return groups
}

// capacityUnknown reports whether requests cannot be checked on the node. Every pod is then assumed to fit.
func (n *node) capacityUnknown() bool { return n.sizeUnknown || n.reportsNoAllocatable }

// free returns how much of a resource is allocatable and not yet requested.
func (n *node) free(resource int) int64 {
	if n.requested == nil {
		n.requested = quantities{}
		for _, p := range n.pods {
			n.requested.add(p.requests(), 1)
		}
	}
	return n.allocatable.at(resource) - n.requested.at(resource)
}

// insufficient reports whether a request is known to exceed the node's free amount of a resource.
func (n *node) insufficient(resource int, request int64) bool {
	return request > 0 && !n.capacityUnknown() && request > n.free(resource)
}

func (n *node) fits(requests quantities) bool {
	for resource, request := range requests {
		if n.insufficient(resource, request) {
			return false
		}
	}
	return true
}

// maxPods returns how many pods with these requests fit on the node, up to a limit.
func (n *node) maxPods(requests quantities, limit int) int {
	for resource, request := range requests {
		if request > 0 && !n.capacityUnknown() {
			limit = int(min(int64(limit), max(0, n.free(resource)/request)))
		}
	}
	return limit
}
