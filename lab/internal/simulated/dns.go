package simulated

import (
	"context"
	"errors"
	"slices"

	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// DNS manages the dns-default DaemonSet.
const DNS Name = "dns"

var dnsLabels = map[string]string{"dns.operator.openshift.io/daemonset-dns": "default"}

// dnsOperator simulates cluster-dns-operator.
type dnsOperator struct{ *env }

func newDNSOperator(e *env) *operator {
	op := dnsOperator{e}
	return &operator{name: DNS, watches: []client.Object{&operatorv1.DNS{}, &appsv1.DaemonSet{}, &corev1.Node{}}, sync: op.syncDNS}
}

func (op dnsOperator) syncDNS(ctx context.Context, _ *delays) error {
	var config operatorv1.DNS
	if err := op.Get(ctx, client.ObjectKey{Name: "default"}, &config); err != nil ||
		config.Spec.ManagementState == operatorv1.Unmanaged {
		return client.IgnoreNotFound(err)
	}
	daemonSet := newDNSDaemonSet()
	var nodes corev1.NodeList
	var pods corev1.PodList
	err := errors.Join(op.List(ctx, &nodes, client.UnsafeDisableDeepCopy),
		op.List(ctx, &pods, client.InNamespace(daemonSet.Namespace), client.MatchingLabels(dnsLabels), client.UnsafeDisableDeepCopy))
	if err != nil {
		return err
	}
	var placementIgnored bool
	if err := op.ensure(ctx, daemonSet, func() {
		placementIgnored = op.configureDNS(daemonSet, config.Spec.NodePlacement, nodes.Items, len(pods.Items) > 0)
	}); err != nil {
		return err
	}
	status := daemonSet.Status
	conditions := []condition{
		{kind: "Available", isTrue: status.NumberAvailable > 0},
		{kind: "Progressing", isTrue: placementIgnored || status.ObservedGeneration < daemonSet.Generation || status.NumberUnavailable > 0 ||
			status.UpdatedNumberScheduled < status.DesiredNumberScheduled},
	}
	return errors.Join(op.report(ctx, "dns", conditions...),
		op.editStatus(ctx, &config, func() { setConditions(&config.Status.Conditions, conditions...) }))
}

// newDNSDaemonSet returns the DaemonSet to create if the dump has none.
func newDNSDaemonSet() *appsv1.DaemonSet {
	return &appsv1.DaemonSet{
		ObjectMeta: objectMeta("openshift-dns", "dns-default"),
		Spec: appsv1.DaemonSetSpec{
			Selector: selectorFor(dnsLabels), Template: podTemplate("dns", dnsLabels, "60m", "110Mi"),
			UpdateStrategy: appsv1.DaemonSetUpdateStrategy{
				Type:          appsv1.RollingUpdateDaemonSetStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxSurge: new(intstr.Parse("10%")), MaxUnavailable: new(intstr.Parse("0"))},
			},
		},
	}
}

// configureDNS sets the DaemonSet's placement. Like the real operator, it ignores a placement that fits no node if the
// DaemonSet already has pods.
func (op dnsOperator) configureDNS(
	daemonSet *appsv1.DaemonSet, config operatorv1.DNSNodePlacement, nodes []corev1.Node, hasPods bool,
) (placementIgnored bool) {
	var user placement
	if len(config.NodeSelector) > 0 {
		user.selector = config.NodeSelector
	}
	if len(config.Tolerations) > 0 {
		user.tolerations = config.Tolerations
	}
	defaults := placement{selector: linuxSelector, tolerations: []corev1.Toleration{{Key: masterRole, Operator: corev1.TolerationOpExists}}}
	if !op.atLeast(8) {
		defaults.tolerations[0].Key = "" // Before 4.8, DNS tolerates every taint.
	}
	wanted := daemonSet.Spec.Template.Spec
	op.place(daemonSet, &wanted, user, defaults)
	isNew := daemonSet.UID == ""
	fits := func(node corev1.Node) bool { return op.dnsFits(&wanted, &node) }
	if isNew || !hasPods || slices.ContainsFunc(nodes, fits) {
		daemonSet.Spec.Template.Spec = wanted
	}
	return !equality.Semantic.DeepEqual(daemonSet.Spec.Template.Spec, wanted)
}

// dnsFits reports whether the DNS operator thinks that a pod can run on a node. It counts taints of every effect. Before
// 4.23 it is enough that one of the node's taints is tolerated.
func (op dnsOperator) dnsFits(spec *corev1.PodSpec, node *corev1.Node) bool {
	tolerated := 0
	for _, taint := range node.Spec.Taints {
		if corehelpers.TolerationsTolerateTaint(klog.Logger{}, spec.Tolerations, &taint, false) {
			tolerated++
		}
	}
	return !node.Spec.Unschedulable && labels.SelectorFromSet(spec.NodeSelector).Matches(labels.Set(node.Labels)) &&
		(tolerated == len(node.Spec.Taints) || tolerated > 0 && !op.atLeast(23))
}
