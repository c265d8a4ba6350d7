package component

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

// routerOrder is higher than any other Order. The sync waves of rendered files leave room for 100 components.
const routerOrder = 100

var (
	ingressControllers = namespaced("operator.openshift.io/v1", "IngressController", "ingresscontrollers").
				In("openshift-ingress-operator")
	ingressConfigs = clusterScoped("config.openshift.io/v1", "Ingress", "ingresses")
)

// The routers move last, so that a component without user traffic is the first to meet any problem with the nodes. The
// default router serves the console and OAuth, so it moves after the shards. If a shard's node selector already asks for
// other nodes, the shard moves only when the layout names that instance.
var _ = register(Component{
	Name: "router", Title: "Ingress", Order: routerOrder, Default: true, Operator: "ingress",
	Kinds: []cluster.Kind{ingressControllers, ingressConfigs}, find: findRouters, instanceNames: []string{"/"},
})

func findRouters(s *cluster.Snapshot) []Instance {
	describe := func(ic *operatorv1.IngressController, in *Instance) {
		deployment := cluster.Deployments.Ref("openshift-ingress", "router-"+ic.Name)
		field := newPlacementField(fieldAt("spec.nodePlacement"), deployment)
		field.LabelSelector = true
		field.operatorDefault = func(cluster.Workload) Placement { return defaultRouterPlacement(s) }
		field.Render = func(t *corev1.PodTemplateSpec, config cluster.Object) { renderRouter(s, deployment, &t.Spec, config) }
		in.PlacementFields = []PlacementField{field}
		in.KeepIfPinned = ic.Name != "default"
		in.Disruption = DisruptionRisk{ServesTraffic: true, LoadBalancer: loadBalancerPorts(s, ic)}
	}
	var found, defaultRouter []Instance
	if reason := s.WhyIncomplete(ingressControllers, ""); reason != "" {
		found = append(found, Instance{Name: "router", WhyIncomplete: reason})
	}
	for _, o := range objectsOf(s, ingressControllers) {
		in := describeAs(Instance{Name: "router/" + o.GetName(), Kind: ingressControllers, Object: o.Unstructured}, describe)
		if o.GetName() == "default" {
			defaultRouter = append(defaultRouter, in)
		} else {
			found = append(found, in)
		}
	}
	return append(found, defaultRouter...)
}

func defaultRouterPlacement(s *cluster.Snapshot) Placement {
	role := cluster.WorkerRole
	onControlPlane := valueIs("status.defaultPlacement", string(configv1.DefaultPlacementControlPlane))
	if slices.ContainsFunc(objectsOf(s, ingressConfigs), onControlPlane) {
		role = cluster.MasterRole
	}
	placement := Placement{Selector: labels.Set{corev1.LabelOSStable: "linux", role: ""}}
	if s.AtLeast(4, 18) {
		placement.Tolerations = []corev1.Toleration{{
			Key: "kubernetes.io/e2e-evict-taint-key", Operator: corev1.TolerationOpEqual,
			Value: "evictTaintVal", Effect: corev1.TaintEffectNoExecute,
		}}
	}
	return placement
}

// renderRouter predicts the pod spec for two unusual selectors, which a revert can restore. With an empty selector, the
// operator sets no selector at all, not even its default. With a selector that it cannot convert to a map, the operator
// stops updating the Deployment.
func renderRouter(s *cluster.Snapshot, deployment cluster.Ref, spec *corev1.PodSpec, config cluster.Object) {
	var ic operatorv1.IngressController
	if edit.Convert(config, &ic) != nil || ic.Spec.NodePlacement == nil || ic.Spec.NodePlacement.NodeSelector == nil {
		return
	}
	if selector, err := metav1.LabelSelectorAsMap(ic.Spec.NodePlacement.NodeSelector); err != nil {
		keepCurrentPlacement(s, deployment, spec)
	} else if len(selector) == 0 {
		spec.NodeSelector = nil
	}
}

// These are the ports of a router on the host network, unless its IngressController sets others.
const (
	defaultHTTPPort  = 80
	defaultHTTPSPort = 443
	defaultStatsPort = 1936
)

// loadBalancerPorts returns the ports at which an external load balancer reaches the router, or nil.
func loadBalancerPorts(s *cluster.Snapshot, ic *operatorv1.IngressController) *LoadBalancerPorts {
	strategy := cmp.Or(ic.Status.EndpointPublishingStrategy, ic.Spec.EndpointPublishingStrategy)
	switch {
	case strategy == nil:
		return nil
	case strategy.Type == operatorv1.NodePortServiceStrategyType:
		return &LoadBalancerPorts{Service: "openshift-ingress/router-nodeport-" + ic.Name}
	case strategy.Type != operatorv1.HostNetworkStrategyType:
		return nil
	case ic.Name == "default" && managesIngressVIP(ptr.Deref(s.Infrastructure().PlatformStatus, configv1.PlatformStatus{})):
		return nil // keepalived moves the virtual IP with the default router, but not with a shard.
	}
	ports := ptr.Deref(strategy.HostNetwork, operatorv1.HostNetworkStrategy{})
	return &LoadBalancerPorts{
		Ports:           []int32{cmp.Or(ports.HTTPPort, defaultHTTPPort), cmp.Or(ports.HTTPSPort, defaultHTTPSPort)},
		HealthCheckPort: cmp.Or(ports.StatsPort, defaultStatsPort),
	}
}

// managesIngressVIP reports whether the cluster runs keepalived for its ingress address.
func managesIngressVIP(status configv1.PlatformStatus) bool {
	onPremises := []any{status.BareMetal, status.VSphere, status.OpenStack, status.Ovirt, status.Nutanix}
	return slices.ContainsFunc(onPremises, func(platform any) bool {
		// The on-premises platforms have different Go types with the same JSON fields, so one type can read them all.
		var p configv1.BareMetalPlatformStatus
		//nolint:staticcheck // Older clusters set only the deprecated IngressIP.
		return edit.Convert(platform, &p) == nil && (p.IngressIP != "" || len(p.IngressIPs) > 0) &&
			(p.LoadBalancer == nil || p.LoadBalancer.Type != configv1.LoadBalancerTypeUserManaged)
	})
}
