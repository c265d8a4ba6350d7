package cluster

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

const hypershiftGroup = "hypershift.openshift.io"

// NodePools are the only kind that is read from, and written to, the management cluster of a hosted cluster.
var NodePools = Custom(hypershiftGroup, "v1beta1", "NodePool", "nodepools").In("")

const (
	// NodePoolLabel names the NodePool of a hosted cluster's node.
	NodePoolLabel = hypershiftGroup + "/nodePool"
	// controlPlaneAnnotation names the namespace of a node's control plane on the management cluster.
	controlPlaneAnnotation = "cluster.x-k8s.io/cluster-namespace"
)

// OnManagementCluster reports whether objects of a kind are on the management cluster.
func OnManagementCluster(kind schema.GroupKind) bool { return kind == NodePools.GroupKind() }

// OwnNodePools returns the NodePools of this hosted cluster. A management cluster also has the NodePools of other clusters, so
// this cluster's are recognised by the label and annotation on its nodes. It returns none if the nodes match NodePools of
// several clusters.
func OwnNodePools(s *Snapshot) []Object {
	all := s.Objects(NodePools)
	controlPlanes := sets.New[string]()
	for _, pool := range all {
		belongsToPool := func(n *corev1.Node) bool {
			namespace := n.Annotations[controlPlaneAnnotation]
			return n.Labels[NodePoolLabel] == pool.GetName() && (namespace == "" || namespace == controlPlaneNamespace(pool))
		}
		if slices.ContainsFunc(s.Nodes(), belongsToPool) {
			controlPlanes.Insert(controlPlaneNamespace(pool))
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(pool Object) bool {
		return len(controlPlanes) != 1 || !controlPlanes.Has(controlPlaneNamespace(pool))
	})
}

// controlPlaneNamespace returns the namespace in which HyperShift runs the control plane of a NodePool's cluster.
func controlPlaneNamespace(pool Object) string {
	var name string
	if u, ok := pool.(*unstructured.Unstructured); ok {
		name, _, _ = unstructured.NestedString(u.Object, "spec", "clusterName")
	}
	return pool.GetNamespace() + "-" + strings.ReplaceAll(name, ".", "-")
}
