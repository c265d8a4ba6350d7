package scenario

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// NewNode is a node that joins before the first step, and is not in the Snapshot.
type NewNode struct {
	Node *corev1.Node
	// TemplateNode names the existing node that the new node is modeled on.
	TemplateNode string
	// Static are the node's static pods, which the template node also has.
	Static []*corev1.Pod
}

// addNewNodes turns most of the empty infra nodes into NewNodes, and adds static pods and DaemonSets.
func (g *generator) addNewNodes() {
	var joining []*corev1.Node
	for _, n := range g.nodes {
		if n.Labels[poolLabel] == "infra" && !g.usedNodes.Has(n.Name) && g.chance(85) {
			joining = append(joining, n)
		}
	}
	if len(joining) == 0 {
		return
	}
	g.nodes = slices.DeleteFunc(g.nodes, func(n *corev1.Node) bool { return slices.Contains(joining, n) })
	g.Objects = slices.DeleteFunc(g.Objects, func(o cluster.Object) bool {
		n, ok := o.(*corev1.Node)
		return ok && slices.Contains(joining, n)
	})
	templateNode := oneOf(g, g.nodes...).Name
	hasStaticPod := g.chance(25)
	if hasStaticPod {
		g.addRunning(g.staticPod(templateNode))
	}
	for _, n := range joining {
		added := NewNode{Node: n, TemplateNode: templateNode}
		if hasStaticPod {
			added.Static = []*corev1.Pod{g.staticPod(n.Name)}
		}
		g.NewNodes = append(g.NewNodes, added)
	}
	for i := range oneOf(g, 1, 1, 2) {
		g.addDaemonSet(fmt.Sprintf("agent%d", i))
	}
	if g.chance(25) {
		g.DaemonSetUpdate = oneOf(g, g.DaemonSets...).DeepCopy()
		spec := &g.DaemonSetUpdate.Spec.Template.Spec
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: poolTaint, Value: "infra"})
	}
}

func (g *generator) staticPod(node string) *corev1.Pod {
	c := corev1.Container{Name: "main", Image: "example.com/proxy"}
	c.Resources.Requests = resourceList(200, 256)
	meta := metav1.ObjectMeta{Namespace: g.Name, Name: "proxy-" + node}
	metav1.SetMetaDataAnnotation(&meta, corev1.MirrorPodAnnotationKey, "hash")
	return &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{c}}}
}

// addDaemonSet adds a DaemonSet, and its pods on the nodes that exist.
func (g *generator) addDaemonSet(app string) {
	c := corev1.Container{Name: "main", Image: "example.com/" + app}
	c.Resources.Requests = resourceList(oneOf(g, 50, 100, 250, 500), oneOf(g, 128, 256, 1024))
	if g.chance(12) {
		c.Ports = []corev1.ContainerPort{g.port()}
	}
	spec := corev1.PodSpec{Containers: []corev1.Container{c}}
	spec.NodeSelector = oneOf(g, nil, nil, map[string]string{poolLabel: "infra"}, map[string]string{diskLabel: "ssd"})
	spec.Tolerations = oneOf(g, nil,
		[]corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		[]corev1.Toleration{{Key: poolTaint, Operator: corev1.TolerationOpExists}},
		[]corev1.Toleration{{Key: poolTaint, Value: "infra", Effect: corev1.TaintEffectNoSchedule}})
	ds := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Name: app, UID: "none"}}
	ds.Spec.Selector = appSelector(app)
	ds.Spec.Template.Labels = map[string]string{appLabel: app}
	ds.Spec.Template.Spec = spec
	g.add(cluster.DaemonSets, ds)
	g.DaemonSets = append(g.DaemonSets, ds)
	if metav1.HasAnnotation(g.namespace.ObjectMeta, cluster.TolerationsAllowedAnnotation) {
		// Admission has refused the pods, because the controller adds tolerations that the namespace does not allow.
		return
	}
	for _, n := range g.nodes {
		if p := g.DaemonPod(ds, n); p != nil {
			p.Spec.NodeName = n.Name
			g.addRunning(p)
		}
	}
}

// DaemonPod returns the pod that the DaemonSet controller would submit for a node, or nil. Like OpenShift's controller,
// it skips the nodes that the namespace's node selector rules out.
func (s Scenario) DaemonPod(ds *appsv1.DaemonSet, n *corev1.Node) *corev1.Pod {
	t := ds.Spec.Template.DeepCopy()
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			toleration := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
			t.Spec.Tolerations = append(t.Spec.Tolerations, toleration)
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule,
		corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	untolerated := slices.ContainsFunc(n.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !cluster.Tolerates(t.Spec.Tolerations, taint)
	})
	// The generator wrote this selector, so it parses.
	namespaceSelector, _ := labels.ConvertSelectorToLabelsMap(s.namespace.Annotations[cluster.UpstreamSelectorAnnotation])
	if untolerated || !labels.Merge(namespaceSelector, t.Spec.NodeSelector).AsSelector().Matches(labels.Set(n.Labels)) {
		return nil
	}
	byName := &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{
		{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{n.Name}},
	}}}}
	t.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: byName}}
	return &corev1.Pod{Spec: t.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: ds.Namespace, Name: ds.Name + "-" + n.Name, Labels: t.Labels,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(ds, cluster.DaemonSets.GroupVersionKind)},
	}}
}
