package simulated

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// Monitoring places the platform and user-workload monitoring stacks as their two ConfigMaps say.
const Monitoring Name = "monitoring"

var (
	platformConfigMap     = client.ObjectKey{Namespace: "openshift-monitoring", Name: "cluster-monitoring-config"}
	userWorkloadConfigMap = client.ObjectKey{Namespace: "openshift-user-workload-monitoring", Name: "user-workload-monitoring-config"}
)

// monitoringOperator simulates cluster-monitoring-operator.
type monitoringOperator struct{ *env }

func newMonitoringOperator(e *env) *operator {
	op := monitoringOperator{e}
	return &operator{
		name:     Monitoring,
		watches:  []client.Object{&corev1.ConfigMap{}, &appsv1.Deployment{}, &appsv1.StatefulSet{}},
		sync:     op.syncMonitoring,
		webhooks: op.monitoringWebhooks(),
	}
}

// defaultSpreadSince is the first 4.x release that applies topologySpreadConstraints to most monitoring workloads.
const defaultSpreadSince = 14

// An operand is one workload of a monitoring stack.
type operand struct {
	name     string
	stateful bool
	config   placementConfig
	// spreadSince is the first 4.x release that applies topologySpreadConstraints to this workload. Zero means
	// defaultSpreadSince.
	spreadSince uint
	disabled    bool
	// app, cpu and memory describe the pods of a workload that is created when it is missing. They are empty for the
	// platform stack, whose workloads must come from the dump.
	app, cpu, memory string
}

// operands returns the workloads of both stacks, by namespace.
func (op monitoringOperator) operands(
	platform platformConfig, removed removedConfig, user userWorkloadConfig,
) map[string][]operand {
	return map[string][]operand{
		platformConfigMap.Namespace:     op.platformOperands(platform, removed),
		userWorkloadConfigMap.Namespace: op.userWorkloadOperands(user, platform.EnableUserWorkload),
	}
}

func (op monitoringOperator) platformOperands(c platformConfig, removed removedConfig) []operand {
	off := func(enabled *bool) bool { return enabled != nil && !*enabled }
	webhook := placementConfig{
		NodeSelector: c.PrometheusOperator.NodeSelector, Tolerations: c.PrometheusOperator.Tolerations,
		TopologySpreadConstraints: c.PrometheusOperatorAdmissionWebhook.TopologySpreadConstraints,
	}
	return []operand{
		{name: "prometheus-k8s", stateful: true, config: c.PrometheusK8s.placementConfig, spreadSince: 12},
		{
			name: "alertmanager-main", stateful: true, config: c.AlertmanagerMain.placementConfig, spreadSince: 12,
			disabled: off(c.AlertmanagerMain.Enabled),
		},
		{name: "prometheus-operator", config: c.PrometheusOperator.placementConfig},
		{name: "prometheus-operator-admission-webhook", config: webhook, disabled: !op.atLeast(11)},
		{name: "kube-state-metrics", config: c.KubeStateMetrics.placementConfig},
		{name: "openshift-state-metrics", config: c.OpenShiftStateMetrics},
		{name: "telemeter-client", config: c.TelemeterClient.placementConfig, disabled: off(c.TelemeterClient.Enabled)},
		{name: "thanos-querier", config: c.ThanosQuerier.placementConfig},
		{name: "monitoring-plugin", config: c.MonitoringPlugin, disabled: !op.atLeast(14)},
		{name: "metrics-server", config: c.MetricsServer.placementConfig, disabled: !op.atLeast(15)},
		{name: "prometheus-adapter", config: cmp.Or(c.K8sPrometheusAdapter, &adapterConfig{}).placementConfig, disabled: op.atLeast(16)},
		{name: "grafana", config: removed.Grafana, disabled: op.atLeast(11)},
	}
}

func (op monitoringOperator) userWorkloadOperands(c userWorkloadConfig, enabled bool) []operand {
	alertmanagerEnabled := enabled && op.atLeast(11) && c.Alertmanager.Enabled != nil && *c.Alertmanager.Enabled
	return []operand{
		{
			name: "prometheus-operator", config: c.PrometheusOperator.placementConfig, disabled: !enabled,
			app: "prometheus-operator", cpu: "2m", memory: "27Mi",
		},
		{
			name: "prometheus-user-workload", stateful: true, config: c.Prometheus.placementConfig, disabled: !enabled,
			app: "prometheus", cpu: "10m", memory: "77Mi",
		},
		{
			name: "thanos-ruler-user-workload", stateful: true, config: c.ThanosRuler.placementConfig, spreadSince: 12, disabled: !enabled,
			app: "thanos-ruler", cpu: "3m", memory: "48Mi",
		},
		{
			name: "alertmanager-user-workload", stateful: true, config: c.Alertmanager.placementConfig, disabled: !alertmanagerEnabled,
			app: "alertmanager", cpu: "8m", memory: "105Mi",
		},
	}
}

