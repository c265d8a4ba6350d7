package cluster_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

func named(kind cluster.Kind, name string, labelKeys ...string) cluster.Object {
	o, labels := kind.New(), map[string]string{}
	for _, key := range labelKeys {
		labels[key] = ""
	}
	o.SetName(name)
	o.SetLabels(labels)
	return o
}

func infrastructure(mode configv1.TopologyMode, tags ...configv1.AWSResourceTag) cluster.Object {
	o, _ := named(cluster.Infrastructures, "cluster").(*configv1.Infrastructure)
	o.Status.ControlPlaneTopology = mode
	o.Status.PlatformStatus = &configv1.PlatformStatus{AWS: &configv1.AWSPlatformStatus{ResourceTags: tags}}
	return o
}

func TestTopology(t *testing.T) {
	type objects = []cluster.Object
	master := func(name string) cluster.Object { return named(cluster.Nodes, name, cluster.MasterRole) }
	worker := named(cluster.Nodes, "w", cluster.WorkerRole)
	rosa := configv1.AWSResourceTag{Key: "red-hat-clustertype", Value: "rosa"}
	for name, tc := range map[string]struct {
		objects objects
		want    cluster.Topology
	}{
		"masters and a worker":  {objects{master("a"), worker}, cluster.Topology{Shape: cluster.Standard}},
		"only masters":          {objects{master("a"), master("b"), master("c")}, cluster.Topology{Shape: cluster.Compact}},
		"workers on their way":  {objects{master("a"), named(cluster.MachineSets, "w")}, cluster.Topology{Shape: cluster.Standard}},
		"one node, before 4.8":  {objects{master("a")}, cluster.Topology{Shape: cluster.SingleNode}},
		"one node and a worker": {objects{infrastructure(configv1.SingleReplicaTopologyMode), master("a"), worker}, cluster.Topology{Shape: cluster.SingleNode}},
		"an arbiter":            {objects{infrastructure(configv1.HighlyAvailableArbiterMode)}, cluster.Topology{Shape: cluster.TwoNode}},
		"a NodePool's node":     {objects{named(cluster.Nodes, "w", cluster.NodePoolLabel)}, cluster.Topology{Shape: cluster.Hosted}},
		"hosted ROSA":           {objects{infrastructure(configv1.ExternalTopologyMode, rosa)}, cluster.Topology{Shape: cluster.Hosted, Service: cluster.ROSA}},
		"Dedicated":             {objects{named(cluster.Namespaces, "openshift-backplane")}, cluster.Topology{Shape: cluster.Standard, Service: cluster.OSD}},
		"ARO":                   {objects{named(cluster.ClusterOperators, "aro")}, cluster.Topology{Shape: cluster.Standard, Service: cluster.ARO}},
	} {
		if got := cluster.New(cluster.Origin{}, tc.objects...).Topology(); got != tc.want {
			t.Errorf("%s: got %v, want %v", name, got, tc.want)
		}
	}
}

func TestWithAndWithoutDoNotModifyTheSnapshot(t *testing.T) {
	s := cluster.New(cluster.Origin{}, named(cluster.Nodes, "b"), named(cluster.Nodes, "a"))
	next := s.With(named(cluster.Nodes, "a", cluster.InfraRole)).Without(cluster.Nodes.Ref("", "b"))
	names := func(nodes []*corev1.Node) (text string) {
		for _, n := range nodes {
			text += n.Name
		}
		return text
	}
	if got := names(s.Nodes()) + "," + names(s.NodesWhere(cluster.IsInfra)) + "," + names(next.NodesWhere(cluster.IsInfra)); got != "ab,,a" || len(next.Nodes()) != 1 {
		t.Errorf("got %s, and %d nodes", got, len(next.Nodes()))
	}
}
