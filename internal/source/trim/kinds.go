package trim

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// annotations keeps the annotations of oc-infra, those that show which tool manages an object, and those whose key contains
// one of parts.
func annotations(parts ...string) *Shape {
	return containing(append(parts, "infranodes.dev/", "argocd.argoproj.io/", "open-cluster-management", "hypershift")...)
}

var (
	managedFields = only(nil, "manager", "operation", "subresource", "time")

	defaultMetadata = except(fields{
		"annotations":   except(nil, corev1.LastAppliedConfigAnnotation),
		"managedFields": managedFields,
	})

	podMetadata = only(fields{
		"annotations": annotations(corev1.MirrorPodAnnotationKey, "openshift.io/build.", "openshift.io/scc",
			"openshift.io/required-scc", "olm.operatorNamespace", "cluster-autoscaler.kubernetes.io/safe-to-evict"),
	}, "name", "namespace", "labels", "ownerReferences", "uid", "resourceVersion", "generation",
		"creationTimestamp", "deletionTimestamp")

	container = only(nil, "name", "image", "resources", "ports", "restartPolicy")

	podSpec = only(fields{
		"containers":     container,
		"initContainers": container,
		"volumes":        only(fields{"csi": only(nil, "driver")}, "name", "persistentVolumeClaim", "ephemeral", "emptyDir", "hostPath"),
	}, "nodeName", "nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "priority", "priorityClassName",
		"schedulerName", "schedulingGates", "serviceAccountName", "hostNetwork", "overhead", "resources",
		"terminationGracePeriodSeconds")

	containerStatus = only(fields{"state": only(nil, "waiting")}, "name", "ready")

	pod = except(fields{
		"metadata": podMetadata,
		"spec":     podSpec,
		"status": only(fields{"containerStatuses": containerStatus, "initContainerStatuses": containerStatus},
			"phase", "conditions", "reason", "message"),
	})

	template = only(fields{"metadata": podMetadata, "spec": podSpec})

	workloadMetadata = except(fields{"annotations": annotations("deployment.kubernetes.io/revision"), "managedFields": managedFields})
	workloadSpec     = except(fields{"template": template})
	workload         = except(fields{"metadata": workloadMetadata, "spec": workloadSpec})

	cronJob = except(fields{
		"metadata": workloadMetadata,
		"spec":     except(fields{"jobTemplate": only(fields{"metadata": podMetadata, "spec": workloadSpec})}),
	})

	node = except(fields{
		"metadata": except(fields{
			"annotations":   annotations("machine.openshift.io/", "machineconfiguration.openshift.io/", "cluster.x-k8s.io/"),
			"managedFields": managedFields,
		}),
		"status": except(nil, "images"),
	})

	persistentVolume = except(fields{
		"metadata": defaultMetadata,
		"spec": except(fields{
			"csi":        only(nil, "driver", "volumeHandle", "fsType", "readOnly"),
			"flexVolume": only(nil, "driver"),
		}),
	})

	registryConfig = except(fields{"metadata": defaultMetadata, "spec": except(nil, "httpSecret")})

	defaultShape = except(fields{"metadata": defaultMetadata})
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
