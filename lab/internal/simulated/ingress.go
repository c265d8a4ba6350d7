package simulated

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// Ingress manages a router Deployment for each IngressController.
const Ingress Name = "ingress"

const (
	routerNamespace  = "openshift-ingress"
	ingressFinalizer = "ingresscontroller.operator.openshift.io/finalizer-ingresscontroller"
)

// ingressOperator simulates cluster-ingress-operator.
type ingressOperator struct{ *env }

func newIngressOperator(e *env) *operator {
	op := ingressOperator{e}
	return &operator{name: Ingress, sync: op.syncIngress, watches: []client.Object{
		&operatorv1.IngressController{}, &configv1.Ingress{}, &configv1.Infrastructure{}, &appsv1.Deployment{},
	}}
}

// routerDefaults is what an IngressController gets from the cluster's configuration.
type routerDefaults struct {
	role          string
	singleReplica bool
	strategy      operatorv1.EndpointPublishingStrategyType
}

func (op ingressOperator) routerDefaults(ctx context.Context) (routerDefaults, error) {
	var config configv1.Ingress
	infra, err := infrastructure(ctx, op)
	err = errors.Join(err, client.IgnoreNotFound(op.Get(ctx, clusterKey, &config)))
	return routerDefaultsFor(infra, config.Status.DefaultPlacement), err
}

func routerDefaultsFor(infra configv1.InfrastructureStatus, placement configv1.DefaultPlacement) routerDefaults {
	defaults := routerDefaults{
		role:          workerRole,
		singleReplica: infra.InfrastructureTopology == configv1.SingleReplicaTopologyMode,
		strategy:      operatorv1.HostNetworkStrategyType,
	}
	if placement == configv1.DefaultPlacementControlPlane {
		defaults.role = masterRole
		defaults.singleReplica = infra.ControlPlaneTopology == configv1.SingleReplicaTopologyMode
	}
	if slices.Contains([]configv1.PlatformType{"AWS", "Azure", "GCP", "IBMCloud", "PowerVS", "AlibabaCloud"},
		infra.PlatformStatus.Type) {
		defaults.strategy = operatorv1.LoadBalancerServiceStrategyType
	}
	return defaults
}

func (op ingressOperator) syncIngress(ctx context.Context, _ *delays) error {
	var controllers operatorv1.IngressControllerList
	defaults, err := op.routerDefaults(ctx)
	if err := errors.Join(err, op.List(ctx, &controllers, client.InNamespace("openshift-ingress-operator"))); err != nil {
		return err
	}
	var errs []error
	for _, ic := range controllers.Items {
		errs = append(errs, op.syncRouter(ctx, &ic, defaults))
	}
	return errors.Join(errs...)
}

func (op ingressOperator) syncRouter(ctx context.Context, ic *operatorv1.IngressController, defaults routerDefaults) error {
	router := newRouter(ic.Name, defaults)
	if ic.DeletionTimestamp != nil {
		if err := errors.Join(op.remove(ctx, router), op.removeRouterDisruptionBudget(ctx, router)); err != nil {
			return err
		}
		return op.edit(ctx, ic, func() { controllerutil.RemoveFinalizer(ic, ingressFinalizer) })
	}
	if err := op.edit(ctx, ic, func() { controllerutil.AddFinalizer(ic, ingressFinalizer) }); err != nil {
		return err
	}
	user, ok := routerPlacement(ic.Spec.NodePlacement)
	if !ok {
		return nil // The real operator only logs an unsupported node selector, and retries forever.
	}
	// The publishing strategy is chosen once and then kept in the status.
	strategy := cmp.Or(ic.Status.EndpointPublishingStrategy, ic.Spec.EndpointPublishingStrategy,
		&operatorv1.EndpointPublishingStrategy{Type: defaults.strategy})
	if err := op.ensure(ctx, router, func() { op.configureRouter(router, ic.Spec.Replicas, user, strategy, defaults) }); err != nil {
		return err
	}
	return errors.Join(op.syncRouterDisruptionBudget(ctx, ic, router), op.reportRouter(ctx, ic, router, strategy))
}

// routerPlacement converts an IngressController's placement. It returns false if the selector has an expression other
// than In with one value. An empty selector removes the default selector.
func routerPlacement(spec *operatorv1.NodePlacement) (placement, bool) {
	if spec == nil {
		return placement{}, true
	}
	selector, err := metav1.LabelSelectorAsMap(spec.NodeSelector)
	return placement{selector: selector, tolerations: spec.Tolerations}, err == nil
}

func (op ingressOperator) removeRouterDisruptionBudget(ctx context.Context, router *appsv1.Deployment) error {
	return op.remove(ctx, &policyv1.PodDisruptionBudget{ObjectMeta: objectMeta(routerNamespace, router.Name)})
}

func (op ingressOperator) syncRouterDisruptionBudget(
	ctx context.Context, ic *operatorv1.IngressController, router *appsv1.Deployment,
) error {
	unavailable := "50%"
	switch replicas := ptr.Deref(ic.Spec.Replicas, 2); {
	case replicas < 2:
		return op.removeRouterDisruptionBudget(ctx, router)
	case replicas > 2:
		unavailable = "25%"
	}
	return op.ensureDisruptionBudget(ctx, router,
		policyv1.PodDisruptionBudgetSpec{Selector: router.Spec.Selector, MaxUnavailable: new(intstr.Parse(unavailable))})
}

func (op ingressOperator) reportRouter(
	ctx context.Context, ic *operatorv1.IngressController, router *appsv1.Deployment, strategy *operatorv1.EndpointPublishingStrategy,
) error {
	want := *router.Spec.Replicas
	have := router.Status.AvailableReplicas
	maxUnavailable, err := intstr.GetScaledValueFromIntOrPercent(router.Spec.Strategy.RollingUpdate.MaxUnavailable, int(want), true)
	if err != nil {
		return err
	}
	// If some replicas are missing but the minimum is available, the real operator reports Degraded after an hour. The
	// simulation reports Degraded only when fewer than the minimum are available.
	var belowMinimum error
	minAvailable := max(int(want)-maxUnavailable, min(int(want), 1))
	if int(have) < minAvailable {
		belowMinimum = fmt.Errorf("%d/%d of replicas are available", have, want)
	}
	summary := []condition{
		{kind: "Available", isTrue: belowMinimum == nil},
		{kind: "Progressing", isTrue: !rolledOut(router)},
		conditionFromError("Degraded", "DeploymentMinimumReplicasNotMet", belowMinimum),
	}
	err = op.editStatus(ctx, ic, func() {
		status := &ic.Status
		status.ObservedGeneration = ic.Generation
		status.AvailableReplicas = have
		status.EndpointPublishingStrategy = strategy
		status.Domain = cmp.Or(status.Domain, ic.Spec.Domain)
		status.Selector = metav1.FormatLabelSelector(router.Spec.Selector)
		setConditions(&status.Conditions, summary...)
		setConditions(&status.Conditions,
			condition{kind: "Admitted", isTrue: true},
			condition{kind: "DeploymentAvailable", isTrue: belowMinimum == nil},
			condition{kind: "DeploymentReplicasMinAvailable", isTrue: belowMinimum == nil},
			condition{kind: "DeploymentReplicasAllAvailable", isTrue: have >= want},
			condition{kind: "DeploymentRollingOut", isTrue: !rolledOut(router)})
	})
	if err != nil || ic.Name != "default" {
		return err // The ClusterOperator reflects only the default IngressController.
	}
	return op.report(ctx, "ingress", summary...)
}
