package audit

import (
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// InfraNotIsolated looks for the ways by which an application could come to an infra node.
var InfraNotIsolated = finding.Rule{
	Name: "infra-not-isolated", Severity: finding.Warning,
	Summary: "Nothing keeps applications off an infra node, or one tolerates its way in.",
	Explanation: "The infra label keeps nothing away. A node is isolated by a NoSchedule or NoExecute taint, or by a default " +
		"node selector that does not match it. PreferNoSchedule does not isolate, and neither does a default selector of the " +
		"worker role on nodes that keep that role.\n\n" +
		"The rule also names each application that can get past the isolation, by a toleration, by its namespace's default " +
		"tolerations or by its namespace's own node selector, and each MachineSet whose new nodes would lack the taint that " +
		"its present ones were given by hand, or that has neither nodes nor a taint. With `isolation: None` in the layout, an open node is only an info.",
}

func infraNotIsolated(c *check) {
	c.sees(cluster.Nodes)
	for _, n := range c.infra {
		if !c.isolated(n) {
			c.reportOpen(n)
		}
	}
	c.reportOpenSets()
	if guarded := filter.Where(c.labelled, c.isolated); len(guarded) > 0 {
		c.sees(cluster.Pods, cluster.Deployments, cluster.StatefulSets, cluster.CronJobs, cluster.Namespaces)
		c.reportEntrants(guarded)
	}
}

func (c *check) reportOpen(n *corev1.Node) {
	fault := "It has no taint"
	if slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return !cluster.IsTransientTaint(t) }) {
		fault = "Its taints only say PreferNoSchedule"
	}
	switch selector := c.defaultSelector(); {
	case len(selector) > 0:
		fault += fmt.Sprintf(" and it matches the default node selector %s, so", selector)
	case !c.sees(cluster.Schedulers):
		fault += ", so unless a default node selector prevents it,"
	default:
		fault += ", so"
	}
	severity := finding.Warning
	if c.Layout.Isolation == v1alpha1.IsolationNone {
		severity = finding.Info
	}
	// Tainting by hand would shut out the components and agents that do not tolerate the taint yet.
	c.reportAs(severity, cluster.RefOf(n), fault+" any application can land on it and make it billable.",
		c.afterAddingWorkers(c.byTool("Let the components and agents tolerate a taint, then add it:", "apply")))
}

// reportOpenSets finds the sets that make infra nodes which someone then has to taint.
func (c *check) reportOpenSets() {
	for _, n := range filter.Where(c.infra, tainted) {
		set := c.seenSetOf(n)
		if set == nil || !cluster.HasInfraLabel(templateNode(set)) || tainted(templateNode(set)) || !matches(c.defaultSelector(), n) {
			continue
		}
		taints := lasting(n.Spec.Taints)
		c.report(cluster.RefOf(set),
			fmt.Sprintf("Its template lacks the taint %s that %s has, so its next node will be open to applications.", phrase.Taints(taints), n.Name),
			ocPatch(cluster.RefOf(set), nested(append(taints, set.Spec.Template.Spec.Taints...), "spec", "template", "spec", "taints")))
	}
	if c.sees(cluster.MachineSets); c.Layout.Isolation == v1alpha1.IsolationNone {
		return
	}
	// A set that has no node yet is judged by its template.
	for _, set := range filter.Where(c.MachineSets(), func(set *machinev1.MachineSet) bool { return cluster.IsInfra(templateNode(set)) }) {
		if len(c.nodesOf(set)) > 0 || c.isolated(machineset.ModelNode(c.Snapshot, set, set.Name).Node) || !c.sees(cluster.Nodes, cluster.Machines, cluster.Schedulers) {
			continue
		}
		fix := c.byTool("Let the components and agents tolerate a taint, then add it:", "apply")
		if i := slices.IndexFunc(c.infra, tainted); i >= 0 {
			fix = lines("Give it the taint of the other infra nodes:",
				ocPatch(cluster.RefOf(set), nested(append(lasting(c.infra[i].Spec.Taints), set.Spec.Template.Spec.Taints...), "spec", "template", "spec", "taints")))
		}
		c.report(cluster.RefOf(set), "It gives its nodes the infra label, but no taint in spec.template.spec.taints, so they will be open to applications.", fix)
	}
}

