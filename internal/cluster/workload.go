package cluster

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Workload gives uniform access to a Deployment, StatefulSet, DaemonSet or CronJob.
type Workload struct {
	Object Object
	// Template points into Object.
	Template *corev1.PodTemplateSpec
	// Replicas is the desired number of pods. It is 1 for a CronJob, and comes from the status for a DaemonSet.
	Replicas int
}

// AsWorkload returns an object as a Workload. It returns false for other kinds and for nil.
func AsWorkload(o Object) (Workload, bool) {
	switch w := o.(type) {
	case *appsv1.Deployment:
		return Workload{Object: w, Template: &w.Spec.Template, Replicas: int(ptr.Deref(w.Spec.Replicas, 1))}, true
	case *appsv1.StatefulSet:
		return Workload{Object: w, Template: &w.Spec.Template, Replicas: int(ptr.Deref(w.Spec.Replicas, 1))}, true
	case *appsv1.DaemonSet:
		return Workload{Object: w, Template: &w.Spec.Template, Replicas: int(w.Status.DesiredNumberScheduled)}, true
	case *batchv1.CronJob:
		return Workload{Object: w, Template: &w.Spec.JobTemplate.Spec.Template, Replicas: 1}, true
	}
	return Workload{}, false
}

// Workload returns the named workload, if the Snapshot has it.
func (s *Snapshot) Workload(ref Ref) (Workload, bool) { return AsWorkload(s.Get(ref)) }

// Ref returns a reference to the workload.
func (w Workload) Ref() Ref { return RefOf(w.Object) }

// Copy returns a deep copy, which may be modified.
func (w Workload) Copy() Workload {
	o, _ := w.Object.DeepCopyObject().(Object)
	c, _ := AsWorkload(o)
	return c
}

// ReadyReplicas returns the Ready pods that the workload's status counts, and whether a controller has written that status.
func (w Workload) ReadyReplicas() (ready int, observed bool) {
	switch o := w.Object.(type) {
	case *appsv1.Deployment:
		return int(o.Status.ReadyReplicas), o.Status.ObservedGeneration > 0 || o.Status.Replicas > 0
	case *appsv1.StatefulSet:
		return int(o.Status.ReadyReplicas), o.Status.ObservedGeneration > 0 || o.Status.Replicas > 0
	case *appsv1.DaemonSet:
		return int(o.Status.NumberReady), o.Status.ObservedGeneration > 0 || o.Status.DesiredNumberScheduled > 0
	}
	return 0, false
}

// AvailableReplicas returns the pods that the workload's status counts as Ready for at least minReadySeconds.
func (w Workload) AvailableReplicas() (available int, minReadySeconds int32) {
	switch o := w.Object.(type) {
	case *appsv1.Deployment:
		return int(o.Status.AvailableReplicas), o.Spec.MinReadySeconds
	case *appsv1.StatefulSet:
		// Old releases have neither minReadySeconds nor availableReplicas. Without minReadySeconds, Ready means available.
		if o.Spec.MinReadySeconds == 0 {
			return int(o.Status.ReadyReplicas), 0
		}
		return int(o.Status.AvailableReplicas), o.Spec.MinReadySeconds
	case *appsv1.DaemonSet:
		return int(o.Status.NumberAvailable), o.Spec.MinReadySeconds
	}
	return 0, 0
}

// RolledOut reports whether the controller has observed the current spec and all desired pods are updated and available. It
// is always true for a CronJob.
func (w Workload) RolledOut() bool {
	available, _ := w.AvailableReplicas()
	switch o := w.Object.(type) {
	case *appsv1.Deployment:
		return o.Status.ObservedGeneration >= o.Generation && o.Status.Replicas == o.Status.UpdatedReplicas &&
			min(int(o.Status.UpdatedReplicas), available) >= w.Replicas
	case *appsv1.StatefulSet:
		return o.Status.ObservedGeneration >= o.Generation && min(int(o.Status.UpdatedReplicas), available) >= w.Replicas
	case *appsv1.DaemonSet:
		return o.Status.ObservedGeneration >= o.Generation && min(int(o.Status.UpdatedNumberScheduled), available) >= w.Replicas
	}
	return true
}
