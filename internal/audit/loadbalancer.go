package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// LoadBalancerNoBackend finds the routers that run well and get no traffic.
var LoadBalancerNoBackend = finding.Rule{
	Name: "load-balancer-no-backend", Severity: finding.Error,
	Summary: "A router's nodes are excluded from its load balancer.",
	Explanation: "A router's load balancer Service sends traffic only to nodes that run a router pod, and never to a node with the " +
		"label `" + corev1.LabelNodeExcludeBalancers + "`. If all the router's nodes have that label, its pods are Ready and " +
		"no route answers. On IBM Cloud and Power VS any node forwards the traffic, so one node without the label is enough.\n\n" +
		"It is a warning if only some of its nodes have the label, or if the value is `false`, which older cloud controllers ignore.",
}

func loadBalancerNoBackend(c *check) {
	if c.sees(cluster.Nodes); !slices.ContainsFunc(c.nodes, hasExcludeLabel) {
		return
	}
	for _, in := range c.instances {
		if in.Component() != "router" || !c.readable(in) {
			continue
		}
		eligible, hosts := c.routerNodes(in)
		labelled := filter.Where(eligible, hasExcludeLabel)
		if len(labelled) == 0 || !c.hasLoadBalancer(in) {
			continue
		}
		if platform := c.Platform(); platform == configv1.IBMCloudPlatformType || platform == configv1.PowerVSPlatformType {
			if !allExcluded(c.nodes) {
				continue
			}
		}
		fix := lines("Remove the label, first from any layout, MachineSet or Machine that sets it, and then from the nodes:",
			oc(slices.Concat([]string{"label", "nodes"}, phrase.Names(labelled), []string{corev1.LabelNodeExcludeBalancers + "-"})...))
		switch {
		case allExcluded(eligible) && c.sees(cluster.Nodes):
			c.report(in.Ref(), fmt.Sprintf("Its load balancer has no backend: every node that it can run on (%s) has the label %s.",
				nodeNames(eligible), corev1.LabelNodeExcludeBalancers), fix)
		case allExcluded(hosts):
			c.report(in.Ref(), fmt.Sprintf("Its load balancer has no backend: every node that runs one of its pods (%s) has the label %s.",
				nodeNames(hosts), corev1.LabelNodeExcludeBalancers), fix)
		default:
			c.reportAs(finding.Warning, in.Ref(), fmt.Sprintf("The label %s can keep its load balancer from reaching a pod on %s.",
				corev1.LabelNodeExcludeBalancers, nodeNames(labelled)), fix)
		}
	}
}

// routerNodes returns the nodes that a router's configuration sends it to, and those of its pods if all are among them.
func (c *check) routerNodes(in instance) (eligible, hosts []*corev1.Node) {
	rollouts := component.Move{Instance: in.Instance, From: in.placements, To: in.placements}.Rollouts(c.Snapshot, in.Object)
	if len(rollouts) == 0 {
		p := in.placements[0]
		if c.seesWorkloads(in.PlacementFields[0]); p.Selector == nil {
			return nil, nil
		}
		return filter.Where(c.nodes, NodeConstraints{spec: corev1.PodSpec{NodeSelector: p.Selector, Tolerations: p.Tolerations}}.Allows), nil
	}
	w := rollouts[0].Wanted
	if w.Replicas == 0 {
		return nil, nil
	}
	eligible = filter.Where(c.nodes, c.reachOf(w).Allows)
	if !c.seesIn(w.Ref().Namespace, cluster.Pods) {
		return eligible, nil
	}
	for _, pod := range c.settled(w.Ref()) {
		n := c.Node(pod.Spec.NodeName)
		if !slices.Contains(eligible, n) {
			return eligible, nil
		}
		hosts = filter.AppendNew(hosts, n)
	}
	return eligible, hosts
}

func (c *check) hasLoadBalancer(in instance) bool {
	var view operatorv1.IngressController
	err := edit.Convert(in.Object, &view)
	strategy := cmp.Or(view.Status.EndpointPublishingStrategy, view.Spec.EndpointPublishingStrategy)
	if err != nil || strategy == nil {
		c.skip(in.Ref().String() + " does not say how it is published")
		return false
	}
	return strategy.Type == operatorv1.LoadBalancerServiceStrategyType
}

func hasExcludeLabel(n *corev1.Node) bool {
	return cluster.HasLabel(n, corev1.LabelNodeExcludeBalancers)
}

// allExcluded reports whether there are nodes, and every version of the service controller leaves all of them out.
func allExcluded(nodes []*corev1.Node) bool {
	return len(nodes) > 0 && !slices.ContainsFunc(nodes, func(n *corev1.Node) bool {
		excluded, err := strconv.ParseBool(n.Labels[corev1.LabelNodeExcludeBalancers])
		return !hasExcludeLabel(n) || err == nil && !excluded
	})
}
