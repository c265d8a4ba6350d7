package main

import (
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// A workload describes a fully rolled out Deployment, StatefulSet, DaemonSet or Job, with one pod on each of its hosts.
type workload struct {
	namespace, name string
	selector        stringMap
	labels          stringMap // on its pods, besides the selector
	pod             corev1.PodSpec
	on              []host

	surge, unavailable string // of a rolling update; empty means the default
	minReadySeconds    int32
}

func (w workload) replicas() int32 { return int32(len(w.on)) }

func (w workload) template(added stringMap) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: merge(w.selector, w.labels, added)}, Spec: w.pod}
}

func intOrPercent(value string) *intstr.IntOrString {
	if value == "" {
		return nil
	}
	return new(intstr.Parse(value))
}

// deployment returns the Deployment, its ReplicaSet and their pods.
func (w workload) deployment() []object {
	n := w.replicas()
	meta := metav1.ObjectMeta{Generation: 1, Annotations: stringMap{"deployment.kubernetes.io/revision": "1"}}
	deployment := named(w.namespace, w.name, &appsv1.Deployment{
		ObjectMeta: meta,
		Spec: appsv1.DeploymentSpec{
			Replicas: &n, Selector: matching(w.selector), Template: w.template(nil), MinReadySeconds: w.minReadySeconds,
			Strategy: appsv1.DeploymentStrategy{
				Type:          appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: intOrPercent(w.surge), MaxUnavailable: intOrPercent(w.unavailable)},
			},
		},
		Status: appsv1.DeploymentStatus{
			ObservedGeneration: 1, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n,
			Conditions: []appsv1.DeploymentCondition{{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue}},
		},
	})
	deployment.Labels = w.selector

	// The controller finds its ReplicaSet by comparing templates, so any hash will do.
	id := hash(w.namespace + "/" + w.name)
	revision := stringMap{appsv1.DefaultDeploymentUniqueLabelKey: id}
	template := w.template(revision)
	meta.Labels = merge(w.selector, revision)
	rs := owned(deployment, w.name+"-"+id, &appsv1.ReplicaSet{
		ObjectMeta: meta,
		Spec: appsv1.ReplicaSetSpec{
			Replicas: &n, Selector: matching(meta.Labels), Template: template, MinReadySeconds: w.minReadySeconds,
		},
		Status: appsv1.ReplicaSetStatus{ObservedGeneration: 1, Replicas: n, ReadyReplicas: n, AvailableReplicas: n},
	})
	objects := []object{deployment, rs}
	for _, h := range w.on {
		objects = append(objects, readyPod(rs, podName(rs, h), template, nil, h))
	}
	return objects
}

// podName shortens a long prefix as the API server does.
func podName(owner object, h host) string {
	const maxPrefix = 57
	name := owner.GetName()
	return generated(name[:min(len(name), maxPrefix)], h.ip)
}

// statefulSet returns the StatefulSet and its pods, each with a bound volume in its zone unless claim is nil.
func (w workload) statefulSet(service string, policy appsv1.PodManagementPolicyType, claim *corev1.PersistentVolumeClaim) []object {
	n, template := w.replicas(), w.template(nil)
	revision := w.name + "-" + revisionHash(template)
	sts := named(w.namespace, w.name, &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Generation: 1, Labels: w.selector},
		Spec: appsv1.StatefulSetSpec{
			Replicas: &n, Selector: matching(w.selector), Template: template, ServiceName: service, PodManagementPolicy: policy,
			UpdateStrategy: appsv1.StatefulSetUpdateStrategy{Type: appsv1.RollingUpdateStatefulSetStrategyType},
		},
		Status: appsv1.StatefulSetStatus{
			ObservedGeneration: 1, CurrentRevision: revision, UpdateRevision: revision,
			Replicas: n, CurrentReplicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n,
		},
	})
	if claim != nil {
		sts.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{*claim}
	}
	objects := []object{sts}
	for i, h := range w.on {
		name := fmt.Sprintf("%s-%d", w.name, i)
		pod := readyPod(sts, name, template, stringMap{
			appsv1.StatefulSetRevisionLabel: revision,
			appsv1.StatefulSetPodNameLabel:  name,
			appsv1.PodIndexLabel:            strconv.Itoa(i),
		}, h)
		pod.Spec.Hostname, pod.Spec.Subdomain = name, service
		objects = append(objects, pod)
		if claim != nil {
			objects = append(objects, attach(pod, claim, h.zone)...)
		}
	}
	return objects
}

// revisionHash is what the StatefulSet controller derives from the template once the API server has defaulted it.
// With any other value, a real controller would replace the pods as out of date.
func revisionHash(template corev1.PodTemplateSpec) string {
	template = *template.DeepCopy()
	spec := &template.Spec
	spec.DNSPolicy = corev1.DNSClusterFirst
	spec.RestartPolicy = corev1.RestartPolicyAlways
	spec.SchedulerName = corev1.DefaultSchedulerName
	spec.SecurityContext = &corev1.PodSecurityContext{}
	spec.TerminationGracePeriodSeconds = new(int64(corev1.DefaultTerminationGracePeriodSeconds))
	for i := range spec.Containers {
		c := &spec.Containers[i]
		c.ImagePullPolicy = corev1.PullIfNotPresent
		c.TerminationMessagePath = corev1.TerminationMessagePathDefault
		c.TerminationMessagePolicy = corev1.TerminationMessageReadFile
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&template)
	utilruntime.Must(err)
	fields["$patch"] = "replace"
	const collisionCount = "0"
	return hash(string(mustJSON(map[string]any{"spec": map[string]any{"template": fields}})) + collisionCount)
}

// daemonSet returns the DaemonSet and its pods. Their pod-template-generation label marks them as up to date.
func (w workload) daemonSet() []object {
	n := w.replicas()
	ds := named(w.namespace, w.name, &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Generation: 1, Annotations: stringMap{appsv1.DeprecatedTemplateGeneration: "1"}},
		Spec: appsv1.DaemonSetSpec{
			Selector: matching(w.selector), Template: w.template(nil),
			UpdateStrategy: appsv1.DaemonSetUpdateStrategy{
				Type:          appsv1.RollingUpdateDaemonSetStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxSurge: intOrPercent(w.surge), MaxUnavailable: intOrPercent(w.unavailable)},
			},
		},
		Status: appsv1.DaemonSetStatus{
			ObservedGeneration: 1, DesiredNumberScheduled: n, CurrentNumberScheduled: n, UpdatedNumberScheduled: n,
			NumberReady: n, NumberAvailable: n,
		},
	})
	objects := []object{ds}
	for _, h := range w.on {
		objects = append(objects, readyPod(ds, podName(ds, h), ds.Spec.Template, stringMap{"pod-template-generation": "1"}, h))
	}
	return objects
}

// disruptionBudget returns a PodDisruptionBudget that allows one eviction. Exactly one of the limits must be given.
func (w workload) disruptionBudget(name, minAvailable, maxUnavailable string) object {
	n := w.replicas()
	return named(w.namespace, name, &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Generation: 1},
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: matching(w.selector), MinAvailable: intOrPercent(minAvailable), MaxUnavailable: intOrPercent(maxUnavailable),
		},
		Status: policyv1.PodDisruptionBudgetStatus{
			ObservedGeneration: 1, ExpectedPods: n, CurrentHealthy: n, DesiredHealthy: n - 1, DisruptionsAllowed: 1,
		},
	})
}
