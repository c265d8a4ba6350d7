package apply

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"sync"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
	"github.com/infranodes/oc-infra/internal/timing"
)

var (
	start       = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	timings     = timing.Default()
	nodesPhase  = plan.PhaseID{Stage: plan.StageNodes}
	routerPhase = plan.PhaseID{Stage: plan.StageComponents, Task: plan.PlaceComponent, Target: "router/default"}
)

// fakeServer is an API server that allows everything and stores only the Lease.
type fakeServer struct {
	mu      sync.Mutex
	lease   *coordinationv1.Lease
	version int
}

func (f *fakeServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch name := path.Base(r.URL.Path); {
	case name != "leases" && name != LeaseName:
		_, _ = w.Write([]byte(`{"status": {"allowed": true, "userInfo": {"username": "alice"}}}`))
	case r.Method == http.MethodDelete:
		f.lease = nil
	case r.Method != http.MethodGet:
		f.lease = &coordinationv1.Lease{}
		_ = json.NewDecoder(r.Body).Decode(f.lease)
		f.version++
		f.lease.ResourceVersion = strconv.Itoa(f.version)
	case f.lease == nil:
		w.WriteHeader(http.StatusNotFound)
	default:
		_ = json.NewEncoder(w).Encode(f.lease)
	}
}

// renewAs simulates another run that takes or renews the Lease.
func (f *fakeServer) renewAs(holder string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.version++
	f.lease = &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{HolderIdentity: &holder, LeaseDurationSeconds: new(int32(15))}}
	f.lease.ResourceVersion = strconv.Itoa(f.version)
}

// fakeCluster is the Cache and the live Writer of a Runner with a fake clock. Tests set the phases that it plans.
type fakeCluster struct {
	*testing.T
	runner *Runner
	clock  *clocktesting.FakeClock
	server fakeServer

	plan     plan.Plan
	cacheErr error
	writeErr error
	written  []plan.Step
}

func newFakeCluster(t *testing.T, opts Options, phases ...plan.Phase) *fakeCluster {
	c := &fakeCluster{T: t, clock: clocktesting.NewFakeClock(start), plan: plan.Plan{Phases: phases}}
	server := httptest.NewServer(&c.server)
	t.Cleanup(server.Close)
	client, err := NewClient(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	opts.Clock = c.clock
	c.runner = New(client, c, func(*cluster.Snapshot) (*plan.Plan, error) { return new(c.plan), nil }, opts)
	c.runner.writer = c
	// The Lease must not expire when a test moves the clock by minutes at once.
	c.runner.lease.duration = 24 * time.Hour
	t.Cleanup(func() { c.runner.Close(t.Context()) })
	return c
}

func (c *fakeCluster) Snapshot() *cluster.Snapshot                   { return cluster.New(cluster.Origin{}) }
func (c *fakeCluster) Refresh(context.Context, ...cluster.Ref) error { return nil }
func (c *fakeCluster) Changed() <-chan struct{}                      { return nil }
func (c *fakeCluster) Err() error                                    { return c.cacheErr }

func (c *fakeCluster) Write(_ context.Context, _ *cluster.Snapshot, step plan.Step) (Response, error) {
	c.written = append(c.written, step)
	return Response{}, c.writeErr
}

// wantRunning moves the clock and makes a pass, which must neither finish nor fail the run.
func (c *fakeCluster) wantRunning(after time.Duration) {
	c.Helper()
	c.clock.Step(after)
	if status, failure := c.runner.Advance(c.Context()); status.Done || failure != nil {
		c.Fatalf("after %s: got %+v and the failure %v, want the run to continue", c.clock.Since(start), status, failure)
	}
}

// wantFailure moves the clock and makes a pass, which must fail the run.
func (c *fakeCluster) wantFailure(after time.Duration, reason runrecord.Reason) runrecord.Failure {
	c.Helper()
	c.clock.Step(after)
	status, failure := c.runner.Advance(c.Context())
	if failure == nil || failure.Reason != reason {
		c.Fatalf("after %s: got %+v and the failure %v, want %s", c.clock.Since(start), status, failure, reason)
	}
	return *failure
}
