package audit

import (
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// isolation says which nodes a taint or a default node selector keeps applications off.
type isolation struct {
	snapshot *cluster.Snapshot
	// defaultSelector is the cluster's default node selector. It is empty if it is unset, malformed or was not read.
	defaultSelector labels.Set
}

var schedulerRef = cluster.Schedulers.Ref("", "cluster")

func isolationOf(s *cluster.Snapshot) isolation {
	if scheduler, ok := s.Get(schedulerRef).(*configv1.Scheduler); ok {
		if selector, err := labels.ConvertSelectorToLabelsMap(scheduler.Spec.DefaultNodeSelector); err == nil {
			return isolation{snapshot: s, defaultSelector: selector}
		}
	}
	return isolation{snapshot: s}
}

// protects reports whether a pod with no node selector and no tolerations is kept off the node.
func (i isolation) protects(n *corev1.Node) bool {
	return isTainted(n) || !pool.HasLabels(n, i.defaultSelector)
}

// namespaceSelector returns the annotation that decides a namespace's node selector, and whether the namespace has it.
func (i isolation) namespaceSelector(namespace string) (annotation string, isSet bool) {
	ns := i.snapshot.Namespace(namespace)
	if ns != nil && metav1.HasAnnotation(ns.ObjectMeta, cluster.UpstreamSelectorAnnotation) {
		return cluster.UpstreamSelectorAnnotation, true
	}
	return cluster.ProjectSelectorAnnotation, ns != nil && metav1.HasAnnotation(ns.ObjectMeta, cluster.ProjectSelectorAnnotation)
}

// usesDefaultSelector reports whether the cluster's default node selector is known to apply in a namespace.
func (i isolation) usesDefaultSelector(namespace string) bool {
	_, overridden := i.namespaceSelector(namespace)
	return len(i.defaultSelector) > 0 && i.snapshot.Namespace(namespace) != nil && !overridden
}

// overrideSelectorFix sets a namespace's own node selector. An empty selector lets its pods run on any node.
func (i isolation) overrideSelectorFix(namespace, selector string) finding.Fix {
	annotation, _ := i.namespaceSelector(namespace)
	return finding.OC("annotate", cluster.Namespaces.Ref("", namespace), "--overwrite", annotation+"="+selector)
}

// keepOffFix says how to remove the setting that lets a workload onto a protected node.
func (i isolation) keepOffFix(workload cluster.Ref, n *corev1.Node) finding.Fix {
	switch {
	case !isTainted(n):
		return advise("Give the namespace a node selector that excludes the infra nodes, then restart the workload:",
			i.overrideSelectorFix(workload.Namespace, i.defaultSelector.String()))
	case len(NodeConstraintsOf(i.snapshot, workload.Namespace, &corev1.PodSpec{}).Untolerated(n)) == 0:
		// Even an empty pod spec tolerates the taints, so the toleration comes from the namespace.
		return editFix(cluster.Namespaces.Ref("", workload.Namespace),
			"Remove the toleration from the namespace's annotation %s, then restart the workload:", cluster.DefaultTolerationsAnnotation)
	}
	return editFix(workload, "Remove or narrow the toleration that covers %s:", phrase.Taints(permanentTaints(n.Spec.Taints)))
}

// InfraNotIsolated finds the ways in which an application could be scheduled on an infra node.
var InfraNotIsolated = finding.Rule{
	Name: "infra-not-isolated", Severity: finding.Warning, OffersCommands: true,
	Summary: "Nothing keeps applications off an infra node, or an application can bypass what does.",
	Explanation: "The infra label alone keeps no pod away. A node is isolated by a NoSchedule or NoExecute taint, or by a default " +
		"node selector that does not match it. A PreferNoSchedule taint does not isolate a node. Neither does a default node selector " +
		"for the worker role, if the node keeps that role. With `isolation: None` in the layout, the finding is informational.\n\n" +
		"The rule also reports each application that can bypass the isolation through a toleration, its namespace's default " +
		"tolerations or its namespace's node selector. It reports a MachineSet whose template lacks a taint that was added to its " +
		"current nodes by hand, and an infra MachineSet that has no nodes yet and no taint.",
}

const addTaintSummary = "Add a taint with oc infra, which first makes the components and node agents tolerate it."

// isolateFix offers oc infra apply to isolate the infra nodes, after any step that apply cannot take by itself.
func isolateFix(ctx *auditContext, summary string) finding.Fix {
	switch {
	case ctx.offering.isManaged():
		// applyFix refers to Red Hat.
	case ctx.Layout.Isolation == v1alpha1.IsolationNone:
		return advise("The layout has `isolation: None`. To keep applications off the infra nodes, remove that setting and run:",
			oc("infra", "apply"))
	case ctx.offering.Shape == cluster.Hosted:
		return advise("Add a taint to spec.taints of the nodes' NodePool, on the cluster that hosts the control plane. "+
			"Then make the components tolerate it:", oc("infra", "apply"))
	}
	return applyFix(ctx, summary)
}

func checkIsolation(c *check) {
	c.require(cluster.Nodes)
	for _, n := range lists.Filter(c.nodes.infra, not(c.isolation.protects)) {
		reportUnprotectedNode(c, n)
	}
	checkMachineSetTaints(c)
	if protected := lists.Filter(c.nodes.infraLabelled, c.isolation.protects); len(protected) > 0 {
		c.require(cluster.Pods, cluster.Deployments, cluster.StatefulSets, cluster.CronJobs, cluster.Namespaces)
		checkEligibleApplications(c, protected)
	}
}

func reportUnprotectedNode(c *check, n *corev1.Node) {
	cause := "The node has no taint"
	if !every(n.Spec.Taints, cluster.IsTransientTaint) {
		cause = "The node has only PreferNoSchedule taints"
	}
	switch selector := c.isolation.defaultSelector; {
	case len(selector) > 0:
		cause += fmt.Sprintf(" and matches the default node selector %s, so", selector)
	case !c.require(cluster.Schedulers):
		cause += ", so unless a default node selector prevents it,"
	default:
		cause += ", so"
	}
	severity := finding.Warning
	if c.Layout.Isolation == v1alpha1.IsolationNone {
		severity = finding.Info
	}
	// The fix is not oc adm taint, which would exclude the components and agents that do not tolerate the taint yet.
	c.reportAs(severity, cluster.RefOf(n), addWorkersFirst(c.Snapshot, isolateFix(c.auditContext, addTaintSummary)),
		"%s any application can be scheduled on it and make it billable.", cause)
}

// checkMachineSetTaints finds the MachineSets that create infra nodes without a taint.
func checkMachineSetTaints(c *check) {
	tainted := lists.Filter(c.nodes.infra, isTainted)
	for _, n := range tainted {
		set := requireMachineSetOf(c, n)
		if set != nil && cluster.HasInfraLabel(cluster.TemplateNode(set)) && !isTainted(cluster.TemplateNode(set)) &&
			pool.HasLabels(n, c.isolation.defaultSelector) {
			c.report(cluster.RefOf(set), copyTaintsFix(c.auditContext, n, set), "The MachineSet's template lacks the taint %s that node %s has, "+
				"so applications will be able to run on its next node.", phrase.Taints(permanentTaints(n.Spec.Taints)), n.Name)
		}
	}
	c.require(cluster.MachineSets)
	if c.Layout.Isolation == v1alpha1.IsolationNone {
		return
	}
	// For a MachineSet that has no nodes yet, check the node that it would create.
	for _, set := range c.MachineSets() {
		if !cluster.IsInfra(cluster.TemplateNode(set)) || len(nodesOfMachineSet(c.Snapshot, set)) > 0 ||
			c.isolation.protects(machineset.ModelNode(c.Snapshot, set, set.Name).Node) ||
			!c.require(cluster.Nodes, cluster.Machines, cluster.Schedulers) {
			continue
		}
		fix := isolateFix(c.auditContext, addTaintSummary)
		if len(tainted) > 0 {
			fix = copyTaintsFix(c.auditContext, tainted[0], set)
		}
		c.report(cluster.RefOf(set), fix, "The MachineSet gives its nodes the infra label, but has no taint in "+
			"spec.template.spec.taints, so applications will be able to run on them.")
	}
}

// copyTaintsFix adds a node's taints to a MachineSet's template.
func copyTaintsFix(ctx *auditContext, from *corev1.Node, to *machinev1.MachineSet) finding.Fix {
	added := permanentTaints(from.Spec.Taints)
	patch := ocPatch(cluster.RefOf(to), slices.Concat(added, to.Spec.Template.Spec.Taints), "spec", "template", "spec", "taints")
	summary := "Give the MachineSet's template the taints of node " + from.Name + "."
	return ctx.offering.unlessManaged(resolveUnless(templateTaintObstacle(ctx.Snapshot, to, added), summary, patch))
}

// checkEligibleApplications finds the applications whose next pod could be scheduled on one of the protected nodes.
func checkEligibleApplications(c *check, protected []*corev1.Node) {
	// Classifying a workload is slow, so classify is called only for the few workloads that are eligible for these nodes.
	checkWorkload := func(ref cluster.Ref, spec *corev1.PodSpec, classify func() subscription.Class) {
		eligible := lists.Filter(protected, NodeConstraintsOf(c.Snapshot, ref.Namespace, spec).Allows)
		if len(eligible) == 0 || classify() != subscription.Application {
			return
		}
		cause := "is in a namespace that overrides the cluster's default node selector"
		if isTainted(eligible[0]) {
			cause = "tolerates " + phrase.Taints(permanentTaints(eligible[0].Spec.Taints))
		} else if c.Namespace(ref.Namespace) == nil {
			return // Without the Namespace, it is not known whether the default node selector applies.
		}
		c.report(ref, c.isolation.keepOffFix(ref, eligible[0]),
			"The application %s, so it can be scheduled on %s.", cause, nodeNames(eligible))
	}
	for _, o := range slices.Concat(c.Objects(cluster.Deployments), c.Objects(cluster.StatefulSets), c.Objects(cluster.CronJobs)) {
		if w, ok := cluster.AsWorkload(o); ok && w.Replicas > 0 {
			checkWorkload(w.Ref(), &w.Template.Spec, func() subscription.Class { return c.classifier.Workload(w).Class })
		}
	}
	// For any other kind of owner, check one of its pods. Skip a scheduled pod that has no owner, because it never moves.
	checked := map[cluster.Ref]bool{}
	for _, pod := range c.Pods() {
		owner := c.Owner(pod)
		if checked[owner] || cluster.IsDaemon(pod) || cluster.Terminating(pod) ||
			owner.Kind == cluster.Pods.Kind && pod.Spec.NodeName != "" {
			continue
		}
		checked[owner] = true
		if _, hasTemplate := c.Workload(owner); !hasTemplate {
			checkWorkload(owner, &pod.Spec, func() subscription.Class { return c.classifier.Pod(pod).Class })
		}
	}
}
