package standin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	imageregistryv1 "github.com/openshift/api/imageregistry/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Registry keeps the image registry's Deployment and the pruner's CronJob.
const Registry Name = "registry"

const registryNamespace = "openshift-image-registry"

var registryLabels = map[string]string{"docker-registry": "default"}

func registry(e *env) *standIn {
	return &standIn{
		name:    Registry,
		watches: []client.Object{&imageregistryv1.Config{}, &imageregistryv1.ImagePruner{}, &appsv1.Deployment{}, &batchv1.CronJob{}},
		sync: func(ctx context.Context, _ *delays) error {
			return errors.Join(e.syncRegistry(ctx), e.syncPruner(ctx))
		},
	}
}

func (e *env) syncRegistry(ctx context.Context) error {
	var config imageregistryv1.Config
	if err := e.Get(ctx, clusterKey, &config); err != nil || config.Spec.ManagementState == operatorv1.Unmanaged {
		return client.IgnoreNotFound(err)
	}
	deployment := newRegistry()
	if config.Spec.ManagementState == operatorv1.Removed {
		return errors.Join(e.remove(ctx, deployment), e.reportRegistry(ctx, &config, condition{kind: "Available", holds: true}))
	}
	if err := e.checkRegistryClaim(ctx, config.Spec); err != nil {
		return e.reportRegistry(ctx, &config, problem("Degraded", "Error", err))
	}
	var zoned corev1.NodeList
	if err := e.List(ctx, &zoned, client.HasLabels{corev1.LabelTopologyZone}); err != nil {
		return err
	}
	if err := e.ensure(ctx, deployment, func() { e.shapeRegistry(deployment, config.Spec, len(zoned.Items) > 0) }); err != nil {
		return err
	}
	minAvailable := intstr.FromInt32(min(1, max(0, config.Spec.Replicas-1)))
	return errors.Join(
		e.ensureBudget(ctx, deployment, policyv1.PodDisruptionBudgetSpec{Selector: deployment.Spec.Selector, MinAvailable: &minAvailable}),
		e.reportRegistry(ctx, &config,
			condition{kind: "Available", holds: deployment.Status.AvailableReplicas > 0},
			condition{kind: "Progressing", holds: !rolledOut(deployment)},
			condition{kind: "Degraded"}))
}

// newRegistry is the Deployment for a dump that did not have one.
func newRegistry() *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: named(registryNamespace, "image-registry"),
		Spec:       appsv1.DeploymentSpec{Selector: selecting(registryLabels), Template: podTemplate("registry", registryLabels, "100m", "256Mi")},
	}
}

// checkRegistryClaim refuses a ReadWriteOnce volume that two pods could want at once.
func (e *env) checkRegistryClaim(ctx context.Context, spec imageregistryv1.ImageRegistrySpec) error {
	if spec.Storage.PVC == nil {
		return nil
	}
	var claim corev1.PersistentVolumeClaim
	if err := e.Get(ctx, client.ObjectKey{Namespace: registryNamespace, Name: cmp.Or(spec.Storage.PVC.Claim, "image-registry-storage")}, &claim); err != nil {
		return err
	}
	if !slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteMany) && (spec.Replicas > 1 || spec.RolloutStrategy != "Recreate") {
		return fmt.Errorf("claim %s is not ReadWriteMany, which needs one replica and the Recreate strategy", claim.Name)
	}
	return nil
}

func (e *env) shapeRegistry(deployment *appsv1.Deployment, config imageregistryv1.ImageRegistrySpec, zones bool) {
	deployment.Spec.Replicas = &config.Replicas
	switch {
	case config.RolloutStrategy == "Recreate":
		deployment.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	case config.Replicas == 2:
		deployment.Spec.Strategy = rollingUpdate("1", "1")
	default:
		deployment.Spec.Strategy = rollingUpdate("25%", fmt.Sprint(max(0, config.Replicas-1)))
	}
	pod := &deployment.Spec.Template.Spec
	pod.NodeSelector, pod.Tolerations = maps.Clone(linux), config.Tolerations
	maps.Copy(pod.NodeSelector, config.NodeSelector)
	pod.Affinity = cmp.Or(config.Affinity, e.registryAffinity(config.Replicas, pod.Affinity))
	if !e.since(11) {
		return
	}
	// Any selector silently drops the default spread.
	pod.TopologySpreadConstraints = config.TopologySpreadConstraints
	if config.NodeSelector == nil && config.TopologySpreadConstraints == nil {
		pod.TopologySpreadConstraints = registrySpread(zones)
	}
}

func (e *env) registryAffinity(replicas int32, current *corev1.Affinity) *corev1.Affinity {
	switch {
	case replicas == 2 && equality.Semantic.DeepEqual(current, &corev1.Affinity{PodAntiAffinity: onePerNode(selecting(registryLabels))}):
		return current // The same, with the namespace left implicit.
	case replicas == 2:
		return &corev1.Affinity{PodAntiAffinity: onePerNode(selecting(registryLabels), registryNamespace)}
	case e.since(11):
		return nil
	default:
		return preferApart(selecting(registryLabels), registryNamespace)
	}
}

func registrySpread(zones bool) (constraints []corev1.TopologySpreadConstraint) {
	keys := []string{corev1.LabelHostname, workerRole}
	if zones {
		keys = append(keys, corev1.LabelTopologyZone)
	}
	for _, key := range keys {
		constraints = append(constraints, corev1.TopologySpreadConstraint{
			MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selecting(registryLabels),
		})
	}
	return constraints
}

func (e *env) reportRegistry(ctx context.Context, config *imageregistryv1.Config, conditions ...condition) error {
	return errors.Join(e.report(ctx, "image-registry", conditions...), e.editStatus(ctx, config, func() {
		config.Status.ObservedGeneration = config.Generation
		setConditions(&config.Status.Conditions, conditions...)
		setConditions(&config.Status.Conditions, condition{kind: "Removed", holds: config.Spec.ManagementState == operatorv1.Removed})
	}))
}

func (e *env) syncPruner(ctx context.Context) error {
	var pruner imageregistryv1.ImagePruner
	if err := e.Get(ctx, clusterKey, &pruner); err != nil {
		return client.IgnoreNotFound(err)
	}
	job := newPruner()
	if err := e.ensure(ctx, job, func() { shapePruner(job, pruner.Spec) }); err != nil {
		return err
	}
	return e.editStatus(ctx, &pruner, func() { pruner.Status.ObservedGeneration = pruner.Generation })
}

func newPruner() *batchv1.CronJob {
	job := &batchv1.CronJob{ObjectMeta: named(registryNamespace, "image-pruner"), Spec: batchv1.CronJobSpec{Schedule: "0 0 * * *"}}
	template := &job.Spec.JobTemplate.Spec.Template
	*template = podTemplate("image-pruner", map[string]string{"app": "image-pruner"}, "100m", "256Mi")
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return job
}

func shapePruner(job *batchv1.CronJob, config imageregistryv1.ImagePrunerSpec) {
	pod := &job.Spec.JobTemplate.Spec.Template.Spec
	pod.NodeSelector, pod.Tolerations, pod.Affinity = config.NodeSelector, config.Tolerations, cmp.Or(config.Affinity, &corev1.Affinity{})
}
