package forecast

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
)

// MatchDaemonSet reports whether a DaemonSet selects a node, and which of the node's taints keep it off. Passing taints are ignored.
func MatchDaemonSet(s *cluster.Snapshot, ds *appsv1.DaemonSet, n *corev1.Node) (selected bool, untolerated []corev1.Taint) {
	// Only the fields that decide: this is called for every DaemonSet and node.
	spec := &ds.Spec.Template.Spec
	obj := &corev1.Pod{Spec: corev1.PodSpec{NodeName: spec.NodeName, NodeSelector: spec.NodeSelector, Affinity: spec.Affinity}}
	obj.Namespace = ds.Namespace
	// The controller picks nodes by the template's tolerations, before admission can add the namespace's.
	return admitSelector(s, obj) == nil && selects(&obj.Spec, n), cluster.Untolerated(n.Spec.Taints, spec.Tolerations)
}

func selects(spec *corev1.PodSpec, n *corev1.Node) bool {
	return (spec.NodeName == "" || spec.NodeName == n.Name) && cluster.Selects(spec, n)
}

func (sim *Simulation) daemonSets() []*appsv1.DaemonSet {
	return cluster.List[*appsv1.DaemonSet](sim.objects, cluster.DaemonSets)
}

// daemonPod returns the pod that the DaemonSet controller would make.
func (sim *Simulation) daemonPod(ds *appsv1.DaemonSet) (*corev1.Pod, *Reason) {
	template := ds.Spec.Template.DeepCopy()
	tolerate(&template.Spec,
		exists(corev1.TaintNodeNotReady, corev1.TaintEffectNoExecute), exists(corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute),
		exists(corev1.TaintNodeDiskPressure, corev1.TaintEffectNoSchedule), exists(corev1.TaintNodeMemoryPressure, corev1.TaintEffectNoSchedule),
		exists(corev1.TaintNodePIDPressure, corev1.TaintEffectNoSchedule), exists(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule))
	if template.Spec.HostNetwork {
		tolerate(&template.Spec, exists(corev1.TaintNodeNetworkUnavailable, corev1.TaintEffectNoSchedule))
	}
	obj, refusal := admit(sim.objects, ds.Namespace, template)
	obj.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(ds, cluster.DaemonSets.GroupVersionKind)}
	return obj, refusal
}

func (n *node) daemons(ds *appsv1.DaemonSet) []*pod {
	return filter.Where(n.pods, func(p *pod) bool {
		return p.Namespace == ds.Namespace && cluster.IsDaemon(p.Pod) && metav1.GetControllerOfNoCopy(p).Name == ds.Name
	})
}

func (sim *Simulation) syncDaemons(sets []*appsv1.DaemonSet, nodes []*node) {
	if len(nodes) == 0 {
		return
	}
	for _, ds := range sets {
		sim.syncDaemonSet(ds, nodes)
	}
}

// syncDaemonSet does the DaemonSet controller's work on these nodes.
func (sim *Simulation) syncDaemonSet(ds *appsv1.DaemonSet, nodes []*node) Result {
	sim.history.forget()
	result := Result{Workload: cluster.DaemonSets.Ref(ds.Namespace, ds.Name)}
	model, refusal := sim.daemonPod(ds)
	var unmeasured []*node
	for _, n := range nodes {
		selected, untolerated := MatchDaemonSet(sim.objects, ds, n.Node)
		running := n.daemons(ds)
		if !selected || slices.ContainsFunc(untolerated, isNoExecute) {
			removeAll(running)
			continue
		}
		if len(untolerated) > 0 {
			continue
		}
		result.Pods++
		reason := refusal
		if len(running) > 0 {
			reason = nil
		} else if refusal == nil {
			reason = sim.startOn(n, model, ds.Name+"-"+n.Name)
		}
		if reason != nil {
			result.Reasons = filter.AppendNew(result.Reasons, *reason)
			continue
		}
		result.Placed++
		result.Nodes = append(result.Nodes, n.Name)
		if n.sizeUnknown {
			unmeasured = append(unmeasured, n)
		}
	}
	result.noteUnmeasured(unmeasured)
	return result
}

