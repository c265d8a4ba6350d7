package main

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	clusterCritical = "system-cluster-critical"
	nodeCritical    = "system-node-critical"
	userCritical    = "openshift-user-critical"
)

var (
	priorities    = map[string]int32{clusterCritical: 2000000000, nodeCritical: 2000001000, userCritical: 1000000000}
	linuxSelector = stringMap{corev1.LabelOSStable: "linux"}
)

func quantities(cpu, memory string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
}

// platformPod returns a Linux pod spec with one container, which requests the total of the real pod's containers.
func platformPod(name, cpu, memory, priorityClass string) corev1.PodSpec {
	return corev1.PodSpec{
		Containers:        []corev1.Container{container(name, "openshift/"+name+":4.20", cpu, memory)},
		NodeSelector:      linuxSelector,
		PriorityClassName: priorityClass,
	}
}

func container(name, image, cpu, memory string) corev1.Container {
	return corev1.Container{
		Name:      name,
		Image:     "registry.example.com/" + image,
		Resources: corev1.ResourceRequirements{Requests: quantities(cpu, memory)},
	}
}

func emptyDir(name string) []corev1.Volume {
	return []corev1.Volume{{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
}

func tolerate(key string, effect corev1.TaintEffect) []corev1.Toleration {
	return []corev1.Toleration{{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}}
}

func onePerNode(selector *metav1.LabelSelector) *corev1.Affinity {
	return &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
			{LabelSelector: selector, TopologyKey: corev1.LabelHostname},
		},
	}}
}

func nodeSelector(key string, op corev1.NodeSelectorOperator, value string) *corev1.NodeSelector {
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: op, Values: []string{value}}},
	}}}
}

func spreadConstraints(labels stringMap, when corev1.UnsatisfiableConstraintAction, keys ...string) []corev1.TopologySpreadConstraint {
	var constraints []corev1.TopologySpreadConstraint
	for _, key := range keys {
		constraints = append(constraints, corev1.TopologySpreadConstraint{
			MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: when, LabelSelector: labelSelector(labels),
		})
	}
	return constraints
}

// readyPod returns a Ready pod that owner controls and that runs on h. added holds the labels that the controller adds.
func readyPod(owner object, name string, template corev1.PodTemplateSpec, added stringMap, h host) *corev1.Pod {
	pod := owned(owner, name, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Labels: merge(template.Labels, added)},
		Spec:       *template.Spec.DeepCopy(),
		Status: corev1.PodStatus{
			Phase:      corev1.PodRunning,
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: upgradedAt}},
		},
	})
	pod.Spec.NodeName = h.name()
	if priority, ok := priorities[pod.Spec.PriorityClassName]; ok {
		pod.Spec.Priority = &priority
	}
	return pod
}
