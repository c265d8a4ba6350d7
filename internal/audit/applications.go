package audit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// AppOnInfra checks the condition under which infra nodes need no subscription.
var AppOnInfra = finding.Rule{
	Name: "app-on-infra", Severity: finding.Error, OffersCommands: true,
	Summary: "An application pod is running or starting on an infra node.",
	Explanation: "An infra node is exempt from subscriptions only while everything on it supports the cluster. One application pod " +
		"makes the whole node billable, although telemetry looks only at the label and does not notice. Builds, pipeline runs and " +
		"virtual machines count as applications. Pods that have finished or are terminating do not count.\n\n" +
		"If oc-infra cannot classify a workload, such as an unknown DaemonSet, the finding is a warning for you to review. If that " +
		"workload supports the cluster, list it under exemptWorkloads in the layout. Red Hat makes the final decision on any workload.",
}

func checkAppOnInfra(c *check) {
	c.require(cluster.Pods, cluster.Nodes)
	requireOwnersOnInfra(c)
	for _, class := range []subscription.Class{subscription.Application, subscription.Unknown} {
		for ref, w := range workloadsOn(c.nodes.infraLabelled, c.classifier, class) {
			place := fmt.Sprintf("The %s has %s on %s", ref.Kind, phrase.Count(w.Pods, "pod"), nodeNames(w.nodes))
			if ref.Kind == cluster.Pods.Kind {
				place = "The pod runs on " + nodeNames(w.nodes)
			}
			billed := phrase.Count(len(w.nodes), "infra node")
			if class == subscription.Application {
				c.report(ref, addWorkersFirst(c.Snapshot, evictionFix(c.auditContext, ref, w.nodes)),
					"%s, which makes %s billable. It counts as an application because %s.", place, billed, w.Reason)
				continue
			}
			fix := finding.Advicef("If the workload supports the cluster, add `{namespace: %q, name: %q}` to exemptWorkloads in the "+
				"layout. Otherwise, keep it off the infra nodes.", ref.Namespace, ref.Name)
			c.reportAs(finding.Warning, ref, fix, "%s, and %s. If it is an application, it makes %s billable.", place, w.Reason, billed)
		}
	}
}

// requireOwnersOnInfra needs the workloads of the pods on infra nodes, because a workload can show who deployed its pods.
func requireOwnersOnInfra(c *check) bool {
	return c.WhyIncomplete(cluster.Pods, "") == "" && every(c.nodes.infraLabelled, func(n *corev1.Node) bool {
		return every(c.PodsOn(n.Name), func(pod *corev1.Pod) bool {
			return c.requireObject(c.Owner(pod), cluster.Deployments, cluster.StatefulSets, cluster.DaemonSets, cluster.Jobs)
		})
	})
}

// workloadOnNodes is a workload together with the nodes on which its pods were counted.
type workloadOnNodes struct {
	subscription.Workload
	nodes []*corev1.Node
}

// workloadsOn returns the workloads of one class that have pods on the nodes.
func workloadsOn(nodes []*corev1.Node, cl *subscription.Classifier, class subscription.Class) map[cluster.Ref]workloadOnNodes {
	found := map[cluster.Ref]workloadOnNodes{}
	for _, n := range nodes {
		for _, w := range lists.Filter(cl.On(n.Name), func(w subscription.Workload) bool { return w.Class == class }) {
			w.Pods += found[w.Object].Pods
			found[w.Object] = workloadOnNodes{w, append(found[w.Object].nodes, n)}
		}
	}
	return found
}

