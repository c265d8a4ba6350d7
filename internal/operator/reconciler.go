package operator

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/timing"
)

// resyncPeriod limits how long the status can miss a change that the changeFilter ignores, such as free resources on workers.
const resyncPeriod = 10 * time.Minute

// requeueAtOnce is the shortest delay of a requeue. A RequeueAfter of zero would not requeue at all.
const requeueAtOnce = time.Millisecond

// dependencies are the clients and settings that stay the same while the operator runs.
type dependencies struct {
	options Options
	timings timing.Timings
	clock   clock.Clock
	// client writes the InfraLayout and Events, and applyClient writes everything else.
	client      client.Client
	applyClient *apply.Client
	recorder    events.EventRecorder
	metrics     *metrics
}

// reconciler reconciles the cluster's only InfraLayout.
type reconciler struct {
	*dependencies
	// reader bypasses the cache. `oc infra revert` sets the mode to Observe, and the operator must not write after that.
	reader client.Reader

	// mu makes shutDown wait for a Reconcile that is in progress. A manager that has lost the leader election returns without
	// waiting for it.
	mu      sync.Mutex
	watcher *watcher
	state   reconcileState
}

// Reconcile makes at most one pass of a run and updates the status. It never waits for the cluster: it requeues instead.
func (r *reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	layout := &v1alpha1.InfraLayout{}
	if err := r.reader.Get(ctx, layoutRequest.NamespacedName, layout); apierrors.IsNotFound(err) {
		r.reset(ctx)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	// This comes first, so that a change of mode releases the Lease even if everything below fails.
	if r.state.observed != observedSpecOf(layout) {
		r.state.endRun(ctx)
		r.state = newReconcileState(r.dependencies, layout)
	}
	r.state.layout = layout
	revertOnDeletion := r.state.mode != modeObserve && layout.Spec.DeletionPolicy == v1alpha1.DeletionRevert
	if err := r.setFinalizer(ctx, layout, revertOnDeletion); err != nil {
		return requeueOnConflict(err)
	}
	if layout.DeletionTimestamp != nil && !controllerutil.ContainsFinalizer(layout, v1alpha1.RevertFinalizer) {
		r.reset(ctx)
		return reconcile.Result{}, nil
	}

	status := layout.Status.DeepCopy()
	result := r.sync(ctx, status)
	switch {
	case ctx.Err() != nil:
		return reconcile.Result{}, nil // The operator is stopping. The next leader will update the status.
	case r.state.mode == modeRevert && result.state == ready && r.state.mayWrite():
		r.state.recordEvent(nil, corev1.EventTypeNormal, "Reverted", "Revert", "every recorded change has been reverted")
		return requeueOnConflict(r.setFinalizer(ctx, layout, false /* wanted */))
	}
	if err := r.updateStatus(ctx, layout, status, result); err != nil {
		return requeueOnConflict(err)
	}
	if err := r.consumeApproval(ctx, layout); err != nil {
		return requeueOnConflict(err)
	}
	return reconcile.Result{RequeueAfter: max(result.retry, requeueAtOnce)}, nil
}

// requeueOnConflict requeues without an error if someone else has just changed or deleted the InfraLayout.
func requeueOnConflict(err error) (reconcile.Result, error) {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return reconcile.Result{RequeueAfter: requeueAtOnce}, nil
	}
	return reconcile.Result{}, err
}

// sync makes the writes that are due. It fills in the status, except for the conditions Ready, Progressing and Blocked,
// which the caller sets from the result.
func (r *reconciler) sync(ctx context.Context, status *v1alpha1.InfraLayoutStatus) syncStatus {
	s := &r.state
	cache, err := r.watcher.cacheFor(ctx, s.validSpec)
	if err == nil && s.run == nil { // A run in progress handles an outage of the API server itself.
		err = cache.Err()
	}
	if err != nil {
		r.metrics.setNodes(nil) // The nodes' series in Prometheus must show a gap, not the last known state.
		return s.unlessSuspended(syncStatus{state: unknown, reason: reasonUnreadable, message: err.Error(), retry: r.timings.ErrorRetry})
	}
	result := s.advance(ctx, cache)
	findings, nodes := fillStatus(status, s.snapshot, s.validSpec, s.plan)
	r.metrics.setFindings(findings)
	r.metrics.setNodes(nodes)
	status.Plan, _ = s.planToApprove(s.planToRun()) // checkChangeControl reports the same error in the result.
	if now := r.options.Calendar.Now(); !s.windows.IsOpen(now) {
		status.NextWindow = new(metav1.NewTime(s.windows.NextOpening(now)))
	}
	if err := s.syncGuard(ctx, cache, status); err != nil {
		result.retry = min(result.retry, r.timings.ErrorRetry)
		if s.mode == modeRevert && result.state == ready {
			result = syncStatus{
				state: progressing, reason: reasonWaiting, message: "the guard's admission policy has not been removed yet", retry: result.retry,
			}
		}
	}
	if s.mode != modeRevert {
		result = qualifyReady(result, s.snapshot, s.validSpec, findings)
		result = qualifyByMaintenance(result, s.plan)
	}
	if s.layout.Spec.Paused && s.plan != nil {
		return whilePaused(result, s.plan)
	}
	return result
}

// setFinalizer adds or removes the revert finalizer. The API server refuses a new finalizer on an object that is being deleted.
func (r *reconciler) setFinalizer(ctx context.Context, layout *v1alpha1.InfraLayout, wanted bool) error {
	patch := client.MergeFromWithOptions(layout.DeepCopy(), client.MergeFromWithOptimisticLock{})
	changed := false
	if !wanted {
		changed = controllerutil.RemoveFinalizer(layout, v1alpha1.RevertFinalizer)
	} else if layout.DeletionTimestamp == nil {
		changed = controllerutil.AddFinalizer(layout, v1alpha1.RevertFinalizer)
	}
	if !changed {
		return nil
	}
	return r.client.Patch(ctx, layout, patch, client.FieldOwner(apply.FieldManager))
}

// updateStatus writes the status if it has changed, and reports a new reason of the conditions in the log and in an Event.
func (r *reconciler) updateStatus(
	ctx context.Context, layout *v1alpha1.InfraLayout, status *v1alpha1.InfraLayoutStatus, result syncStatus,
) error {
	status.ObservedGeneration, status.ObservedRetry = r.state.observed.generation, r.state.observed.retry
	result.setConditions(status)
	r.metrics.setStatus(status)
	if equality.Semantic.DeepEqual(status, &layout.Status) {
		return nil
	}
	previous := meta.FindStatusCondition(layout.Status.Conditions, v1alpha1.ConditionReady)
	layout.Status = *status
	if err := r.client.Status().Update(ctx, layout, client.FieldOwner(apply.FieldManager)); err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	if previous != nil && previous.Reason == result.reason {
		return nil
	}
	r.options.Log.Info("The InfraLayout's state has changed", "reason", result.reason, "message", result.message)
	switch {
	case r.state.mode == modeObserve: // An operator that only observes creates no Events.
	case result.state == ready:
		r.state.recordEvent(nil, corev1.EventTypeNormal, result.reason, "Reconcile", result.message)
	case result.state == blocked:
		r.state.recordEvent(nil, corev1.EventTypeWarning, result.reason, "Reconcile", result.message)
	}
	return nil
}

// reset releases the Lease, stops the watches and clears the metrics.
func (r *reconciler) reset(ctx context.Context) {
	r.state.endRun(ctx)
	r.state = reconcileState{}
	r.watcher.stop()
	r.metrics.clear()
}

func (r *reconciler) shutDown(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reset(ctx)
}
