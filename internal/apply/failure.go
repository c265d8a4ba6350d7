package apply

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/plan"
)

const (
	runAgain        = "Run the command again: it resumes where it stopped."
	mendAndRunAgain = "Mend that and run the command again: it resumes where it stopped."
)

// Failure says why a run ended early, and how it left the cluster.
type Failure struct {
	Reason Reason `json:"reason"`
	// Stage and Name identify the phase at hand.
	Stage plan.Stage `json:"stage"`
	Name  string     `json:"name,omitempty"`
	Cause string     `json:"cause"`
	// Next says what to do. It may be "" for Unplanned, whose Cause is the Planner's own error.
	Next string `json:"next,omitempty"`
	// PutBack says what came of undoing a stalled move, if there was one.
	PutBack string `json:"putBack,omitempty"`
	// Serving has the routers and the registry, as last seen.
	Serving  []Service      `json:"serving"`
	Blockers []plan.Finding `json:"blockers,omitempty"`

	err error
	// unreachable says that the API server does not answer, so that nothing can be rolled back.
	unreachable bool
}

// Reason is a kind of Failure.
type Reason string

// The reasons.
const (
	Blocked      Reason = "Blocked"      // A finding blocks the plan.
	Unplanned    Reason = "Unplanned"    // The Planner returned an error, which the Failure wraps.
	Unauthorized Reason = "Unauthorized" // The credentials are not, or no longer, valid.
	Forbidden    Reason = "Forbidden"    // RBAC or admission forbids a request.
	Rejected     Reason = "Rejected"     // The server finds a write invalid.
	Altered      Reason = "Altered"      // Admission removes or changes what a write sets.
	Busy         Reason = "Busy"         // Another run has the lease.
	LeaseLost    Reason = "LeaseLost"    // The lease was taken from this run.
	Undone       Reason = "Undone"       // Someone keeps undoing a write.
	Stalled      Reason = "Stalled"      // A gate failed, or stayed stuck.
	TimedOut     Reason = "TimedOut"
	Interrupted  Reason = "Interrupted"
)

// Service is a workload that users notice the lack of.
type Service struct {
	Workload cluster.Ref `json:"workload"`
	Ready    int         `json:"ready"`
	Wanted   int         `json:"wanted"`
}

func (s Service) String() string {
	return fmt.Sprintf("%s (%d of %d pods Ready)", s.Workload.Name, s.Ready, s.Wanted)
}

// Error gives the cause, what was put back, what is still serving and the next step, on a line each.
func (f *Failure) Error() string {
	lines := []string{fmt.Sprintf("stopped at %s: %s", strings.TrimSpace(string(f.Stage)+" "+f.Name), f.Cause)}
	add := func(label string, items ...string) {
		if text := strings.Join(items, ", "); text != "" {
			lines = append(lines, label+": "+text)
		}
	}
	var up, down []string
	for _, s := range f.Serving {
		if s.Ready > 0 {
			up = append(up, s.String())
		} else {
			down = append(down, s.String())
		}
	}
	add("Put back", f.PutBack)
	add("Still serving", up...)
	add("Not serving", down...)
	add("Next", f.Next)
	return strings.Join(lines, "\n")
}

func (f *Failure) Unwrap() error { return f.err }

func serving(s *cluster.Snapshot) []Service {
	services := []Service{}
	for _, in := range component.Instances(s, nil) {
		if !in.Disruption.ServesTraffic {
			continue
		}
		for _, w := range in.Workloads(s) {
			if w.Replicas > 0 && w.Ref().Kind != cluster.CronJobs.Kind {
				services = append(services, Service{w.Ref(), readyPods(s, w), w.Replicas})
			}
		}
	}
	return services
}

func readyPods(s *cluster.Snapshot, w cluster.Workload) int {
	ready := 0
	for _, pod := range s.PodsOf(w.Ref()) {
		if cluster.PodReady(pod) && !cluster.Terminating(pod) {
			ready++
		}
	}
	return ready
}

// endure decides whether the error of a pass is one to wait out.
func (r *Runner) endure(err error) (Status, *Failure) {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return Status{}, failure
	}
	// Nothing could be seen of the gate, so that time does not count against it.
	r.setback.end()
	status := Status{Stage: r.status.Stage, Name: r.status.Name, Message: err.Error(), Retry: r.timings.Poll}
	if transient(err) {
		r.refused.end()
		status.Fix = "When the API server answers, run the command again: it resumes where it stopped."
		return status, nil
	}
	failure := refusal(err)
	if failure.Reason == Rejected || r.refused.lasted(failure.Reason, r.timings.AuthRetry) {
		return Status{}, failure
	}
	status.Fix = failure.Next
	return status, nil
}

func refusal(err error) *Failure {
	failure := &Failure{Reason: Rejected, Cause: err.Error(), Next: mendAndRunAgain, err: err}
	switch {
	case apierrors.IsUnauthorized(err):
		failure.Reason = Unauthorized
		failure.Cause = "the API server no longer accepts the credentials (401 Unauthorized); the token may have expired"
		failure.Next = "Log in with `oc login` and run the command again: it resumes where it stopped."
	case deniedByAdmission(err):
		failure.Reason = Forbidden
		failure.Next = "Admission refuses this write, although RBAC allows it. Change the layout, or the webhook or policy that the " +
			"message names, and run the command again: it resumes where it stopped."
	case apierrors.IsForbidden(err):
		failure.Reason = Forbidden
		failure.Next = "Have that allowed, or log in as a cluster administrator, and run the command again: it resumes where it stopped."
	}
	return failure
}

// authorizedError is the answer to a request that an access review has just allowed.
type authorizedError struct{ error }

func (e authorizedError) Unwrap() error { return e.error }

// deniedByAdmission tells the 403 of admission from that of RBAC, which always has details and never a cause. A webhook
// seldom gives details, and a policy gives its message as a cause. A built-in plugin such as quota answers as RBAC does.
func deniedByAdmission(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered || !apierrors.IsForbidden(err) || apierrors.IsUnexpectedServerError(err) {
		return false
	}
	_, authorized := errors.AsType[authorizedError](err)
	details := status.ErrStatus.Details
	return authorized || details == nil || len(details.Causes) > 0
}

// transient reports whether the same request may succeed later with nothing changed on our side.
func transient(err error) bool {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok || errors.Is(err, context.Canceled) {
		return false
	}
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return true
	}
	switch code := status.ErrStatus.Code; code {
	case http.StatusTooManyRequests, http.StatusRequestTimeout, http.StatusGone:
		return true
	default:
		// The eviction API gives this lasting refusal as a 500.
		return code >= http.StatusInternalServerError && !strings.Contains(status.Error(), "more than one PodDisruptionBudget")
	}
}
