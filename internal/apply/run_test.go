package apply

import (
	"errors"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// moment is the shortest time that these tests tell apart.
const moment = time.Millisecond

func gate(state plan.State) plan.Phase {
	return plan.Phase{PhaseID: nodesPhase, Gate: plan.Gate{State: state}}
}

func writing(id plan.PhaseID, action plan.Action) plan.Phase {
	step := plan.Step{Action: action, Object: cluster.Pods.Ref("a", "b"), Resource: cluster.Pods.GroupVersion().WithResource("pods")}
	return plan.Phase{PhaseID: id, Steps: []plan.Step{step}}
}

// afterChecks returns a cluster whose run has passed the check stage, and writes the phase in its next pass.
func afterChecks(t *testing.T, opts Options, phase plan.Phase) *fakeCluster {
	c := newFakeCluster(t, opts, phase)
	if c.wantRunning(0); c.runner.state != stateApplying || len(c.written) > 0 {
		t.Fatalf("got the state %d and the writes %v after the check stage", c.runner.state, c.written)
	}
	return c
}

func TestAGateMustStayStuckForTheWholeGracePeriod(t *testing.T) {
	c := newFakeCluster(t, Options{}, gate(plan.Stuck))
	c.wantRunning(0)
	c.plan.Phases = []plan.Phase{gate(plan.Waiting)}
	c.wantRunning(DefaultGrace)
	c.plan.Phases = []plan.Phase{gate(plan.Stuck)}
	c.wantRunning(time.Hour)
	c.wantRunning(DefaultGrace - moment)
	if failure := c.wantFailure(moment, runrecord.Stalled); failure.Phase != nodesPhase {
		t.Errorf("got the phase %v", failure.Phase)
	}
}

func TestAnOutageDoesNotCountTowardTheGracePeriod(t *testing.T) {
	c := newFakeCluster(t, Options{}, gate(plan.Stuck))
	c.wantRunning(0)
	c.cacheErr = errors.New("connection refused")
	c.wantRunning(time.Hour)
	c.cacheErr = nil
	c.wantRunning(time.Hour)
	c.wantFailure(DefaultGrace, runrecord.Stalled)
}

func TestOnlyANewBlockingFindingGetsTheGracePeriod(t *testing.T) {
	fresh, running := newFakeCluster(t, Options{}, writing(nodesPhase, plan.Patch)), afterChecks(t, Options{}, writing(nodesPhase, plan.Patch))
	fresh.plan.Findings, running.plan.Findings = []plan.Finding{{Blocks: true}}, []plan.Finding{{Blocks: true}}
	fresh.wantFailure(0, runrecord.Blocked)
	running.wantRunning(0)
	if running.wantFailure(DefaultGrace, runrecord.Blocked); len(running.written) > 0 {
		t.Errorf("a blocked run wrote %v", running.written)
	}
}

func TestTimeout(t *testing.T) {
	waiting := newFakeCluster(t, Options{Timeout: time.Minute}, gate(plan.Waiting))
	waiting.wantRunning(time.Minute - moment)
	waiting.wantFailure(moment, runrecord.TimedOut)

	// A run that has just written gets time for another pass, because that write may have been the last.
	writer := afterChecks(t, Options{Timeout: time.Minute}, writing(nodesPhase, plan.Patch))
	writer.wantRunning(time.Minute)
	writer.wantFailure(timings.Poll, runrecord.TimedOut)
}

func TestAGateIsNotTrustedDuringTheSettleDelay(t *testing.T) {
	phase := writing(nodesPhase, plan.Patch)
	phase.SettleDelay = time.Minute
	c := afterChecks(t, Options{}, phase)
	c.wantRunning(0)
	c.plan.Phases = []plan.Phase{gate(plan.Passed)}
	c.wantRunning(time.Minute - moment)
	c.clock.Step(moment)
	if status, failure := c.runner.Advance(t.Context()); !status.Done {
		t.Errorf("got %+v and the failure %v, want the run done", status, failure)
	}
}

func TestHowLongAFailingWriteIsRetried(t *testing.T) {
	for _, tc := range []struct {
		err    error
		limit  time.Duration
		reason runrecord.Reason
	}{
		{apierrors.NewUnauthorized(""), timings.AuthRetry, runrecord.Unauthorized},
		{apierrors.NewConflict(cluster.Pods.GroupResource(), "b", errors.New("changed")), timings.ConflictRetry, runrecord.Rejected},
	} {
		c := afterChecks(t, Options{}, writing(nodesPhase, plan.Patch))
		c.writeErr = tc.err
		c.wantRunning(0)
		c.wantRunning(tc.limit - moment)
		c.wantFailure(moment, tc.reason)
	}
}

func TestARefusedEvictionIsNotRetriedAtOnce(t *testing.T) {
	c := afterChecks(t, Options{}, writing(nodesPhase, plan.Evict))
	c.writeErr = pdbError()
	for _, pass := range []struct {
		after    time.Duration
		attempts int
	}{{0, 1}, {timings.Poll - moment, 1}, {moment, 2}} {
		if c.wantRunning(pass.after); len(c.written) != pass.attempts {
			t.Errorf("after %s: got %d attempts, want %d", c.clock.Since(start), len(c.written), pass.attempts)
		}
	}
}

func TestAStuckRouterIsRolledBack(t *testing.T) {
	router := plan.Phase{PhaseID: routerPhase, Gate: plan.Gate{State: plan.Stuck}, RollBackIfStuck: true}
	router.RollbackSteps = writing(routerPhase, plan.Patch).Steps
	untilRollback := func() *fakeCluster {
		c := newFakeCluster(t, Options{}, router)
		c.wantRunning(0)
		c.wantRunning(DefaultGrace)
		return c
	}
	c := untilRollback()
	c.wantRunning(0)
	if failure := c.wantFailure(0, runrecord.Stalled); c.runner.state != stateRolledBack || len(c.written) != 1 {
		t.Errorf("got the outcome %q and the writes %v", failure.Rollback, c.written)
	}

	c = untilRollback()
	c.writeErr = errors.New("connection refused")
	c.wantRunning(timings.Rollback - moment)
	if failure := c.wantFailure(moment, runrecord.Stalled); c.runner.state != stateRollingBack || failure.Rollback == "" {
		t.Errorf("got the outcome %q, want a rollback that timed out", failure.Rollback)
	}
}

func TestTheLeaseIsTakenOnlyFromADeadHolder(t *testing.T) {
	c := newFakeCluster(t, Options{}, writing(nodesPhase, plan.Patch))
	c.server.renewAs("bob")
	c.wantRunning(0)
	c.server.renewAs("bob")
	c.wantFailure(time.Minute, runrecord.Busy)

	c = newFakeCluster(t, Options{}, writing(nodesPhase, plan.Patch))
	c.server.renewAs("bob")
	c.wantRunning(0)
	if c.wantRunning(15*time.Second - moment); c.runner.state != stateChecking {
		t.Error("the Lease was taken before it expired")
	}
	if c.wantRunning(moment); c.runner.state != stateApplying {
		t.Error("the expired Lease was not taken")
	}
}

func TestARevertWaitsForTheOperatorToReleaseTheLease(t *testing.T) {
	c := newFakeCluster(t, Options{}, writing(checkPhase, plan.Patch))
	c.server.renewAs("the operator")
	c.wantRunning(0)
	c.plan.Phases = []plan.Phase{writing(nodesPhase, plan.Patch)}
	for _, after := range []time.Duration{0, 0, timings.LeaseHandover - moment} {
		c.wantRunning(after)
		c.server.renewAs("the operator")
	}
	if c.wantFailure(moment, runrecord.Busy); len(c.written) != 1 {
		t.Errorf("got the writes %v, want only the one that stops the operator", c.written)
	}
}
