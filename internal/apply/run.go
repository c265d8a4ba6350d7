// Package apply carries out plans. It is the only package that changes a cluster's configuration.
//
// A run is a series of passes. Each pass makes a new plan from the current state of the cluster and acts on the first
// phase that is not done. A run stores no progress, so a run that was killed resumes when it is started again.
package apply

import (
	"cmp"
	"context"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
	"github.com/infranodes/oc-infra/internal/timing"
)

// DefaultGrace is the default of Options.Grace.
const DefaultGrace = 20 * time.Second

// Planner makes a plan from a Snapshot. It is called again whenever the cluster has changed. An error ends the run.
type Planner func(*cluster.Snapshot) (*plan.Plan, error)

// Cache is a copy of the cluster that watches keep current. Package source/live implements it, and documents the methods.
// It must hold every kind of object that the plans change.
type Cache interface {
	Snapshot() *cluster.Snapshot
	Refresh(context.Context, ...cluster.Ref) error
	Changed() <-chan struct{}
	Err() error
}

// Options configure a run.
type Options struct {
	// Timeout limits the duration of the run, not counting a rollback. Zero means no limit.
	Timeout time.Duration
	// Grace is how long a gate may stay stuck, or a new finding may block the plan, before the run fails.
	Grace time.Duration
	// Management is the connection that Run uses for the NodePools of a hosted cluster. It may be nil.
	Management *rest.Config
	// Clock is the real clock by default.
	Clock clock.Clock
	// Progress, if set, receives each Event, on the goroutine that called Run or Advance.
	Progress func(runrecord.Event)
	// BeforeWrites, if set, is called with the current plan before each phase's writes. If it returns an error, the pass
	// writes nothing. A *runrecord.Failure ends the run, and any other error is handled like a failed request.
	BeforeWrites func(context.Context, *plan.Plan) error
}

// runState is the progress of a run. A run moves only forward through the states, and may skip some.
type runState int

const (
	stateNew         runState = iota // No plan has been accepted yet, so a blocked plan ends the run at once.
	stateChecking                    // The preflight checks and the Lease are still needed before the first write.
	stateHandover                    // A revert has told the operator to stop, and waits for it to release the Lease.
	stateApplying                    // The run holds the Lease, writes steps and waits for gates.
	stateRollingBack                 // The run has failed, and is restoring a component's previous placement.
	stateRecovering                  // The placement is restored, and the run waits for the component's pods.
	stateRolledBack                  // The component's pods are Ready again.
)

// Runner is one run of apply or revert. It is not safe for concurrent use.
type Runner struct {
	opts    Options
	timings timing.Timings
	clock   clock.Clock
	client  *Client
	writer  Writer
	cache   Cache
	planner Planner

	lease     *Lease
	preflight *preflight
	recorder  *recorder
	progress  *progressReporter
	limits    *writeLimits
	patches   *patchLog

	state runState
	// rollback is set from stateRollingBack on.
	rollback rollback
	// plan is the newest plan, and snapshot is the Snapshot that it was made from.
	plan     *plan.Plan
	snapshot *cluster.Snapshot
	// stale lists the written objects that the cache must read again before the next plan.
	stale []cluster.Ref

	// The gate of settlingPhase is not trusted before settledAt, because controllers may not have reacted to its writes.
	settlingPhase plan.PhaseID
	settledAt     time.Time
	// stuck measures how long a gate has been stuck, a finding has blocked the plan, or another run has held the Lease.
	stuck conditionTimer
	// authError measures how long requests have failed with a 401 or 403.
	authError conditionTimer
	// conflict measures how long one write has failed with a conflict.
	conflict conditionTimer
}

// Status is the result of a pass.
type Status struct {
	Done  bool
	Phase plan.PhaseID
	// Message says what the run is waiting for, and Fix says what to do if the wait does not end.
	Message string
	Fix     finding.Fix
	// Retry is how soon the next pass is due if the cluster does not change before then.
	Retry time.Duration
}

