package simulated

import (
	"context"
	"errors"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// DataFoundation places the existing Ceph daemons of a StorageCluster, and manages the workloads of each Ceph CSI
// Driver.
const DataFoundation Name = "data-foundation"

const (
	storageLabel     = "cluster.ocs.openshift.io/openshift-storage"
	cephDriverSuffix = ".csi.ceph.com"
	nodePluginSuffix = "-nodeplugin"
)

var storageTolerations = []corev1.Toleration{
	{Key: "node.ocs.openshift.io/storage", Operator: corev1.TolerationOpEqual, Value: "true", Effect: corev1.TaintEffectNoSchedule},
}

// cephDaemons maps a daemon's app label to the keys of spec.placement that apply to it. The key "all" does not apply to
// the MDS and the RGW.
var cephDaemons = map[string][]string{
	"rook-ceph-osd": {"all"},
	"rook-ceph-mon": {"all", "mon"},
	"rook-ceph-mgr": {"all", "mgr"},
	"rook-ceph-mds": {"mds"},
	"rook-ceph-rgw": {"rgw"},
}

type storageClusterSpec struct {
	LabelSelector *metav1.LabelSelector    `json:"labelSelector"`
	Placement     map[string]placementSpec `json:"placement"`
}

type driverSpec struct {
	NodePlugin       placementSpec `json:"nodePlugin"`
	ControllerPlugin placementSpec `json:"controllerPlugin"`
}

func newDataFoundation(e *env) *operator {
	return newAddOn(e, DataFoundation, (*addOn).syncDataFoundation, &appsv1.Deployment{}, &appsv1.DaemonSet{})
}

func (a *addOn) syncDataFoundation(ctx context.Context) error {
	return errors.Join(
		eachCustom(ctx, a, schema.GroupKind{Group: "ocs.openshift.io", Kind: "StorageCluster"}, a.syncCephDaemons),
		eachCustom(ctx, a, schema.GroupKind{Group: "csi.ceph.io", Kind: "Driver"}, a.syncCephDriver))
}

func (a *addOn) syncCephDaemons(ctx context.Context, r customResource[storageClusterSpec]) error {
	return a.editWorkloads(ctx, r.GetNamespace(), func(_ client.Object, template *corev1.PodTemplateSpec) {
		keys, ok := cephDaemons[template.Labels["app"]]
		if !ok {
			return
		}
		pod := &template.Spec
		pod.Tolerations = slices.Clone(storageTolerations)
		// Before 4.20, setting a key of spec.placement discards the default tolerations for that key.
		if _, supplied := r.spec.Placement[keys[0]]; supplied && !a.atLeast(20) {
			pod.Tolerations = nil
		}
		for _, key := range keys {
			pod.Tolerations = slices.Concat(pod.Tolerations, r.spec.Placement[key].Tolerations)
		}
		if pod.Affinity == nil {
			pod.Affinity = &corev1.Affinity{}
		}
		pod.Affinity.NodeAffinity = storageNodeAffinity(r.spec.LabelSelector)
	})
}

// storageNodeAffinity returns the node affinity of the Ceph daemons: the StorageCluster's selector, or else the storage label.
func storageNodeAffinity(selector *metav1.LabelSelector) *corev1.NodeAffinity {
	if selector == nil {
		selector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{
			Key: storageLabel, Operator: metav1.LabelSelectorOpExists,
		}}}
	}
	var requirements []corev1.NodeSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		requirements = append(requirements, corev1.NodeSelectorRequirement{
			Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{selector.MatchLabels[key]},
		})
	}
	for _, e := range selector.MatchExpressions {
		requirements = append(requirements, corev1.NodeSelectorRequirement{Key: e.Key, Operator: corev1.NodeSelectorOperator(e.Operator), Values: e.Values})
	}
	if len(requirements) == 0 {
		return nil
	}
	return &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: requirements}}},
	}
}

func (a *addOn) syncCephDriver(ctx context.Context, r customResource[driverSpec]) error {
	// The user's tolerations replace the default, so a list without the storage toleration removes the plugin from the
	// storage nodes.
	tolerate := func(pod *corev1.PodSpec, user placementSpec) {
		pod.Tolerations = user.Tolerations
		if user.Tolerations == nil {
			pod.Tolerations = slices.Clone(storageTolerations)
		}
	}
	nodePluginLabels := map[string]string{"app": r.GetName() + nodePluginSuffix}
	controllerLabels := map[string]string{"app": r.GetName() + "-ctrlplugin"}
	deployment := &appsv1.Deployment{ObjectMeta: r.childMeta(controllerLabels["app"], controllerLabels), Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(2)), Selector: selectorFor(controllerLabels), Template: podTemplate("plugin", controllerLabels, "100m", "250Mi"),
	}}
	return errors.Join(
		a.ensure(ctx, deployment, func() { tolerate(&deployment.Spec.Template.Spec, r.spec.ControllerPlugin) }),
		a.ensureDaemonSet(ctx, r.childMeta(nodePluginLabels["app"], nodePluginLabels), podTemplate("plugin", nodePluginLabels, "50m", "200Mi"),
			func(pod *corev1.PodSpec) { tolerate(pod, r.spec.NodePlugin) }))
}
