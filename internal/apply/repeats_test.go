package apply

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
)

func object(t *testing.T, text string) map[string]any {
	t.Helper()
	var o map[string]any
	if err := json.Unmarshal([]byte(text), &o); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestOnlyTheSameWriteInARowCountsAsUndone(t *testing.T) {
	scale := func(replicas int) plan.Step {
		return plan.Step{Action: plan.Patch, Object: cluster.MachineSets.Ref("ns", "a"), Body: object(t, fmt.Sprintf(`{"spec": {"replicas": %d}}`, replicas))}
	}
	h := newHistory()
	for range 2 * maxRepeats { // A surge replacement goes up and down.
		h.add(phaseID{}, scale(4), Done, nil)
		h.add(phaseID{}, scale(3), Done, nil)
	}
	for range maxRepeats {
		h.add(phaseID{}, scale(4), Unconfirmed, nil)
		if h.exhausted(phaseID{}, scale(4)) {
			t.Fatal("the write is given up too early")
		}
		h.add(phaseID{}, scale(4), Done, nil)
	}
	if !h.exhausted(phaseID{}, scale(4)) || h.exhausted(phaseID{}, scale(3)) {
		t.Error("want the repeated write given up, and no other")
	}
}

func TestPodsThatKeepComingBack(t *testing.T) {
	evict := func(pod int) plan.Step {
		return plan.Step{Action: plan.Evict, Object: cluster.Pods.Ref("shop", fmt.Sprint("web-", pod)), Workload: cluster.Deployments.Ref("shop", "web")}
	}
	h := newHistory()
	evicted := 0
	for ; evicted < 100; evicted++ {
		phase := &plan.Phase{Steps: []plan.Step{evict(evicted), evict(evicted + 1)}}
		if h.expect(phase); h.exhausted(phaseID{}, phase.Steps[0]) {
			break
		}
		h.add(phaseID{}, phase.Steps[0], Done, nil)
	}
	if evicted != 2*maxRepeats {
		t.Errorf("two pods were evicted %d times, want %d", evicted, 2*maxRepeats)
	}
	next := &plan.Phase{PhaseID: plan.PhaseID{Target: "drain b"}, Steps: []plan.Step{evict(0)}}
	if h.expect(next); h.exhausted(idOf(next), next.Steps[0]) {
		t.Error("the drain of another node is given up before it began")
	}
}

func TestABudgetIsNotAskedAgainAtOnce(t *testing.T) {
	step := plan.Step{Action: plan.Evict, Object: cluster.Pods.Ref("shop", "web")}
	h := newHistory()
	h.add(phaseID{}, step, Refused, budgetError())
	if h.recentRefusal(step, time.Hour) == nil || h.recentRefusal(step, 0) != nil {
		t.Error("want the refusal to stand for the pause, and no longer")
	}
}

func TestBlame(t *testing.T) {
	entry := func(manager, subresource, fields string) metav1.ManagedFieldsEntry {
		return metav1.ManagedFieldsEntry{Manager: manager, Subresource: subresource, FieldsV1: metav1.NewFieldsV1(fields)}
	}
	ours := entry(FieldManager, "", `{"f:spec": {"f:nodeSelector": {}}}`)
	operator := entry("operator", "", `{"f:spec": {".": {}, "f:replicas": {}}}`)
	status := entry("reporter", "status", `{"f:status": {}}`)
	for want, entries := range map[string][]metav1.ManagedFieldsEntry{
		" by the field manager argo":                                        {ours, operator, entry("argo", "", `{"f:spec": {"f:nodeSelector": {"f:role": {}}}}`)},
		" by the field manager atomic":                                      {operator, entry("atomic", "", `{"f:spec": {"f:nodeSelector": {}}}`)},
		"; the object's other field managers are operator":                  {ours, operator, status},
		" by a writer that left no name; the API server's audit log has it": {ours, status},
	} {
		if got := blame(entries, object(t, `{"spec": {"nodeSelector": {"role": "infra"}}}`)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestInverseTouchesOnlyWhatThePatchDid(t *testing.T) {
	now := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a", ResourceVersion: "9"}}
	now.SetGroupVersionKind(cluster.Nodes.GroupVersionKind)
	steps, err := inverse([]plan.Step{{
		Action: plan.Patch, Object: cluster.RefOf(now), ResourceVersion: "1",
		Before: object(t, `{"metadata": {"labels": {"pool": "old", "team": "x"}}}`),
		After:  object(t, `{"metadata": {"labels": {"pool": "new", "team": "x"}, "annotations": {"undo": "1"}}}`),
	}}, cluster.New(cluster.Origin{}, now))
	if err != nil || len(steps) != 1 {
		t.Fatal(steps, err)
	}
	// Someone may have added an annotation since, and a Snapshot does not hold them all.
	want := object(t, `{"metadata": {"resourceVersion": "9", "labels": {"pool": "old"}, "annotations": {"undo": null}}}`)
	if diff := cmp.Diff(want, withVersion(steps[0].Body, steps[0].ResourceVersion)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestIndependent(t *testing.T) {
	steps := []plan.Step{
		{Summary: "first on the node", Action: plan.Patch, Object: cluster.Nodes.Ref("", "a")},
		{Summary: "namespace", Action: plan.Create, Object: cluster.Namespaces.Ref("", "new")},
		{Summary: "in the new namespace", Action: plan.Create, Object: cluster.ConfigMaps.Ref("new", "c")},
		{Summary: "old namespace", Action: plan.Patch, Object: cluster.Namespaces.Ref("", "old")},
		{Summary: "in the old namespace", Action: plan.Create, Object: cluster.ConfigMaps.Ref("old", "c")},
		{Summary: "second on the node", Action: plan.Patch, Object: cluster.Nodes.Ref("", "a")},
	}
	var got []string
	for _, step := range independent(steps) {
		got = append(got, step.Summary)
	}
	if diff := cmp.Diff([]string{"first on the node", "namespace", "old namespace", "in the old namespace"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
