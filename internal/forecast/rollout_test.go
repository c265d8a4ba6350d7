package forecast_test

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/forecast"
)

const dependsOnScheduler = "whether all pods fit depends on which nodes the scheduler picks, and in what order pods start"

func TestRollouts(t *testing.T) {
	apart := antiAffinityTo("web", hostname)
	nodes := objects{node("a1"), node("a2")}
	full := slices.Concat(nodes, running(deployment("web", 2, apart), "a1", "a2"))
	changed := func(strategy appsv1.DeploymentStrategy) *appsv1.Deployment {
		d := deployment("web", 2, apart, toleratingAll)
		d.Spec.Strategy = strategy
		return d
	}
	// A router's anti-affinity selects its own revision, and the ingress operator changes that label with the template.
	router := func(options ...podOption) *appsv1.Deployment {
		const revision = "ingresscontroller.operator.openshift.io/hash"
		d := deployment("web", 2, append(options, apart)...)
		d.Spec.Template.Labels[revision] = "1"
		d.Spec.Template.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].LabelSelector.MatchLabels[revision] = "1"
		return d
	}
	partitioned := statefulSet(2, selecting(hostname+"=a2"))
	partitioned.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(1))}
	runRolls(t, []rollCase{
		{
			name: "an unchanged template leaves pods where they are, even on a cordoned node", roll: deployment("web", 3),
			have: append(running(deployment("web", 3), "a1", "a1"), node("a1", cordoned), node("a2")), want: lines("web 3/3 a1 a1 a2"),
		},
		{
			name: "a surge with no spare node stalls", have: full, roll: changed(appsv1.DeploymentStrategy{}),
			want: lines("web 0/2", "AntiAffinity: the rollout stalls, because no more old pods may stop until a new pod runs: the 2 pods may not share a node, which rules out a1 and a2 => add a node"),
		},
		{
			name: "maxUnavailable frees a node", have: full, want: lines("web 2/2 a1 a2"),
			roll: changed(appsv1.DeploymentStrategy{RollingUpdate: &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt32(1))}}),
		},
		{name: "Recreate frees all nodes", have: full, roll: changed(appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}), want: lines("web 2/2 a1 a2")},
		{name: "a router may join its old revision", have: slices.Concat(nodes, running(router(), "a1", "a2")), roll: router(toleratingAll), want: lines("web 2/2 a1 a2")},
		{
			name: "a StatefulSet's pod stops before its replacement starts", roll: statefulSet(2, requesting("cpu=4"), toleratingAll),
			have: slices.Concat(nodes, running(statefulSet(2, requesting("cpu=4")), "a1", "a2")), want: lines("db 2/2 a1 a2"),
		},
		{
			name: "a partition holds pods back", have: slices.Concat(nodes, running(statefulSet(2), "a1", "a1")), roll: partitioned,
			want: lines("db 2/2 a1 a2", "the StatefulSet's update partition leaves pod db-0 on its current node"),
		},
		{
			name: "another scheduler", have: nodes, roll: deployment("web", 1, func(s *corev1.PodSpec) { s.SchedulerName = "batch" }),
			want: lines("web 1/1 a1", "the workload uses the scheduler batch, which was assumed to follow the default scheduler's rules"),
		},
		{name: "scaled to zero", have: full, roll: deployment("web", 0), want: lines("web 0/0")},
		{
			name: "a DaemonSet gains a toleration", have: objects{node("a1", infra), node("a2"), daemonSet("agent")},
			roll: daemonSet("agent", toleratingAll), want: lines("agent 2/2 a1 a2"),
		},
		{
			name: "a DaemonSet finds a node full", have: objects{node("a1"), node("a2"), pod("db", "a2", requesting("cpu=4"))}, roll: daemonSet("agent", requesting("cpu=100m")),
			want: lines("agent 1/2 a1", "Resources: a pod needs 100m of cpu, and a2 has only 0 free => add a node, use larger nodes, or lower the requests"),
		},
	})
}