// readConfigMap returns a monitoring ConfigMap, or one with an empty config.yaml if it does not exist.
func (op monitoringOperator) readConfigMap(ctx context.Context, key client.ObjectKey) (*corev1.ConfigMap, error) {
	configMap := &corev1.ConfigMap{ObjectMeta: objectMeta(key.Namespace, key.Name), Data: map[string]string{"config.yaml": ""}}
	return configMap, client.IgnoreNotFound(op.Get(ctx, key, configMap))
}

func (op monitoringOperator) syncMonitoring(ctx context.Context, _ *delays) error {
	if err := op.Get(ctx, client.ObjectKey{Name: platformConfigMap.Namespace}, &corev1.Namespace{}); err != nil {
		return client.IgnoreNotFound(err)
	}
	configMap, err := op.readConfigMap(ctx, platformConfigMap)
	if err != nil {
		return err
	}
	platform, problems := parseMonitoring[platformConfig](op.env, configMap)
	var removed removedConfig
	if !op.atLeast(11) && problems.invalid == nil {
		problems.invalid = yaml.Unmarshal([]byte(configMap.Data["config.yaml"]), &removed)
	}
	if err := cmp.Or(problems.invalid, problems.unsupported); err != nil {
		return op.reportInvalid(ctx, "InvalidConfiguration", err)
	}
	var user userWorkloadConfig
	if platform.EnableUserWorkload {
		if configMap, err = op.readConfigMap(ctx, userWorkloadConfigMap); err != nil {
			return err
		}
		if err := op.ensure(ctx, configMap, func() {}); err != nil {
			return err
		}
		var userProblems verdict
		user, userProblems = parseMonitoring[userWorkloadConfig](op.env, configMap)
		if userProblems.invalid != nil {
			return op.reportInvalid(ctx, "UserWorkloadInvalidConfiguration", userProblems.invalid)
		}
		problems.blocksUpgrade = errors.Join(problems.blocksUpgrade, userProblems.blocksUpgrade)
		problems.failing = errors.Join(problems.failing, userProblems.failing)
	}
	return op.syncStacks(ctx, problems, op.operands(platform, removed, user))
}

func (op monitoringOperator) reportInvalid(ctx context.Context, reason string, err error) error {
	return op.report(ctx, "monitoring",
		conditionFromError("Degraded", reason, err), condition{kind: "Available", isTrue: false, reason: reason, message: err.Error()})
}

func (op monitoringOperator) syncStacks(ctx context.Context, problems verdict, stacks map[string][]operand) error {
	infra, err := infrastructure(ctx, op)
	if err != nil {
		return err
	}
	updateErr := problems.failing
	progressing := false
	for _, namespace := range []string{platformConfigMap.Namespace, userWorkloadConfigMap.Namespace} {
		for _, o := range stacks[namespace] {
			done, err := op.syncOperand(ctx, namespace, o, infra)
			if apierrors.IsInvalid(err) {
				updateErr = errors.Join(updateErr, fmt.Errorf("updating %s: %w", o.name, err))
			} else if err != nil {
				return err
			}
			progressing = progressing || !done
		}
	}
	upgradeable := conditionFromError("Upgradeable", "InvalidConfiguration", problems.blocksUpgrade)
	upgradeable.isTrue = problems.blocksUpgrade == nil
	return op.report(ctx, "monitoring", upgradeable, conditionFromError("Degraded", "UpdatingFailed", updateErr),
		condition{kind: "Available", isTrue: true}, condition{kind: "Progressing", isTrue: progressing})
}

// syncOperand creates, updates or deletes a workload, and reports whether it has finished rolling out.
func (op monitoringOperator) syncOperand(
	ctx context.Context, namespace string, o operand, infra configv1.InfrastructureStatus,
) (bool, error) {
	workload, template := o.workload(namespace, infra.InfrastructureTopology == configv1.SingleReplicaTopologyMode)
	if o.disabled {
		return true, op.remove(ctx, workload)
	}
	err := op.Get(ctx, client.ObjectKeyFromObject(workload), workload)
	missing := apierrors.IsNotFound(err)
	if missing && o.app == "" {
		return true, nil
	}
	err = op.ensure(ctx, workload, func() { op.placeOperand(o, workload, &template.Spec, infra) })
	set, ok := workload.(*appsv1.StatefulSet)
	if !ok {
		return rolledOut(workload.(*appsv1.Deployment)), err
	}
	if err == nil && missing && *set.Spec.Replicas > 1 {
		err = op.ensureDisruptionBudget(ctx,
			set, policyv1.PodDisruptionBudgetSpec{Selector: set.Spec.Selector, MinAvailable: new(intstr.FromInt32(1))})
	}
	want := *set.Spec.Replicas
	return set.Status.ObservedGeneration >= set.Generation && set.Status.UpdatedReplicas == want &&
		set.Status.ReadyReplicas == want, err
}