// New prepares a run. Its timeout starts now.
func New(client *Client, cache Cache, planner Planner, opts Options) *Runner {
	opts.Grace = cmp.Or(opts.Grace, DefaultGrace)
	clk := cmp.Or[clock.Clock](opts.Clock, clock.RealClock{})
	return &Runner{
		opts:      opts,
		timings:   timing.Default(),
		clock:     clk,
		client:    client,
		writer:    LiveWriter{Client: client},
		cache:     cache,
		planner:   planner,
		lease:     NewLease(client, clk),
		preflight: &preflight{client: client, writer: DryRunWriter{client}},
		recorder:  newRecorder(clk, client.host, cache.Snapshot()),
		progress:  newProgressReporter(opts.Progress),
		limits:    newWriteLimits(clk),
		patches:   newPatchLog(),
	}
}

// Run makes passes until the run succeeds or fails; the Record says which. It returns an error only if cfg is unusable.
func Run(ctx context.Context, cfg *rest.Config, cache Cache, planner Planner, opts Options) (*runrecord.Record, error) {
	client, err := newClientWithManagement(cfg, opts.Management)
	if err != nil {
		return nil, err
	}
	r := New(client, cache, planner, opts)
	defer r.Close(ctx)
	for {
		began := r.clock.Now()
		status, failure := r.Advance(ctx)
		if status.Done || failure != nil {
			return r.recorder.finish(r.plan, failure), nil
		}
		if status.Retry > 0 {
			r.waitForNextPass(ctx, status.Retry, began)
		}
	}
}

// waitForNextPass waits until retry has passed, or until shortly after the cluster has changed.
func (r *Runner) waitForNextPass(ctx context.Context, retry time.Duration, lastPassBegan time.Time) {
	select {
	case <-ctx.Done():
	case <-r.clock.After(retry):
	case <-r.cache.Changed():
		// A large cluster changes constantly and is slow to plan. Pausing for at least as long as the last pass took keeps the
		// run from spending more than half of its time on planning.
		pause := max(r.timings.Debounce, r.clock.Since(lastPassBegan))
		select {
		case <-ctx.Done():
		case <-r.clock.After(min(retry, pause)):
		}
	}
}

// Advance makes one pass: it plans and sends the writes that are due. It waits only for the API server's responses.
// Call it until it returns Status.Done or a Failure, and then call Close.
func (r *Runner) Advance(ctx context.Context) (Status, *runrecord.Failure) {
	status, err := r.pass(ctx)
	var failure *runrecord.Failure
	switch {
	case status.Done:
		return status, nil
	case ctx.Err() != nil:
		failure = &runrecord.Failure{Reason: runrecord.Interrupted, Cause: "the run was interrupted", Next: runAgain}
	case err != nil:
		status, failure = r.retryTransient(err)
	case status.Retry > 0:
		r.authError.reset()
	}
	if failure == nil {
		failure = r.checkTimeout(status)
		if failure != nil && err != nil {
			return Status{}, r.completeFailure(failure) // Requests are failing, so a rollback would fail too.
		}
	}
	if failure != nil {
		if !r.StartRollback(r.plan, failure) {
			return Status{}, r.completeFailure(failure)
		}
		status = Status{Phase: r.rollback.phase}
	}
	r.progress.reportStatus(status)
	return status, nil
}

// Close releases the Lease if the run holds it, even when ctx has ended.
func (r *Runner) Close(ctx context.Context) {
	if err := r.lease.Release(ctx); err != nil {
		r.progress.warn(plan.PhaseID{}, "the Lease could not be released, and will expire by itself: "+err.Error())
	}
}

// conditionTimer measures how long a condition has held without interruption.
type conditionTimer struct {
	condition any
	since     time.Time
}

// lasted records that a condition holds now, and reports whether it has held for at least limit. Any comparable value
// can identify a condition, and a different value restarts the timer.
func (t *conditionTimer) lasted(condition any, now time.Time, limit time.Duration) bool {
	if t.condition != condition {
		*t = conditionTimer{condition: condition, since: now}
	}
	return now.Sub(t.since) >= limit
}

func (t *conditionTimer) reset() { t.condition = nil }