func TestCronJobReleasesItsResources(t *testing.T) {
	pruner := withName(cluster.CronJobs, "pruner", &batchv1.CronJob{})
	pruner.Spec.JobTemplate.Spec.Template = template("pruner", []podOption{requesting("cpu=4")})
	sim := forecast.New(snapshot(objects{node("a1")}))
	check(t, sim.Roll(workload(pruner)), "pruner 1/1 a1")
	check(t, sim.Roll(workload(deployment("web", 1, requesting("cpu=4")))), "web 1/1 a1")
}

func TestUncertainty(t *testing.T) {
	s := snapshot(objects{node("a1"), node("a2")})
	small, large := workload(deployment("small", 2, requesting("cpu=2"))), workload(deployment("large", 1, requesting("cpu=4")))

	t.Run("small pods may fragment the capacity that a large one needs", func(t *testing.T) {
		check(t, forecast.New(s).Roll(small, large), "small 2/2 a2 a2", "large 1/1 a1, uncertain", dependsOnScheduler)
	})
	t.Run("also when they were placed by an earlier call", func(t *testing.T) {
		sim := forecast.New(s)
		check(t, sim.Roll(small), "small 2/2 a1 a2")
		check(t, sim.Roll(large), "large 1/1 a2, uncertain", dependsOnScheduler)
	})
	t.Run("two that need the same node cannot both have it", func(t *testing.T) {
		check(t, forecast.New(snapshot(objects{node("a1")})).Roll(small, large),
			"small 2/2 a1 a1, uncertain", dependsOnScheduler,
			"large 0/1", "Resources: a pod needs 4 of cpu, and a1 has only 0 free => add a node, use larger nodes, or lower the requests",
			"the pods compete with other pods for the same nodes, so one of the other pods may stay Pending instead")
	})
	t.Run("the outcome is certain if the large pod goes first", func(t *testing.T) {
		sim := forecast.New(s)
		check(t, sim.Roll(large), "large 1/1 a1")
		check(t, sim.Roll(small), "small 2/2 a2 a2")
	})
}

func TestEvict(t *testing.T) {
	nodes := objects{node("a1", infra), node("a2")}
	static := pod("etcd", "a1")
	static.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: ""}
	// A LimitRange gave this pod a request that its template lacks.
	defaulted := running(deployment("web", 1), "a1")
	requesting("cpu=5")(&defaulted[1].(*corev1.Pod).Spec)
	for _, c := range []struct {
		name string
		have objects
		want []string
	}{
		{"replacements go to a worker", running(deployment("web", 3), "a1", "a1", "a2"), lines("web 2/2 a2 a2")},
		{"a pod that tolerates the taint comes back", running(deployment("web", 1, onInfra), "a1"), lines("web 1/1 a1")},
		{"a pod is the template if its owner was not seen", objects{ownedBy(cluster.Jobs, "batch", pod("batch-x", "a1"))}, lines("batch 1/1 a2")},
		{"a DaemonSet pod returns to its node", objects{daemonSet("agent", toleratingAll), ownedBy(cluster.DaemonSets, "agent", pod("agent-x", "a1"))}, lines("agent 1/1 a1")},
		{"bare and static pods get no replacement", objects{pod("bare", "a1"), static}, nil},
		{"requests from admission count", defaulted, lines("web 0/1",
			"Resources: a pod needs 5 of cpu, and a2 has only 4 free => add a node, use larger nodes, or lower the requests")},
		{"a local volume holds its pod", append(volumes(hostname, "a1"), running(database(1), "a1")...), lines("db 0/1",
			"Taint: the workload does not tolerate the taint node-role.kubernetes.io/infra=reserved:NoSchedule on a1; a volume ties db-0 to node a1 => add a toleration, or add a node without the taint")},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := snapshot(slices.Concat(nodes, c.have))
			check(t, forecast.New(s).Evict(s.PodsOn("a1")...), c.want...)
		})
	}
}
