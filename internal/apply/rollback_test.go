package apply

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

func TestAnInvertedPatchTouchesOnlyWhatThePatchChanged(t *testing.T) {
	now := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a", ResourceVersion: "9"}}
	now.SetGroupVersionKind(cluster.Nodes.GroupVersionKind)
	steps, err := invertPatches([]plan.Step{{
		Action: plan.Patch, Object: cluster.RefOf(now), ResourceVersion: "1",
		Before: object(t, `{"metadata": {"labels": {"pool": "old", "team": "x"}}}`),
		After:  object(t, `{"metadata": {"labels": {"pool": "new", "team": "x"}, "annotations": {"undo": "1"}}}`),
	}}, cluster.New(cluster.Origin{}, now))
	if err != nil || len(steps) != 1 {
		t.Fatal(steps, err)
	}
	// Someone may have added an annotation since, and a Snapshot does not hold them all.
	want := object(t, `{"metadata": {"resourceVersion": "9", "labels": {"pool": "old"}, "annotations": {"undo": null}}}`)
	if diff := cmp.Diff(want, withResourceVersion(steps[0].Body, steps[0].ResourceVersion)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheFailureSaysHowFarTheRollbackCame(t *testing.T) {
	cause := (&runrecord.Failure{Reason: runrecord.Stalled, Cause: "a pod cannot be scheduled"}).SetPhase(routerPhase)
	interrupted := &runrecord.Failure{Reason: runrecord.Interrupted, Cause: "the run was interrupted"}
	for state, outcome := range map[runState]string{
		stateRolledBack:  "router/default has its previous placement again, and all its pods are Ready",
		stateRecovering:  "router/default has its previous placement again, but the run was interrupted",
		stateRollingBack: "router/default could not be rolled back (the run was interrupted); run `oc infra revert --only router/default`",
	} {
		want := *cause
		want.Rollback = outcome
		if diff := cmp.Diff(&want, rollback{phase: routerPhase, cause: cause}.finalFailure(state, interrupted)); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}
