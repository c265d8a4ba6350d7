package audit

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/pool"
)

// DefaultSelectorInvalid checks the node selectors that admission adds to pods.
var DefaultSelectorInvalid = finding.Rule{
	Name: "default-selector-invalid", Severity: finding.Error,
	Summary: "A default node selector is malformed, or matches no node.",
	Explanation: "Admission adds the cluster's default node selector to each new pod, unless the pod's namespace has a selector of " +
		"its own. The API server accepts any text as the selector. If no node matches it, running pods are not affected but no new " +
		"pod starts, so the mistake shows only at the next rollout or drain. The usual cause is quotes copied from a shell command: " +
		"an empty value is written `key=`, not `key=\"\"`. A malformed selector on a namespace is only a warning.",
}

var unmatchedSelectorFix = editFix(schedulerRef, "Label the workers to match the default node selector, or change the selector:")

func checkDefaultSelectors(c *check) {
	const syntax = "Write the selector as key=value,key=value, with no quotes, and nothing after = for an empty value:"
	c.require(cluster.Schedulers, cluster.Namespaces)
	if scheduler, ok := c.Get(schedulerRef).(*configv1.Scheduler); ok {
		const effect = "so no new pod can start in a namespace that has no selector of its own."
		text := scheduler.Spec.DefaultNodeSelector
		switch selector, err := labels.ConvertSelectorToLabelsMap(text); {
		case err != nil:
			c.report(schedulerRef, editFix(schedulerRef, syntax), "The default node selector %s is malformed, "+effect, text)
		case len(selector) == 0 || !c.require(cluster.Nodes) || slices.ContainsFunc(c.nodes.all, isReserved):
			// If there are infra nodes, no-workers-left makes a stricter check of the selector.
		case !slices.ContainsFunc(c.nodes.all, func(n *corev1.Node) bool { return pool.HasLabels(n, selector) }):
			c.report(schedulerRef, unmatchedSelectorFix, "The default node selector %s matches no node, "+effect, selector)
		}
	}
	for _, ns := range c.Objects(cluster.Namespaces) {
		annotation, _ := c.isolation.namespaceSelector(ns.GetName())
		text := ns.GetAnnotations()[annotation]
		if _, err := labels.ConvertSelectorToLabelsMap(text); err != nil {
			c.reportAs(finding.Warning, cluster.RefOf(ns), editFix(cluster.RefOf(ns), syntax),
				"The node selector %s in the annotation %s is malformed, so no new pod can start in the namespace.", text, annotation)
		}
	}
}
