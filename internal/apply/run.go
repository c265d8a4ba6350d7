// Package apply carries out plans. It is the only code that changes a cluster's setup.
//
// It keeps no journal. Each pass plans afresh from the cluster as it is and acts on the first phase that is not done,
// so a run that is killed anywhere resumes by being started again.
package apply

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/source/live"
	"github.com/infranodes/oc-infra/internal/timing"
)

// DefaultGrace is the default of Options.Grace.
const DefaultGrace = 20 * time.Second

// Planner plans from a Snapshot. It is called again whenever the cluster has changed, and an error ends the run.
type Planner func(*cluster.Snapshot) (*plan.Plan, error)

// Options tune a run.
type Options struct {
	// Timeout bounds the run, apart from putting back a stalled move. Zero means no bound.
	Timeout time.Duration
	// Grace is how long a stuck gate or a new blocker may last before it ends the run. No other wait depends on it.
	Grace time.Duration
	// Progress, if set, receives each Event, on the goroutine that called Run or Advance.
	Progress func(Event)
	// BeforeWrites, if set, is given the current plan before each phase's writes. They wait until it returns nil.
	BeforeWrites func(context.Context, *plan.Plan) error
}

// Runner is one run, of apply or of revert. It is not safe for concurrent use.
type Runner struct {
	opts    Options
	timings timing.Timings
	client  *client
	mirror  *live.Cache
	planner Planner
	lease   *Lease

	record Record
	// plan is the newest, and planned the Snapshot that it was made from.
	plan    *plan.Plan
	planned *cluster.Snapshot
	// started says that a plan was found fit to begin, and checked that the check stage has been passed.
	started, checked bool
	// holderWasTold says that the run has asked the operator to stop, and so to give up the lease.
	holderWasTold bool
	// verified has the permissions and dry runs that the check stage has behind it.
	verified sets.Set[any]
	// stale lists the objects that the Mirror must read again before the next plan.
	stale []cluster.Ref

	// status is the last one reported, and passed has the phases that were reported as passed.
	status Status
	passed sets.Set[phaseID]
	// lagging is a phase whose gate is not to be trusted before lagEnds.
	lagging phaseID
	lagEnds time.Time

	// These time a stuck gate or a blocker, a 401 or 403, and a conflict that refreshing does not mend.
	setback, refused, conflict streak

	history history
	retreat *retreat
}

type phaseID struct {
	stage plan.Stage
	name  string
}

func idOf(phase *plan.Phase) phaseID { return phaseID{phase.Stage, phase.Title()} }

// find returns a plan's phase, or nil.
func find(p *plan.Plan, id phaseID) *plan.Phase {
	for i := range p.Phases {
		if idOf(&p.Phases[i]) == id {
			return &p.Phases[i]
		}
	}
	return nil
}

// Status says where a run stands after a pass.
type Status struct {
	Done bool
	// Stage and Name identify the phase at hand.
	Stage plan.Stage
	Name  string
	// Message says what the run is waiting for, and Fix what to do if that lasts.
	Message, Fix string
	// Retry is when the next pass is due if the Mirror reports no change before.
	Retry time.Duration
}

// New prepares a run, and starts the clock of its timeout. The Mirror must hold every kind that the plans change.
func New(cfg *rest.Config, mirror *live.Cache, planner Planner, opts Options) (*Runner, error) {
	c, err := newClient(cfg)
	if err != nil {
		return nil, err
	}
	opts.Grace = cmp.Or(opts.Grace, DefaultGrace)
	return &Runner{
		opts: opts, timings: timing.Default(), client: c, mirror: mirror, planner: planner,
		record:   newRecord(cfg.Host, mirror.Snapshot()),
		status:   Status{Stage: plan.StageCheck},
		passed:   sets.New[phaseID](),
		history:  newHistory(),
		verified: sets.New[any](),
	}, nil
}

// Run carries out the plans to their end. Unless cfg is unusable it returns the Record, and any error is a *Failure.
func Run(ctx context.Context, cfg *rest.Config, mirror *live.Cache, planner Planner, opts Options) (*Record, error) {
	r, err := New(cfg, mirror, planner, opts)
	if err != nil {
		return nil, err
	}
	defer r.Close(ctx)
	for {
		began := time.Now()
		status, err := r.Advance(ctx)
		if status.Done || err != nil {
			return r.Record(), err
		}
		select {
		case <-ctx.Done():
		case <-time.After(status.Retry):
		case <-mirror.Changed():
			if status.Retry == 0 {
				continue
			}
			// A large cluster changes all the time and takes long to plan: spend at most half the time on that.
			select {
			case <-ctx.Done():
			case <-time.After(min(status.Retry, max(r.timings.Debounce, time.Since(began)))):
			}
		}
	}
}

// Advance makes one pass: it plans, and makes the writes that are due. It waits for nothing but their answers.
// Call it until Status.Done or an error, which is a *Failure, and then Close.
func (r *Runner) Advance(ctx context.Context) (Status, error) {
	status, err := r.pass(ctx)
	var failure *Failure
	switch {
	case status.Done:
		r.finish(nil)
		return status, nil
	case ctx.Err() != nil:
		failure = &Failure{Reason: Interrupted, Cause: "the run was interrupted", Next: runAgain}
	case err != nil:
		status, failure = r.endure(err)
	case status.Retry > 0:
		r.refused.end()
	}
	if failure == nil && r.overdue() {
		status, failure = r.timeOut(status, err == nil)
	}
	if failure != nil && r.RollBack(r.plan, failure) {
		status, failure = Status{Stage: r.retreat.phase.stage, Name: r.retreat.phase.name}, nil
	}
	if failure != nil {
		r.finish(failure)
		r.adviseRevert(failure)
		return Status{Stage: failure.Stage, Name: failure.Name}, failure
	}
	r.report(status)
	return status, nil
}

// Close releases the lease, if the run took it, even when ctx has ended.
func (r *Runner) Close(ctx context.Context) {
	if r.lease == nil {
		return
	}
	if err := r.lease.Release(ctx); err != nil {
		r.emit(Event{Kind: Warning, Message: "the lease could not be released, and will lapse by itself: " + err.Error()})
	}
}

// Plan returns the newest plan, or nil before the first. After a run, its findings are those of the cluster as left.
func (r *Runner) Plan() *plan.Plan { return r.plan }

// streak times a condition for as long as it holds without a break.
type streak struct {
	key   any
	since time.Time
}

// lasted notes that the condition named by key holds now, and reports whether it has for the whole of limit.
func (s *streak) lasted(key any, limit time.Duration) bool {
	if s.key != key {
		*s = streak{key, time.Now()}
	}
	return time.Since(s.since) >= limit
}

func (s *streak) end() { s.key = nil }
