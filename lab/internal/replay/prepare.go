package replay

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ignoredKinds are not loaded. They do not affect placement, are created anew in the lab, or would make the API server
// call services that do not exist.
var ignoredKinds = []string{
	"ClusterSnapshot", "Secret", "Event", "Lease", "Endpoints", "EndpointSlice", "ControllerRevision", "APIService",
	"FlowSchema", "PriorityLevelConfiguration", "ValidatingAdmissionPolicyBinding", "CertificateSigningRequest",
}

// An index finds objects by key.
type index map[key]*Object

func indexOf(objects []*Object) index {
	result := index{}
	for _, o := range objects {
		result[keyOf(o)] = o
	}
	return result
}

func ownerKey(o *Object, ref metav1.OwnerReference) key {
	return key{schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), o.GetNamespace(), ref.Name}
}

// owner finds the object that ref names, in the namespace of o or at cluster scope.
func (x index) owner(o *Object, ref metav1.OwnerReference) *Object {
	k := ownerKey(o, ref)
	if found := x[k]; found != nil {
		return found
	}
	k.namespace = ""
	return x[k]
}

// parents returns the objects without which o cannot exist: its owners, its namespace and a pod's node.
func (x index) parents(o *Object) []*Object {
	parents := []*Object{x[coreKey("Namespace", "", o.GetNamespace())], x[coreKey("Node", "", stringField(o, "spec", "nodeName"))]}
	for _, ref := range o.GetOwnerReferences() {
		parents = append(parents, x.owner(o, ref))
	}
	return slices.DeleteFunc(parents, func(parent *Object) bool { return parent == nil })
}

// Filter passes each object to keep, which may change it. What depends on a dropped object is dropped with it.
func Filter(objects []*Object, keep func(*Object) bool) []*Object {
	all := indexOf(objects)
	dropped := map[*Object]bool{}
	for _, o := range objects {
		dropped[o] = !keep(o)
	}
	for again := true; again; {
		again = false
		for _, o := range objects {
			if !dropped[o] && slices.ContainsFunc(all.parents(o), func(parent *Object) bool { return dropped[parent] }) {
				dropped[o], again = true, true
			}
		}
	}
	return slices.DeleteFunc(objects, func(o *Object) bool { return dropped[o] })
}

// prepare changes and completes the objects of a dump so that an empty cluster accepts them.
func prepare(objects []*Object) []*Object {
	objects = slices.DeleteFunc(objects, ignored)
	for _, o := range objects {
		adapt(o)
	}
	objects = append(objects, missingReplicaSets(objects)...)
	// The generated PriorityClasses and Namespaces come first, so that a real one from the dump replaces them.
	return lastOfEach(slices.Concat(impliedPriorityClasses(objects), impliedNamespaces(objects), objects))
}

func ignored(o *Object) bool {
	switch o.GetKind() {
	case "Pod":
		return o.GetDeletionTimestamp() != nil
	case "ReplicaSet":
		// An empty ReplicaSet is only an old revision of a Deployment.
		return mapField(o.Object, "spec")["replicas"] == int64(0) && mapField(o.Object, "status")["replicas"] == int64(0)
	default:
		return slices.Contains(ignoredKinds, o.GetKind())
	}
}

func adapt(o *Object) {
	spec := mapField(o.Object, "spec")
	switch keyOf(o).GroupKind.String() {
	case "Deployment.apps", "ReplicaSet.apps":
		// The wait is cut to a second and not to zero, so that tests still see pods that are Ready but not yet
		// available.
		if seconds, _ := spec["minReadySeconds"].(int64); seconds > 1 {
			spec["minReadySeconds"] = int64(1)
		}
	case "DaemonSet.apps", "StatefulSet.apps":
		delete(spec, "minReadySeconds")
	case "Job.batch":
		// The Job's generated selector holds its old UID, which the API server accepts only as a manual selector.
		if spec["selector"] != nil {
			spec["manualSelector"] = true
		}
		addInterimCondition(mapField(o.Object, "status"))
	case "Pod":
		delete(spec, "ephemeralContainers")
		o.SetFinalizers(nil)
	case "Service":
		if spec["clusterIP"] != "None" {
			delete(spec, "clusterIP")
			delete(spec, "clusterIPs")
		}
	case "ValidatingWebhookConfiguration.admissionregistration.k8s.io", "MutatingWebhookConfiguration.admissionregistration.k8s.io":
		delete(o.Object, "webhooks")
	}
	for _, list := range []string{"containers", "initContainers"} {
		containers, _ := podSpec(o)[list].([]any)
		for _, container := range containers {
			if fields, ok := container.(map[string]any); ok {
				adaptContainer(fields)
			}
		}
	}
}

func adaptContainer(fields map[string]any) {
	// A trimmed snapshot has no images, and nothing here pulls one.
	if fields["image"] == nil {
		fields["image"] = "none"
	}
	// Only a real kubelet reads these fields, and they make loading a dump much slower.
	for _, field := range []string{"volumeMounts", "livenessProbe", "readinessProbe", "startupProbe", "lifecycle", "securityContext"} {
		delete(fields, field)
	}
}

// addInterimCondition gives a Job that ended before Kubernetes 1.31 the condition that now has to precede its end.
func addInterimCondition(status map[string]any) {
	conditions, _ := status["conditions"].([]any)
	find := func(kind string) map[string]any {
		for _, condition := range conditions {
			if fields, ok := condition.(map[string]any); ok && fields["type"] == kind {
				return maps.Clone(fields)
			}
		}
		return nil
	}
	for final, interim := range map[string]string{"Complete": "SuccessCriteriaMet", "Failed": "FailureTarget"} {
		if condition := find(final); condition != nil && find(interim) == nil {
			condition["type"] = interim
			status["conditions"] = append(conditions, condition)
		}
	}
}

// podSpec returns the spec of a pod or of a workload's template, or nil.
func podSpec(o *Object) map[string]any {
	switch o.GetKind() {
	case "Pod":
		return mapField(o.Object, "spec")
	case "CronJob":
		return mapField(o.Object, "spec", "jobTemplate", "spec", "template", "spec")
	default:
		return mapField(o.Object, "spec", "template", "spec")
	}
}

func impliedNamespaces(objects []*Object) (namespaces []*Object) {
	for _, o := range objects {
		if o.GetNamespace() != "" {
			namespaces = append(namespaces, newObject("v1", "Namespace", "", o.GetNamespace()))
		}
	}
	return namespaces
}

// impliedPriorityClasses returns a PriorityClass for each name that pods use, with the value from their spec.priority.
func impliedPriorityClasses(objects []*Object) (classes []*Object) {
	values := map[string]int64{"openshift-user-critical": 1_000_000_000}
	for _, o := range objects {
		name, _ := podSpec(o)["priorityClassName"].(string)
		if name == "" || strings.HasPrefix(name, "system-") {
			continue
		}
		value, known := podSpec(o)["priority"].(int64)
		if _, seen := values[name]; known || !seen {
			values[name] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		class := newObject("scheduling.k8s.io/v1", "PriorityClass", "", name)
		class.Object["value"] = values[name]
		classes = append(classes, class)
	}
	return classes
}

func setLabel(o *Object, name, value string) {
	_ = unstructured.SetNestedField(o.Object, value, "metadata", "labels", name)
}
