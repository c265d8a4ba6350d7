package replay

import (
	"cmp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// A controller replaces any pod that it cannot trace to its current template. This file creates the ReplicaSets and
// ControllerRevisions that link pods to their templates, because dumps often leave them out.

// missingReplicaSets returns a new ReplicaSet for each one that pods name as their owner but that the dump lacks.
func missingReplicaSets(objects []*Object) (sets []*Object) {
	all := indexOf(objects)
	for _, pod := range objects {
		ref := metav1.GetControllerOf(pod)
		if ref == nil || ref.Kind != "ReplicaSet" || all.owner(pod, *ref) != nil {
			continue
		}
		hash := pod.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey]
		name := strings.TrimSuffix(ref.Name, "-"+hash)
		deployment := all[keyOf(newObject("apps/v1", "Deployment", pod.GetNamespace(), name))]
		if deployment == nil {
			continue
		}
		set := newObject("apps/v1", "ReplicaSet", pod.GetNamespace(), ref.Name)
		set.SetLabels(pod.GetLabels())
		set.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(deployment, deployment.GroupVersionKind())})
		spec := mapField(deployment.DeepCopy().Object, "spec")
		set.Object["spec"] = map[string]any{"replicas": spec["replicas"], "selector": spec["selector"], "template": spec["template"]}
		_ = unstructured.SetNestedField(set.Object, hash, "spec", "selector", "matchLabels", appsv1.DefaultDeploymentUniqueLabelKey)
		_ = unstructured.SetNestedField(set.Object,
			hash, "spec", "template", "metadata", "labels", appsv1.DefaultDeploymentUniqueLabelKey)
		all[keyOf(set)] = set
		sets = append(sets, set)
	}
	return sets
}

// currentRevisions returns the revision label that marks the up-to-date pods of each StatefulSet and DaemonSet,
// and gives it to pods that have none.
func currentRevisions(objects []*Object) map[*Object]string {
	all := indexOf(objects)
	pods := map[*Object][]*Object{}
	for _, pod := range objects {
		ref := metav1.GetControllerOf(pod)
		if pod.GetKind() != "Pod" || ref == nil || ref.Kind != "StatefulSet" && ref.Kind != "DaemonSet" {
			continue
		}
		if set := all.owner(pod, *ref); set != nil {
			pods[set] = append(pods[set], pod)
		}
	}
	revisions := map[*Object]string{}
	for set, members := range pods {
		newest := members[0]
		for _, pod := range members {
			if pod.GetCreationTimestamp().After(newest.GetCreationTimestamp().Time) {
				newest = pod
			}
		}
		revisions[set] = cmp.Or(stringField(set, "status", "updateRevision"),
			newest.GetLabels()[appsv1.ControllerRevisionHashLabelKey], set.GetName()+"-0")
		for _, pod := range members {
			if pod.GetLabels()[appsv1.ControllerRevisionHashLabelKey] == "" {
				setLabel(pod, appsv1.ControllerRevisionHashLabelKey, revisions[set])
			}
		}
	}
	return revisions
}

// controllerRevision returns a ControllerRevision that records the template of a StatefulSet or DaemonSet under the
// revision label that its pods already have. The controllers compare the template byte for byte, so set must be as the
// API server stored it, with its defaults.
func controllerRevision(set *Object, label string) *Object {
	// On a StatefulSet's pods, the label is the ControllerRevision's name. On a DaemonSet's pods, it matches a label of
	// the ControllerRevision.
	name := label
	if set.GetKind() == "DaemonSet" {
		name = set.GetName() + "-" + label
	}
	revision := newObject("apps/v1", "ControllerRevision", set.GetNamespace(), name)
	labels, _, _ := unstructured.NestedStringMap(set.Object, "spec", "template", "metadata", "labels")
	revision.SetLabels(labels)
	if set.GetKind() == "DaemonSet" {
		setLabel(revision, appsv1.ControllerRevisionHashLabelKey, label)
	}
	revision.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(set, set.GroupVersionKind())})
	template := runtime.DeepCopyJSON(mapField(set.Object, "spec", "template"))
	template["$patch"] = "replace"
	revision.Object["data"] = map[string]any{"spec": map[string]any{"template": template}}
	revision.Object["revision"] = int64(1)
	return revision
}
