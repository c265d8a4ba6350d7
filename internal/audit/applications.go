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
	"github.com/infranodes/oc-infra/internal/subscription"
)

// AppOnInfra finds the application pods on infra nodes, which make those nodes need a subscription.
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

// requireOwnersOnInfra requires the workloads that own the pods on infra nodes. The classifier needs them, because a
// workload's metadata can show that it belongs to an exempt product.
func requireOwnersOnInfra(c *check) {
	if c.WhyIncomplete(cluster.Pods, "") != "" {
		return
	}
	for _, n := range c.nodes.infraLabelled {
		for _, pod := range c.PodsOn(n.Name) {
			if !c.requireObject(c.Owner(pod), cluster.Deployments, cluster.StatefulSets, cluster.DaemonSets, cluster.Jobs) {
				return
			}
		}
	}
}

// workloadOnNodes is a workload together with the nodes on which its pods were counted.
type workloadOnNodes struct {
	subscription.Workload
	nodes []*corev1.Node
}

// workloadsOn returns the workloads of one class that have pods on the nodes.
func workloadsOn(nodes []*corev1.Node, classifier *subscription.Classifier, class subscription.Class) map[cluster.Ref]workloadOnNodes {
	found := map[cluster.Ref]workloadOnNodes{}
	for _, n := range nodes {
		for _, w := range classifier.On(n.Name) {
			if w.Class != class {
				continue
			}
			earlier := found[w.Object]
			w.Pods += earlier.Pods
			found[w.Object] = workloadOnNodes{Workload: w, nodes: append(earlier.nodes, n)}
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
		spec = &w.Template.Spec
		if spec.NodeName != "" {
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

// EvictionFixes returns the fix for each application on an infra node.
func EvictionFixes(s *cluster.Snapshot, layout v1alpha1.InfraLayoutSpec) map[cluster.Ref]finding.Fix {
	ctx := newAuditContext(s, Options{Layout: layout})
	fixes := map[cluster.Ref]finding.Fix{}
	for ref, w := range workloadsOn(ctx.nodes.infraLabelled, ctx.classifier, subscription.Application) {
		fixes[ref] = addWorkersFirst(s, evictionFix(ctx, ref, w.nodes))
	}
	return fixes
}
