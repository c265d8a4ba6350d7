package removable

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/nodedata"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// obstacles finds what keeps a worker from being drained and removed, however much room the others have.
type obstacles struct {
	snapshot   *cluster.Snapshot
	classifier *subscription.Classifier
	// exemptNodes would become billable if an evicted application went there.
	exemptNodes []*corev1.Node
	// byReplica caches whyNotEvict for the pods of Deployments, whose replicas all give the same answer.
	byReplica map[replica]string
}

// replica identifies a ReplicaSet's Ready pods, or its other pods. A PodDisruptionBudget treats the two differently.
type replica struct {
	namespace, replicaSet string
	ready                 bool
}

// egressLabel marks the nodes to which OVN-Kubernetes may assign an egress IP.
const egressLabel = "k8s.ovn.org/egress-assignable"

func newObstacles(s *cluster.Snapshot, exempt []v1alpha1.ExemptWorkload) *obstacles {
	return &obstacles{
		snapshot: s, classifier: subscription.NewClassifier(s, exempt), byReplica: map[replica]string{},
		exemptNodes: s.NodesWhere(func(n *corev1.Node) bool { return cluster.HasInfraLabel(n) && !cluster.IsControlPlane(n) }),
	}
}

// whyKeep returns a clause that says why a worker cannot be removed, or "".
func (o *obstacles) whyKeep(n *corev1.Node) string {
	switch {
	case !cluster.NodeReady(n):
		return "it is not Ready, so it cannot be drained; it is billable until you repair or remove it"
	case n.Spec.Unschedulable:
		return "it is cordoned, so someone may be working on it"
	case !takesApplications(n):
		return "it is tainted, so it is reserved for particular workloads"
	case cluster.HasLabel(n, egressLabel):
		return "it may hold an egress IP"
	}
	if items := nodedata.OnNode(o.snapshot, n).OfKinds(nodedata.LocalVolume, nodedata.RetainedVolume, nodedata.HostPathVolume, nodedata.OSD); len(items) > 0 {
		return "it holds " + items[0].String()
	}
	for _, pod := range drain.Pods(o.snapshot, n.Name) {
		if reason := o.cachedWhyNotEvict(pod); reason != "" {
			return reason
		}
	}
	return ""
}

func (o *obstacles) cachedWhyNotEvict(pod *corev1.Pod) string {
	owner := o.snapshot.Owner(pod)
	if owner.Kind != cluster.Deployments.Kind {
		return o.whyNotEvict(owner, pod)
	}
	key := replica{namespace: pod.Namespace, replicaSet: metav1.GetControllerOfNoCopy(pod).Name, ready: cluster.PodReady(pod)}
	if _, known := o.byReplica[key]; !known {
		o.byReplica[key] = o.whyNotEvict(owner, pod)
	}
	return o.byReplica[key]
}

// whyNotEvict returns a clause that says why a pod cannot safely leave its worker, or "".
func (o *obstacles) whyNotEvict(owner cluster.Ref, pod *corev1.Pod) string {
	spec := audit.NextPodSpec(o.snapshot, pod)
	w, hasTemplate := o.snapshot.Workload(owner)
	switch data := nodedata.OfPod(o.snapshot, pod.Namespace, &pod.Spec); {
	case owner.Kind == cluster.Pods.Kind:
		return fmt.Sprintf("nothing would replace %s, which has no controller", owner)
	case data.WhyIncomplete != "":
		return fmt.Sprintf("the volumes of %s are not known: %s", owner, data.WhyIncomplete)
	case hasTemplate && w.Template.Spec.NodeName != "" || drain.ToleratesCordon(pod):
		return fmt.Sprintf("the pods of %s could return to a cordoned node", owner)
	case pod.Spec.HostNetwork && pod.Namespace == "openshift-ingress":
		return "it runs a router on the host's network, and a load balancer may send traffic to it"
	case len(data.OfKinds(nodedata.HostPath)) > 0 && o.classifier.Pod(pod).Class == subscription.Application:
		return fmt.Sprintf("%s may keep data in a hostPath", owner)
	}
	if block, blocked := drain.Blocked(o.snapshot, pod, len(o.snapshot.PodsOf(owner))); blocked {
		return fmt.Sprintf("PodDisruptionBudget %s does not allow the eviction of %s", phrase.List(phrase.Names(block.PDBs)), owner)
	}
	allowed, found := lists.Find(o.exemptNodes, audit.NodeConstraintsOf(o.snapshot, pod.Namespace, spec).Allows)
	if found && slices.Contains([]subscription.Class{subscription.Application, subscription.Unknown}, o.classifier.Pod(pod).Class) {
		return fmt.Sprintf("%s could move to infra node %s and make it billable", owner, allowed.Name)
	}
	return ""
}