// evictionFix says how to move an application off infra nodes. A restart helps only if the new pods cannot return there.
func evictionFix(ctx *auditContext, app cluster.Ref, nodes []*corev1.Node) finding.Fix {
	pods := scheduledPodsOn(ctx.Snapshot, app, nodes)
	restart := oc(append([]string{"-n", app.Namespace, "delete", "pod"}, phrase.Names(pods)...)...)
	if app.Kind == cluster.Pods.Kind {
		return advise("The pod has no controller, so nothing will replace it. Delete it, then create it again on another node:", restart)
	}
	spec := &pods[0].Spec
	w, hasTemplate := ctx.Workload(app)
	if hasTemplate {
		if spec = &w.Template.Spec; spec.NodeName != "" {
			return editFix(app, "Remove nodeName from the pod template:")
		}
		if app.Kind != cluster.CronJobs.Kind {
			restart = finding.OC("rollout restart", app)
		}
	}
	eligible := lists.Filter(nodes, NodeConstraintsOf(ctx.Snapshot, app.Namespace, spec).Allows)
	if i := slices.IndexFunc(eligible, ctx.isolation.protects); i >= 0 {
		return ctx.isolation.keepOffFix(app, eligible[i])
	}
	if len(eligible) > 0 {
		return isolateFix(ctx, "Isolate the infra nodes and evict the application.")
	}
	if hasTemplate && (app.Kind == cluster.Deployments.Kind || app.Kind == cluster.StatefulSets.Kind) {
		return resolveUnless(restartObstacle(ctx, w), "Restart the application, whose new pods cannot be scheduled on these nodes.", restart)
	}
	return advise("Restart the application. Its new pods cannot be scheduled on these nodes:", restart)
}

// NoWorkersLeft checks that applications still have a node to run on.
var NoWorkersLeft = finding.Rule{
	Name: "no-workers-left", Severity: finding.Error, OffersCommands: true,
	Summary: "The pods that stay off the infra nodes have no untainted worker, or no worker with enough free resources.",
	Explanation: "Applications need a node that is not an infra node. So do the parts of OpenShift that tolerate no taints, such as " +
		"network-check-source and the networking console plugin. At least one Linux node must have no infra label, no taint and no " +
		"cordon, and must match the cluster's default node selector. A schedulable control-plane node is enough. A plan also " +
		"checks that the pods it evicts fit on other nodes.",
}

func checkWorkersLeft(c *check) {
	if !c.require(cluster.Nodes) || !slices.ContainsFunc(c.nodes.all, isReserved) {
		return
	}
	c.require(cluster.Schedulers)
	workers, selector := c.NodesWhere(acceptsApplications), c.isolation.defaultSelector
	selected := lists.Filter(workers, func(n *corev1.Node) bool { return pool.HasLabels(n, selector) })
	const effect = " Applications, and the OpenShift Deployments that tolerate no taints, have no worker to run on."
	switch {
	case len(workers) == 0:
		c.report(wholeCluster, advise("Add workers, or remove the infra label and taint from some nodes."),
			"The cluster has no untainted Linux node other than the infra nodes."+effect)
	case len(selected) == 0:
		c.report(wholeCluster, unmatchedSelectorFix, "The default node selector %s matches no untainted worker."+effect, selector)
	case every(selected, func(n *corev1.Node) bool { return n.Spec.Unschedulable }):
		c.report(wholeCluster, uncordonWorkersFix(c.auditContext, selected), "Every untainted worker is cordoned: %s."+effect, nodeNames(selected))
	}
}

// uncordonWorkersFix uncordons those of the workers that are fit to run pods.
func uncordonWorkersFix(ctx *auditContext, workers []*corev1.Node) finding.Fix {
	if healthy := lists.Filter(workers, func(n *corev1.Node) bool { return uncordonObstacle(ctx, n) == "" }); len(healthy) > 0 {
		workers = healthy
	}
	return resolveUnless(uncordonObstacle(ctx, workers[0]), "Uncordon the workers, unless someone is working on them.",
		ocOnNodes("adm uncordon", workers))
}

// addWorkersFirst adds a first step to a fix that keeps applications off infra nodes, if they have no other node.
func addWorkersFirst(s *cluster.Snapshot, fix finding.Fix) finding.Fix {
	if s.WhyIncomplete(cluster.Nodes, "") != "" || slices.ContainsFunc(s.Nodes(), acceptsApplications) {
		return fix
	}
	return advise("First add workers, or remove the infra label from some nodes, because applications have nowhere else to run.", fix)
}

// EvictionFixes returns the fix for each application on an infra node.
func EvictionFixes(s *cluster.Snapshot, layout v1alpha1.InfraLayoutSpec) map[cluster.Ref]finding.Fix {
	ctx, fixes := newAuditContext(s, Options{Layout: layout}), map[cluster.Ref]finding.Fix{}
	for ref, w := range workloadsOn(ctx.nodes.infraLabelled, ctx.classifier, subscription.Application) {
		fixes[ref] = addWorkersFirst(s, evictionFix(ctx, ref, w.nodes))
	}
	return fixes
}
