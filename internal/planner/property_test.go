package planner_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/planner"
)

// TestMain fixes the seed and the number of cases. -rapid.seed and -rapid.checks override them.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "25", "rapid.nofailfile": "true", "rapid.shrinktime": "1s"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// A run is stopped anywhere, and either finished or not. Either way, a revert leaves everything as it was.
func TestApplyThenRevert(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, drawCluster(t))
		w.settle()
		before := w.s
		layout := drawLayout(t)
		if mustPlan(t, w.s, bold(t, layout)).Blocked() {
			t.Skip("the layout does not fit the cluster")
		}
		w.runFor(rapid.IntRange(1, 30).Draw(t, "apply is killed after"), bold(t, layout))
		if rapid.Bool().Draw(t, "resumed") {
			w.run(bold(t, layout))
			if steps := mustPlan(t, w.s, making(planner.Options{})).Steps(); len(steps) > 0 {
				t.Fatalf("a plan after apply has steps:\n%s", outline(steps))
			}
		}
		w.runFor(rapid.IntRange(1, 30).Draw(t, "revert is killed after"), revertAll)
		w.run(revertAll)
		sameSetup(t, before, w.s)
	})
}

// drawCluster varies the sample by what people do to clusters by hand.
func drawCluster(t *rapid.T) *cluster.Snapshot {
	s := sample(t)
	for _, name := range []string{a1, b1, c1} {
		marks := rapid.SampledFrom([]string{"", "", "role", "role=true", "legacy", "soft taint"}).Draw(t, name)
		s = changeNodes(s, func(n *corev1.Node) {
			switch marks {
			case "role":
				n.Labels[cluster.InfraRole] = ""
			case "role=true":
				n.Labels[cluster.InfraRole] = "true"
			case "legacy":
				n.Labels[cluster.LegacyRole] = "infra"
			case "soft taint":
				n.Spec.Taints = []corev1.Taint{{Key: "maintenance", Effect: corev1.TaintEffectPreferNoSchedule}}
			}
		}, name)
	}
	if rapid.Bool().Draw(t, "router has a placement") {
		s = change(s, defaultRouter, func(u *unstructured.Unstructured) {
			must(t, unstructured.SetNestedField(u.Object, map[string]any{
				"nodeSelector": map[string]any{"matchLabels": map[string]any{cluster.WorkerRole: ""}},
				"tolerations":  []any{map[string]any{"key": "other", "operator": "Exists"}},
			}, "spec", "nodePlacement"))
		})
	}
	config := rapid.SampledFrom([]string{
		"as it is", "absent", "", "# nothing yet\n", "prometheusK8s: null\n", "alertmanagerMain: {}\nprometheusK8s: {retention: 3d} # short\n",
		"prometheusK8s:\n  nodeSelector:\n    # Linux only\n    kubernetes.io/os: linux\n  retention: 3d\n",
	}).Draw(t, "monitoring config")
	switch config {
	case "as it is":
		return s
	case "absent":
		return s.Without(monitoringConfig)
	}
	return change(s, monitoringConfig, func(c *corev1.ConfigMap) { c.Data["config.yaml"] = config })
}

func drawLayout(t *rapid.T) string {
	fields := []string{rapid.SampledFrom([]string{
		"name: infra", "machines: {}", "machines: {replicas: 4, healthCheck: true}", threeNodes,
		"machineSets: [shop-7kq2m-worker-us-east-1a, shop-7kq2m-worker-us-east-1b]",
	}).Draw(t, "nodes")}
	isolation := rapid.SampledFrom([]string{"Taint", "Taint", "NodeSelector", "None"}).Draw(t, "isolation")
	if isolation == "Taint" {
		fields = append(fields, rapid.SampledFrom([]string{
			"taints: []", "taints: [{key: dedicated, effect: NoExecute}]",
			"taints: [{key: node-role.kubernetes.io/infra, effect: NoSchedule}, {key: node-role.kubernetes.io/infra, effect: NoExecute}]",
		}).Draw(t, "taints"))
	}
	fields = append(fields, rapid.SampledFrom([]string{"workerRole: Keep", "machineConfigPool: true", "workerRole: Remove", "labels: {tier: gold}"}).Draw(t, "extra"))
	return fmt.Sprintf("pools: [{%s}], isolation: %s", strings.Join(fields, ", "), isolation)
}
