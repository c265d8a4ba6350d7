package planner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/nodepool"
	"github.com/infranodes/oc-infra/internal/source/dump"
)

func hostedSample(t *testing.T) *cluster.Snapshot {
	s, err := dump.Read(t.Context(), []string{"../../examples/hosted"}, append(slices.Clone(kinds), cluster.NodePools))
	must(t, err)
	return s
}

// scales describes each NodePool that oc-infra has created.
func scales(t *testing.T, s *cluster.Snapshot) string {
	all, err := nodepool.List(s)
	must(t, err)
	var texts []string
	for _, np := range slices.DeleteFunc(all, func(np *nodepool.NodePool) bool { return !pool.IsCreated(np) }) {
		text := fmt.Sprint(strings.TrimPrefix(np.Name, "shop-infra-us-east-1"), ":", np.Replicas())
		if np.Spec.AutoScaling != nil {
			text += fmt.Sprint("-", np.Spec.AutoScaling.Max)
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, " ")
}

func TestNodePoolsFollowTheLayout(t *testing.T) {
	t.Parallel()
	// grow adds the node that an autoscaler would add in zone a.
	grow := func(s *cluster.Snapshot) *cluster.Snapshot {
		n := s.NodesWhere(func(n *corev1.Node) bool { return n.Labels[cluster.NodePoolLabel] == "shop-infra-us-east-1a-1" })[0].DeepCopy()
		n.Name, n.Labels[corev1.LabelHostname] = "added", "added"
		return s.With(n)
	}
	const autoscaled = "autoscale: {min: 3, max: 6}"
	for name, tc := range map[string]struct {
		first, then, want string
		grows             bool
		removes           int
	}{
		"one for each node":                {then: "replicas: 4", want: "a-1:1 a-2:1 b-1:1 c-1:1"},
		"named zones":                      {then: "replicas: 2, zones: [us-east-1a, us-east-1c]", want: "a-1:1 c-1:1"},
		"bounds":                           {then: "autoscale: {min: 3, max: 5}", want: "a-1:1-2 b-1:1-2 c-1:1-1"},
		"fewer nodes":                      {first: "replicas: 4", then: "replicas: 3", want: "a-1:1 b-1:1 c-1:1", removes: 1},
		"another size":                     {first: autoscaled, then: autoscaled + ", instanceType: r6i.xlarge", want: "a-2:1-2 b-2:1-2 c-2:1-2", removes: 3},
		"scaling is left alone":            {first: autoscaled, grows: true, then: autoscaled, want: "a-1:1-2 b-1:1-2 c-1:1-2"},
		"a lower max removes no node":      {first: autoscaled, grows: true, then: "autoscale: {min: 3, max: 3}", want: "a-1:1-2 b-1:1-1 c-1:1-1"},
		"the end of scaling removes none":  {first: autoscaled, grows: true, want: "a-1:2 b-1:1 c-1:1"},
		"scaling starts from the replicas": {first: "replicas: 3", then: autoscaled, want: "a-1:1-2 b-1:1-2 c-1:1-2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := hostedSample(t)
			if tc.first != "" {
				s = mustPlan(t, s, bold(t, "pools: [{machines: {"+tc.first+"}}]")).After
			}
			if tc.grows {
				s = grow(s)
			}
			p := mustPlan(t, s, bold(t, "pools: [{machines: {"+tc.then+"}}]"))
			if got := scales(t, p.After); got != tc.want || len(p.Removes) != tc.removes || p.Blocked() {
				t.Errorf("got %s with %d removals and the blockers %v, want %s with %d", got, len(p.Removes), p.Blockers(), tc.want, tc.removes)
			}
			for _, step := range p.Steps() {
				if step.Object.Kind == cluster.NodePools.Kind && !strings.HasPrefix(step.Object.Name, "shop-infra-") {
					t.Errorf("the plan writes to the cluster's own %s", step.Object)
				}
			}
		})
	}
}

func TestBadInputForNodePools(t *testing.T) {
	t.Parallel()
	s := hostedSample(t)
	onAll := func(value string, path ...string) *cluster.Snapshot {
		changed := s
		for _, o := range cluster.OwnNodePools(s) {
			changed = change(changed, cluster.RefOf(o), func(u *unstructured.Unstructured) { must(t, unstructured.SetNestedField(u.Object, value, path...)) })
		}
		return changed
	}
	for want, tc := range map[string]struct {
		s        *cluster.Snapshot
		machines string
	}{
		`spec.platform.type "PowerVS"`:          {onAll("PowerVS", "spec", "platform", "type"), ""},
		"spec.clusterName":                      {onAll("another", "spec", "clusterName"), ""},
		"machines.cpus cannot be set":           {s, "cpus: 8"},
		`machines.zones: zone "us-east-1f"`:     {s, "zones: [us-east-1f]"},
		`machines.from: there is no NodePool "`: {s, "from: [shop-us-east-1]"},
	} {
		if _, err := bold(t, "pools: [{machines: {"+tc.machines+"}}]")(tc.s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %s", err, want)
		}
	}
}

func TestACopyOfOurNodePoolIsNotDeleted(t *testing.T) {
	t.Parallel()
	s := mustPlan(t, hostedSample(t), bold(t, "")).After
	copied := as[cluster.Object](s.Get(cluster.NodePools.Ref("clusters", "shop-infra-us-east-1a-1")).DeepCopyObject())
	copied.SetName("shop-infra-us-east-1a-7")
	var deleted []string
	for _, step := range mustPlan(t, s.With(copied), revertAll).Steps() {
		if step.Action == plan.Delete && step.Object.Kind == cluster.NodePools.Kind {
			deleted = append(deleted, step.Object.Name)
		}
	}
	if len(deleted) != 3 || slices.Contains(deleted, copied.GetName()) {
		t.Errorf("the revert deletes %v, want the three NodePools that oc-infra created", deleted)
	}
}
