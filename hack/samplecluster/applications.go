package main

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// applications returns the customer's workloads. Every worker runs one of their pods. The pods fit on any three workers,
// provided that one of the three is in the database's zone.
func applications() []object {
	storefront := application("shop", "storefront", "250m", "512Mi", workerA1, workerB2, workerC1)
	storefront.pod.TopologySpreadConstraints = spreadConstraints(storefront.selector, corev1.ScheduleAnyway, corev1.LabelTopologyZone)

	var objects []object
	for _, w := range []workload{
		storefront,
		application("shop", "catalog", "200m", "384Mi", workerA2, workerB1),
		application("payments", "gateway", "300m", "512Mi", workerB1, workerC2),
	} {
		objects = append(objects, w.deployment()...)
		objects = append(objects, w.maxUnavailableBudget(w.name))
	}
	database := application("payments", "ledger-db", "500m", "2Gi", workerC1)
	return slices.Concat(objects,
		database.statefulSet(database.name, appsv1.OrderedReadyPodManagement, claimTemplate("data", "20Gi")),
		application("shop", "catalog-import", "100m", "256Mi", workerA1).finishedJob(),
	)
}

func application(namespace, name, cpu, memory string, runsOn ...host) workload {
	return workload{
		namespace: namespace, name: name, selector: stringMap{"app": name}, runsOn: runsOn,
		pod: corev1.PodSpec{Containers: []corev1.Container{container(name, namespace+"/"+name+":2.4", cpu, memory)}},
	}
}

// finishedJob returns a completed Job and its pod. The Job has a manual selector, because a generated selector holds the
// Job's UID and no other API server would accept it.
func (w workload) finishedJob() []object {
	w.pod.RestartPolicy = corev1.RestartPolicyNever
	done := metav1.NewTime(upgradedAt.Add(4 * time.Minute))
	job := named(w.namespace, w.name, &batchv1.Job{
		Spec: batchv1.JobSpec{ManualSelector: new(true), Selector: labelSelector(w.selector), Template: w.template(nil)},
		Status: batchv1.JobStatus{
			StartTime: &upgradedAt, CompletionTime: &done, Succeeded: 1,
			Conditions: []batchv1.JobCondition{
				{Type: batchv1.JobSuccessCriteriaMet, Status: corev1.ConditionTrue, LastTransitionTime: done},
				{Type: batchv1.JobComplete, Status: corev1.ConditionTrue, LastTransitionTime: done},
			},
		},
	})
	pod := readyPod(job, podName(job, w.runsOn[0]), job.Spec.Template, nil, w.runsOn[0])
	pod.Status = corev1.PodStatus{Phase: corev1.PodSucceeded, Conditions: []corev1.PodCondition{
		{Type: corev1.PodReady, Status: corev1.ConditionFalse, Reason: "PodCompleted", LastTransitionTime: done},
	}}
	return []object{job, pod}
}
