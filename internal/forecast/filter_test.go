package forecast_test

import (
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

func TestTaints(t *testing.T) {
	master := node("a0", labelled(cluster.MasterRole+"="), tainted(cluster.MasterRole, corev1.TaintEffectNoSchedule))
	notReady := func(n *corev1.Node) {
		n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
	}
	const untolerated = "Taint: the workload does not tolerate the taint node-role.kubernetes.io/infra=reserved:NoSchedule on a1 => add a toleration, or add a node without the taint"
	runRolls(t, []rollCase{
		{name: "tolerated", have: objects{node("a1", infra), node("a2")}, roll: deployment("web", 1, onInfra), want: lines("web 1/1 a1")},
		{
			name: "a toleration that names no value", have: objects{node("a1", infra)},
			roll: deployment("web", 1, tolerating(corev1.Toleration{Key: cluster.InfraRole})), want: lines("web 0/1", strings.Replace(untolerated, " =>", ` (it has a toleration for that key, but with no value, where the taint has "reserved") =>`, 1)),
		},
		{name: "the control plane's taint is not reported", have: objects{master, node("a1", infra)}, roll: deployment("web", 1), want: lines("web 0/1", untolerated)},
		{
			name: "only one of two effects is tolerated", have: objects{node("a1", tainted("x", corev1.TaintEffectNoSchedule), tainted("x", corev1.TaintEffectNoExecute))},
			roll: deployment("web", 1, tolerating(corev1.Toleration{Key: "x", Value: "reserved", Effect: corev1.TaintEffectNoSchedule})),
			want: lines("web 0/1", "Taint: the workload does not tolerate the taint x=reserved:NoExecute on a1 (it has a toleration for that key, but the effect differs: NoSchedule, where the taint has NoExecute) => add a toleration, or add a node without the taint"),
		},
		{name: "PreferNoSchedule rejects no node", have: objects{node("a1", tainted("x", corev1.TaintEffectPreferNoSchedule))}, roll: deployment("web", 1), want: lines("web 1/1 a1")},
		{
			name: "cordoned", have: objects{node("a1", cordoned), node("a2", cordoned)}, roll: deployment("web", 1),
			want: lines("web 0/1", "Unavailable: a1 and a2 are cordoned => uncordon the nodes"),
		},
		{
			name: "not Ready", have: objects{node("a1", notReady)}, roll: deployment("web", 1),
			want: lines("web 0/1", "Unavailable: a1 is not Ready => repair or replace the node"),
		},
		{
			name: "the namespace's default tolerations apply", roll: deployment("web", 1), want: lines("web 1/1 a1"),
			have: objects{node("a1", infra), annotatedNamespace(cluster.DefaultTolerationsAnnotation, `[{"operator": "Exists"}]`)},
		},
		{
			name: "the namespace's default tolerations are malformed", have: objects{node("a1"), annotatedNamespace(cluster.DefaultTolerationsAnnotation, "infra")}, roll: deployment("web", 1),
			want: lines("web 0/1", "Admission: admission refuses the pods: the annotation scheduler.alpha.kubernetes.io/defaultTolerations of namespace shop is malformed => write the annotation as a JSON array of tolerations"),
		},
		{
			name: "the namespace does not allow the toleration", roll: deployment("web", 1, onInfra),
			have: objects{node("a1", infra), annotatedNamespace(cluster.TolerationsAllowedAnnotation, `[{"operator": "Exists", "effect": "NoExecute"}]`)},
			want: lines("web 0/1", `Admission: admission refuses the pods: namespace shop does not allow them to tolerate "node-role.kubernetes.io/infra" => add the tolerations to the namespace's annotation scheduler.alpha.kubernetes.io/tolerationsWhitelist`),
		},
	})
}

// Admission is stricter than the scheduler, to which a missing operator means Equal.
func TestAllowedTolerationWithoutOperator(t *testing.T) {
	have := objects{node("a1"), annotatedNamespace(cluster.TolerationsAllowedAnnotation, `[{"operator": "Exists", "effect": "NoExecute"}, {"key": "x", "value": "y"}]`)}
	with := func(operator corev1.TolerationOperator, effect corev1.TaintEffect) cluster.Object {
		return deployment("web", 1, tolerating(corev1.Toleration{Key: "x", Value: "y", Operator: operator, Effect: effect}))
	}
	runRolls(t, []rollCase{
		{name: "an exact copy", have: have, roll: with("", ""), want: lines("web 1/1 a1")},
		{name: "narrower, with Equal", have: have, roll: with(corev1.TolerationOpEqual, corev1.TaintEffectNoSchedule), want: lines("web 1/1 a1")},
		{
			name: "narrower, without it", have: have, roll: with("", corev1.TaintEffectNoSchedule),
			want: lines("web 0/1", `Admission: admission refuses the pods: namespace shop does not allow them to tolerate "x" => add the tolerations to the namespace's annotation scheduler.alpha.kubernetes.io/tolerationsWhitelist`),
		},
	})
}

func TestSelectors(t *testing.T) {
	with := func(more ...cluster.Object) objects {
		return append(objects{node("a1", infra), node("a2", labelled("role=app"))}, more...)
	}
	clusterDefault := withName(cluster.Schedulers, "cluster", &configv1.Scheduler{Spec: configv1.SchedulerSpec{DefaultNodeSelector: "role=app"}})
	const exempt = " => exempt the namespace: oc annotate namespace shop openshift.io/node-selector= --overwrite"
	runRolls(t, []rollCase{
		{name: "no nodes", roll: deployment("web", 1), want: lines("web 0/1", "Selector: there are no nodes => add a node")},
		{
			name: "no match", have: with(), roll: deployment("web", 1, selecting("role=db")),
			want: lines("web 0/1", "Selector: no node matches the node selector role=db => label a node to match, or change the selector"),
		},
		{
			name: "node affinity", have: with(),
			roll: deployment("web", 1, onInfra, func(s *corev1.PodSpec) {
				s.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: requiring(zone, "b")}}
			}),
			want: lines("web 0/1", "Selector: no node that matches the node selector also meets the required node affinity => change the affinity, or label a node to meet it"),
		},
		{
			name: "the cluster's default is added", have: with(clusterDefault, annotatedNamespace("other", "")), roll: deployment("web", 1, onInfra),
			want: lines("web 0/1", "Selector: the cluster's default node selector adds role=app to the node selector, and no node matches node-role.kubernetes.io/infra=,role=app"+exempt),
		},
		{
			name: "an empty annotation opts out of the cluster's default", have: with(clusterDefault, annotatedNamespace(cluster.ProjectSelectorAnnotation, "")),
			roll: deployment("web", 1, onInfra), want: lines("web 1/1 a1"),
		},
		{
			name: "the namespace's default replaces the cluster's", have: with(clusterDefault, annotatedNamespace(cluster.ProjectSelectorAnnotation, cluster.InfraRole+"=")),
			roll: deployment("web", 2, toleratingAll), want: lines("web 2/2 a1 a1"),
		},
		{
			name: "the namespace's default conflicts", have: with(annotatedNamespace(cluster.ProjectSelectorAnnotation, "role=db")), roll: deployment("web", 1, selecting("role=app")),
			want: lines("web 0/1", "Admission: admission refuses the pods: their node selector role=app conflicts with role=db, from the annotation openshift.io/node-selector of namespace shop"+exempt),
		},
		{
			name: "an unseen namespace", have: with(clusterDefault), unseen: []cluster.Kind{cluster.Namespaces}, roll: deployment("web", 1, onInfra),
			want: lines("web 1/1 a1", "namespace shop was not seen, so its default node selector and tolerations were not checked"),
		},
	})
}

