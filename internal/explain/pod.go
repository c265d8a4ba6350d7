package explain

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// Pod says why a pod is, is not, or could be on an infra node.
func Pod(s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec, namespace, name string) (Explanation, error) {
	pod := cluster.Get[*corev1.Pod](s, cluster.Pods, namespace, name)
	if pod == nil {
		return Explanation{}, notFound(s, cluster.Pods, namespace, name)
	}
	if reason := s.WhyIncomplete(cluster.Nodes, ""); reason != "" {
		return Explanation{}, fmt.Errorf("cannot tell which nodes are infra nodes: %s", reason)
	}
	classification := subscription.NewClassifier(s, spec.ExemptWorkloads).Pod(pod)
	e := Explanation{Object: cluster.RefOf(pod), Class: classification.Class}

	// Explain the spec of the pod's replacement, because the workload's template may have changed since the pod started.
	nextSpec := audit.NextPodSpec(s, pod)
	if n := s.Node(pod.Spec.NodeName); n != nil && audit.ClaimsInfraExemption(n) {
		e.explainOnInfra(s, pod, nextSpec, n)
	} else if n != nil && cluster.HasInfraLabel(n) && (component.Placement{Selector: nextSpec.NodeSelector}).PinnedToInfra() {
		e.setVerdict(OnInfra, fmt.Sprintf("The pod is on %s, a control-plane node that also has the infra role.", n.Name))
		e.addReason("The node matches %s.", describeSelectors(s, pod.Namespace, nextSpec))
	} else {
		e.explainOffInfra(s, pod, nextSpec)
	}
	e.explainBilling(pod, classification)

	owner := s.Owner(pod)
	related := []cluster.Ref{owner}
	controlsOwner := func(in component.Instance) bool { return audit.ControlsWorkload(in, owner) }
	if in, found := lists.Find(component.Instances(s, spec.Components), controlsOwner); found {
		related = append(related, in.Ref())
		e.explainComponent(in, component.LayoutSettingsFor(in, spec.Components))
	} else if e.Verdict != OnInfra && e.Class == subscription.Platform && drain.Evicts(pod) {
		e.addReason("The pod does not belong to a component that oc infra can move.")
	}
	e.Findings = findingsOn(s, spec, related)
	return e, nil
}

func (e *Explanation) explainOnInfra(s *cluster.Snapshot, pod *corev1.Pod, nextSpec *corev1.PodSpec, n *corev1.Node) {
	e.setVerdict(OnInfra, fmt.Sprintf("The pod is on the infra node %s.", n.Name))
	hasTemplate := nextSpec != &pod.Spec
	constraints := audit.NodeConstraintsOf(s, pod.Namespace, nextSpec)
	selectors := describeSelectors(s, pod.Namespace, nextSpec)
	elsewhere := s.NodesWhere(func(other *corev1.Node) bool { return !audit.ClaimsInfraExemption(other) && constraints.Allows(other) })
	switch {
	case cluster.IsStatic(pod):
		e.addReason("The pod is a static pod, which the kubelet starts from a file on the node.")
		return
	case hasTemplate && nextSpec.NodeName != "":
		e.addReason("The pod's template sets nodeName, which bypasses the scheduler.")
		return
	case !constraints.Selects(n):
		e.addReason("The node does not match %s, so the pod's replacement will not be scheduled here.", selectors)
		return
	case cluster.IsDaemon(pod):
		e.addReason("The pod's DaemonSet runs a pod on every node that it selects.")
	case len(elsewhere) == 0:
		e.addReason("Only infra nodes match %s and have no taint that excludes the pod.", selectors)
	default:
		e.addReason("The pod is not pinned to infra nodes. It could also run on %s.", phrase.ShortList(phrase.Names(elsewhere)))
	}
	taints := cluster.Untolerated(n.Spec.Taints, nil) // All the taints that keep pods off the node.
	untolerated := constraints.Untolerated(n)
	switch {
	case len(untolerated) > 0:
		e.addReason("The pod does not tolerate %s. It started before the taint was added or bypassed the scheduler, "+
			"and its replacement will not be scheduled here.", phrase.Taints(untolerated))
	case len(taints) > 0:
		e.addReason("The pod tolerates %s.", phrase.Taints(taints))
	default:
		e.addReason("The node has no taint that keeps pods off.")
	}
}

