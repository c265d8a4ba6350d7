package simulated

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"

	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	routerLabel     = "ingresscontroller.operator.openshift.io/deployment-ingresscontroller"
	routerHashLabel = "ingresscontroller.operator.openshift.io/hash"
	// testTaint is what Kubernetes' own tests put on nodes. Routers tolerate it by default.
	testTaint = "kubernetes.io/e2e-evict-taint-key"
)

// newRouter returns the Deployment to create for an IngressController if the dump has none.
func newRouter(name string, defaults routerDefaults) *appsv1.Deployment {
	labels := map[string]string{routerLabel: name}
	template := podTemplate("router", labels, "100m", "256Mi")
	template.Spec.PriorityClassName = "system-cluster-critical"
	template.Spec.TerminationGracePeriodSeconds = new(int64(3600))
	template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.ScheduleAnyway,
		LabelSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{revisionRequirement(metav1.LabelSelectorOpIn, "")}},
	}}
	if defaults.role == workerRole {
		template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{
					Key: "node.openshift.io/remote-worker", Operator: corev1.NodeSelectorOpNotIn, Values: []string{""},
				}},
			}}},
		}}
	}
	router := &appsv1.Deployment{
		ObjectMeta: objectMeta(routerNamespace, "router-"+name),
		Spec:       appsv1.DeploymentSpec{Selector: selectorFor(labels), Template: template, MinReadySeconds: 1},
	}
	router.Labels = map[string]string{"ingresscontroller.operator.openshift.io/owning-ingresscontroller": name}
	return router
}

func (op ingressOperator) configureRouter(
	router *appsv1.Deployment, replicas *int32, user placement, strategy *operatorv1.EndpointPublishingStrategy,
	defaults routerDefaults,
) {
	before := router.Spec.Template.DeepCopy()
	router.Spec.Replicas = cmp.Or(replicas, new(int32(2)))
	if replicas == nil && defaults.singleReplica {
		router.Spec.Replicas = new(int32(1))
	}
	builtIn := placement{selector: linuxWithRole(defaults.role)}
	if op.atLeast(18) {
		builtIn.tolerations = []corev1.Toleration{{
			Key: testTaint, Operator: corev1.TolerationOpEqual, Value: "evictTaintVal", Effect: corev1.TaintEffectNoExecute,
		}}
	}
	op.place(router, &router.Spec.Template.Spec, user, builtIn)
	applyPublishingStrategy(router, strategy, defaults.singleReplica)
	updateRevisionHash(router, before)
}

func revisionRequirement(operator metav1.LabelSelectorOperator, hash string) metav1.LabelSelectorRequirement {
	return metav1.LabelSelectorRequirement{Key: routerHashLabel, Operator: operator, Values: []string{hash}}
}

// routerPods selects a router's pods by revision: In selects the pods of the template's revision, and NotIn selects
// the pods of every other revision.
func routerPods(template *corev1.PodTemplateSpec, operator metav1.LabelSelectorOperator) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: routerLabel, Operator: metav1.LabelSelectorOpIn, Values: []string{template.Labels[routerLabel]}},
		revisionRequirement(operator, template.Labels[routerHashLabel]),
	}}
}

// applyPublishingStrategy sets the update strategy, pod affinity and host ports that follow from the publishing
// strategy.
func applyPublishingStrategy(router *appsv1.Deployment, strategy *operatorv1.EndpointPublishingStrategy, singleReplica bool) {
	template := &router.Spec.Template
	affinity := ptr.Deref(template.Spec.Affinity, corev1.Affinity{})
	switch {
	case strategy.Type == operatorv1.HostNetworkStrategyType:
		router.Spec.Strategy = rollingUpdate("0", "25%")
		affinity.PodAffinity, affinity.PodAntiAffinity = nil, nil
		useHostPorts(&template.Spec, ptr.Deref(strategy.HostNetwork, operatorv1.HostNetworkStrategy{}))
	case singleReplica:
		router.Spec.Strategy = rollingUpdate("25%", "25%")
		affinity.PodAffinity, affinity.PodAntiAffinity = nil, nil
	default:
		router.Spec.Strategy = rollingUpdate("25%", "50%")
		if *router.Spec.Replicas >= 4 {
			router.Spec.Strategy = rollingUpdate("25%", "25%")
		}
		if affinity.PodAntiAffinity == nil {
			affinity.PodAntiAffinity = onePerNode(routerPods(template, metav1.LabelSelectorOpIn))
			// A new pod prefers the node of an old one, which keeps that node in the load balancer.
			affinity.PodAffinity = &corev1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{
				Weight: 100, PodAffinityTerm: corev1.PodAffinityTerm{
					TopologyKey: corev1.LabelHostname, LabelSelector: routerPods(template, metav1.LabelSelectorOpNotIn),
				},
			}}}
		}
	}
	if template.Spec.Affinity != nil || affinity != (corev1.Affinity{}) {
		template.Spec.Affinity = &affinity
	}
}

func useHostPorts(spec *corev1.PodSpec, ports operatorv1.HostNetworkStrategy) {
	port := func(name string, number int32) corev1.ContainerPort {
		return corev1.ContainerPort{Name: name, ContainerPort: number, HostPort: number, Protocol: corev1.ProtocolTCP}
	}
	spec.HostNetwork = true
	spec.Containers[0].Ports = []corev1.ContainerPort{
		port("http", cmp.Or(ports.HTTPPort, 80)), port("https", cmp.Or(ports.HTTPSPort, 443)),
		port("metrics", cmp.Or(ports.StatsPort, 1936)),
	}
}

// updateRevisionHash gives a changed template a new revision label, so that its pods may share a node with the old ones.
func updateRevisionHash(router *appsv1.Deployment, before *corev1.PodTemplateSpec) {
	template := &router.Spec.Template
	if equality.Semantic.DeepEqual(before, template) {
		return
	}
	hash := fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(template.String())))
	template.Labels[routerHashLabel] = hash
	for _, selector := range routerPodSelectors(&template.Spec) {
		if _, ok := selector.MatchLabels[routerHashLabel]; ok {
			selector.MatchLabels[routerHashLabel] = hash
		}
		for i, expression := range selector.MatchExpressions {
			if expression.Key == routerHashLabel {
				selector.MatchExpressions[i].Values = []string{hash}
			}
		}
	}
}

// routerPodSelectors returns the label selectors in a router's topology spread constraints, pod affinity and anti-affinity.
func routerPodSelectors(spec *corev1.PodSpec) []*metav1.LabelSelector {
	var selectors []*metav1.LabelSelector
	for _, constraint := range spec.TopologySpreadConstraints {
		selectors = append(selectors, constraint.LabelSelector)
	}
	affinity := ptr.Deref(spec.Affinity, corev1.Affinity{})
	for _, term := range ptr.Deref(affinity.PodAffinity, corev1.PodAffinity{}).PreferredDuringSchedulingIgnoredDuringExecution {
		selectors = append(selectors, term.PodAffinityTerm.LabelSelector)
	}
	for _, term := range ptr.Deref(affinity.PodAntiAffinity, corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution {
		selectors = append(selectors, term.LabelSelector)
	}
	return slices.DeleteFunc(selectors, func(s *metav1.LabelSelector) bool { return s == nil })
}