// ignoresEmptySelector lists the workloads that keep their default node selector when the config gives an empty one. The
// other workloads then have no selector.
var ignoresEmptySelector = []string{
	"prometheus-operator", "prometheus-operator-admission-webhook", "telemeter-client", "metrics-server",
}

// placeOperand gives a pod spec the configured placement, or the default. An empty toleration list counts as unset.
func (op monitoringOperator) placeOperand(
	o operand, workload client.Object, spec *corev1.PodSpec, infra configv1.InfrastructureStatus,
) {
	defaults := placement{selector: linuxSelector}
	switch {
	case o.name == "prometheus-operator-admission-webhook", o.name == "thanos-ruler-user-workload":
		defaults.selector = nil
	case o.name == "metrics-server" && op.atLeast(22):
		defaults.tolerations = []corev1.Toleration{{Key: masterRole, Effect: corev1.TaintEffectNoSchedule}}
	case o.name == "prometheus-operator" && infra.ControlPlaneTopology == configv1.ExternalTopologyMode:
		defaults.tolerations = []corev1.Toleration{masterToleration}
	case o.name == "prometheus-operator":
		defaults = placement{selector: linuxWithRole(masterRole), tolerations: []corev1.Toleration{masterToleration}}
	}
	user := placement{selector: o.config.NodeSelector, tolerations: o.config.Tolerations}
	if len(user.selector) == 0 && slices.Contains(ignoresEmptySelector, o.name) {
		user.selector = nil
	}
	if len(user.tolerations) == 0 {
		user.tolerations = nil
	}
	op.place(workload, spec, user, defaults)
	if op.atLeast(cmp.Or(o.spreadSince, defaultSpreadSince)) {
		spec.TopologySpreadConstraints = o.config.TopologySpreadConstraints
	}
}

// workload returns the operand as it would be created, and a pointer to its template.
func (o operand) workload(namespace string, singleReplica bool) (client.Object, *corev1.PodTemplateSpec) {
	labels := map[string]string{"app.kubernetes.io/name": o.app, "app.kubernetes.io/part-of": "openshift-monitoring"}
	template := podTemplate(o.app, labels, cmp.Or(o.cpu, "0"), cmp.Or(o.memory, "0"))
	if !o.stateful {
		d := &appsv1.Deployment{
			ObjectMeta: objectMeta(namespace, o.name),
			Spec:       appsv1.DeploymentSpec{Replicas: new(int32(1)), Selector: selectorFor(labels), Template: template},
		}
		return d, &d.Spec.Template
	}
	set := &appsv1.StatefulSet{ObjectMeta: objectMeta(namespace, o.name), Spec: appsv1.StatefulSetSpec{
		Replicas: new(int32(1)), Selector: selectorFor(labels), Template: template, PodManagementPolicy: appsv1.ParallelPodManagement,
	}}
	if !singleReplica {
		set.Spec.Replicas = new(int32(2))
		set.Spec.Template.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: onePerNode(selectorFor(labels), namespace)}
	}
	return set, &set.Spec.Template
}

// monitoringWebhooks refuse, from 4.18, a ConfigMap that the operator could not parse.
func (op monitoringOperator) monitoringWebhooks() []webhook {
	if !op.atLeast(18) {
		return nil
	}
	return []webhook{validating("monitoringconfigmaps.openshift.io", corev1.SchemeGroupVersion.WithResource("configmaps"),
		func(configMap *corev1.ConfigMap) error {
			if configMap.Labels["monitoringconfigmaps.openshift.io/skip-validate-webhook"] == "true" {
				return nil
			}
			var v verdict
			switch client.ObjectKeyFromObject(configMap) {
			case platformConfigMap:
				_, v = parseMonitoring[platformConfig](op.env, configMap)
			case userWorkloadConfigMap:
				_, v = parseMonitoring[userWorkloadConfig](op.env, configMap)
			}
			return v.invalid
		})}
}
