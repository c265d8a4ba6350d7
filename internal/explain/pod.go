package explain

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// Pod says why a pod is, is not, or could be on an infra node.
func Pod(s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec, namespace, name string) (Explanation, error) {
	pod := cluster.Get[*corev1.Pod](s, cluster.Pods, namespace, name)
	if pod == nil {
		return Explanation{}, notFound(s, cluster.Pods, namespace, name)
	}
	if why := s.Unseen(cluster.Nodes, ""); why != "" {
		return Explanation{}, fmt.Errorf("cannot tell which nodes are infra nodes: %s", why)
	}
	owner, verdict := s.Owner(pod), subscription.NewClassifier(s, spec.ExemptWorkloads).Pod(pod)
	e := Explanation{Object: cluster.RefOf(pod), Class: verdict.Class}

	// What matters is where its successor may go, and the template knows that best.
	template := &pod.Spec
	if w, ok := s.Workload(owner); ok {
		template = &w.Template.Spec
	}
	if n := s.Node(pod.Spec.NodeName); n != nil && claimsExemption(n) {
		e.onInfra(s, pod, template, n)
	} else if n != nil && cluster.HasInfraLabel(n) && (component.Placement{Selector: template.NodeSelector}).PinnedToInfra() {
		e.Verdict, e.Summary = OnInfra, fmt.Sprintf("It is on %s, a control-plane node that has the infra role too.", n.Name)
		e.because("The node matches %s.", selection(s, pod.Namespace, template))
	} else {
		e.offInfra(s, pod, template)
	}
	e.classed(pod, verdict)

	concerns := []cluster.Ref{owner}
	if in, ok := instanceOf(s, spec, owner); ok {
		concerns = append(concerns, in.Ref())
		e.placedBy(in, component.LayoutSettingsFor(in, spec.Components))
	} else if e.Verdict != OnInfra && verdict.Class == subscription.Platform && !perNode(pod) {
		e.because("It belongs to no component that oc infra can move.")
	}
	e.Findings = findingsOn(s, spec, concerns...)
	return e, nil
}

func claimsExemption(n *corev1.Node) bool {
	return cluster.HasInfraLabel(n) && !cluster.IsControlPlane(n)
}

func perNode(pod *corev1.Pod) bool { return cluster.IsDaemon(pod) || cluster.IsStatic(pod) }

func (e *Explanation) onInfra(s *cluster.Snapshot, pod *corev1.Pod, template *corev1.PodSpec, n *corev1.Node) {
	e.Verdict, e.Summary = OnInfra, fmt.Sprintf("It is on the infra node %s.", n.Name)
	if cluster.IsStatic(pod) {
		e.because("It is a static pod, which the node starts from a file.")
		return
	}
	reach := audit.NodeConstraintsOf(s, pod.Namespace, template)
	elsewhere := s.NodesWhere(func(other *corev1.Node) bool { return !claimsExemption(other) && reach.Allows(other) })
	switch {
	case template != &pod.Spec && template.NodeName != "":
		e.because("Its template names the node, which bypasses the scheduler.")
		return
	case !reach.Selects(n):
		e.because("The node does not match %s, so its successor will not come back here.", selection(s, pod.Namespace, template))
		return
	case cluster.IsDaemon(pod):
		e.because("Its DaemonSet runs a pod on every node that it selects.")
	case len(elsewhere) == 0:
		e.because("Only infra nodes are open to %s.", selection(s, pod.Namespace, template))
	default:
		e.because("It is not pinned there: it could as well be on %s.", phrase.Some(phrase.Names(elsewhere)))
	}
	switch taints, barred := cluster.Untolerated(n.Spec.Taints, nil), reach.Untolerated(n); {
	case len(barred) > 0:
		e.because("It does not tolerate %s. It came before the taint or past the scheduler, and its successor will not come back here.", phrase.Taints(barred))
	case len(taints) > 0:
		e.because("It tolerates %s.", phrase.Taints(taints))
	default:
		e.because("The node has no taint that keeps pods off.")
	}
}

