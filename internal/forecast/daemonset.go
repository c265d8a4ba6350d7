package forecast

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// MatchDaemonSet reports whether a DaemonSet selects a node, and which permanent taints of the node it does not tolerate.
func MatchDaemonSet(s *cluster.Snapshot, ds *appsv1.DaemonSet, n *corev1.Node) (selected bool, untolerated []corev1.Taint) {
	// Only the fields that select nodes are copied, because this runs for every DaemonSet on every node.
	spec := &ds.Spec.Template.Spec
	obj := &corev1.Pod{Spec: corev1.PodSpec{NodeName: spec.NodeName, NodeSelector: spec.NodeSelector, Affinity: spec.Affinity}}
	obj.Namespace = ds.Namespace
	// The controller picks nodes by the template's tolerations, before admission adds the namespace's default tolerations.
	return admitNodeSelector(s, obj) == nil && selects(&obj.Spec, n), cluster.Untolerated(n.Spec.Taints, spec.Tolerations)
}

// daemonSetController creates and deletes DaemonSet pods. If the Snapshot has a DaemonSet's pods but not the DaemonSet,
// the spec of an existing pod serves as the template.
type daemonSetController struct{ state *clusterState }

func (c daemonSetController) list() []*appsv1.DaemonSet {
	return cluster.List[*appsv1.DaemonSet](c.state.objects, cluster.DaemonSets)
}

