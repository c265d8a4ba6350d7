package e2e

import (
	"slices"
	"strings"
	"testing"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/lab"
)

var hostedLab = lab.Options{
	From: []string{root + "/examples/hosted/cluster.yaml"}, NodePools: []string{root + "/examples/hosted/nodepools.yaml"}, NoMachineAPI: true,
}

// withManagement adds the flag that names the lab's management cluster, if it has one.
func (s *testCluster) withManagement(args []string) []string {
	if s.Management == nil {
		return args
	}
	return append(slices.Clone(args), "--management-kubeconfig", s.Management.Kubeconfig)
}

// infraNodePools returns the NodePools that oc-infra created.
func (s *testCluster) infraNodePools(t *testing.T) []hyperv1.NodePool {
	t.Helper()
	var pools hyperv1.NodePoolList
	must(t, s.Management.Client.List(t.Context(), &pools))
	return slices.DeleteFunc(pools.Items, func(p hyperv1.NodePool) bool { return !strings.HasPrefix(p.Name, "shop-infra-") })
}

func TestHostedCluster(t *testing.T) {
	s := start(t, hostedLab)
	s.watchRouter(t)
	layout := func(machines string) string { return layoutFile(t, "{pools: [{machines: {"+machines+"}}]}") }
	s.runSteps(t,
		testStep{"says what it needs without the management cluster", func(t *testing.T, s *testCluster) {
			s.wantNoWrite(t, func() {
				launch(t, s.Kubeconfig, withLongGrace("apply")...).exits(t, 1, "--management-kubeconfig", "hcp create nodepool aws")
			})
		}},
		testStep{"refuses a cluster that does not host this one", func(t *testing.T, s *testCluster) {
			hosted := &unstructured.Unstructured{}
			hosted.SetGroupVersionKind(hyperv1.GroupVersion.WithKind("HostedCluster"))
			hosted.SetNamespace("clusters")
			hosted.SetName("shop")
			management := &testCluster{Cluster: s.Management}
			id, _, _ := unstructured.NestedString(get(t, management, hosted).Object, "spec", "clusterID")
			management.patch(t, hosted, `{"spec": {"clusterID": "another"}}`)
			s.wantNoWrite(t, func() {
				s.run(t, withLongGrace("apply")...).exits(t, 2, "does not host this cluster", "spec.clusterID "+id)
				launch(t, s.Kubeconfig, withLongGrace("apply", "--management-kubeconfig", s.Kubeconfig)...).exits(t, 2, "is not a management cluster")
			})
			management.patch(t, hosted, `{"spec": {"clusterID": "`+id+`"}}`)
		}},
		testStep{"applies, and then has nothing to do", func(t *testing.T, s *testCluster) {
			s.apply(t, "-f", layout("replicas: 3, instanceType: m6i.xlarge"))
			s.wantMoved(t, 3)
			s.wantNoWrite(t, func() { s.apply(t) })
		}},
		testStep{"resizes, and autoscales", func(t *testing.T, s *testCluster) {
			s.apply(t, "-f", layout("autoscale: {min: 3, max: 6}, instanceType: r6i.2xlarge"))
			s.wantMoved(t, 3)
			for _, node := range s.infraNodes(t) {
				if size := node.Labels[corev1.LabelInstanceTypeStable]; size != "r6i.2xlarge" {
					t.Errorf("%s is still a %s", node.Name, size)
				}
			}
			for _, pool := range s.infraNodePools(t) {
				if bounds := pool.Spec.AutoScaling; bounds == nil || bounds.Min != 1 || bounds.Max != 2 {
					t.Errorf("NodePool %s has the bounds %+v, want 1 to 2", pool.Name, bounds)
				}
			}
		}},
		testStep{"replaces a node", func(t *testing.T, s *testCluster) {
			old := s.infraNodeInZoneA(t)
			s.run(t, s.replaceArgs(t)...).exits(t, 0)
			if s.wantMoved(t, 3); slices.Contains(names(s.infraNodes(t)), old) || len(s.infraNodePools(t)) != 3 {
				t.Errorf("%s or its NodePool is still there", old)
			}
			s.wantNoWrite(t, func() { s.apply(t) })
		}},
		testStep{"reverts", revertsToOriginal},
		testStep{"adopts nodes without the management cluster", func(t *testing.T, s *testCluster) {
			launch(t, s.Kubeconfig, withLongGrace("apply", adoptNodesFlag)...).exits(t, 0, "label-not-in-nodepool", "hcp create nodepool aws")
			s.wantMoved(t, 3)
			launch(t, s.Kubeconfig, withLongGrace("revert", "--all")...).exits(t, 0)
			s.wantState(t, s.original)
		}})
}
