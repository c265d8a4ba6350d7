package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// DryRun checks every permission that a plan needs, and sends the plan's writes as server-side dry runs. It takes no Lease
// and changes nothing. Unlike the checks at the start of a run, it continues after a refused write, so that the Record shows
// every refusal. An error means that a request did not get a usable response. management may be nil.
func DryRun(ctx context.Context, cfg, management *rest.Config, p *plan.Plan) (*runrecord.Record, error) {
	client, err := newClientWithManagement(cfg, management)
	if err != nil {
		return nil, err
	}
	record := newRecorder(clock.RealClock{}, client.host, p.Before)
	record.DryRun = true
	record.addRemovals(p.Removes)
	if record.User, err = client.whoAmI(ctx); err != nil {
		return nil, err
	}
	checks := &preflight{client: client}
	denied, err := checks.deniedPermissions(ctx, record.User, p.Steps())
	if err != nil {
		return nil, err
	}
	if record.Steps, err = dryRunPlan(ctx, checks, p); err != nil {
		return nil, err
	}
	failure := cmp.Or(denied, refusalFailure(record.Steps))
	if failure != nil {
		failure = failure.SetPhase(checkPhase)
		failure.Serving = []runrecord.Workload{} // In JSON this must not be null.
	}
	return record.finish(nil, failure), nil
}

// dryRunPlan returns a result for each step of a plan. checks must already have reviewed the permissions for the steps.
func dryRunPlan(ctx context.Context, checks *preflight, p *plan.Plan) ([]runrecord.StepResult, error) {
	type request struct {
		step   plan.Step
		result *runrecord.StepResult
	}
	var requests []request
	steps := p.Steps()
	results := make([]runrecord.StepResult, len(steps))
	patches := map[cluster.Ref]map[string]any{}
	for i, step := range steps {
		results[i] = runrecord.StepResult{Step: step, Result: runrecord.NotTried}
		if why := whyNotTried(ctx, checks, p.Before, step); why != "" {
			results[i].Error = why
			continue
		}
		if step.Action == plan.Patch {
			// A dry run stores nothing, so each patch is sent merged with the earlier patches of the same object.
			merged, err := mergePatches(patches[step.Object], step.Body)
			if err != nil {
				return nil, err
			}
			step.Body = merged
			patches[step.Object] = merged
		}
		requests = append(requests, request{step: step, result: &results[i]})
	}
	err := inParallel(requests, func(r request) error { return dryRunStep(ctx, checks.client, p.Before, r.step, r.result) })
	return results, err
}

// whyNotTried says why a step cannot be tried in a dry run, or returns "".
func whyNotTried(ctx context.Context, checks *preflight, s *cluster.Snapshot, step plan.Step) string {
	exists := s.Get(step.Object) != nil
	switch {
	case !checks.isPermitted(ctx, step):
		return "the permission is missing"
	case step.Action == plan.Create && exists:
		return "an earlier step has to delete the object first"
	case step.Action != plan.Create && !exists:
		return "the object exists only after an earlier step"
	}
	return ""
}

// dryRunStep sends a step as a dry run, and fills in its result.
func dryRunStep(ctx context.Context, client *Client, s *cluster.Snapshot, step plan.Step, result *runrecord.StepResult) error {
	response, err := DryRunWriter{client}.Write(ctx, s, step)
	message, refused := refusedByPDB(err)
	switch {
	case refused:
		result.Error = "a run would wait, because a PodDisruptionBudget refuses the eviction now: " + message
	case err != nil && isOutdated(step, err):
		result.Error = "the object has changed since the plan was made"
	case err != nil && isTransient(err):
		return fmt.Errorf("%s: %w", describe(step), err)
	case err != nil:
		result.Result = runrecord.Refused
		result.Reason = failureFor(authorizedError{err}).Reason
		result.Error = err.Error()
	case len(response.AlteredFields) > 0:
		result.Result = runrecord.Refused
		result.Reason = runrecord.Altered
		result.Error = "admission would remove or change " + phrase.ShortList(response.AlteredFields)
	default:
		result.Result = runrecord.Accepted
	}
	return nil
}

// refusalFailure returns the Failure for the first refused step, or nil if no step was refused.
func refusalFailure(steps []runrecord.StepResult) *runrecord.Failure {
	refused := lists.Filter(steps, func(s runrecord.StepResult) bool { return s.Result == runrecord.Refused })
	if len(refused) == 0 {
		return nil
	}
	return &runrecord.Failure{
		Reason: refused[0].Reason,
		Cause:  fmt.Sprintf("the dry run failed: %s: %s", describe(refused[0].Step), refused[0].Error),
		Next:   finding.Advice("Change the layout, or the webhook or policy that the message names, and run the command again."),
	}
}

// mergePatches returns one JSON merge patch that has the effect of first followed by second. first may be nil.
func mergePatches(first, second map[string]any) (map[string]any, error) {
	if first == nil {
		return second, nil
	}
	// Both patches were decoded from JSON, so they always encode.
	firstJSON, _ := json.Marshal(first)
	secondJSON, _ := json.Marshal(second)
	mergedJSON, err := jsonpatch.MergeMergePatches(firstJSON, secondJSON)
	if err != nil {
		return nil, err
	}
	var merged map[string]any
	err = json.Unmarshal(mergedJSON, &merged)
	return merged, err
}