func (e *Explanation) offInfra(s *cluster.Snapshot, pod *corev1.Pod, template *corev1.PodSpec) {
	place := "It is on " + pod.Spec.NodeName
	if pod.Spec.NodeName == "" {
		place = "It has no node yet"
	}
	if why := cluster.Unschedulable(pod); why != "" {
		e.because("The scheduler says: %s", why)
	}
	reach := audit.NodeConstraintsOf(s, pod.Namespace, template)
	infra := s.NodesWhere(claimsExemption)
	selected := slices.DeleteFunc(slices.Clone(infra), func(n *corev1.Node) bool { return !reach.Selects(n) })
	open := slices.DeleteFunc(slices.Clone(selected), func(n *corev1.Node) bool { return !reach.Allows(n) })

	e.Verdict, e.Summary = OffInfra, place+", and as things stand it cannot go to an infra node."
	switch {
	case len(infra) == 0:
		e.because("The cluster has no infra nodes.")
	case perNode(pod):
		e.because("It is a daemon or a static pod, which belongs to its node.")
	case len(pod.OwnerReferences) == 0 && pod.Spec.NodeName != "":
		e.because("It has no controller, so nothing will start it again on another node.")
	case len(selected) == 0:
		e.because("No infra node matches %s.", selection(s, pod.Namespace, template))
	case len(open) == 0:
		taints := reach.Untolerated(selected[0])
		e.because("It does not tolerate %s%s.", phrase.Taints(taints), forecast.TolerationMismatch(template.Tolerations, taints))
	default:
		e.Verdict, e.Summary = CouldBeOnInfra, place+", but could go to an infra node."
		e.because("No selector or taint keeps it off %s.", phrase.Some(phrase.Names(open)))
	}
}

// selection describes what a pod's choice of nodes is made of.
func selection(s *cluster.Snapshot, namespace string, spec *corev1.PodSpec) string {
	var parts []string
	if len(spec.NodeSelector) > 0 {
		parts = append(parts, "its node selector "+labels.Set(spec.NodeSelector).String())
	}
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		parts = append(parts, "its required node affinity")
	}
	if defaults, source, err := s.DefaultSelector(namespace); err != nil {
		parts = append(parts, source+", which is malformed")
	} else if len(defaults) > 0 {
		parts = append(parts, fmt.Sprintf("%s (%s)", source, defaults))
	}
	if len(parts) == 0 {
		return "it"
	}
	return phrase.List(parts)
}

// classed says what the pod is, and what that means for an infra node's subscription.
func (e *Explanation) classed(pod *corev1.Pod, v subscription.Classification) {
	switch {
	case v.Class != subscription.Application && v.Class != subscription.Unknown:
		e.because("It may run on an infra node without making it billable: %s.", v.Reason)
	case cluster.Finished(pod), cluster.Terminating(pod):
		e.because("It has finished or is stopping, so it makes no node billable.")
	case v.Class == subscription.Unknown:
		e.because("Whether it makes an infra node billable is for you to judge: %s.", v.Reason)
	case e.Verdict == OnInfra:
		e.because("It is an application, and makes the node billable: %s.", v.Reason)
	default:
		e.because("It is an application, and would make an infra node billable: %s.", v.Reason)
	}
}

func (e *Explanation) placedBy(in component.Instance, wish component.LayoutSettings) {
	switch {
	case in.Agent:
		e.because("It belongs to %s, which runs on every node. Its tolerations are set in %s.", in.Name, in.Ref())
	case wish.Manage || e.Verdict == OnInfra:
		e.because("It belongs to %s, whose placement is set in %s.", in.Name, in.Ref())
	default:
		e.because("It belongs to %s, which moves only if the layout asks for it. Its placement is set in %s.", in.Name, in.Ref())
	}
}

func instanceOf(s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec, workload cluster.Ref) (component.Instance, bool) {
	for _, in := range component.Instances(s, spec.Components) {
		if slices.ContainsFunc(in.PlacementFields, func(p component.PlacementField) bool { return slices.Contains(p.Workloads, workload) }) {
			return in, true
		}
	}
	return component.Instance{}, false
}
