package operator

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/guard"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// syncGuard updates the guard (the admission policy of package guard) and the condition Guarded.
//
// These writes are not part of the plan and do not take the Lease. Only the operator writes the guard, and the guard
// must follow the cluster, or be switched off, even while the layout is blocked.
func (s *reconcileState) syncGuard(ctx context.Context, cache apply.Cache, status *v1alpha1.InfraLayoutStatus) error {
	snapshot := cache.Snapshot()
	level := s.layout.Spec.Guard
	setCondition := func(value metav1.ConditionStatus, reason, message string) {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: v1alpha1.ConditionGuarded, Status: value, Reason: reason,
			Message: truncate(message, maxMessageBytes), ObservedGeneration: s.observed.generation,
		})
	}
	var desired []cluster.Object
	switch {
	case s.mode == modeRevert, level != v1alpha1.GuardWarn && level != v1alpha1.GuardDeny: // No guard is desired.
	case !guard.Supported(snapshot):
		setCondition(metav1.ConditionFalse, "Unsupported", "the guard needs OpenShift 4.17 or later")
		return nil
	case s.plan == nil || len(s.plan.Pools) == 0:
		setCondition(metav1.ConditionUnknown, "NoPools", "the layout resolves to no pool, so an existing guard is left unchanged")
		return nil
	default:
		desired = guard.Build(s.snapshot, s.layout.Spec, s.plan.Pools)
	}

	steps, err := guardSteps(snapshot, desired)
	if wasOn := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionGuarded) != nil; err == nil && wasOn && desired == nil {
		err = checkGuardWasRead(snapshot)
	}
	if err == nil && s.mayWrite() {
		err = s.writeGuardSteps(ctx, cache, steps)
	}
	failure, undone := errors.AsType[*runrecord.Failure](err)
	switch {
	case undone:
		setCondition(metav1.ConditionFalse, string(failure.Reason), failure.Cause)
	case err != nil:
		setCondition(metav1.ConditionFalse, "WriteFailed", err.Error())
	case len(steps) > 0 && s.mode == modeObserve:
		setCondition(metav1.ConditionFalse, reasonDrifted, "with mode Enforce, the operator would "+describeStep(steps[0]))
	case len(steps) > 0 && !s.mayWrite():
		setCondition(metav1.ConditionFalse, reasonPaused, "if it were not paused, the operator would "+describeStep(steps[0]))
	case desired == nil:
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionGuarded)
	default:
		setCondition(metav1.ConditionTrue, string(level), "the ValidatingAdmissionPolicy "+guard.Name+" is in place")
	}
	return err
}

// checkGuardWasRead returns an error if an object of the guard may exist although the Snapshot lacks it.
func checkGuardWasRead(s *cluster.Snapshot) error {
	for _, kind := range guard.Kinds() {
		if why := s.WhyIncomplete(kind, ""); why != "" {
			return fmt.Errorf("the guard may still be in place: %s", why)
		}
	}
	return nil
}

// guardSteps returns the writes that turn the guard's current objects into the desired objects.
func guardSteps(s *cluster.Snapshot, desired []cluster.Object) ([]plan.Step, error) {
	var steps []plan.Step
	for _, kind := range guard.Kinds() {
		for _, name := range kind.OnlyObjects {
			ref := kind.Ref("", name.Name)
			current, _ := s.Get(ref).(*unstructured.Unstructured)
			wanted, _ := lists.Find(desired, func(o cluster.Object) bool { return cluster.RefOf(o) == ref })
			// The object is created by a forced server-side apply, which would overwrite an existing one that was not read.
			if why := s.WhyIncomplete(kind, ""); why != "" && current == nil && wanted != nil {
				return nil, fmt.Errorf("%s is not created, because it may exist already: %s", ref, why)
			}
			step, err := guardStep(current, wanted)
			if err != nil {
				return nil, err
			}
			if step != nil {
				step.Object = ref
				step.Resource = kind.GroupVersion().WithResource(kind.Resource)
				steps = append(steps, *step)
			}
		}
	}
	return steps, nil
}

// guardStep returns the action and body that turn one object of the guard into the wanted object, or nil if no write is
// needed. current is nil if the object does not exist, and wanted is nil if it should not.
func guardStep(current *unstructured.Unstructured, wanted cluster.Object) (*plan.Step, error) {
	if wanted == nil {
		if current != nil && pool.IsCreated(current) {
			return &plan.Step{Action: plan.Delete, UID: current.GetUID(), ResourceVersion: current.GetResourceVersion()}, nil
		}
		return nil, nil
	}
	body, err := cluster.ToMap(wanted)
	if err != nil {
		return nil, err
	}
	delete(body, "status")
	switch {
	case current == nil:
		return &plan.Step{Action: plan.Create, Body: body}, nil
	case !pool.IsCreated(current):
		return nil, fmt.Errorf("%s exists without the label %s, so it is left unchanged; delete it to get the guard",
			cluster.RefOf(wanted), v1alpha1.CreatedLabel)
	case reflect.DeepEqual(current.Object["spec"], body["spec"]):
		return nil, nil
	}
	// Unlike server-side apply, a merge patch of the difference also removes what other clients have added to the spec.
	patch, err := edit.Result{
		Before: map[string]any{"spec": current.Object["spec"]},
		After:  map[string]any{"spec": body["spec"]},
	}.Patch()
	return &plan.Step{Action: plan.Patch, Body: patch, ResourceVersion: current.GetResourceVersion()}, err
}

func (s *reconcileState) writeGuardSteps(ctx context.Context, cache apply.Cache, steps []plan.Step) error {
	for _, step := range steps {
		if err := s.writeGuardStep(ctx, cache, step); err != nil {
			return err
		}
	}
	return nil
}

func (s *reconcileState) writeGuardStep(ctx context.Context, cache apply.Cache, step plan.Step) error {
	if s.writes.KeepsBeingUndone(plan.PhaseID{}, step) {
		return s.applyClient.UndoneFailure(ctx, step)
	}
	response, err := apply.LiveWriter{Client: s.applyClient, CreateByApply: true}.Write(ctx, s.snapshot, step)
	for _, warning := range response.Warnings {
		s.options.Log.Info("Warning", "message", warning)
	}
	if step.Action == plan.Delete {
		err = client.IgnoreNotFound(err)
	}
	if err == nil {
		s.recordWrite(plan.PhaseID{}, step)
	}
	if err := errors.Join(err, cache.Refresh(ctx, step.Object)); err != nil {
		return fmt.Errorf("%s: %w", describeStep(step), err)
	}
	return nil
}
