package explain

import (
	"fmt"
	"slices"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// Node says whether a node needs a subscription, and why.
func Node(s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec, name string) (Explanation, error) {
	n := s.Node(name)
	if n == nil {
		return Explanation{}, notFound(s, cluster.Nodes, "", name)
	}
	// Count the whole cluster, because the verdict can depend on other nodes, as it does on Azure Red Hat OpenShift.
	report := subscription.Count(s, spec.ExemptWorkloads)
	billing, _ := lists.Find(report.Nodes, func(entry subscription.Node) bool { return entry.Name == name })
	e := Explanation{Object: cluster.RefOf(n), Verdict: Verdict(billing.Status()), Workloads: billing.Workloads}
	e.Summary = fmt.Sprintf("The node is %s: %s.", e.Verdict, billing.Reason)
	if e.Verdict == Unknown {
		e.Summary = fmt.Sprintf("The node may be billable: %s.", billing.Reason)
	}

	if roles := cluster.Roles(n); len(roles) > 0 {
		e.addReason("The node is labelled %s.", phrase.List(roles))
	}
	if taints := cluster.Untolerated(n.Spec.Taints, nil); len(taints) > 0 {
		e.addReason("The node is tainted with %s.", phrase.Taints(taints))
	}
	if billing.Role == subscription.Worker {
		e.addReason("A worker needs a subscription regardless of what runs on it.")
	}
	if e.Verdict == Billable && billing.CPUs != nil {
		e.addReason("The node adds %s to the subscription count.", phrase.Count(*billing.CPUs, "CPU"))
	}
	if billing.Telemetry {
		e.addReason("Red Hat's telemetry, which looks only at labels, counts the node.")
	} else {
		e.addReason("Red Hat's telemetry, which looks only at labels, does not count the node.")
	}
	if slices.Contains(report.ODFNodes, name) {
		e.addReason("The node needs an OpenShift Data Foundation subscription.")
	}
	e.addReason("%s", report.Notice)

	related := []cluster.Ref{e.Object}
	for _, w := range billing.Workloads {
		if w.Class == subscription.Application || w.Class == subscription.Unknown {
			related = append(related, w.Object)
		}
	}
	e.Findings = findingsOn(s, spec, related)
	return e, nil
}
