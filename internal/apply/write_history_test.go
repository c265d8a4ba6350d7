package apply

import (
	"context"
	"fmt"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/infranodes/oc-infra/api/v1alpha1"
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

func TestConflictingManagers(t *testing.T) {
	entry := func(manager, subresource, fields string) metav1.ManagedFieldsEntry {
		return metav1.ManagedFieldsEntry{Manager: manager, Subresource: subresource, FieldsV1: metav1.NewFieldsV1(fields)}
	}
	ours := entry(FieldManager, "", `{"f:spec": {"f:nodeSelector": {}}}`)
	operator := entry("operator", "", `{"f:spec": {".": {}, "f:replicas": {}}}`)
	status := entry("reporter", "status", `{"f:status": {}}`)
	for want, entries := range map[string][]metav1.ManagedFieldsEntry{
		" by the field manager argo":                                 {ours, operator, entry("argo", "", `{"f:spec": {"f:nodeSelector": {"f:role": {}}}}`)},
		" by the field manager atomic":                               {operator, entry("atomic", "", `{"f:spec": {"f:nodeSelector": {}}}`)},
		"; the object's other field managers are operator":           {ours, operator, status},
		" by an unknown writer; the API server's audit log names it": {ours, status},
	} {
		if got := conflictingManagers(entries, object(t, `{"spec": {"nodeSelector": {"role": "infra"}}}`)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func scale(replicas int) plan.Step {
	body := map[string]any{"spec": map[string]any{"replicas": replicas}}
	return plan.Step{Action: plan.Patch, Object: cluster.MachineSets.Ref("ns", "a"), Body: body}
}

func TestOnlyTheSameWriteInARowCountsAsUndone(t *testing.T) {
	limits := newWriteLimits(clocktesting.NewFakeClock(start))
	for range 2 * maxRepeats { // Replacing Machines one by one scales the MachineSet up and down.
		limits.add(nodesPhase, scale(4), nil)
		limits.add(nodesPhase, scale(3), nil)
	}
	for range maxRepeats {
		limits.add(nodesPhase, scale(4), context.DeadlineExceeded)
		if limits.exceeded(nodesPhase, scale(4)) {
			t.Fatal("the write is given up too early")
		}
		limits.add(nodesPhase, scale(4), nil)
	}
	if !limits.exceeded(nodesPhase, scale(4)) || limits.exceeded(nodesPhase, scale(3)) {
		t.Error("want the repeated write given up, and no other")
	}
}

func TestOnlyFrequentRepeatsCountAsUndone(t *testing.T) {
	evict := plan.Step{Action: plan.Evict, Object: cluster.Pods.Ref("a", "db-0")}
	for _, c := range []struct {
		step   plan.Step
		every  time.Duration
		undone bool
	}{{scale(3), 3 * time.Minute, true}, {scale(3), 25 * time.Minute, false}, {evict, time.Minute, false}} {
		clock := clocktesting.NewFakeClock(start)
		history := NewWriteHistory(clock, time.Hour)
		for i := range 6 {
			if got := history.KeepsBeingUndone(nodesPhase, c.step); got != (c.undone && i >= maxRepeats) {
				t.Errorf("%s every %s: after %d writes, got %t", c.step.Action, c.every, i, got)
			}
			history.Add(nodesPhase, c.step)
			clock.Step(c.every)
		}
	}
}

func TestWhichWritesAreRepeats(t *testing.T) {
	withUndoRecord := func(i int, spec string) plan.Step {
		step := scale(0)
		step.Summary = fmt.Sprint("write ", i)
		step.Body = object(t, fmt.Sprintf(`{"metadata": {"annotations": {%q: "%d"}}%s}`, v1alpha1.UndoAnnotation, i, spec))
		return step
	}
	for name, c := range map[string]struct {
		write  func(i int) (plan.PhaseID, plan.Step)
		undone bool
	}{
		"the same change with another undo record and summary": {func(i int) (plan.PhaseID, plan.Step) {
			return nodesPhase, withUndoRecord(i, `, "spec": {"replicas": 3}`)
		}, true},
		"different changes to only the undo record": {func(i int) (plan.PhaseID, plan.Step) {
			return nodesPhase, withUndoRecord(i, "")
		}, false},
		"the same scale-down for different Machines": {func(i int) (plan.PhaseID, plan.Step) {
			return plan.PhaseID{Stage: plan.StageNodes, Target: fmt.Sprint("machine-", i)}, scale(3)
		}, false},
		"two phases that take turns": {func(i int) (plan.PhaseID, plan.Step) {
			return []plan.PhaseID{nodesPhase, routerPhase}[i%2], scale(i % 2)
		}, true},
	} {
		history := NewWriteHistory(clocktesting.NewFakeClock(start), time.Hour)
		for i := range 2 * maxRepeats {
			history.Add(c.write(i))
		}
		if got := history.KeepsBeingUndone(c.write(2 * maxRepeats)); got != c.undone {
			t.Errorf("%s: got %t, want %t", name, got, c.undone)
		}
	}
}

func TestPodsThatKeepComingBack(t *testing.T) {
	evict := func(pod int) plan.Step {
		return plan.Step{
			Action: plan.Evict, Object: cluster.Pods.Ref("shop", fmt.Sprint("web-", pod)), Workload: cluster.Deployments.Ref("shop", "web"),
		}
	}
	limits := newWriteLimits(clocktesting.NewFakeClock(start))
	evicted := 0
	for ; evicted < 100; evicted++ {
		phase := &plan.Phase{Steps: []plan.Step{evict(evicted), evict(evicted + 1)}}
		if limits.allowEvictions(phase); limits.exceeded(phase.PhaseID, phase.Steps[0]) {
			break
		}
		limits.add(phase.PhaseID, phase.Steps[0], nil)
	}
	if evicted != 2*maxRepeats {
		t.Errorf("two pods were evicted %d times, want %d", evicted, 2*maxRepeats)
	}
	next := &plan.Phase{PhaseID: nodesPhase, Steps: []plan.Step{evict(0)}}
	if limits.allowEvictions(next); limits.exceeded(next.PhaseID, next.Steps[0]) {
		t.Error("the drain of another node is given up before it began")
	}
}
