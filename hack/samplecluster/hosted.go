package main

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcov1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const hypershift = "hypershift.openshift.io"

// hostedFiles returns the files of a smaller cluster that has a hosted control plane.
func hostedFiles() []file {
	return []file{
		{"cluster.yaml", "A hosted cluster with a router, a registry, DNS and two applications", hostedCluster},
		{"nodepools.yaml", "Its NodePools, which are on the management cluster", nodePools},
	}
}

func hostedCluster() []object {
	// A hosted cluster has no control plane nodes, so hosts has only the workers while the objects are built.
	original := hosts
	hosts = workers
	defer func() { hosts = original }()

	var objects []object
	for _, build := range []func() []object{cluster, nodes, ingressAndRegistry, agents, applications} {
		objects = append(objects, slices.DeleteFunc(build(), func(o object) bool { return !makeHosted(o) })...)
	}
	return objects
}

// makeHosted changes an object to what it is in a hosted cluster, and returns false if a hosted cluster does not have it.
func makeHosted(o object) bool {
	switch o := o.(type) {
	case *mcov1.MachineConfigPool:
		return false
	case *configv1.ClusterOperator:
		return !strings.HasPrefix(o.Name, "machine-")
	case *configv1.Infrastructure:
		o.Status.ControlPlaneTopology = configv1.ExternalTopologyMode
	case *corev1.Node:
		o.Labels[hypershift+"/nodePool"] = "shop-" + o.Labels[corev1.LabelTopologyZone]
		o.Annotations = stringMap{hypershift + "/labelsSynced": "true", "cluster.x-k8s.io/cluster-namespace": "clusters-shop"}
	}
	absentNamespaces := []string{machineAPI, "openshift-machine-config-operator", "openshift-ovn-kubernetes", "openshift-network-diagnostics"}
	return !slices.Contains(absentNamespaces, o.GetNamespace()) && !slices.Contains(absentNamespaces, o.GetName())
}

func nodePools() (objects []object) {
	type fields = map[string]any
	for _, zone := range []string{region + "a", region + "b", region + "c"} {
		objects = append(objects, &unstructured.Unstructured{Object: fields{
			"apiVersion": hypershift + "/v1beta1", "kind": "NodePool", "metadata": fields{"namespace": "clusters", "name": "shop-" + zone},
			"spec": fields{
				"clusterName": "shop", "replicas": int64(2), "arch": "amd64",
				"management": fields{"upgradeType": "Replace", "autoRepair": false},
				"release":    fields{"image": "registry.example.com/openshift/release:" + version},
				"platform": fields{"type": "AWS", "aws": fields{
					"instanceType": instanceType, "instanceProfile": infraID + "-worker",
					"rootVolume": fields{"size": int64(120), "type": "gp3"}, "subnet": fields{"id": "subnet-0" + digest(zone, 16)},
				}},
			},
		}})
	}
	return objects
}
