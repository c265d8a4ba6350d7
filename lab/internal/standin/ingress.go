package standin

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

// Ingress keeps a router Deployment for each IngressController.
const Ingress Name = "ingress"

const (
	routerNamespace  = "openshift-ingress"
	ingressFinalizer = "ingresscontroller.operator.openshift.io/finalizer-ingresscontroller"
)

func ingress(e *env) *standIn {
	return &standIn{name: Ingress, sync: e.syncIngress, watches: []client.Object{
		&operatorv1.IngressController{}, &configv1.Ingress{}, &configv1.Infrastructure{}, &appsv1.Deployment{},
	}}
}

// routerDefaults is what an IngressController gets from the cluster's configuration.
type routerDefaults struct {
	role          string
	singleReplica bool
	strategy      operatorv1.EndpointPublishingStrategyType
}

func (e *env) routerDefaults(ctx context.Context) (routerDefaults, error) {
	var config configv1.Ingress
	infra, err := infrastructure(ctx, e)
	err = errors.Join(err, client.IgnoreNotFound(e.Get(ctx, clusterKey, &config)))
	return routerDefaultsFor(infra, config.Status.DefaultPlacement), err
}

func routerDefaultsFor(infra configv1.InfrastructureStatus, placement configv1.DefaultPlacement) routerDefaults {
	defaults := routerDefaults{workerRole, infra.InfrastructureTopology == configv1.SingleReplicaTopologyMode, operatorv1.HostNetworkStrategyType}
	if placement == configv1.DefaultPlacementControlPlane {
		defaults.role, defaults.singleReplica = masterRole, infra.ControlPlaneTopology == configv1.SingleReplicaTopologyMode
	}
	if slices.Contains([]configv1.PlatformType{"AWS", "Azure", "GCP", "IBMCloud", "PowerVS", "AlibabaCloud"}, infra.PlatformStatus.Type) {
		defaults.strategy = operatorv1.LoadBalancerServiceStrategyType
	}
	return defaults
}

func (e *env) syncIngress(ctx context.Context, _ *delays) error {
	var controllers operatorv1.IngressControllerList
	defaults, err := e.routerDefaults(ctx)
	if err := errors.Join(err, e.List(ctx, &controllers, client.InNamespace("openshift-ingress-operator"))); err != nil {
		return err
	}
	var errs []error
	for _, ic := range controllers.Items {
		errs = append(errs, e.syncRouter(ctx, &ic, defaults))
	}
	return errors.Join(errs...)
}

func (e *env) syncRouter(ctx context.Context, ic *operatorv1.IngressController, defaults routerDefaults) error {
	router := newRouter(ic.Name, defaults)
	if ic.DeletionTimestamp != nil {
		if err := errors.Join(e.remove(ctx, router), e.removeRouterBudget(ctx, router)); err != nil {
			return err
		}
		return e.edit(ctx, ic, func() { controllerutil.RemoveFinalizer(ic, ingressFinalizer) })
	}
	if err := e.edit(ctx, ic, func() { controllerutil.AddFinalizer(ic, ingressFinalizer) }); err != nil {
		return err
	}
	user, ok := routerPlacement(ic.Spec.NodePlacement)
	if !ok {
		return nil // The real operator only logs this, and tries again for ever.
	}
	// The strategy is settled once, in the status.
	strategy := cmp.Or(ic.Status.EndpointPublishingStrategy, ic.Spec.EndpointPublishingStrategy,
		&operatorv1.EndpointPublishingStrategy{Type: defaults.strategy})
	if err := e.ensure(ctx, router, func() { e.shapeRouter(router, ic.Spec.Replicas, user, strategy, defaults) }); err != nil {
		return err
	}
	return errors.Join(e.syncRouterBudget(ctx, ic, router), e.reportRouter(ctx, ic, router, strategy))
}

// routerPlacement fails on any selector expression but In with one value. An empty selector removes the default.
func routerPlacement(spec *operatorv1.NodePlacement) (placement, bool) {
	if spec == nil {
		return placement{}, true
	}
	selector, err := metav1.LabelSelectorAsMap(spec.NodeSelector)
	return placement{selector, spec.Tolerations}, err == nil
}

func (e *env) removeRouterBudget(ctx context.Context, router *appsv1.Deployment) error {
	return e.remove(ctx, &policyv1.PodDisruptionBudget{ObjectMeta: named(routerNamespace, router.Name)})
}

func (e *env) syncRouterBudget(ctx context.Context, ic *operatorv1.IngressController, router *appsv1.Deployment) error {
	unavailable := "50%"
	switch replicas := ptr.Deref(ic.Spec.Replicas, 2); {
	case replicas < 2:
		return e.removeRouterBudget(ctx, router)
	case replicas > 2:
		unavailable = "25%"
	}
	return e.ensureBudget(ctx, router, policyv1.PodDisruptionBudgetSpec{Selector: router.Spec.Selector, MaxUnavailable: new(intstr.Parse(unavailable))})
}

func (e *env) reportRouter(ctx context.Context, ic *operatorv1.IngressController, router *appsv1.Deployment, strategy *operatorv1.EndpointPublishingStrategy) error {
	want, have := *router.Spec.Replicas, router.Status.AvailableReplicas
	spare, err := intstr.GetScaledValueFromIntOrPercent(router.Spec.Strategy.RollingUpdate.MaxUnavailable, int(want), true)
	if err != nil {
		return err
	}
	// Missing replicas degrade a controller only after an hour while its minimum is met, so here they never do.
	var short error
	if int(have) < max(int(want)-spare, min(int(want), 1)) {
		short = fmt.Errorf("%d/%d of replicas are available", have, want)
	}
	summary := []condition{
		{kind: "Available", holds: short == nil},
		{kind: "Progressing", holds: !rolledOut(router)},
		problem("Degraded", "DeploymentMinimumReplicasNotMet", short),
	}
	err = e.editStatus(ctx, ic, func() {
		status := &ic.Status
		status.ObservedGeneration, status.AvailableReplicas = ic.Generation, have
		status.EndpointPublishingStrategy, status.Domain = strategy, cmp.Or(status.Domain, ic.Spec.Domain)
		status.Selector = metav1.FormatLabelSelector(router.Spec.Selector)
		setConditions(&status.Conditions, summary...)
		setConditions(&status.Conditions,
			condition{kind: "Admitted", holds: true},
			condition{kind: "DeploymentAvailable", holds: short == nil},
			condition{kind: "DeploymentReplicasMinAvailable", holds: short == nil},
			condition{kind: "DeploymentReplicasAllAvailable", holds: have >= want},
			condition{kind: "DeploymentRollingOut", holds: !rolledOut(router)})
	})
	if err != nil || ic.Name != "default" {
		return err // The ClusterOperator says nothing of a shard's health.
	}
	return e.report(ctx, "ingress", summary...)
}
