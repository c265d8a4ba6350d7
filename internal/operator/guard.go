package operator

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/guard"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/source/live"
)

// keepGuard brings the guard and its condition up to date, and reports whether that is done with.
//
// It goes round the plan and the Lease. The guard is the operator's alone, and has to follow the cluster, or to be
// switched off, even while the layout is blocked.
func (p *pursuit) keepGuard(ctx context.Context, mirror *live.Cache, status *v1alpha1.InfraLayoutStatus) (done bool) {
	s := mirror.Snapshot()
	set := func(state metav1.ConditionStatus, reason, message string) {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: v1alpha1.ConditionGuarded, Status: state, Reason: reason, Message: shorten(message, maxMessage), ObservedGeneration: p.generation,
		})
	}
	var wanted []cluster.Object
	switch level := p.layout.Spec.Guard; {
	case p.reverting, level != v1alpha1.GuardWarn && level != v1alpha1.GuardDeny:
	case !guard.Supported(s):
		set(metav1.ConditionFalse, "Unsupported", "the guard needs OpenShift 4.17 or later")
		return true
	case p.plan == nil || len(p.plan.Pools) == 0:
		set(metav1.ConditionUnknown, "NoPools", "the layout resolves to no pool, so any guard is left as it is")
		return true
	default:
		wanted = guard.Build(p.planned, p.layout.Spec, p.plan.Pools)
	}

	steps, err := guardSteps(s, wanted)
	if err == nil && p.enforcing {
		err = p.writeGuard(ctx, mirror, steps)
	}
	switch failure, undone := errors.AsType[*apply.Failure](err); {
	case undone:
		set(metav1.ConditionFalse, string(failure.Reason), failure.Cause)
	case err != nil:
		set(metav1.ConditionFalse, "WriteFailed", err.Error())
	case len(steps) > 0 && !p.enforcing:
		set(metav1.ConditionFalse, reasonDrifted, "mode: Enforce would "+describeStep(steps[0]))
	case wanted == nil:
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionGuarded)
	default:
		set(metav1.ConditionTrue, string(p.layout.Spec.Guard), "the ValidatingAdmissionPolicy "+guard.Name+" is in place")
	}
	return err == nil
}

// guardSteps returns the writes that make the guard's objects the wanted ones. The body of each is a whole object.
func guardSteps(s *cluster.Snapshot, wanted []cluster.Object) ([]plan.Step, error) {
	var steps []plan.Step
	for _, kind := range guard.Kinds() {
		for _, name := range kind.Only {
			step := plan.Step{Object: kind.Ref("", name.Name), Resource: kind.GroupVersion().WithResource(kind.Resource)}
			found, _ := s.Get(step.Object).(*unstructured.Unstructured)
			i := slices.IndexFunc(wanted, func(o cluster.Object) bool { return cluster.RefOf(o) == step.Object })
			if i < 0 {
				if found != nil && pool.IsCreated(found) {
					step.Action, step.Body = plan.Delete, found.DeepCopy().Object
					steps = append(steps, step)
				}
				continue
			}
			if found != nil && !pool.IsCreated(found) {
				return nil, fmt.Errorf("%s exists and lacks the label %s, so it is left as it is; delete it to get the guard", step.Object, v1alpha1.CreatedLabel)
			}
			body, err := cluster.ToMap(wanted[i])
			if err != nil {
				return nil, err
			}
			delete(body, "status")
			switch {
			case found == nil:
				step.Action, step.Body = plan.Create, body
			case reflect.DeepEqual(found.Object["spec"], body["spec"]):
				continue
			default:
				step.Action, step.Body = plan.Patch, found.DeepCopy().Object
				step.Body["spec"] = body["spec"]
				unstructured.RemoveNestedField(step.Body, "metadata", "managedFields") // A Snapshot has only a part of them.
			}
			steps = append(steps, step)
		}
	}
	return steps, nil
}

func (p *pursuit) writeGuard(ctx context.Context, mirror *live.Cache, steps []plan.Step) error {
	for _, step := range steps {
		// The guard changes with the cluster. Only the same content again means that someone has undone it.
		if !reflect.DeepEqual(p.guardSpecs[step.Object], step.Body["spec"]) {
			delete(p.repeats, writeOf(step))
		}
		if p.repeats.exhausted(step, time.Now()) {
			return p.undone(ctx, mirror, step)
		}
		var err error
		switch object, owner := (&unstructured.Unstructured{Object: step.Body}).DeepCopy(), client.FieldOwner(apply.FieldManager); step.Action {
		case plan.Create:
			err = p.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), owner, client.ForceOwnership)
		case plan.Delete:
			err = client.IgnoreNotFound(p.client.Delete(ctx, object))
		default: // Unlike an apply, this drops what others have added.
			err = p.client.Update(ctx, object, owner)
		}
		if err == nil {
			p.guardSpecs[step.Object] = step.Body["spec"]
			p.wrote(step)
		}
		if err := errors.Join(err, mirror.Refresh(ctx, step.Object)); err != nil {
			return fmt.Errorf("%s: %w", describeStep(step), err)
		}
	}
	return nil
}
