package forecast_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/forecast"
)

func TestEarlierBatchesAreReplayed(t *testing.T) {
	nodes := objects{node("a1"), node("a2")}
	spread := workload(deployment("small", 2, requesting("cpu=2"), spreading("small", hostname)))
	pair := workload(deployment("web", 2, requesting("cpu=2"), antiAffinityTo("web", hostname)))
	afterSpread := func(t *testing.T) *forecast.Simulation {
		sim := forecast.New(snapshot(nodes))
		check(t, sim.Roll(spread), "small 2/2 a1 a2")
		return sim
	}

	t.Run("pods that must spread leave capacity on each node", func(t *testing.T) {
		check(t, afterSpread(t).Roll(pair), "web 2/2 a1 a2")
	})
	t.Run("and leave no node empty", func(t *testing.T) {
		check(t, afterSpread(t).Roll(workload(deployment("large", 1, requesting("cpu=4")))), "large 0/1",
			"Resources: a pod needs 4 of cpu, and a1 and a2 have at most 2 free => add a node, use larger nodes, or lower the requests")
	})
	t.Run("not once a node has changed", func(t *testing.T) {
		sim := afterSpread(t)
		sim.Update(node("a1", labelled("rack=1")))
		check(t, sim.Roll(pair), "web 2/2 a1 a2, uncertain", dependsOnScheduler)
	})
	t.Run("a pod that is evicted later was in the way earlier", func(t *testing.T) {
		tenant := running(deployment("tenant", 1, requesting("cpu=3"), selecting(hostname+"=a1")), "a1")
		sim := forecast.New(snapshot(append(tenant, nodes...)))
		check(t, sim.Roll(workload(deployment("small", 2, requesting("cpu=1")))), "small 2/2 a1 a2")
		// Only one of the small pods can have gone to a1, so the tenant fits on a1 again.
		check(t, sim.Evict(tenant[1].(*corev1.Pod)), "tenant 1/1 a1")
	})
}
