package simulated

import (
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Logging manages the DaemonSets of Logging 6: each ClusterLogForwarder's collector, and the log file metric exporter.
const Logging Name = "logging"

var collectorTolerations = []corev1.Toleration{
	masterToleration,
	{Key: corev1.TaintNodeDiskPressure, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
}

type forwarderSpec struct {
	Collector placementSpec `json:"collector"`
}

func newLogging(e *env) *operator {
	return newAddOn(e, Logging, (*addOn).syncLogging, &appsv1.DaemonSet{})
}

func (a *addOn) syncLogging(ctx context.Context) error {
	return errors.Join(
		eachCustom(ctx, a, schema.GroupKind{Group: "observability.openshift.io", Kind: "ClusterLogForwarder"}, a.syncCollector),
		eachCustom(ctx, a, schema.GroupKind{Group: "logging.openshift.io", Kind: "LogFileMetricExporter"}, a.syncExporter))
}

func loggingLabels(component, instance string) map[string]string {
	return map[string]string{
		"app.kubernetes.io/component": component, "app.kubernetes.io/instance": instance,
		"app.kubernetes.io/managed-by": "cluster-logging-operator",
	}
}

func (a *addOn) syncCollector(ctx context.Context, r customResource[forwarderSpec]) error {
	podLabels := loggingLabels("collector", r.GetName())
	user := r.spec.Collector
	return a.ensureDaemonSet(ctx, r.childMeta(r.GetName(), podLabels),
		podTemplate("collector", podLabels, "500m", "64Mi"), func(pod *corev1.PodSpec) {
			pod.NodeSelector = labels.Merge(user.NodeSelector, linuxSelector)
			pod.Tolerations = slices.Concat(collectorTolerations, user.Tolerations)
		})
}

func (a *addOn) syncExporter(ctx context.Context, r customResource[placementSpec]) error {
	const name = "logfilesmetricexporter"
	// For the exporter, unlike the collector, a user's toleration replaces the default toleration that has the same key.
	defaults := slices.DeleteFunc(slices.Clone(collectorTolerations), func(d corev1.Toleration) bool {
		return slices.ContainsFunc(r.spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == d.Key })
	})
	podLabels := loggingLabels(name, r.GetName())
	return a.ensureDaemonSet(ctx, r.childMeta(name, podLabels), podTemplate(name, podLabels, "0", "0"), func(pod *corev1.PodSpec) {
		pod.NodeSelector = labels.Merge(r.spec.NodeSelector, linuxSelector)
		pod.Tolerations = slices.Concat(defaults, r.spec.Tolerations)
	})
}
