package audit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// checkManuallyPinned finds the add-ons that an administrator pinned to infra nodes, and that cannot be scheduled there.
func checkManuallyPinned(c *check, components []desiredWorkload) {
	c.require(cluster.Pods, cluster.Deployments, cluster.StatefulSets)
	checked := sets.New(lists.Map(components, desiredWorkload.Ref)...)
	for _, o := range slices.Concat(c.Objects(cluster.Deployments), c.Objects(cluster.StatefulSets)) {
		w, _ := cluster.AsWorkload(o)
		constraints := workloadConstraints(c.Snapshot, w)
		if !checked.Has(w.Ref()) && w.Replicas > 0 && w.Template.Spec.NodeName == "" &&
			c.nodes.requestsInfra(constraints) && c.classifier.Workload(w).Class != subscription.Application {
			checkPinnedAddOn(c, w.Ref(), constraints)
		}
		checked.Insert(w.Ref())
	}
	// If a workload was not read, check its unscheduled pods instead of its template.
	for _, pod := range c.PodsOn("") {
		owner := c.Owner(pod)
		constraints := NodeConstraintsOf(c.Snapshot, pod.Namespace, &pod.Spec)
		if !checked.Has(owner) && !cluster.IsDaemon(pod) && !cluster.Terminating(pod) &&
			c.nodes.requestsInfra(constraints) && c.classifier.Pod(pod).Class != subscription.Application {
			checkPinnedAddOn(c, owner, constraints)
		}
	}
}

func checkPinnedAddOn(c *check, workload cluster.Ref, constraints NodeConstraints) {
	if slices.ContainsFunc(c.nodes.all, constraints.Allows) {
		reportLongPending(c, workload)
		return
	}
	cause := fmt.Sprintf("no node matches its selector %s", labels.Set(constraints.spec.NodeSelector))
	instruction := "Correct the node selector"
	if selected := c.NodesWhere(constraints.Selects); len(selected) > 0 {
		taints := permanentTaints(constraints.Untolerated(selected[0]))
		cause = "it does not tolerate the taint " + phrase.Taints(taints) + forecast.TolerationMismatch(constraints.spec.Tolerations, taints)
		instruction = "Add a toleration for " + phrase.Taints(taints)
	} else if constraints.rejected {
		cause = "its namespace's default node selector or tolerations are malformed, or conflict with its own"
	} else if constraints.spec.Affinity != nil && constraints.spec.Affinity.NodeAffinity != nil {
		cause += " and its node affinity"
	}
	fix := editFix(workload, "%s. If an operator manages the workload, change the operator's settings. Otherwise, run:", instruction)
	severity, effect := finding.Error, "its pods cannot be scheduled"
	if len(scheduledPods(c.Snapshot, workload)) > 0 &&
		every(c.PodsOf(workload), func(p *corev1.Pod) bool { return p.Spec.NodeName != "" }) {
		severity, effect = finding.Warning, "its pods will stay Pending after a restart"
	}
	c.reportAs(severity, workload, fix, "The %s is pinned to infra nodes, but %s: %s.", workload.Kind, effect, cause)
}
