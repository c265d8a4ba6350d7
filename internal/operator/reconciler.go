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
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/timing"
)

const (
	// resync bounds how long the status can miss what the watcher passes over, such as room on the workers.
	resync = 10 * time.Minute
	// maxNote is the longest text that the API server takes in an Event, in bytes.
	maxNote = 1024
)

type reconciler struct {
	options Options
	timings timing.Timings
	config  *rest.Config
	client  client.Client
	// reader has no cache. A revert from the command line sets the mode to Observe, and no write may follow that.
	reader  client.Reader
	events  events.EventRecorder
	metrics *metrics

	// mu orders shutDown after a last Reconcile, which a manager that has lost the leadership does not wait for.
	mu      sync.Mutex
	watcher *watcher
	pursuit *pursuit
}

// Reconcile makes at most one pass of a run, and reports. Whatever has to be waited for is requeued.
func (r *reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	layout := &v1alpha1.InfraLayout{}
	if err := r.reader.Get(ctx, theLayout.NamespacedName, layout); apierrors.IsNotFound(err) {
		r.forget(ctx)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	// Before all else, so that a change of mode gives up the Lease even if nothing below succeeds.
	p := r.pursue(ctx, layout)
	if err := r.setFinalizer(ctx, layout, p.enforcing && layout.Spec.DeletionPolicy == v1alpha1.DeletionRevert); err != nil {
		return requeue(err)
	}
	if layout.DeletionTimestamp != nil && !controllerutil.ContainsFinalizer(layout, v1alpha1.RevertFinalizer) {
		r.forget(ctx)
		return reconcile.Result{}, nil
	}

	status := layout.Status.DeepCopy()
	now := r.step(ctx, p, status)
	switch {
	case ctx.Err() != nil:
		return reconcile.Result{}, nil // The operator is stopping, and its successor will report.
	case p.reverting && now.state == ready:
		r.event(layout, nil, corev1.EventTypeNormal, "Reverted", "Revert", "every recorded change is undone")
		return requeue(r.setFinalizer(ctx, layout, false))
	}
	if err := r.report(ctx, p, status, now); err != nil {
		return requeue(err)
	}
	return reconcile.Result{RequeueAfter: max(now.retry, time.Millisecond)}, nil
}

// requeue does not count it as an error that someone else has just changed or deleted the layout.
func requeue(err error) (reconcile.Result, error) {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return reconcile.Result{RequeueAfter: time.Millisecond}, nil
	}
	return reconcile.Result{}, err
}

// step does what is due, and fills in the status apart from the conditions that follow from the progress.
func (r *reconciler) step(ctx context.Context, p *pursuit, status *v1alpha1.InfraLayoutStatus) progress {
	mirror, err := r.watcher.ensure(ctx, p.audited)
	if err != nil {
		return p.unlessHalted(progress{unknown, reasonUnreadable, err.Error(), r.timings.ErrorRetry})
	}
	if err := mirror.Err(); err != nil && p.run == nil { // A run waits out an outage by itself.
		return p.unlessHalted(progress{unknown, reasonUnreadable, err.Error(), r.timings.ErrorRetry})
	}
	now := p.advance(ctx, mirror)
	if p.planned == nil {
		return now
	}
	findings := describe(status, p.planned, p.audited, p.plan)
	r.metrics.setFindings(findings)
	if !p.keepGuard(ctx, mirror, status) {
		now.retry = min(now.retry, r.timings.ErrorRetry)
		if p.reverting && now.state == ready {
			now = progress{progressing, reasonWaiting, "the guard is still to be removed", now.retry}
		}
	}
	if p.reverting {
		return now
	}
	return qualify(now, p.planned, p.audited, findings)
}

// pursue returns the pursuit of the layout as it now is.
func (r *reconciler) pursue(ctx context.Context, layout *v1alpha1.InfraLayout) *pursuit {
	if r.pursuit == nil || r.pursuit.goal != goalOf(layout) {
		r.pursuit.endRun(ctx)
		r.pursuit = newPursuit(r, layout)
	}
	r.pursuit.layout = layout
	return r.pursuit
}

func (r *reconciler) setFinalizer(ctx context.Context, layout *v1alpha1.InfraLayout, wanted bool) error {
	before := layout.DeepCopy()
	changed := false
	if !wanted {
		changed = controllerutil.RemoveFinalizer(layout, v1alpha1.RevertFinalizer)
	} else if layout.DeletionTimestamp == nil {
		changed = controllerutil.AddFinalizer(layout, v1alpha1.RevertFinalizer)
	}
	if !changed {
		return nil
	}
	return r.client.Patch(ctx, layout, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), client.FieldOwner(apply.FieldManager))
}

// report writes the status, if it has changed.
func (r *reconciler) report(ctx context.Context, p *pursuit, status *v1alpha1.InfraLayoutStatus, now progress) error {
	layout := p.layout
	status.ObservedGeneration, status.ObservedRetry = p.generation, p.retry
	now.setConditions(status)
	r.metrics.setStatus(status)
	if equality.Semantic.DeepEqual(status, &layout.Status) {
		return nil
	}
	before := meta.FindStatusCondition(layout.Status.Conditions, v1alpha1.ConditionReady)
	layout.Status = *status
	if err := r.client.Status().Update(ctx, layout, client.FieldOwner(apply.FieldManager)); err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	if before != nil && before.Reason == now.reason {
		return nil
	}
	r.options.Log.Info("The layout's state has changed", "reason", now.reason, "message", now.message)
	switch {
	case !p.enforcing:
	case now.state == ready:
		r.event(layout, nil, corev1.EventTypeNormal, now.reason, "Reconcile", now.message)
	case now.state == blocked:
		r.event(layout, nil, corev1.EventTypeWarning, now.reason, "Reconcile", now.message)
	}
	return nil
}

func (r *reconciler) event(layout *v1alpha1.InfraLayout, related runtime.Object, kind, reason, action, note string) {
	r.events.Eventf(layout, related, kind, reason, action, "%s", shorten(note, maxNote))
}

// forget lets go of the Lease and of the copy of the cluster.
func (r *reconciler) forget(ctx context.Context) {
	r.pursuit.endRun(ctx)
	r.pursuit = nil
	r.watcher.stop()
	r.metrics.clear()
}

func (r *reconciler) shutDown(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forget(ctx)
}
