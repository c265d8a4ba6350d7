package main

import (
	"slices"

	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
)

func agents() []object {
	exporter := nodeAgent(platformNamespace, "node-exporter", appPrefix+"name", "9m", "47Mi")
	exporter.pod.PriorityClassName = clusterCritical

	canary := workload{
		namespace: "openshift-ingress-canary", name: "ingress-canary", runsOn: workers, maxUnavailable: "10%",
		selector: stringMap{"ingresscanary.operator.openshift.io/daemonset-ingresscanary": "canary_controller"},
		pod:      platformPod("canary", "10m", "20Mi", clusterCritical),
	}
	canary.pod.Tolerations = tolerate(rolePrefix+"infra", "")

	networkCheck := workload{
		namespace: "openshift-network-diagnostics", name: "network-check-source", runsOn: []host{workerB1},
		selector: stringMap{"app": "network-check-source"},
		pod:      platformPod("check-endpoints", "10m", "40Mi", userCritical),
	}
	return slices.Concat(
		dns(),
		exporter.daemonSet(),
		canary.daemonSet(),
		nodeAgent("openshift-cluster-csi-drivers", "aws-ebs-csi-driver-node", "app", "30m", "150Mi").daemonSet(),
		nodeAgent("openshift-ovn-kubernetes", "ovnkube-node", "app", "80m", "1630Mi").daemonSet(),
		nodeAgent("openshift-machine-config-operator", "machine-config-daemon", "k8s-app", "40m", "100Mi").daemonSet(),
		networkCheck.deployment(),
	)
}

// nodeAgent returns a workload that runs on every node, whatever its taints.
func nodeAgent(namespace, name, label, cpu, memory string) workload {
	pod := platformPod(name, cpu, memory, nodeCritical)
	pod.HostNetwork = true
	pod.Tolerations = tolerate("", "")
	return workload{namespace: namespace, name: name, selector: stringMap{label: name}, pod: pod, runsOn: hosts, maxUnavailable: "10%"}
}

func dns() []object {
	config := named("", "default", &operatorv1.DNS{Status: operatorv1.DNSStatus{
		ClusterIP: "172.30.0.10", ClusterDomain: "cluster.local", Conditions: conditions("Available", "Degraded Progressing"),
	}})
	w := workload{
		namespace: "openshift-dns", name: "dns-default", runsOn: hosts, maxSurge: "10%", maxUnavailable: "0",
		selector: stringMap{"dns.operator.openshift.io/daemonset-dns": "default"},
		pod:      platformPod("dns", "60m", "110Mi", nodeCritical),
	}
	w.pod.Tolerations = tolerate(masterRole, "")
	w.pod.DNSPolicy = corev1.DNSDefault
	return append([]object{config}, w.daemonSet()...)
}
