package gitops_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/infranodes/oc-infra/internal/plan"
)

func TestAutoscaledPool(t *testing.T) {
	_, out := render(t, sample(t), spec(t, layouts["autoscaled"]))
	for part, want := range map[string]int{
		"\nkind: MachineAutoscaler\n": 3, "- .spec.replicas": 3, "- machineautoscalers": 3, "- create": 3,
		"capacity.cluster-autoscaler.kubernetes.io/memory: 32Gi": 1,
	} {
		if got := strings.Count(text(out), part); got != want {
			t.Errorf("the files have %q %d times, want %d", part, got, want)
		}
	}

	synced := merge(t, sample(t), build(t, out)...)
	scaled := patched(t, synced, fmt.Sprintf("%s, metadata: {namespace: openshift-machine-api, name: %s}, spec: {replicas: 2}", aSet, infraSet))
	if _, again := render(t, scaled, nil); text(again) != text(out) {
		t.Errorf("the autoscaler's work changes the files (-before +after):\n%s", cmp.Diff(text(out), text(again)))
	}

	_, raised := render(t, synced, spec(t, "pools: [{machines: {autoscale: {min: 6, max: 6}}}]"))
	if raised.BeforeSync == nil || !slices.ContainsFunc(raised.BeforeSync.Steps, func(step plan.Step) bool { return step.Object.Name == infraSet }) {
		t.Errorf("got the first run %+v, want it to raise the replicas that Argo CD ignores", raised.BeforeSync)
	}
}