func TestAffinity(t *testing.T) {
	elsewhere, crossNamespace := pod("db", "a1", antiAffinityTo("web", hostname)), pod("db", "a1", antiAffinityTo("web", hostname))
	elsewhere.Namespace, crossNamespace.Namespace = "other", "other"
	crossNamespace.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].Namespaces = []string{namespace}
	runRolls(t, []rollCase{
		{name: "one pod per node", have: objects{node("a1"), node("a2")}, roll: deployment("web", 2, antiAffinityTo("web", hostname)), want: lines("web 2/2 a1 a2")},
		{
			name: "too few nodes", have: objects{node("a1")}, roll: deployment("web", 3, antiAffinityTo("web", hostname)),
			want: lines("web 1/3 a1", "AntiAffinity: the 3 pods may not share a node, and only 1 node matches => add 2 nodes, or run fewer replicas"),
		},
		{
			name: "too few zones", have: objects{node("a1"), node("a2")}, roll: deployment("web", 2, antiAffinityTo("web", zone)),
			want: lines("web 1/2 a1", "AntiAffinity: the 2 pods may not share a zone, and the selected nodes are in only 1 zone => add a node in another zone"),
		},
		{
			name: "a running pod's anti-affinity applies to the new pod", have: objects{node("a1"), pod("db", "a1", antiAffinityTo("web", hostname))}, roll: deployment("web", 1),
			want: lines("web 0/1", "AntiAffinity: the workload may not share a node with Pod shop/db, which rules out a1 => add a node"),
		},
		{name: "another namespace's pod does not conflict", have: objects{node("a1"), elsewhere}, roll: deployment("web", 1, antiAffinityTo("db", hostname)), want: lines("web 1/1 a1")},
		{
			name: "unless the term selects its namespace", have: objects{node("a1"), elsewhere},
			roll: deployment("web", 1, antiAffinityTo("db", hostname), func(s *corev1.PodSpec) {
				s.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].NamespaceSelector = &metav1.LabelSelector{}
			}),
			want: lines("web 0/1", "AntiAffinity: the workload may not share a node with Pod other/db, which rules out a1 => add a node"),
		},
		{
			name: "or the other pod's term names this namespace", have: objects{node("a1"), crossNamespace}, roll: deployment("web", 1),
			want: lines("web 0/1", "AntiAffinity: the workload may not share a node with Pod other/db, which rules out a1 => add a node"),
		},
		{name: "follows the pod that its affinity selects", have: objects{node("a1"), node("b1"), pod("db", "b1")}, roll: deployment("web", 2, affinityTo("db", zone)), want: lines("web 2/2 b1 b1")},
		{name: "the first replica of a self-affinity may go anywhere", have: objects{node("a1"), node("b1")}, roll: deployment("web", 2, affinityTo("web", zone)), want: lines("web 2/2 a1 a1")},
		{
			name: "the selected pod is on another node", have: objects{node("a1", infra), node("a2"), pod("db", "a2")}, roll: deployment("web", 1, onInfra, affinityTo("db", hostname)),
			want: lines("web 0/1", "Affinity: the workload must share a node with the pods that its pod affinity selects, which rules out a1 => first move the pods that the affinity selects, or change the affinity"),
		},
	})
}

