package audit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// AppOnInfra is the rule on which the exemption rests.
var AppOnInfra = finding.Rule{
	Name: "app-on-infra", Severity: finding.Error,
	Summary: "A running or starting application pod is on an infra node.",
	Explanation: "An infra node needs no subscription only while everything on it supports the cluster. One application pod " +
		"makes the whole node billable, although telemetry, which goes by the label, does not notice. Builds, pipeline runs " +
		"and virtual machines are applications. Pods that have finished or are stopping do not count.\n\n" +
		"A workload that cannot be classed, such as an unknown DaemonSet, is a warning for you to judge. If it supports the " +
		"cluster, record that under exemptWorkloads in the layout. Red Hat has the last word on any workload.",
}

// intruder is a workload that may not belong on the infra nodes where it runs.
type intruder struct {
	subscription.Workload
	nodes []*corev1.Node
}

func appOnInfra(c *check) {
	c.sees(cluster.Pods, cluster.Nodes)
	c.seesOwnersOnInfra()
	for _, class := range []subscription.Class{subscription.Application, subscription.Unknown} {
		for _, in := range c.intruders(class) {
			place := fmt.Sprintf("It has %s on %s", phrase.Count(in.Pods, "pod"), nodeNames(in.nodes))
			if in.Object.Kind == cluster.Pods.Kind {
				place = "It is on " + nodeNames(in.nodes)
			}
			if class == subscription.Application {
				c.report(in.Object, fmt.Sprintf("%s, which makes %s billable. It is an application: %s.",
					place, phrase.Count(len(in.nodes), "infra node"), in.Reason), c.afterAddingWorkers(c.expel(in)))
				continue
			}
			c.reportAs(finding.Warning, in.Object, fmt.Sprintf("%s, and %s. If it is an application, it makes %s billable.",
				place, in.Reason, phrase.Count(len(in.nodes), "infra node")),
				fmt.Sprintf("If it supports the cluster, add `{namespace: %q, name: %q}` to exemptWorkloads in the layout. If not, keep it off infra nodes.",
					in.Object.Namespace, in.Object.Name))
		}
	}
}

// seesOwnersOnInfra lists the rule as unchecked if a workload is missing that could show who deployed a pod.
func (c *check) seesOwnersOnInfra() {
	if c.Unseen(cluster.Pods, "") != "" {
		return
	}
	for _, n := range c.labelled {
		for _, pod := range c.PodsOn(n.Name) {
			for _, kind := range []cluster.Kind{cluster.Deployments, cluster.StatefulSets, cluster.DaemonSets, cluster.Jobs} {
				if owner := c.Owner(pod); owner.GroupKind() == kind.GroupKind() && c.Get(owner) == nil && !c.seesIn(pod.Namespace, kind) {
					return
				}
			}
		}
	}
}

func (s *subject) intruders(class subscription.Class) map[cluster.Ref]intruder {
	found := map[cluster.Ref]intruder{}
	for _, n := range s.labelled {
		for _, w := range s.classifier.On(n.Name) {
			if w.Class == class {
				earlier := found[w.Object]
				w.Pods += earlier.Pods
				found[w.Object] = intruder{w, append(earlier.nodes, n)}
			}
		}
	}
	return found
}

// expel says how to get an application off infra nodes. Restarting it helps only if something keeps it from returning.
func (s *subject) expel(in intruder) string {
	pods := filter.Where(s.settled(in.Object), func(pod *corev1.Pod) bool { return slices.Contains(in.nodes, s.Node(pod.Spec.NodeName)) })
	remove := oc(append([]string{"-n", in.Object.Namespace, "delete", "pod"}, phrase.Names(pods)...)...)
	if in.Object.Kind == cluster.Pods.Kind {
		return lines("It has no controller, so nothing will replace it. Start it again elsewhere after you stop it:", remove)
	}
	reach := NodeConstraintsOf(s.Snapshot, in.Object.Namespace, &pods[0].Spec)
	w, known := s.Workload(in.Object)
	if known {
		if reach = s.reachOf(w); w.Template.Spec.NodeName != "" {
			return lines("Remove nodeName from its template:", ocOn("edit", in.Object))
		}
	}
	switch returnsTo := filter.Where(in.nodes, reach.Allows); {
	case slices.ContainsFunc(returnsTo, s.isolated):
		return s.closeDoor(in.Object, filter.Where(returnsTo, s.isolated)[0])
	case len(returnsTo) > 0:
		return s.byTool("Isolate the nodes and evict it:", "apply")
	case known && in.Object.Kind != cluster.CronJobs.Kind:
		return lines("It cannot return once it restarts:", ocOn("rollout restart", in.Object))
	}
	return lines("It cannot return once it restarts:", remove)
}

// NoWorkersLeft guards the nodes that applications need.
var NoWorkersLeft = finding.Rule{
	Name: "no-workers-left", Severity: finding.Error,
	Summary: "What stays behind would have no untainted worker, or no room.",
	Explanation: "Applications need a node that is not an infra node, and so do the parts of the platform that tolerate no " +
		"taint, such as network-check-source and the networking console plugin. At least one Linux node must be without the " +
		"infra label, untainted, not cordoned, and matched by the cluster's default node selector. A schedulable control " +
		"plane will do. A plan also checks that the pods it evicts have room elsewhere.",
}

func noWorkersLeft(c *check) {
	if !c.sees(cluster.Nodes) || len(c.reserved()) == 0 {
		return
	}
	workers := c.workers()
	c.sees(cluster.Schedulers)
	selector := c.defaultSelector()
	selected := filter.Where(workers, func(n *corev1.Node) bool { return matches(selector, n) })
	const consequence = " Applications, and the platform's Deployments that tolerate no taint, have no worker to run on."
	switch {
	case len(workers) == 0:
		c.report(wholeCluster, "No untainted Linux node is left besides the infra nodes."+consequence, "Add workers, or take the infra label and taint off some nodes.")
	case len(selected) == 0:
		c.report(wholeCluster, fmt.Sprintf("The default node selector %s matches no untainted worker.%s", selector, consequence),
			lines("Label the workers to match it, or change it:", ocOn("edit", cluster.Schedulers.Ref("", "cluster"))))
	case !slices.ContainsFunc(selected, func(n *corev1.Node) bool { return !n.Spec.Unschedulable }):
		c.report(wholeCluster, fmt.Sprintf("Every untainted worker is cordoned: %s.%s", nodeNames(selected), consequence),
			oc(append([]string{"adm", "uncordon"}, phrase.Names(selected)...)...))
	}
}

func isReserved(n *corev1.Node) bool {
	return !cluster.IsControlPlane(n) && (cluster.HasInfraLabel(n) || cluster.IsStorage(n) && tainted(n))
}

// reserved returns the nodes that are set aside for components or storage.
func (s *subject) reserved() []*corev1.Node { return filter.Where(s.nodes, isReserved) }

// workers returns the nodes that are open to applications, and meant for them.
func (s *subject) workers() []*corev1.Node {
	return filter.Where(s.nodes, func(n *corev1.Node) bool { return !isReserved(n) && !tainted(n) && !cluster.IsWindows(n) })
}

// afterAddingWorkers puts first what a fix needs that keeps applications off infra nodes, if they have no other node.
func (s *subject) afterAddingWorkers(fix string) string {
	if s.Unseen(cluster.Nodes, "") != "" || len(s.workers()) > 0 {
		return fix
	}
	return lines("First add workers, or take the infra label off some nodes: applications have nowhere else to run.", fix)
}