// reportEntrants finds the applications whose next pod could go to an isolated node.
func (c *check) reportEntrants(guarded []*corev1.Node) {
	consider := func(object cluster.Ref, spec *corev1.PodSpec, verdict func() subscription.Classification) {
		reach := NodeConstraintsOf(c.Snapshot, object.Namespace, spec)
		open := filter.Where(guarded, reach.Allows)
		if len(open) == 0 || verdict().Class != subscription.Application {
			return
		}
		how := "Its namespace has a node selector of its own, in place of the cluster's default"
		if tainted(open[0]) {
			how = "It tolerates " + phrase.Taints(lasting(open[0].Spec.Taints))
		} else if c.Namespace(object.Namespace) == nil {
			return // Its namespace may or may not opt out.
		}
		c.report(object, fmt.Sprintf("%s, so this application can land on %s.", how, nodeNames(open)), c.closeDoor(object, open[0]))
	}
	for _, kind := range []cluster.Kind{cluster.Deployments, cluster.StatefulSets, cluster.CronJobs} {
		for _, o := range c.Objects(kind) {
			if w, ok := cluster.AsWorkload(o); ok && w.Replicas > 0 {
				consider(w.Ref(), &w.Template.Spec, func() subscription.Classification { return c.classifier.Workload(w) })
			}
		}
	}
	// Pods speak for the owners whose templates we do not read. A bound pod that has no owner never moves.
	done := map[cluster.Ref]bool{}
	for _, pod := range c.Pods() {
		owner := c.Owner(pod)
		if done[owner] || cluster.IsDaemon(pod) || cluster.Terminating(pod) || owner.Kind == cluster.Pods.Kind && pod.Spec.NodeName != "" {
			continue
		}
		done[owner] = true
		if _, known := c.Workload(owner); !known {
			consider(owner, &pod.Spec, func() subscription.Classification { return c.classifier.Pod(pod) })
		}
	}
}

// closeDoor says how to take away what lets a workload onto an isolated node.
func (s *subject) closeDoor(object cluster.Ref, n *corev1.Node) string {
	namespace := cluster.Namespaces.Ref("", object.Namespace)
	switch {
	case !tainted(n):
		return lines("Give its namespace a node selector that rules out infra nodes, then restart it:",
			ocOn("annotate", namespace, "--overwrite", s.selectorAnnotation(object.Namespace)+"="+s.defaultSelector().String()))
	case len(NodeConstraintsOf(s.Snapshot, object.Namespace, &corev1.PodSpec{}).Untolerated(n)) == 0:
		return lines("Take the toleration out of its namespace's annotation "+cluster.DefaultTolerationsAnnotation+", then restart it:", ocOn("edit", namespace))
	}
	return lines(fmt.Sprintf("Remove or narrow the toleration that covers %s:", phrase.Taints(lasting(n.Spec.Taints))), ocOn("edit", object))
}

// selectorAnnotation returns the annotation that decides a namespace's node selector.
func (s *subject) selectorAnnotation(namespace string) string {
	if ns := s.Namespace(namespace); ns != nil {
		if _, ok := ns.Annotations[cluster.UpstreamSelectorAnnotation]; ok {
			return cluster.UpstreamSelectorAnnotation
		}
	}
	return cluster.ProjectSelectorAnnotation
}

// lasting returns the taints that isolate, as a template would have them.
func lasting(taints []corev1.Taint) []corev1.Taint {
	taints = filter.Where(taints, cluster.IsBlockingTaint)
	for i := range taints {
		taints[i].TimeAdded = nil
	}
	return taints
}
