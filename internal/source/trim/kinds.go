package trim

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// keepAnnotations returns a Shape that keeps oc-infra's own annotations, the annotations that show which tool manages an
// object, and the annotations whose key contains one of the substrings.
func keepAnnotations(substrings ...string) *Shape {
	return keepKeysContaining(append(substrings, "infranodes.dev/", "argocd.argoproj.io/", "open-cluster-management", "hypershift")...)
}

// These are the Shapes of the kinds, and of the parts that several kinds share.
var (
	managedFields = keepOnly(nil, "manager", "operation", "subresource", "time")

	defaultMetadata = keepAllBut(fields{
		"annotations":   keepAllBut(nil, corev1.LastAppliedConfigAnnotation),
		"managedFields": managedFields,
	})

	podMetadata = keepOnly(fields{
		"annotations": keepAnnotations(corev1.MirrorPodAnnotationKey, "openshift.io/build.", "openshift.io/scc",
			"openshift.io/required-scc", "olm.operatorNamespace", "cluster-autoscaler.kubernetes.io/safe-to-evict"),
	}, "name", "namespace", "labels", "ownerReferences", "uid", "resourceVersion", "generation",
		"creationTimestamp", "deletionTimestamp")

	container = keepOnly(nil, "name", "image", "resources", "ports", "restartPolicy")

	podSpec = keepOnly(fields{
		"containers":     container,
		"initContainers": container,
		"volumes":        keepOnly(fields{"csi": keepOnly(nil, "driver")}, "name", "persistentVolumeClaim", "ephemeral", "emptyDir", "hostPath"),
	}, "nodeName", "nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "priority", "priorityClassName",
		"schedulerName", "schedulingGates", "serviceAccountName", "hostNetwork", "overhead", "resources",
		"terminationGracePeriodSeconds")

	containerStatus = keepOnly(fields{"state": keepOnly(nil, "waiting")}, "name", "ready")

	pod = keepAllBut(fields{
		"metadata": podMetadata,
		"spec":     podSpec,
		"status": keepOnly(fields{"containerStatuses": containerStatus, "initContainerStatuses": containerStatus},
			"phase", "conditions", "reason", "message"),
	})

	podTemplate = keepOnly(fields{"metadata": podMetadata, "spec": podSpec})

	workloadMetadata = keepAllBut(fields{"annotations": keepAnnotations("deployment.kubernetes.io/revision"), "managedFields": managedFields})
	workloadSpec     = keepAllBut(fields{"template": podTemplate})
	workload         = keepAllBut(fields{"metadata": workloadMetadata, "spec": workloadSpec})

	cronJob = keepAllBut(fields{
		"metadata": workloadMetadata,
		"spec":     keepAllBut(fields{"jobTemplate": keepOnly(fields{"metadata": podMetadata, "spec": workloadSpec})}),
	})

	node = keepAllBut(fields{
		"metadata": keepAllBut(fields{
			"annotations":   keepAnnotations("machine.openshift.io/", "machineconfiguration.openshift.io/", "cluster.x-k8s.io/"),
			"managedFields": managedFields,
		}),
		"status": keepAllBut(nil, "images"),
	})

	persistentVolume = keepAllBut(fields{
		"metadata": defaultMetadata,
		"spec": keepAllBut(fields{
			"csi":        keepOnly(nil, "driver", "volumeHandle", "fsType", "readOnly"),
			"flexVolume": keepOnly(nil, "driver"),
		}),
	})

	registryConfig = keepAllBut(fields{"metadata": defaultMetadata, "spec": keepAllBut(nil, "httpSecret")})

	defaultShape = keepAllBut(fields{"metadata": defaultMetadata})
)

var shapes = map[schema.GroupKind]*Shape{
	cluster.Pods.GroupKind():              pod,
	cluster.Deployments.GroupKind():       workload,
	cluster.StatefulSets.GroupKind():      workload,
	cluster.DaemonSets.GroupKind():        workload,
	cluster.Jobs.GroupKind():              workload,
	cluster.CronJobs.GroupKind():          cronJob,
	cluster.Nodes.GroupKind():             node,
	cluster.PersistentVolumes.GroupKind(): persistentVolume,

	{Group: "imageregistry.operator.openshift.io", Kind: "Config"}: registryConfig,
}

// For returns the Shape to which objects of a kind are trimmed.
func For(kind cluster.Kind) *Shape {
	if shape, ok := shapes[kind.GroupKind()]; ok {
		return shape
	}
	return defaultShape
}
