package subscription

import (
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
)

const releaseImage = "quay.io/openshift-release-dev/ocp-v4.0-art-dev@sha256:0123"

// fixture describes a pod, its workload and its namespace.
type fixture struct {
	// at is namespace/name.
	at string
	// kind is Deployment, unless it is DaemonSet, Job, Pod or static.
	kind string
	// owner, as "group/Kind", owns the workload or a bare pod.
	owner string
	// Labels are written as "key=value key=value".
	labels, workloadLabels, namespaceLabels                string
	image, sidecar, container, hostPath, priority, manager string
	namespaceOwner, namespaceAnnotations                   string
	// unseen leaves the workload out of the Snapshot; subscribed adds an OLM Subscription to the namespace.
	unseen, subscribed bool
}

func pairs(text string) map[string]string {
	m := map[string]string{}
	for _, pair := range strings.Fields(text) {
		key, value, _ := strings.Cut(pair, "=")
		m[key] = value
	}
	return m
}

func ownedBy(groupKind, name string) []metav1.OwnerReference {
	if groupKind == "" {
		return nil
	}
	group, kind, _ := strings.Cut(groupKind, "/")
	return []metav1.OwnerReference{{APIVersion: group + "/v1", Kind: kind, Name: name, Controller: ptr.To(true)}}
}

func object(kind cluster.Kind, namespace, name, labels, owner string) cluster.Object {
	o := kind.New()
	o.SetNamespace(namespace)
	o.SetName(name)
	o.SetLabels(pairs(labels))
	o.SetOwnerReferences(ownedBy(owner, "instance"))
	return o
}

func (f fixture) template() corev1.PodTemplateSpec {
	t := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pairs(f.labels)}}
	t.Spec.PriorityClassName = f.priority
	t.Spec.Containers = []corev1.Container{{Name: f.container, Image: f.image}, {Name: "sidecar", Image: f.sidecar}}
	if f.hostPath != "" {
		t.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: f.hostPath}}}}
	}
	return t
}

func (f fixture) build() (*cluster.Snapshot, *corev1.Pod) {
	namespace, name, _ := strings.Cut(f.at, "/")
	template := f.template()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name + "-x", Labels: maps.Clone(template.Labels)}, Spec: template.Spec}
	pod.Spec.NodeName = "x"

	var workload cluster.Object
	switch f.kind {
	case "Pod":
		pod.Name, pod.OwnerReferences = name, ownedBy(f.owner, "instance")
	case "static":
		pod.Annotations = pairs(corev1.MirrorPodAnnotationKey)
	case "DaemonSet":
		workload, pod.OwnerReferences = object(cluster.DaemonSets, namespace, name, f.workloadLabels, f.owner), ownedBy("apps/DaemonSet", name)
		workload.(*appsv1.DaemonSet).Spec.Template = template
	case "Job":
		workload, pod.OwnerReferences = object(cluster.Jobs, namespace, name, f.workloadLabels, f.owner), ownedBy("batch/Job", name)
		workload.(*batchv1.Job).Spec.Template = template
	default:
		workload, pod.OwnerReferences = object(cluster.Deployments, namespace, name, f.workloadLabels, f.owner), ownedBy("apps/ReplicaSet", name+"-1")
		workload.(*appsv1.Deployment).Spec.Template = template
		pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = "1"
	}

	ns := object(cluster.Namespaces, "", namespace, f.namespaceLabels, f.namespaceOwner)
	ns.SetAnnotations(pairs(f.namespaceAnnotations))
	objects := []cluster.Object{ns}
	if workload != nil && !f.unseen {
		workload.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: f.manager}})
		objects = append(objects, workload)
	}
	if f.subscribed {
		objects = append(objects, object(component.Subscriptions, namespace, "operator", "", ""))
	}
	return cluster.New(cluster.Origin{}, objects...), pod
}
