package component

import (
	"cmp"
	"fmt"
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

var ingressControllers = cluster.Custom(operatorv1.GroupName, "v1", "IngressController", "ingresscontrollers").In("openshift-ingress-operator")

var ingressConfigs = cluster.Custom(configv1.GroupName, "v1", "Ingress", "ingresses")

var router = Component{
	Name: "router", Title: "Ingress", Default: true, Operator: "ingress",
	Kinds: []cluster.Kind{ingressControllers, ingressConfigs},
	Find:  findRouters,

	qualifiers: []string{"/"},
}

func findRouters(s *cluster.Snapshot) []Instance {
	var shards, main []Instance
	for _, o := range s.Objects(ingressControllers) {
		if o.GetDeletionTimestamp() != nil {
			continue
		}
		in := viewed("router/"+o.GetName(), ingressControllers, o, func(view *operatorv1.IngressController, in *Instance) {
			part := placedAt(edit.At("spec", "nodePlacement"), cluster.Deployments.Ref("openshift-ingress", "router-"+view.Name))
			part.LabelSelector = true
			part.fallback = func(cluster.Workload) Placement { return defaultRouterPlacement(s) }
			part.Render = func(template *corev1.PodTemplateSpec, config cluster.Object) {
				renderRouter(s, part.Workloads[0], &template.Spec, config)
			}
			in.PlacementFields = []PlacementField{part}
			in.KeepIfPinned = view.Name != "default"
			in.Disruption = DisruptionRisk{ServesTraffic: true, LoadBalancerPorts: balancerPorts(s, view)}
		})
		if o.GetName() == "default" {
			main = append(main, in)
		} else {
			shards = append(shards, in)
		}
	}
	// The default router carries the console and OAuth, so it goes last of all.
	return slices.Concat(unseen(s, "router", ingressControllers), shards, main)
}

func defaultRouterPlacement(s *cluster.Snapshot) Placement {
	placement := Placement{Selector: labels.Set{corev1.LabelOSStable: "linux", defaultRouterRole(s): ""}}
	if s.AtLeast(4, 18) {
		placement.Tolerations = []corev1.Toleration{{
			Key: "kubernetes.io/e2e-evict-taint-key", Operator: corev1.TolerationOpEqual, Value: "evictTaintVal", Effect: corev1.TaintEffectNoExecute,
		}}
	}
	return placement
}

// renderRouter covers the two selectors that a revert can bring back and that the operator does not simply copy. An
// empty one removes the default, and one that it cannot convert stops it from updating the Deployment at all.
func renderRouter(s *cluster.Snapshot, deployment cluster.Ref, spec *corev1.PodSpec, config cluster.Object) {
	var view operatorv1.IngressController
	if edit.Convert(config, &view) != nil || view.Spec.NodePlacement == nil || view.Spec.NodePlacement.NodeSelector == nil {
		return
	}
	if selector, err := metav1.LabelSelectorAsMap(view.Spec.NodePlacement.NodeSelector); err != nil {
		keepPlacement(s, deployment, spec)
	} else if len(selector) == 0 {
		spec.NodeSelector = nil
	}
}

func defaultRouterRole(s *cluster.Snapshot) string {
	if slices.ContainsFunc(objectsOf(s, ingressConfigs), is("status.defaultPlacement", string(configv1.DefaultPlacementControlPlane))) {
		return cluster.MasterRole
	}
	return cluster.WorkerRole
}

// balancerPorts describes where a balancer that the cluster does not manage reaches the router, or returns "".
func balancerPorts(s *cluster.Snapshot, ic *operatorv1.IngressController) string {
	strategy := cmp.Or(ic.Status.EndpointPublishingStrategy, ic.Spec.EndpointPublishingStrategy)
	switch {
	case strategy == nil:
		return ""
	case strategy.Type == operatorv1.NodePortServiceStrategyType:
		return "the node ports of Service openshift-ingress/router-nodeport-" + ic.Name
	case strategy.Type != operatorv1.HostNetworkStrategyType:
		return ""
	case ic.Name == "default" && managesIngressVIP(s.Infrastructure().PlatformStatus):
		return "" // keepalived follows the default router, though not shards.
	}
	ports := ptr.Deref(strategy.HostNetwork, operatorv1.HostNetworkStrategy{})
	return fmt.Sprintf("ports %d and %d (health check on %d)", cmp.Or(ports.HTTPPort, 80), cmp.Or(ports.HTTPSPort, 443), cmp.Or(ports.StatsPort, 1936))
}

// managesIngressVIP reports whether the cluster runs keepalived for its ingress address.
func managesIngressVIP(status *configv1.PlatformStatus) bool {
	// The on-premise platforms have types of their own with these same fields.
	type onPremise struct {
		IngressIP    string   `json:"ingressIP"`
		IngressIPs   []string `json:"ingressIPs"`
		LoadBalancer struct {
			Type configv1.PlatformLoadBalancerType `json:"type"`
		} `json:"loadBalancer"`
	}
	if status == nil {
		return false
	}
	return slices.ContainsFunc([]any{status.BareMetal, status.VSphere, status.OpenStack, status.Ovirt, status.Nutanix}, func(platform any) bool {
		var p onPremise
		return edit.Convert(platform, &p) == nil && (p.IngressIP != "" || len(p.IngressIPs) > 0) &&
			p.LoadBalancer.Type != configv1.LoadBalancerTypeUserManaged
	})
}