func TestSpread(t *testing.T) {
	oneTainted := objects{node("a1"), node("b1", tainted("x", corev1.TaintEffectNoSchedule))}
	type constraint = corev1.TopologySpreadConstraint
	runRolls(t, []rollCase{
		{name: "even", have: objects{node("a1"), node("b1")}, roll: deployment("web", 4, spreading("web", zone)), want: lines("web 4/4 a1 a1 b1 b1")},
		{
			name: "a tainted zone still counts", have: oneTainted, roll: deployment("web", 2, spreading("web", zone)),
			want: lines("web 1/2 a1",
				"Taint: the workload does not tolerate the taint x=reserved:NoSchedule on b1 => add a toleration, or add a node without the taint",
				"Spread: the pods must spread evenly by zone, and b has the fewest pods but cannot take another => add capacity where the fewest pods run, or relax the topology spread constraint"),
		},
		{
			name: "unless taints are honoured", have: oneTainted, want: lines("web 2/2 a1 a1"),
			roll: deployment("web", 2, spreading("web", zone, func(c *constraint) { c.NodeTaintsPolicy = new(corev1.NodeInclusionPolicyHonor) })),
		},
		{
			name: "ScheduleAnyway rejects no node", have: oneTainted, want: lines("web 2/2 a1 a1"),
			roll: deployment("web", 2, spreading("web", zone, func(c *constraint) { c.WhenUnsatisfiable = corev1.ScheduleAnyway })),
		},
		{
			name: "an unselected zone does not count", have: objects{node("a1", infra), node("b1")},
			roll: deployment("web", 2, onInfra, spreading("web", zone)), want: lines("web 2/2 a1 a1"),
		},
		{
			name: "minDomains", have: objects{node("a1")}, roll: deployment("web", 2, spreading("web", zone, func(c *constraint) { c.MinDomains = new(int32(2)) })),
			want: lines("web 1/2 a1", "Spread: the pods must spread over 2 zones, and have only 1 => add 1 zone, or lower minDomains"),
		},
		{
			name: "nodes lack the key", have: objects{node("a1")}, roll: deployment("web", 1, spreading("web", "rack")),
			want: lines("web 0/1", "Spread: the pods must spread over the node label rack, which a1 lacks => add the label, or remove that topology spread constraint"),
		},
	})
}

