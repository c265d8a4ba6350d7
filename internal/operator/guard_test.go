package operator

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/guard"
	"github.com/infranodes/oc-infra/internal/plan"
)

func TestOnlyOurOwnPolicyIsChangedOrDeleted(t *testing.T) {
	t.Parallel()
	theirs := guard.Kinds()[0].New()
	theirs.SetName(guard.Name)
	s := cluster.New(cluster.Origin{}, theirs)
	if steps, err := guardSteps(s, nil); err != nil || len(steps) > 0 {
		t.Errorf("with no guard wanted, got %v and %v, want nothing", steps, err)
	}
	if steps, err := guardSteps(s, []cluster.Object{theirs}); err == nil {
		t.Errorf("with a guard wanted, got %v, want an error", steps)
	}
	theirs.SetLabels(map[string]string{v1alpha1.CreatedLabel: "true"})
	if steps, err := guardSteps(s, nil); err != nil || len(steps) != 1 || steps[0].Action != plan.Delete {
		t.Errorf("with our label, got %v and %v, want it deleted", steps, err)
	}
}

func TestAPolicyThatCannotBeReadIsNotOverwritten(t *testing.T) {
	t.Parallel()
	kind := guard.Kinds()[0]
	policy := kind.New()
	policy.SetName(guard.Name)
	stepsWith := func(coverage cluster.KindCoverage) ([]plan.Step, error) {
		origin := cluster.Origin{Coverage: map[schema.GroupKind]cluster.KindCoverage{kind.GroupKind(): coverage}}
		return guardSteps(cluster.New(origin), []cluster.Object{policy})
	}
	if steps, err := stepsWith(cluster.KindCoverage{Reason: "listing is forbidden"}); err == nil {
		t.Errorf("with the policy unread, got %v, want an error", steps)
	}
	if steps, err := stepsWith(cluster.KindCoverage{Complete: true}); err != nil || len(steps) != 1 || steps[0].Action != plan.Create {
		t.Errorf("with the policy absent, got %v and %v, want it created", steps, err)
	}
}

func TestAGuardThatCannotBeReadDoesNotCountAsRemoved(t *testing.T) {
	t.Parallel()
	coverage := cluster.Coverage{}
	for _, kind := range guard.Kinds() {
		if err := checkGuardWasRead(cluster.New(cluster.Origin{Coverage: coverage})); err == nil {
			t.Errorf("with the %s unread, got no error", kind.Resource)
		}
		coverage[kind.GroupKind()] = cluster.KindCoverage{Complete: true}
	}
	if err := checkGuardWasRead(cluster.New(cluster.Origin{Coverage: coverage})); err != nil {
		t.Error(err)
	}
}