func (e *Explanation) explainOffInfra(s *cluster.Snapshot, pod *corev1.Pod, nextSpec *corev1.PodSpec) {
	place := "The pod is on " + pod.Spec.NodeName
	if pod.Spec.NodeName == "" {
		place = "The pod is not scheduled yet"
	}
	if reason := cluster.UnschedulableMessage(pod); reason != "" {
		e.addReason("The scheduler says: %s", reason)
	}
	constraints := audit.NodeConstraintsOf(s, pod.Namespace, nextSpec)
	infra := s.NodesWhere(audit.ClaimsInfraExemption)
	selected := lists.Filter(infra, constraints.Selects)
	eligible := lists.Filter(infra, constraints.Allows)
	e.setVerdict(OffInfra, place+", and cannot currently be scheduled on an infra node.")
	switch {
	case len(infra) == 0:
		e.addReason("The cluster has no infra nodes.")
	case !drain.Evicts(pod):
		e.addReason("The pod is a DaemonSet pod or a static pod, so it belongs to its node.")
	case len(pod.OwnerReferences) == 0 && pod.Spec.NodeName != "":
		e.addReason("The pod has no controller, so nothing will recreate it on another node.")
	case len(selected) == 0:
		e.addReason("No infra node matches %s.", describeSelectors(s, pod.Namespace, nextSpec))
	case len(eligible) == 0:
		taints := constraints.Untolerated(selected[0])
		e.addReason("The pod does not tolerate %s%s.", phrase.Taints(taints), forecast.TolerationMismatch(nextSpec.Tolerations, taints))
	default:
		e.setVerdict(CouldBeOnInfra, place+", but could be scheduled on an infra node.")
		e.addReason("No node selector or taint keeps the pod off %s.", phrase.ShortList(phrase.Names(eligible)))
	}
}

// describeSelectors lists the settings that select nodes for a pod, as a noun phrase.
func describeSelectors(s *cluster.Snapshot, namespace string, spec *corev1.PodSpec) string {
	var parts []string
	if len(spec.NodeSelector) > 0 {
		parts = append(parts, "the pod's node selector "+labels.Set(spec.NodeSelector).String())
	}
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		parts = append(parts, "the pod's required node affinity")
	}
	if defaults, source, err := s.DefaultSelector(namespace); err != nil {
		parts = append(parts, source+", which is malformed")
	} else if len(defaults) > 0 {
		parts = append(parts, fmt.Sprintf("%s (%s)", source, defaults))
	}
	return cmp.Or(phrase.List(parts), "the pod's requirements")
}

// explainBilling says whether the pod makes an infra node billable.
func (e *Explanation) explainBilling(pod *corev1.Pod, c subscription.Classification) {
	switch {
	case c.Class != subscription.Application && c.Class != subscription.Unknown:
		e.addReason("The pod can run on an infra node without making the node billable: %s.", c.Reason)
	case cluster.Finished(pod), cluster.Terminating(pod):
		e.addReason("The pod has finished or is terminating, so it makes no node billable.")
	case c.Class == subscription.Unknown:
		e.addReason("You must decide whether the pod makes an infra node billable: %s.", c.Reason)
	case e.Verdict == OnInfra:
		e.addReason("The pod is an application, and makes the node billable: %s.", c.Reason)
	default:
		e.addReason("The pod is an application, and would make an infra node billable: %s.", c.Reason)
	}
}

func (e *Explanation) explainComponent(in component.Instance, layout component.LayoutSettings) {
	switch {
	case in.Agent:
		e.addReason("The pod belongs to %s, which runs on every node. Its tolerations are set in %s.", in.Name, in.Ref())
	case layout.Manage || e.Verdict == OnInfra:
		e.addReason("The pod belongs to %s, whose placement is set in %s.", in.Name, in.Ref())
	default:
		e.addReason("The pod belongs to %s, which moves only if the layout names it. Its placement is set in %s.", in.Name, in.Ref())
	}
}
