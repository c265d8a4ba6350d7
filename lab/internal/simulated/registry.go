package simulated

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

// Registry manages the image registry's Deployment and the pruner's CronJob.
const Registry Name = "registry"

const registryNamespace = "openshift-image-registry"

var registryLabels = map[string]string{"docker-registry": "default"}

// registryOperator simulates cluster-image-registry-operator.
type registryOperator struct{ *env }

func newRegistryOperator(e *env) *operator {
	op := registryOperator{e}
	return &operator{
		name:    Registry,
		watches: []client.Object{&imageregistryv1.Config{}, &imageregistryv1.ImagePruner{}, &appsv1.Deployment{}, &batchv1.CronJob{}},
		sync: func(ctx context.Context, _ *delays) error {
			return errors.Join(op.syncRegistry(ctx), op.syncPruner(ctx))
		},
	}
}

func (op registryOperator) syncRegistry(ctx context.Context) error {
	var config imageregistryv1.Config
	if err := op.Get(ctx, clusterKey, &config); err != nil || config.Spec.ManagementState == operatorv1.Unmanaged {
		return client.IgnoreNotFound(err)
	}
	deployment := newRegistry()
	if config.Spec.ManagementState == operatorv1.Removed {
		return errors.Join(op.remove(ctx, deployment), op.reportRegistry(ctx, &config, condition{kind: "Available", isTrue: true}))
	}
	if err := op.checkRegistryClaim(ctx, config.Spec); err != nil {
		return op.reportRegistry(ctx, &config, conditionFromError("Degraded", "Error", err))
	}
	var nodesWithZone corev1.NodeList
	if err := op.List(ctx, &nodesWithZone, client.HasLabels{corev1.LabelTopologyZone}); err != nil {
		return err
	}
	if err := op.ensure(ctx, deployment, func() { op.configureRegistry(deployment, config.Spec, len(nodesWithZone.Items) > 0) }); err != nil {
		return err
	}
	// One pod must stay available, unless the registry has only one.
	minAvailable := intstr.FromInt32(min(1, max(0, config.Spec.Replicas-1)))
	return errors.Join(
		op.ensureDisruptionBudget(ctx, deployment,
			policyv1.PodDisruptionBudgetSpec{Selector: deployment.Spec.Selector, MinAvailable: &minAvailable}),
		op.reportRegistry(ctx, &config,
			condition{kind: "Available", isTrue: deployment.Status.AvailableReplicas > 0},
			condition{kind: "Progressing", isTrue: !rolledOut(deployment)},
			condition{kind: "Degraded"}))
}

// newRegistry returns the Deployment to create if the dump has none.
func newRegistry() *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: objectMeta(registryNamespace, "image-registry"),
		Spec: appsv1.DeploymentSpec{
			Selector: selectorFor(registryLabels), Template: podTemplate("registry", registryLabels, "100m", "256Mi"),
		},
	}
}

// checkRegistryClaim refuses a ReadWriteOnce volume if two registry pods could run at the same time.
func (op registryOperator) checkRegistryClaim(ctx context.Context, spec imageregistryv1.ImageRegistrySpec) error {
	if spec.Storage.PVC == nil {
		return nil
	}
	var claim corev1.PersistentVolumeClaim
	key := client.ObjectKey{Namespace: registryNamespace, Name: cmp.Or(spec.Storage.PVC.Claim, "image-registry-storage")}
	if err := op.Get(ctx, key, &claim); err != nil {
		return err
	}
	if !slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteMany) && (spec.Replicas > 1 || spec.RolloutStrategy != "Recreate") {
		return fmt.Errorf("claim %s is not ReadWriteMany, which needs one replica and the Recreate strategy", claim.Name)
	}
	return nil
}

func (op registryOperator) configureRegistry(deployment *appsv1.Deployment, config imageregistryv1.ImageRegistrySpec, hasZones bool) {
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
	pod.NodeSelector = maps.Clone(linuxSelector)
	pod.Tolerations = config.Tolerations
	maps.Copy(pod.NodeSelector, config.NodeSelector)
	pod.Affinity = cmp.Or(config.Affinity, op.registryAffinity(config.Replicas, pod.Affinity))
	if !op.atLeast(11) {
		return
	}
	// Like the real operator, drop the default topology spread constraints when any node selector is set.
	pod.TopologySpreadConstraints = config.TopologySpreadConstraints
	if config.NodeSelector == nil && config.TopologySpreadConstraints == nil {
		pod.TopologySpreadConstraints = registrySpread(hasZones)
	}
}

func (op registryOperator) registryAffinity(replicas int32, current *corev1.Affinity) *corev1.Affinity {
	switch {
	case replicas == 2 && equality.Semantic.DeepEqual(current,
		&corev1.Affinity{PodAntiAffinity: onePerNode(selectorFor(registryLabels))}):
		// This anti-affinity omits the namespace, but means the same as the one below. Keeping it avoids a rollout.
		return current
	case replicas == 2:
		return &corev1.Affinity{PodAntiAffinity: onePerNode(selectorFor(registryLabels), registryNamespace)}
	case op.atLeast(11):
		return nil
	default:
		return preferSeparateNodes(selectorFor(registryLabels), registryNamespace)
	}
}

func registrySpread(hasZones bool) (constraints []corev1.TopologySpreadConstraint) {
	keys := []string{corev1.LabelHostname, workerRole}
	if hasZones {
		keys = append(keys, corev1.LabelTopologyZone)
	}
	for _, key := range keys {
		constraints = append(constraints, corev1.TopologySpreadConstraint{
			MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selectorFor(registryLabels),
		})
	}
	return constraints
}

func (op registryOperator) reportRegistry(ctx context.Context, config *imageregistryv1.Config, conditions ...condition) error {
	return errors.Join(op.report(ctx, "image-registry", conditions...), op.editStatus(ctx, config, func() {
		config.Status.ObservedGeneration = config.Generation
		setConditions(&config.Status.Conditions, conditions...)
		setConditions(&config.Status.Conditions, condition{kind: "Removed", isTrue: config.Spec.ManagementState == operatorv1.Removed})
	}))
}

func (op registryOperator) syncPruner(ctx context.Context) error {
	var pruner imageregistryv1.ImagePruner
	if err := op.Get(ctx, clusterKey, &pruner); err != nil {
		return client.IgnoreNotFound(err)
	}
	job := newPruner()
	if err := op.ensure(ctx, job, func() { configurePruner(job, pruner.Spec) }); err != nil {
		return err
	}
	return op.editStatus(ctx, &pruner, func() { pruner.Status.ObservedGeneration = pruner.Generation })
}

func newPruner() *batchv1.CronJob {
	job := &batchv1.CronJob{ObjectMeta: objectMeta(registryNamespace, "image-pruner"), Spec: batchv1.CronJobSpec{Schedule: "0 0 * * *"}}
	template := &job.Spec.JobTemplate.Spec.Template
	*template = podTemplate("image-pruner", map[string]string{"app": "image-pruner"}, "100m", "256Mi")
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return job
}

func configurePruner(job *batchv1.CronJob, config imageregistryv1.ImagePrunerSpec) {
	pod := &job.Spec.JobTemplate.Spec.Template.Spec
	pod.NodeSelector = config.NodeSelector
	pod.Tolerations = config.Tolerations
	pod.Affinity = cmp.Or(config.Affinity, &corev1.Affinity{})
}
