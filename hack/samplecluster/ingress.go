package main

import (
	"slices"

	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	routerLabel     = "ingresscontroller.operator.openshift.io/deployment-ingresscontroller"
	routerHashLabel = "ingresscontroller.operator.openshift.io/hash"
)

func ingressAndRegistry() []object {
	return slices.Concat([]object{ingressController()}, router(), registry(), pruner())
}

// conditions returns an operator's conditions from two space-separated lists of types: the True ones and the False ones.
func conditions(trueTypes, falseTypes string) []operatorv1.OperatorCondition {
	var all []operatorv1.OperatorCondition
	for _, name := range splitWords[string](trueTypes) {
		all = append(all, operatorv1.OperatorCondition{Type: name, Status: operatorv1.ConditionTrue, LastTransitionTime: upgradedAt})
	}
	for _, name := range splitWords[string](falseTypes) {
		all = append(all, operatorv1.OperatorCondition{Type: name, Status: operatorv1.ConditionFalse, LastTransitionTime: upgradedAt})
	}
	return all
}

func ingressController() object {
	return named("openshift-ingress-operator", "default", &operatorv1.IngressController{
		ObjectMeta: metav1.ObjectMeta{Generation: 1},
		Spec:       operatorv1.IngressControllerSpec{Replicas: new(int32(2))},
		Status: operatorv1.IngressControllerStatus{
			ObservedGeneration: 1,
			AvailableReplicas:  2,
			Domain:             appsDomain,
			Selector:           routerLabel + "=default",
			EndpointPublishingStrategy: &operatorv1.EndpointPublishingStrategy{
				Type: operatorv1.LoadBalancerServiceStrategyType,
				LoadBalancer: &operatorv1.LoadBalancerStrategy{
					Scope: operatorv1.ExternalLoadBalancer, DNSManagementPolicy: operatorv1.ManagedLoadBalancerDNS,
				},
			},
			Conditions: conditions(
				"Admitted Available DeploymentAvailable DeploymentReplicasAllAvailable LoadBalancerManaged LoadBalancerReady",
				"Degraded DeploymentRollingOut Progressing"),
		},
	})
}

func router() []object {
	revision := hash("router")
	// Routers of one revision never share a node. A new router prefers the node of an old one, which keeps that node in
	// the load balancer.
	routerPods := func(op metav1.LabelSelectorOperator) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: routerLabel, Operator: metav1.LabelSelectorOpIn, Values: []string{"default"}},
			{Key: routerHashLabel, Operator: op, Values: []string{revision}},
		}}
	}
	pod := platformPod("router", "100m", "256Mi", clusterCritical)
	pod.NodeSelector = merge(linuxSelector, stringMap{workerRole: ""})
	pod.TerminationGracePeriodSeconds = new(int64(3600))
	pod.Affinity = onePerNode(routerPods(metav1.LabelSelectorOpIn))
	pod.Affinity.PodAffinity = &corev1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{
		Weight:          100,
		PodAffinityTerm: corev1.PodAffinityTerm{LabelSelector: routerPods(metav1.LabelSelectorOpNotIn), TopologyKey: corev1.LabelHostname},
	}}}
	pod.Affinity.NodeAffinity = &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: nodeSelector("node.openshift.io/remote-worker", corev1.NodeSelectorOpNotIn, ""),
	}
	pod.TopologySpreadConstraints = spreadConstraints(nil, corev1.ScheduleAnyway, corev1.LabelTopologyZone)
	pod.TopologySpreadConstraints[0].LabelSelector.MatchExpressions = routerPods(metav1.LabelSelectorOpIn).MatchExpressions[1:]

	w := workload{
		namespace: "openshift-ingress", name: "router-default", pod: pod, runsOn: []host{workerA2, workerC1},
		selector: stringMap{routerLabel: "default"}, labels: stringMap{routerHashLabel: revision},
		maxSurge: "25%", maxUnavailable: "50%", minReadySeconds: 30,
	}
	return append(w.deployment(), w.maxUnavailableBudget(w.name))
}
