package main

import (
	"slices"

	registryv1 "github.com/openshift/api/imageregistry/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const registryNamespace = "openshift-image-registry"

func registry() []object {
	storage := registryv1.ImageRegistryConfigStorage{
		ManagementState: registryv1.StorageManagementStateManaged,
		S3: &registryv1.ImageRegistryConfigStorageS3{
			Bucket: infraID + "-image-registry-" + region, Region: region, Encrypt: true,
		},
	}
	config := named("", "cluster", &registryv1.Config{
		ObjectMeta: metav1.ObjectMeta{Generation: 1},
		Spec: registryv1.ImageRegistrySpec{
			OperatorSpec: operatorv1.OperatorSpec{ManagementState: operatorv1.Managed},
			Replicas:     2, RolloutStrategy: "RollingUpdate", Storage: storage,
		},
		Status: registryv1.ImageRegistryStatus{
			OperatorStatus: operatorv1.OperatorStatus{
				ObservedGeneration: 1, ReadyReplicas: 2,
				Conditions: conditions("Available StorageExists", "Degraded Progressing Removed"),
			},
			Storage: storage, StorageManaged: true,
		},
	})

	selector := stringMap{"docker-registry": "default"}
	pod := platformPod("registry", "100m", "256Mi", clusterCritical)
	pod.Affinity = onePerNode(labelSelector(selector))
	pod.TopologySpreadConstraints = spreadConstraints(selector, corev1.DoNotSchedule, corev1.LabelHostname, workerRole, corev1.LabelTopologyZone)
	pod.Volumes = emptyDir("ca-trust-extracted")
	w := workload{
		namespace: registryNamespace, name: "image-registry", selector: selector, pod: pod, runsOn: []host{workerB2, workerC2},
		maxSurge: "1", maxUnavailable: "1",
	}
	return slices.Concat([]object{config}, w.deployment(), []object{w.minAvailableBudget(w.name)})
}

func pruner() []object {
	pod := platformPod("image-pruner", "100m", "256Mi", clusterCritical)
	pod.NodeSelector = nil
	pod.RestartPolicy = corev1.RestartPolicyNever
	w := workload{selector: stringMap{"app": "image-pruner"}, pod: pod}
	return []object{
		named("", "cluster", &registryv1.ImagePruner{
			ObjectMeta: metav1.ObjectMeta{Generation: 1},
			Spec:       registryv1.ImagePrunerSpec{Suspend: new(false), KeepTagRevisions: new(3), IgnoreInvalidImageReferences: true},
			Status: registryv1.ImagePrunerStatus{
				ObservedGeneration: 1, Conditions: conditions("Available Scheduled", "Degraded Failed"),
			},
		}),
		named(registryNamespace, "image-pruner", &batchv1.CronJob{Spec: batchv1.CronJobSpec{
			Schedule:                "0 0 * * *",
			ConcurrencyPolicy:       batchv1.ForbidConcurrent,
			StartingDeadlineSeconds: new(int64(3600)),
			JobTemplate:             batchv1.JobTemplateSpec{Spec: batchv1.JobSpec{Template: w.template(nil)}},
		}}),
	}
}
