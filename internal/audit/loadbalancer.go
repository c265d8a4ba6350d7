package audit

import (
	"cmp"
	"slices"
	"strconv"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
)

const excludeLabel = corev1.LabelNodeExcludeBalancers

// LoadBalancerNoBackend finds the routers that are Ready but receive no traffic.
var LoadBalancerNoBackend = finding.Rule{
	Name: "load-balancer-no-backend", Severity: finding.Error, OffersCommands: true,
	Summary: "A router's nodes are excluded from its load balancer.",
	Explanation: "A router's LoadBalancer Service sends traffic only to nodes that run a router pod, and never to a node with the " +
		"label `" + excludeLabel + "`. If all the router's nodes have that label, the router's pods are Ready but no route " +
		"responds. On IBM Cloud and Power VS, any node forwards the traffic, so one node without the label is enough.\n\n" +
		"The finding is a warning if only some of the router's nodes have the label. It is also a warning if the label's value is " +
		"`false`, because older cloud controllers ignore the value and still exclude the node.",
}

func checkLoadBalancers(c *check) {
	c.require(cluster.Nodes)
	if !slices.ContainsFunc(c.nodes.all, hasExcludeLabel) {
		return
	}
	routers := lists.Filter(c.instances, func(in instance) bool { return in.Component() == "router" })
	anyNodeForwards := c.Platform() == configv1.IBMCloudPlatformType || c.Platform() == configv1.PowerVSPlatformType
	for _, in := range lists.Filter(routers, c.requirePlacement) {
		eligible, current := routerNodes(c, in)
		labelled := lists.Filter(eligible, hasExcludeLabel)
		if len(labelled) == 0 || !usesLoadBalancer(c, in) || anyNodeForwards && !allExcluded(c.nodes.all) {
			continue
		}
		fix := resolveUnless(excludeLabelRemovalObstacle(c.auditContext, labelled), "Remove the label from the nodes.",
			ocOnNodes("label nodes", labelled, excludeLabel+"-"))
		const noBackend = "The router's load balancer has no backend: every node that %s (%s) has the label %s."
		switch {
		case allExcluded(eligible) && c.require(cluster.Nodes):
			c.report(in.Ref(), fix, noBackend, "the router can run on", nodeNames(eligible), excludeLabel)
		case allExcluded(current):
			c.report(in.Ref(), fix, noBackend, "runs a router pod", nodeNames(current), excludeLabel)
		default:
			c.reportAs(finding.Warning, in.Ref(), fix,
				"The label %s can prevent the load balancer from reaching a router pod on %s.", excludeLabel, nodeNames(labelled))
		}
	}
}

// routerNodes returns the nodes that a router's placement allows. If all the router's pods are on such nodes, it also
// returns the pods' current nodes.
func routerNodes(c *check, router instance) (eligible, current []*corev1.Node) {
	rollouts := router.rollouts(c.Snapshot)
	if len(rollouts) == 0 {
		// The router's Deployment was not read or does not exist yet, so use the IngressController's settings.
		placement := router.placements[0]
		c.requireWorkloads(router.PlacementFields[0])
		if placement.Selector == nil {
			return nil, nil
		}
		return c.NodesWhere(configuredConstraints(component.PlacementField{}, placement).Allows), nil
	}
	w := rollouts[0].Wanted
	if w.Replicas == 0 {
		return nil, nil
	}
	eligible = c.NodesWhere(workloadConstraints(c.Snapshot, w).Allows)
	pods := scheduledPodsOn(c.Snapshot, w.Ref(), eligible)
	if !c.requireIn(w.Ref().Namespace, cluster.Pods) || len(pods) < len(scheduledPods(c.Snapshot, w.Ref())) {
		return eligible, nil
	}
	for _, pod := range pods {
		current = lists.AppendUnique(current, c.Node(pod.Spec.NodeName))
	}
	return eligible, current
}

func usesLoadBalancer(c *check, router instance) bool {
	var controller operatorv1.IngressController
	err := edit.Convert(router.Object, &controller)
	strategy := cmp.Or(controller.Status.EndpointPublishingStrategy, controller.Spec.EndpointPublishingStrategy)
	if err != nil || strategy == nil {
		c.markUnchecked(router.Ref().String() + " has no endpointPublishingStrategy")
		return false
	}
	return strategy.Type == operatorv1.LoadBalancerServiceStrategyType
}

func hasExcludeLabel(n *corev1.Node) bool { return cluster.HasLabel(n, excludeLabel) }

// allExcluded reports whether there are nodes, and all have the exclusion label with a value other than false. Newer service
// controllers honour the value false, and older ones ignore the value.
func allExcluded(nodes []*corev1.Node) bool {
	return len(nodes) > 0 && every(nodes, func(n *corev1.Node) bool {
		excluded, err := strconv.ParseBool(n.Labels[excludeLabel])
		return hasExcludeLabel(n) && (excluded || err != nil)
	})
}