// startOn runs a pod that has only one node to go to, or says why it cannot.
func (sim *Simulation) startOn(n *node, model *corev1.Pod, name string) *Reason {
	obj := *model
	obj.Name = name
	p := sim.create(&obj)
	var reason Reason
	if holders := filter.Where(n.pods, func(other *pod) bool { return p.clash(other) != 0 }); len(holders) > 0 {
		reason = sim.portReason(p, holders, []*node{n})
	} else if !n.hasRoom(p.requests()) {
		reason = sim.roomReason(p, []*node{n})
	} else {
		p.move(n)
		return nil
	}
	p.remove()
	return &reason
}

// retireDaemons removes the pods that a DaemonSet's new template replaces.
func (sim *Simulation) retireDaemons(before *cluster.Snapshot, ds *appsv1.DaemonSet) {
	old := cluster.Get[*appsv1.DaemonSet](before, cluster.DaemonSets, ds.Namespace, ds.Name)
	if old == nil || samePlacement(&old.Spec.Template, &ds.Spec.Template) {
		return
	}
	for _, n := range sim.nodes {
		if _, untolerated := MatchDaemonSet(sim.objects, ds, n.Node); len(untolerated) == 0 {
			removeAll(n.daemons(ds))
		}
	}
}

// stray reports whether the pod belongs to a DaemonSet that we did not see, so that the pod must speak for it.
func (sim *Simulation) stray(p *pod) bool {
	return cluster.IsDaemon(p.Pod) && sim.objects.Get(sim.objects.Owner(p.Pod)) == nil
}

func (sim *Simulation) dropStrays(n *node) {
	removeAll(filter.Where(n.pods, func(p *pod) bool {
		return sim.stray(p) && (n.expels(p.Spec.Tolerations) || !cluster.Selects(&unpinned(p.Pod).Spec, n.Node))
	}))
}

// inheritPods gives a new node its sibling's static pods and stray daemons.
func (sim *Simulation) inheritPods(n, sibling *node) {
	for _, p := range slices.Clone(sibling.pods) {
		switch {
		case cluster.IsStatic(p.Pod):
			obj := unpinned(p.Pod)
			obj.Name, obj.OwnerReferences = strings.TrimSuffix(p.Name, "-"+sibling.Name)+"-"+n.Name, nil
			sim.create(obj).move(n)
		case sim.stray(p):
			sim.startStray(n, p)
		}
	}
}

func (sim *Simulation) startStray(n *node, like *pod) Result {
	sim.history.forget()
	result := Result{Workload: sim.objects.Owner(like.Pod)}
	obj := unpinned(like.Pod)
	if !cluster.Selects(&obj.Spec, n.Node) || len(cluster.Untolerated(n.Spec.Taints, obj.Spec.Tolerations)) > 0 {
		return result
	}
	result.Pods = 1
	if reason := sim.startOn(n, obj, result.Workload.Name+"-"+n.Name); reason != nil {
		result.Reasons = []Reason{*reason}
	} else {
		result.Placed, result.Nodes = 1, []string{n.Name}
	}
	return result
}

// unpinned returns a copy of a static or daemon pod that is not tied to its node.
func unpinned(p *corev1.Pod) *corev1.Pod {
	obj := &corev1.Pod{Spec: *p.Spec.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
		Namespace: p.Namespace, Labels: p.Labels, Annotations: maps.Clone(p.Annotations), OwnerReferences: p.OwnerReferences,
	}}
	obj.Spec.NodeName = ""
	if a := obj.Spec.Affinity; a != nil && a.NodeAffinity != nil {
		// The controller replaces the template's required terms with one that names the node.
		a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = nil
	}
	return obj
}

func removeAll(pods []*pod) {
	for _, p := range pods {
		p.remove()
	}
}
