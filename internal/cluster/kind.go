package cluster

import (
	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/infranodes/oc-infra/api/v1alpha1"
)

// MachineNamespace is the namespace of the Machine API's objects.
const MachineNamespace = "openshift-machine-api"

// Kind describes a kind of object, and which objects of that kind to read.
type Kind struct {
	// GroupVersionKind has the preferred version. Objects are matched by group and kind only, because old clusters serve
	// some kinds only as v1beta1.
	schema.GroupVersionKind
	Resource   string
	Namespaced bool
	// Namespace, if set, limits reading to this namespace.
	Namespace string
	// OnlyObjects, if set, limits reading to these objects.
	OnlyObjects []types.NamespacedName
	// SavedFields are the dotted paths of values that a snapshot file must keep in a custom resource of this kind.
	SavedFields []string

	// newTyped returns an empty object of the kind's Go type. It is nil for a kind whose objects are unstructured.
	newTyped func() Object
}

// The kinds that every command reads. Package component declares the kinds that configure each component.
var (
	Nodes                  = typed[corev1.Node]("", "v1", "Node", "nodes")
	Namespaces             = typed[corev1.Namespace]("", "v1", "Namespace", "namespaces")
	Pods                   = typed[corev1.Pod]("", "v1", "Pod", "pods").In("")
	PersistentVolumes      = typed[corev1.PersistentVolume]("", "v1", "PersistentVolume", "persistentvolumes")
	PersistentVolumeClaims = typed[corev1.PersistentVolumeClaim]("", "v1", "PersistentVolumeClaim", "persistentvolumeclaims").In("")
	Deployments            = typed[appsv1.Deployment]("apps", "v1", "Deployment", "deployments").In("")
	StatefulSets           = typed[appsv1.StatefulSet]("apps", "v1", "StatefulSet", "statefulsets").In("")
	DaemonSets             = typed[appsv1.DaemonSet]("apps", "v1", "DaemonSet", "daemonsets").In("")
	Jobs                   = typed[batchv1.Job]("batch", "v1", "Job", "jobs").In("")
	CronJobs               = typed[batchv1.CronJob]("batch", "v1", "CronJob", "cronjobs").In("")
	PodDisruptionBudgets   = typed[policyv1.PodDisruptionBudget]("policy", "v1", "PodDisruptionBudget", "poddisruptionbudgets").In("")
	StorageClasses         = typed[storagev1.StorageClass]("storage.k8s.io", "v1", "StorageClass", "storageclasses")
	CSINodes               = typed[storagev1.CSINode]("storage.k8s.io", "v1", "CSINode", "csinodes")
	ClusterVersions        = typed[configv1.ClusterVersion](configv1.GroupName, "v1", "ClusterVersion", "clusterversions")
	ClusterOperators       = typed[configv1.ClusterOperator](configv1.GroupName, "v1", "ClusterOperator", "clusteroperators")
	Infrastructures        = typed[configv1.Infrastructure](configv1.GroupName, "v1", "Infrastructure", "infrastructures")
	Schedulers             = typed[configv1.Scheduler](configv1.GroupName, "v1", "Scheduler", "schedulers")
	MachineSets            = typed[machinev1.MachineSet](machinev1.GroupName, "v1beta1", "MachineSet", "machinesets").In(MachineNamespace)
	Machines               = typed[machinev1.Machine](machinev1.GroupName, "v1beta1", "Machine", "machines").In(MachineNamespace)
	MachineHealthChecks    = typed[machinev1.MachineHealthCheck](machinev1.GroupName, "v1beta1", "MachineHealthCheck", "machinehealthchecks").In(MachineNamespace)
	MachineConfigPools     = typed[mcfgv1.MachineConfigPool](mcfgv1.GroupName, "v1", "MachineConfigPool", "machineconfigpools")
	KubeletConfigs         = typed[mcfgv1.KubeletConfig](mcfgv1.GroupName, "v1", "KubeletConfig", "kubeletconfigs")
	InfraLayouts           = Custom(v1alpha1.GroupVersion.Group, v1alpha1.GroupVersion.Version, v1alpha1.Kind, "infralayouts")
)

// ConfigMaps are never listed. Use Kind.Named to read specific ones.
var ConfigMaps = typed[corev1.ConfigMap]("", "v1", "ConfigMap", "configmaps").In("")

// CoreKinds returns the kinds that every command reads.
func CoreKinds() []Kind {
	return []Kind{
		Nodes, Namespaces, Pods, PersistentVolumes, PersistentVolumeClaims,
		Deployments, StatefulSets, DaemonSets, Jobs, CronJobs, PodDisruptionBudgets, StorageClasses, CSINodes,
		ClusterVersions, ClusterOperators, Infrastructures, Schedulers,
		MachineSets, Machines, MachineHealthChecks, MachineConfigPools, KubeletConfigs, InfraLayouts,
		MachineAutoscalers, ClusterAutoscalers,
	}
}

// Custom declares a cluster-scoped kind without a Go type. Its objects are unstructured, which preserves unknown fields.
func Custom(group, version, kind, resource string) Kind {
	return Kind{GroupVersionKind: schema.GroupVersionKind{Group: group, Version: version, Kind: kind}, Resource: resource}
}

// typed declares a cluster-scoped kind whose objects have the Go type T.
func typed[T any, P interface {
	*T
	Object
}](group, version, kind, resource string) Kind {
	k := Custom(group, version, kind, resource)
	k.newTyped = func() Object { return P(new(T)) }
	return k
}

// In returns the kind as a namespaced kind that is read from one namespace, or from all namespaces if namespace is "".
func (k Kind) In(namespace string) Kind {
	k.Namespaced, k.Namespace = true, namespace
	return k
}

// Named returns the kind limited to the given objects.
func (k Kind) Named(names ...types.NamespacedName) Kind {
	k.OnlyObjects = names
	return k
}

// New returns an empty object of the Go type in which a Snapshot holds this kind.
func (k Kind) New() Object {
	var o Object = &unstructured.Unstructured{}
	if k.newTyped != nil {
		o = k.newTyped()
	}
	o.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
	return o
}

// GroupResource returns the name that RBAC rules and must-gather paths use for the kind.
func (k Kind) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.Resource}
}

// Ref returns a reference to an object of this kind.
func (k Kind) Ref(namespace, name string) Ref {
	return Ref{APIVersion: k.GroupVersion().String(), Kind: k.Kind, Namespace: namespace, Name: name}
}
