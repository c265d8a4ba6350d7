package removable

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/nodedata"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// obstacles finds what keeps a worker from being drained and removed, however much room the others have.
type obstacles struct {
	s          *cluster.Snapshot
	classifier *subscription.Classifier
	// exemptNodes would become billable if an evicted application went there.
	exemptNodes []*corev1.Node
	byWorkload  map[cluster.Ref]string
}

func newObstacles(s *cluster.Snapshot, exempt []v1alpha1.ExemptWorkload) *obstacles {
	return &obstacles{
		s: s, classifier: subscription.NewClassifier(s, exempt), byWorkload: map[cluster.Ref]string{},
		exemptNodes: s.NodesWhere(func(n *corev1.Node) bool { return cluster.HasInfraLabel(n) && !cluster.IsControlPlane(n) }),
	}
}

// of returns a clause, or "" if nothing keeps the worker.
func (o *obstacles) of(n *corev1.Node) string {
	data := nodedata.OnNode(o.s, n)
	if items := data.Of(nodedata.LocalVolume, nodedata.RetainedVolume, nodedata.HostPathVolume, nodedata.OSD); len(items) > 0 {
		return "it holds " + items[0].String()
	} else if data.Unseen != "" {
		return "it may hold a local volume: " + data.Unseen
	}
	for _, pod := range drain.Pods(o.s, n.Name) {
		owner := o.s.Owner(pod)
		reason, known := o.byWorkload[owner]
		if !known || owner.Kind == cluster.StatefulSets.Kind { // Each pod of a StatefulSet has its own volumes.
			reason = o.ofWorkload(owner, pod)
			o.byWorkload[owner] = reason
		}
		if reason != "" {
			return reason
		}
	}
	return ""
}

func (o *obstacles) ofWorkload(owner cluster.Ref, pod *corev1.Pod) string {
	spec := audit.NextPodSpec(o.s, pod)
	w, hasTemplate := o.s.Workload(owner)
	switch data := nodedata.OfPod(o.s, pod.Namespace, &pod.Spec); {
	case owner.Kind == cluster.Pods.Kind:
		return fmt.Sprintf("nothing would replace %s, which has no controller", owner)
	case data.Unseen != "":
		return fmt.Sprintf("the volumes of %s are not known: %s", owner, data.Unseen)
	case hasTemplate && w.Template.Spec.NodeName != "" || drain.ToleratesCordon(pod):
		return fmt.Sprintf("the pods of %s could return to a cordoned node", owner)
	case len(data.Of(nodedata.HostPath)) > 0 && o.classifier.Pod(pod).Class == subscription.Application:
		return fmt.Sprintf("%s may keep data in a hostPath", owner)
	}
	if block, blocked := drain.Blocked(o.s, pod, len(o.s.PodsOf(owner))); blocked {
		return fmt.Sprintf("PodDisruptionBudget %s does not allow the eviction of %s", phrase.List(phrase.Names(block.PDBs)), owner)
	}
	allowed, found := filter.First(o.exemptNodes, audit.NodeConstraintsOf(o.s, pod.Namespace, spec).Allows)
	if found && slices.Contains([]subscription.Class{subscription.Application, subscription.Unknown}, o.classifier.Pod(pod).Class) {
		return fmt.Sprintf("%s could move to infra node %s and make it billable", owner, allowed.Name)
	}
	return ""
}
