package apply

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// resumesNote follows the advice to run a command again.
const resumesNote = "It resumes where it stopped."

// The advice that several kinds of Failure share.
var (
	runAgain       = finding.Advice("Run the command again. " + resumesNote)
	fixAndRunAgain = finding.Advice("Fix the problem and run the command again. " + resumesNote)
	getPermission  = finding.Advice("Get that permission, or log in as a cluster administrator, and run the command again. " + resumesNote)

	exemptFromAdmission = finding.Advice("Exempt the object from the mutating webhook or policy, and run the command again.").
				Run("oc", "get", "mutatingwebhookconfigurations")
)

// fixOr returns fix, or fallback if fix is empty.
func fixOr(fix, fallback finding.Fix) finding.Fix {
	if len(fix) == 0 {
		return fallback
	}
	return fix
}

func blockedFailure(p *plan.Plan) *runrecord.Failure {
	blockers := p.Blockers()
	first := blockers[0]
	cause := fmt.Sprintf("%s: %s", first.Rule, first.Message)
	if more := len(blockers) - 1; more > 0 {
		cause += fmt.Sprintf(" (and %s)", phrase.Count(more, "more blocking finding"))
	}
	return &runrecord.Failure{Reason: runrecord.Blocked, Cause: cause, Next: fixOr(first.Fix, fixAndRunAgain), Blockers: blockers}
}

// completeFailure adds the state in which the run leaves the cluster to the Failure that ends the run.
func (r *Runner) completeFailure(failure *runrecord.Failure) *runrecord.Failure {
	if r.state >= stateRollingBack {
		failure = r.rollback.finalFailure(r.state, failure)
	}
	if failure.Stage == "" {
		failure = failure.SetPhase(r.progress.phase)
	}
	failure.Serving = servingWorkloads(r.cache.Snapshot())
	r.adviseRevert(failure)
	return failure
}

// servingWorkloads returns the readiness of the workloads that serve users' traffic: the routers and the image registry.
func servingWorkloads(s *cluster.Snapshot) []runrecord.Workload {
	serving := []runrecord.Workload{} // In JSON this must not be null.
	for _, instance := range component.Instances(s, nil) {
		for _, w := range instance.Workloads(s) {
			if instance.Disruption.ServesTraffic && w.Replicas > 0 && w.Ref().Kind != cluster.CronJobs.Kind {
				serving = append(serving, readinessOf(s, w))
			}
		}
	}
	return serving
}

func readinessOf(s *cluster.Snapshot, w cluster.Workload) runrecord.Workload {
	return runrecord.Workload{Ref: w.Ref(), Wanted: w.Replicas, Ready: lists.Count(cluster.ActivePods(s, w.Ref()), cluster.PodReady)}
}

// retryTransient turns the error of a pass into a Status that asks for another pass, or into a Failure if a retry cannot help.
func (r *Runner) retryTransient(err error) (Status, *runrecord.Failure) {
	if failure, ok := errors.AsType[*runrecord.Failure](err); ok {
		return Status{}, failure
	}
	// The gate cannot be observed while requests fail, so its grace period starts again.
	r.stuck.reset()
	status := Status{Phase: r.progress.phase, Message: err.Error(), Retry: r.timings.Poll}
	if isTransient(err) {
		r.authError.reset()
		status.Fix = finding.Advice("When the API server responds, run the command again. " + resumesNote)
		return status, nil
	}
	failure := failureFor(err)
	// A 401 or 403 is retried for a short time, because an API server that has just restarted may return either.
	if failure.Reason == runrecord.Rejected || r.authError.lasted(failure.Reason, r.clock.Now(), r.timings.AuthRetry) {
		return Status{}, failure
	}
	status.Fix = failure.Next
	return status, nil
}

// failureFor returns the Failure for a request that failed with an error that is not transient.
func failureFor(err error) *runrecord.Failure {
	failure := &runrecord.Failure{Reason: runrecord.Rejected, Cause: err.Error(), Next: fixAndRunAgain}
	switch {
	case apierrors.IsUnauthorized(err):
		failure.Reason = runrecord.Unauthorized
		failure.Cause = "the API server no longer accepts the credentials (401 Unauthorized); the token may have expired"
		failure.Next = finding.Advice("Log in with `oc login` and run the command again. " + resumesNote)
	case isDeniedByAdmission(err):
		failure.Reason = runrecord.Forbidden
		failure.Next = finding.Advice("Admission denies this write, although RBAC allows it. Change the layout, or the webhook " +
			"or policy that the message names, and run the command again. " + resumesNote)
	case apierrors.IsForbidden(err):
		failure.Reason = runrecord.Forbidden
		failure.Next = getPermission
	}
	return failure
}

// authorizedError wraps the error of a request that RBAC is known to allow.
type authorizedError struct{ error }

func (e authorizedError) Unwrap() error { return e.error }

// isDeniedByAdmission reports whether a 403 comes from admission and not from RBAC. The Status of a 403 from RBAC has
// details, but no causes in them. A webhook rarely sets details, and a ValidatingAdmissionPolicy sets its message as a cause.
// A built-in admission plugin such as ResourceQuota responds exactly as RBAC does, so its 403 is recognized only if it is
// wrapped in an authorizedError.
func isDeniedByAdmission(err error) bool {
	status, responded := errors.AsType[*apierrors.StatusError](err)
	if !responded || !apierrors.IsForbidden(err) || apierrors.IsUnexpectedServerError(err) {
		return false
	}
	_, authorized := errors.AsType[authorizedError](err)
	details := status.ErrStatus.Details
	return authorized || details == nil || len(details.Causes) > 0
}

// isTransient reports whether the same request may succeed later.
func isTransient(err error) bool {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok || errors.Is(err, context.Canceled) {
		return false
	}
	status, responded := errors.AsType[*apierrors.StatusError](err)
	if !responded {
		return true
	}
	switch code := status.ErrStatus.Code; code {
	case http.StatusTooManyRequests, http.StatusRequestTimeout, http.StatusGone:
		return true
	default:
		// The eviction API reports this permanent problem as a 500, with nothing but its message to identify it.
		return code >= http.StatusInternalServerError && !strings.Contains(status.Error(), "more than one PodDisruptionBudget")
	}
}

// resultOf returns the outcome of a write that returned err.
func resultOf(err error) runrecord.Result {
	if err == nil {
		return runrecord.Done
	}
	if status, responded := errors.AsType[*apierrors.StatusError](err); responded && status.ErrStatus.Code < http.StatusInternalServerError {
		return runrecord.Refused
	}
	return runrecord.Unconfirmed
}

// isOutdated reports whether a write failed because its object was created, changed or deleted after the plan was made.
func isOutdated(step plan.Step, err error) bool {
	if step.Action == plan.Create {
		return apierrors.IsAlreadyExists(err)
	}
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err)
}

// refusedByPDB reports whether a PodDisruptionBudget refused an eviction, and returns the API server's message, which names
// the PodDisruptionBudget. The status code is not enough, because a busy API server returns 429 too.
func refusedByPDB(err error) (message string, refused bool) {
	cause, ok := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause)
	return cause.Message, ok
}
