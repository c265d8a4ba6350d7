package hypershift

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan/draft"
)

// Planning goes on after an error, so the Provider must still answer if a NodePool cannot be decoded.
func TestMalformedNodePoolFailsThePlan(t *testing.T) {
	np := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"clusterName": "shop", "replicas": "one"}}}
	np.SetGroupVersionKind(cluster.NodePools.GroupVersionKind)
	np.SetNamespace("clusters")
	np.SetName("shop-infra-1")
	np.SetLabels(map[string]string{v1alpha1.CreatedLabel: "true"})
	n := &corev1.Node{}
	n.SetGroupVersionKind(cluster.Nodes.GroupVersionKind)
	n.Name = "infra-1"
	n.Labels = map[string]string{cluster.NodePoolLabel: np.GetName()}

	d := draft.New(cluster.New(cluster.Origin{}, np, n), v1alpha1.InfraLayoutSpec{}, nil)
	h := New(d, nil)
	h.Targets(h.NodesOf(h.Groups()...), h.Groups())
	if h.IsBeingRemoved(n) {
		t.Error("the node counts as being removed")
	}
	if d.Err() == nil {
		t.Error("the draft has no error")
	}
}
