package planner_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/sampletest"
)

func TestVolumesThatTieMonitoringToOtherZones(t *testing.T) {
	t.Parallel()
	prometheus := cluster.StatefulSets.Ref("openshift-monitoring", "prometheus-k8s")
	layout := func(zones, volumes string) planFunc {
		return making(planner.Options{Layout: spec(t, "pools: [{machines: {zones: ["+zones+"]}}], components: {monitoring: {volumes: "+volumes+"}}")})
	}
	deleted := func(p *plan.Plan) (names []string) {
		for _, step := range lists.Filter(p.Steps(), func(step plan.Step) bool { return step.Action == plan.Delete }) {
			if names = append(names, step.Object.Name); step.WaitReason == "" {
				t.Errorf("%s can be deleted while its pod is running", step.Object)
			}
		}
		return names
	}

	t.Run("Block", func(t *testing.T) {
		p := mustPlan(t, sample(t), layout("us-east-1c", "Block"))
		if !slices.ContainsFunc(p.Blockers(), func(f plan.Finding) bool {
			return f.Object == prometheus && strings.Contains(f.Fix.String(), "components.monitoring.volumes")
		}) || len(deleted(p)) > 0 {
			t.Errorf("got the blockers %+v, and deletions of %v", p.Blockers(), deleted(p))
		}
	})
	t.Run("Stay", func(t *testing.T) {
		w := newWorld(t, sample(t))
		w.run(layout("us-east-1c", "Stay"))
		if before, after := sample(t).PodsOf(prometheus), w.s.PodsOf(prometheus); !slices.Equal(phrase.Names(before), phrase.Names(after)) {
			t.Errorf("Prometheus was restarted: %v", phrase.Names(after))
		}
		for _, pod := range w.s.PodsOf(cluster.Deployments.Ref("openshift-monitoring", "thanos-querier")) {
			if !cluster.IsInfra(w.s.Node(pod.Spec.NodeName)) {
				t.Errorf("pod %s did not move", pod.Name)
			}
		}
		w.run(revertAll)
		sameSetup(t, sample(t), w.s)
	})
	t.Run("Recreate", func(t *testing.T) {
		// The sample has replica 0 in zone a, and replica 1 in zone b.
		for zones, want := range map[string]int{"us-east-1c": 4, "us-east-1a, us-east-1b": 0} {
			p := mustPlan(t, sample(t), layout(zones, "Recreate"))
			risks := lists.Map(p.Blockers(), func(f plan.Finding) string { return f.Rule + " " + f.Object.Name })
			claims := lists.Map(deleted(p), func(name string) string { return "monitoring-volume-recreated " + name })
			if len(claims) != want || !sets.New(risks...).Equal(sets.New(claims...)) {
				t.Errorf("in %s: the plan is blocked by %v, and deletes %v", zones, risks, deleted(p))
			}
		}
	})
	t.Run("Recreate, without access to the StorageClasses", func(t *testing.T) {
		p := mustPlan(t, sampletest.WithForbidden(sample(t), cluster.StorageClasses),
			bold(t, "pools: [{machines: {zones: [us-east-1c]}}], components: {monitoring: {volumes: Recreate}}"))
		if !p.Blocked() {
			t.Errorf("the plan is Ready, and deletes %v", deleted(p))
		}
	})
}
