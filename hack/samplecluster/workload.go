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
	labels          stringMap // The pods have these labels in addition to the selector.
	pod             corev1.PodSpec
	runsOn          []host

	// maxSurge and maxUnavailable configure a rolling update. An empty one means the default.
	maxSurge, maxUnavailable string
	minReadySeconds          int32
}

func (w workload) replicas() int32 { return int32(len(w.runsOn)) }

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
	replicas := w.replicas()
	meta := metav1.ObjectMeta{Generation: 1, Annotations: stringMap{"deployment.kubernetes.io/revision": "1"}}
	deployment := named(w.namespace, w.name, &appsv1.Deployment{
		ObjectMeta: meta,
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas, Selector: labelSelector(w.selector), Template: w.template(nil), MinReadySeconds: w.minReadySeconds,
			Strategy: appsv1.DeploymentStrategy{
				Type:          appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: intOrPercent(w.maxSurge), MaxUnavailable: intOrPercent(w.maxUnavailable)},
			},
		},
		Status: appsv1.DeploymentStatus{
			ObservedGeneration: 1, Replicas: replicas, UpdatedReplicas: replicas, ReadyReplicas: replicas, AvailableReplicas: replicas,
			Conditions: []appsv1.DeploymentCondition{{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue}},
		},
	})
	deployment.Labels = w.selector

	// The controller finds its ReplicaSet by comparing templates, so any hash will do.
	templateHash := hash(w.namespace + "/" + w.name)
	revision := stringMap{appsv1.DefaultDeploymentUniqueLabelKey: templateHash}
	template := w.template(revision)
	meta.Labels = merge(w.selector, revision)
	replicaSet := owned(deployment, w.name+"-"+templateHash, &appsv1.ReplicaSet{
		ObjectMeta: meta,
		Spec: appsv1.ReplicaSetSpec{
			Replicas: &replicas, Selector: labelSelector(meta.Labels), Template: template, MinReadySeconds: w.minReadySeconds,
		},
		Status: appsv1.ReplicaSetStatus{ObservedGeneration: 1, Replicas: replicas, ReadyReplicas: replicas, AvailableReplicas: replicas},
	})
	objects := []object{deployment, replicaSet}
	for _, h := range w.runsOn {
		objects = append(objects, readyPod(replicaSet, podName(replicaSet, h), template, nil, h))
	}
	return objects
}

// podName returns the generated name of owner's pod on h. It shortens a long prefix as the API server does.
func podName(owner object, h host) string {
	const maxPrefix = 57
	name := owner.GetName()
	return generatedName(name[:min(len(name), maxPrefix)], h.ip)
}

// statefulSet returns the StatefulSet and its pods, each with a bound volume in its zone unless claim is nil.
func (w workload) statefulSet(service string, policy appsv1.PodManagementPolicyType, claim *corev1.PersistentVolumeClaim) []object {
	replicas := w.replicas()
	template := w.template(nil)
	revision := w.name + "-" + revisionHash(template)
	statefulSet := named(w.namespace, w.name, &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Generation: 1, Labels: w.selector},
		Spec: appsv1.StatefulSetSpec{
			Replicas: &replicas, Selector: labelSelector(w.selector), Template: template, ServiceName: service, PodManagementPolicy: policy,
			UpdateStrategy: appsv1.StatefulSetUpdateStrategy{Type: appsv1.RollingUpdateStatefulSetStrategyType},
		},
		Status: appsv1.StatefulSetStatus{
			ObservedGeneration: 1, CurrentRevision: revision, UpdateRevision: revision,
			Replicas: replicas, CurrentReplicas: replicas, UpdatedReplicas: replicas, ReadyReplicas: replicas, AvailableReplicas: replicas,
		},
	})
	if claim != nil {
		statefulSet.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{*claim}
	}
	objects := []object{statefulSet}
	for i, h := range w.runsOn {
		name := fmt.Sprintf("%s-%d", w.name, i)
		pod := readyPod(statefulSet, name, template, stringMap{
			appsv1.StatefulSetRevisionLabel: revision,
			appsv1.StatefulSetPodNameLabel:  name,
			appsv1.PodIndexLabel:            strconv.Itoa(i),
		}, h)
		pod.Spec.Hostname = name
		pod.Spec.Subdomain = service
		objects = append(objects, pod)
		if claim != nil {
			objects = append(objects, attachVolume(pod, claim, h.zone)...)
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
	replicas := w.replicas()
	daemonSet := named(w.namespace, w.name, &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Generation: 1, Annotations: stringMap{appsv1.DeprecatedTemplateGeneration: "1"}},
		Spec: appsv1.DaemonSetSpec{
			Selector: labelSelector(w.selector), Template: w.template(nil),
			UpdateStrategy: appsv1.DaemonSetUpdateStrategy{
				Type:          appsv1.RollingUpdateDaemonSetStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxSurge: intOrPercent(w.maxSurge), MaxUnavailable: intOrPercent(w.maxUnavailable)},
			},
		},
		Status: appsv1.DaemonSetStatus{
			ObservedGeneration: 1, DesiredNumberScheduled: replicas, CurrentNumberScheduled: replicas, UpdatedNumberScheduled: replicas,
			NumberReady: replicas, NumberAvailable: replicas,
		},
	})
	objects := []object{daemonSet}
	for _, h := range w.runsOn {
		objects = append(objects, readyPod(daemonSet, podName(daemonSet, h), daemonSet.Spec.Template, stringMap{"pod-template-generation": "1"}, h))
	}
	return objects
}

// minAvailableBudget returns a PodDisruptionBudget with minAvailable 1, for a workload that has two replicas.
func (w workload) minAvailableBudget(name string) object {
	return w.disruptionBudget(name, policyv1.PodDisruptionBudgetSpec{MinAvailable: intOrPercent("1")})
}

// maxUnavailableBudget returns a PodDisruptionBudget with maxUnavailable 1.
func (w workload) maxUnavailableBudget(name string) object {
	return w.disruptionBudget(name, policyv1.PodDisruptionBudgetSpec{MaxUnavailable: intOrPercent("1")})
}

// disruptionBudget returns a PodDisruptionBudget for the workload's pods, whose status allows one eviction.
func (w workload) disruptionBudget(name string, spec policyv1.PodDisruptionBudgetSpec) object {
	replicas := w.replicas()
	spec.Selector = labelSelector(w.selector)
	return named(w.namespace, name, &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Generation: 1},
		Spec:       spec,
		Status: policyv1.PodDisruptionBudgetStatus{
			ObservedGeneration: 1, ExpectedPods: replicas, CurrentHealthy: replicas, DesiredHealthy: replicas - 1, DisruptionsAllowed: 1,
		},
	})
}