// prototype returns the pod that the DaemonSet controller would create, and the reason if admission would refuse it.
func (c daemonSetController) prototype(ds *appsv1.DaemonSet) (*corev1.Pod, *Reason) {
	template := ds.Spec.Template.DeepCopy()
	tolerateKeys(&template.Spec, corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerateKeys(&template.Spec, corev1.TaintEffectNoSchedule,
		corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	if template.Spec.HostNetwork {
		tolerateKeys(&template.Spec, corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	obj, rejection := admit(c.state.objects, ds.Namespace, template)
	obj.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(ds, cluster.DaemonSets.GroupVersionKind)}
	return obj, rejection
}

func daemonPodsOn(n *node, ds *appsv1.DaemonSet) []*pod {
	return lists.Filter(n.pods, func(p *pod) bool {
		return p.Namespace == ds.Namespace && cluster.IsDaemon(p.Pod) && metav1.GetControllerOfNoCopy(p).Name == ds.Name
	})
}

func (c daemonSetController) syncAll(daemonSets []*appsv1.DaemonSet, nodes []*node) {
	if len(nodes) == 0 {
		return
	}
	for _, ds := range daemonSets {
		c.sync(ds, nodes)
	}
}

// sync creates the DaemonSet's missing pods on these nodes, and deletes its pods from the nodes that no longer allow them.
func (c daemonSetController) sync(ds *appsv1.DaemonSet, nodes []*node) Result {
	c.state.history.reset()
	result := Result{Workload: cluster.DaemonSets.Ref(ds.Namespace, ds.Name)}
	prototype, rejection := c.prototype(ds)
	var sizeUnknown []*node
	for _, n := range nodes {
		selected, untolerated := MatchDaemonSet(c.state.objects, ds, n.Node)
		running := daemonPodsOn(n, ds)
		switch {
		case !selected || slices.ContainsFunc(untolerated, cluster.IsNoExecute):
			deleteAll(running)
			continue
		case len(untolerated) > 0:
			// A NoSchedule taint prevents a new pod, but does not evict a running pod.
			continue
		case len(running) > 0:
			result.addDaemonPod(n, nil)
		case rejection != nil:
			result.addDaemonPod(n, rejection)
		default:
			result.addDaemonPod(n, c.startPod(prototype, ds.Name, n))
		}
		if n.sizeUnknown && slices.Contains(result.Nodes, n.Name) {
			sizeUnknown = append(sizeUnknown, n)
		}
	}
	result.noteUnknownCapacity(sizeUnknown)
	return result
}

// addDaemonPod counts the DaemonSet pod of one node. If reason is nil, the pod counts as placed.
func (r *Result) addDaemonPod(n *node, reason *Reason) {
	r.Pods++
	if reason != nil {
		r.Reasons = lists.AppendUnique(r.Reasons, *reason)
		return
	}
	r.Placed++
	r.Nodes = append(r.Nodes, n.Name)
}

// startPod runs a DaemonSet pod on a node, or returns the reason why the pod does not fit there.
func (c daemonSetController) startPod(prototype *corev1.Pod, daemonSetName string, n *node) *Reason {
	p := c.state.createPod(prototype, daemonSetName+"-"+n.Name)
	d := diagnosis{state: c.state, pod: p}
	podsUsingPort := lists.Filter(n.pods, func(other *pod) bool { return p.conflictingPort(other) != 0 })
	if len(podsUsingPort) > 0 {
		p.delete()
		return new(d.hostPortReason(podsUsingPort, []*node{n}))
	}
	if !n.fits(p.requests()) {
		p.delete()
		return new(d.resourcesReason([]*node{n}))
	}
	p.bind(n)
	return nil
}

// recreatePod starts a pod of p's DaemonSet on a node, if the DaemonSet selects the node and tolerates its taints.
func (c daemonSetController) recreatePod(p *pod, n *node) Result {
	result := Result{Workload: c.state.objects.Owner(p.Pod)}
	if ds, ok := c.state.objects.Get(result.Workload).(*appsv1.DaemonSet); ok {
		return c.sync(ds, []*node{n})
	}
	c.state.history.reset()
	obj := copyWithoutNode(p.Pod)
	if cluster.Selects(&obj.Spec, n.Node) && len(cluster.Untolerated(n.Spec.Taints, obj.Spec.Tolerations)) == 0 {
		result.addDaemonPod(n, c.startPod(obj, result.Workload.Name, n))
	}
	return result
}

// deleteOutdatedPods deletes the pods that a DaemonSet's new template replaces.
func (c daemonSetController) deleteOutdatedPods(before *cluster.Snapshot, ds *appsv1.DaemonSet) {
	old := cluster.Get[*appsv1.DaemonSet](before, cluster.DaemonSets, ds.Namespace, ds.Name)
	if old == nil || sameSchedulingFields(&old.Spec.Template, &ds.Spec.Template) {
		return
	}
	for _, n := range c.state.nodes {
		if len(cluster.Untolerated(n.Spec.Taints, ds.Spec.Template.Spec.Tolerations)) == 0 {
			deleteAll(daemonPodsOn(n, ds))
		}
	}
}

// hasUnseenDaemonSet reports whether the pod belongs to a DaemonSet that is not in the Snapshot.
func (c daemonSetController) hasUnseenDaemonSet(p *pod) bool {
	return cluster.IsDaemon(p.Pod) && c.state.objects.Get(c.state.objects.Owner(p.Pod)) == nil
}

// deleteMisplacedPods deletes the DaemonSet pods that the node's labels or taints no longer allow. It handles only the pods
// whose DaemonSet is not in the Snapshot, because sync handles the rest.
func (c daemonSetController) deleteMisplacedPods(n *node) {
	deleteAll(lists.Filter(n.pods, func(p *pod) bool {
		return c.hasUnseenDaemonSet(p) && (n.evicts(p.Spec.Tolerations) || !cluster.Selects(&copyWithoutNode(p.Pod).Spec, n.Node))
	}))
}

// copyPerNodePods copies a template node's static pods to a new node. It also copies the DaemonSet pods whose DaemonSet is
// not in the Snapshot.
func (c daemonSetController) copyPerNodePods(from, to *node) {
	for _, p := range slices.Clone(from.pods) {
		switch {
		case cluster.IsStatic(p.Pod):
			obj := copyWithoutNode(p.Pod)
			obj.OwnerReferences = nil
			c.state.createPod(obj, strings.TrimSuffix(p.Name, "-"+from.Name)+"-"+to.Name).bind(to)
		case c.hasUnseenDaemonSet(p):
			c.recreatePod(p, to)
		}
	}
}

// copyWithoutNode returns a copy of a static or DaemonSet pod without the fields that name the pod's node.
func copyWithoutNode(p *corev1.Pod) *corev1.Pod {
	obj := &corev1.Pod{Spec: *p.Spec.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
		Namespace: p.Namespace, Labels: p.Labels, Annotations: maps.Clone(p.Annotations), OwnerReferences: p.OwnerReferences,
	}}
	obj.Spec.NodeName = ""
	if a := obj.Spec.Affinity; a != nil && a.NodeAffinity != nil {
		// The DaemonSet controller has replaced the template's required terms with one that names the node.
		a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = nil
	}
	return obj
}