func TestHostPorts(t *testing.T) {
	held := objects{node("a1"), pod("proxy", "a1", withHostPort(443, corev1.ProtocolTCP))}
	runRolls(t, []rollCase{
		{
			name: "replicas need a node each", have: objects{node("a1")}, roll: deployment("router", 2, withHostPort(443, "")),
			want: lines("router 1/2 a1", "HostPort: the 2 pods each need host port 443, and only 1 node matches => add 1 node, or run fewer replicas"),
		},
		{
			name: "held by another pod", have: held, roll: deployment("router", 1, withHostPort(443, "")),
			want: lines("router 0/1", "HostPort: host port 443 is taken on a1, by Pod shop/proxy => add a node, or use other ports"),
		},
		{
			name: "held by another pod and by a replica", have: append(objects{node("a2")}, held...), roll: deployment("router", 2, withHostPort(443, "")),
			want: lines("router 1/2 a2", "HostPort: host port 443 is taken on a1 and a2, by Pod shop/proxy and Deployment shop/router => add a node, or use other ports"),
		},
		{name: "another protocol", have: held, roll: deployment("router", 1, withHostPort(443, corev1.ProtocolUDP)), want: lines("router 1/1 a1")},
	})
}

func TestResources(t *testing.T) {
	finished, leaving := pod("job", "a1", requesting("cpu=4")), pod("leaving", "a1", requesting("cpu=4"))
	finished.Status.Phase, leaving.DeletionTimestamp = corev1.PodSucceeded, &metav1.Time{}
	const fix = " => add a node, use larger nodes, or lower the requests"
	runRolls(t, []rollCase{
		{name: "an exact fit", have: objects{node("a1")}, roll: deployment("web", 2, requesting("cpu=2,memory=8Gi")), want: lines("web 2/2 a1 a1")},
		{
			name: "short of two resources", have: objects{node("a1"), pod("db", "a1", requesting("cpu=3500m,memory=15Gi"))}, roll: deployment("web", 1, requesting("cpu=1,memory=2Gi")),
			want: lines("web 0/1", "Resources: a pod needs 1 of cpu, and a1 has only 500m free; a pod needs 2Gi of memory, and a1 has only 1Gi free"+fix),
		},
		{
			name: "a missing request defaults to the limit", have: objects{node("a1"), node("a2")},
			roll: deployment("web", 1, func(s *corev1.PodSpec) { s.Containers[0].Resources.Limits = resources("memory=17Gi") }),
			want: lines("web 0/1", "Resources: a pod needs 17Gi of memory, and a1 and a2 have at most 16Gi free"+fix),
		},
		{
			name: "containers and overhead add up", have: objects{node("a1")},
			roll: deployment("web", 1, requesting("cpu=2"), func(s *corev1.PodSpec) {
				s.Containers, s.Overhead = append(s.Containers, s.Containers[0]), resources("cpu=1")
			}),
			want: lines("web 0/1", "Resources: a pod needs 5 of cpu, and a1 has only 4 free"+fix),
		},
		{
			name: "an init container is not added to the containers", have: objects{node("a1")},
			roll: deployment("web", 1, requesting("cpu=3"), func(s *corev1.PodSpec) { s.InitContainers = s.Containers }), want: lines("web 1/1 a1"),
		},
		{
			name: "an extended resource", have: objects{node("a1")}, roll: deployment("web", 1, requesting("example.com/gpu=1")),
			want: lines("web 0/1", "Resources: a pod needs 1 of example.com/gpu, and a1 has only 0 free"+fix),
		},
		{
			name: "the limit on pods", have: objects{node("a1", sized("pods=1"))}, roll: deployment("web", 2),
			want: lines("web 1/2 a1", "Resources: a1 has reached the limit on pods"+fix),
		},
		{name: "finished and terminating pods use no resources", have: objects{node("a1"), finished, leaving}, roll: deployment("web", 1, requesting("cpu=4")), want: lines("web 1/1 a1")},
		{
			name: "unseen pods", have: objects{node("a1")}, unseen: []cluster.Kind{cluster.Pods}, roll: deployment("web", 1),
			want: lines("web 1/1 a1", "pods that were not seen may already use the nodes' resources: listing pods is forbidden"),
		},
	})
}
