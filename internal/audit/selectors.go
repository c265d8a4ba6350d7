package audit

import (
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// DefaultSelectorInvalid checks the node selectors that admission adds to pods.
var DefaultSelectorInvalid = finding.Rule{
	Name: "default-selector-invalid", Severity: finding.Error,
	Summary: "A default node selector is malformed, or matches no node.",
	Explanation: "The cluster's default node selector is added to each new pod, unless its namespace has one of its own. The " +
		"API stores any text there. If no node can match it, running pods stay and no new one starts, so the mistake " +
		"shows only at the next rollout or drain. The usual cause is quotes copied from a shell command: an empty value is " +
		"written `key=`, not `key=\"\"`.\n\n" +
		"A malformed selector on a namespace is a warning.",
}

func defaultSelectorInvalid(c *check) {
	const syntax = "Write it as key=value,key=value, with no quotes, and nothing after = for an empty value:"
	c.sees(cluster.Schedulers, cluster.Namespaces)
	if scheduler := cluster.Get[*configv1.Scheduler](c.Snapshot, cluster.Schedulers, "", "cluster"); scheduler != nil {
		const consequence = "so no new pod can start in a namespace that has no selector of its own."
		ref, text := cluster.RefOf(scheduler), scheduler.Spec.DefaultNodeSelector
		switch selector, err := labels.ConvertSelectorToLabelsMap(text); {
		case err != nil:
			c.report(ref, fmt.Sprintf("The default node selector %s is malformed, %s", text, consequence), lines(syntax, ocOn("edit", ref)))
		case len(selector) == 0 || !c.sees(cluster.Nodes) || len(c.reserved()) > 0:
			// Where there are infra nodes, no-workers-left asks more of the selector.
		case !slices.ContainsFunc(c.nodes, func(n *corev1.Node) bool { return matches(selector, n) }):
			c.report(ref, fmt.Sprintf("The default node selector %s matches no node, %s", selector, consequence),
				lines("Label the workers to match it, or change it:", ocOn("edit", ref)))
		}
	}
	for _, ns := range c.Objects(cluster.Namespaces) {
		key := c.selectorAnnotation(ns.GetName())
		text := ns.GetAnnotations()[key]
		if _, err := labels.ConvertSelectorToLabelsMap(text); err != nil {
			ref := cluster.RefOf(ns)
			c.reportAs(finding.Warning, ref, fmt.Sprintf("Its node selector %s, in the annotation %s, is malformed, so no new pod can start there.", text, key),
				lines(syntax, ocOn("edit", ref)))
		}
	}
}

// reportPinnedByHand finds the add-ons that someone pinned to infra nodes, and that cannot be placed there.
func (c *check) reportPinnedByHand(components []placed) {
	c.sees(cluster.Pods, cluster.Deployments, cluster.StatefulSets)
	done := map[cluster.Ref]bool{}
	for _, w := range components {
		done[w.Ref()] = true
	}
	for _, o := range slices.Concat(c.Objects(cluster.Deployments), c.Objects(cluster.StatefulSets)) {
		w, _ := cluster.AsWorkload(o)
		if !done[w.Ref()] && w.Replicas > 0 && w.Template.Spec.NodeName == "" {
			if reach := c.reachOf(w); c.asksForInfra(reach) && c.classifier.Workload(w).Class != subscription.Application {
				c.reportUnplaceable(w.Ref(), reach)
			}
		}
		done[w.Ref()] = true
	}
	// Pending pods speak for the owners whose templates were not read.
	for _, pod := range c.PodsOn("") {
		owner, reach := c.Owner(pod), NodeConstraintsOf(c.Snapshot, pod.Namespace, &pod.Spec)
		if !done[owner] && !cluster.IsDaemon(pod) && !cluster.Terminating(pod) && c.asksForInfra(reach) && c.classifier.Pod(pod).Class != subscription.Application {
			c.reportUnplaceable(owner, reach)
		}
	}
}

// asksForInfra reports whether a pod selects the infra role, or by other labels selects infra nodes alone.
func (s *subject) asksForInfra(r NodeConstraints) bool {
	if r.spec.NodeSelector == nil && r.spec.Affinity == nil {
		return false
	}
	return component.Placement{Selector: r.spec.NodeSelector}.PinnedToInfra() || slices.ContainsFunc(s.infra, r.Selects) &&
		!slices.ContainsFunc(s.nodes, func(n *corev1.Node) bool { return !cluster.HasInfraLabel(n) && r.Selects(n) })
}

func (c *check) reportUnplaceable(owner cluster.Ref, reach NodeConstraints) {
	if slices.ContainsFunc(c.nodes, reach.Allows) {
		c.reportLongPending(owner)
		return
	}
	why, fix := fmt.Sprintf("no node matches its selector %s", labels.Set(reach.spec.NodeSelector)), "Correct its node selector"
	if selected := filter.Where(c.nodes, reach.Selects); len(selected) > 0 {
		taints := lasting(reach.Untolerated(selected[0]))
		why = fmt.Sprintf("it does not tolerate the taint %s%s", phrase.Taints(taints), forecast.TolerationMismatch(reach.spec.Tolerations, taints))
		fix = "Add a toleration for " + phrase.Taints(taints)
	} else if reach.refused {
		why = "its namespace's default node selector or tolerations conflict with its own, or are malformed"
	} else if reach.spec.Affinity != nil && reach.spec.Affinity.NodeAffinity != nil {
		why += " and its node affinity"
	}
	fix = lines(fix+", in the settings of its operator if it has one, or else here:", ocOn("edit", owner))
	if len(c.settled(owner)) > 0 && !slices.ContainsFunc(c.PodsOf(owner), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" }) {
		c.reportAs(finding.Warning, owner, "It is pinned to infra nodes, and after a restart its pods will stay Pending: "+why+".", fix)
		return
	}
	c.report(owner, "It is pinned to infra nodes, and its pods cannot be placed: "+why+".", fix)
}
