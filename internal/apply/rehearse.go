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

// Rehearse checks every permission that a plan needs, and sends each write that it can as a server-side dry run. It takes no
// Lease and changes nothing. Unlike the checks at the start of a run, it goes on after a refusal, so that one rehearsal shows
// them all. An error means that the API server could not be asked. management may be nil.
func Rehearse(ctx context.Context, cfg, management *rest.Config, p *plan.Plan) (*runrecord.Record, error) {
	client, err := newClients(cfg, management)
	if err != nil {
		return nil, err
	}
	r := newRecorder(clock.RealClock{}, client.host, p.Before)
	r.DryRun = true
	r.addRemovals(p.Removes)
	if r.User, err = client.whoAmI(ctx); err != nil {
		return nil, err
	}
	checks, steps := &preflight{client: client}, p.Steps()
	denied, err := checks.deniedPermissions(ctx, r.User, steps)
	if err != nil {
		return nil, err
	}

	r.Steps = make([]runrecord.StepResult, len(steps))
	var trials []func() error
	patches := map[cluster.Ref]map[string]any{}
	for i, step := range steps {
		result := &r.Steps[i]
		*result = runrecord.StepResult{Step: step, Result: runrecord.NotTried}
		if result.Error = whyNotTried(ctx, checks, p.Before, step); result.Error != "" {
			continue
		}
		if step.Action == plan.Patch {
			// The earlier patches of the object are not stored, so they are sent again together with this one.
			if step.Body, err = mergePatches(patches[step.Object], step.Body); err != nil {
				return nil, err
			}
			patches[step.Object] = step.Body
		}
		trials = append(trials, func() error { return try(ctx, client, p.Before, step, result) })
	}
	if err := inParallel(trials, func(trial func() error) error { return trial() }); err != nil {
		return nil, err
	}
	failure := cmp.Or(denied, refusal(r.Steps))
	if failure != nil {
		failure.SetPhase(checkPhase).Serving = []runrecord.Workload{}
	}
	return r.finish(nil, failure), nil
}

// whyNotTried says why a dry run of a step would show nothing, or returns "".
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

// try sends a step as a dry run, and fills in its result.
func try(ctx context.Context, client *Client, s *cluster.Snapshot, step plan.Step, result *runrecord.StepResult) error {
	response, err := DryRunWriter{client}.Write(ctx, s, step)
	switch message, waits := refusedByPDB(err); {
	case waits:
		result.Error = "a run would wait, because a PodDisruptionBudget refuses the eviction now: " + message
	case err != nil && isOutdated(step, err):
		result.Error = "the object has changed since the plan was made"
	case err != nil && isTransient(err):
		return fmt.Errorf("%s: %w", describe(step), err)
	case err != nil:
		result.Result, result.Error, result.Reason = runrecord.Refused, err.Error(), failureFor(authorizedError{err}).Reason
	case len(response.AlteredFields) > 0:
		result.Result, result.Reason = runrecord.Refused, runrecord.Altered
		result.Error = "admission would remove or change " + phrase.ShortList(response.AlteredFields)
	default:
		result.Result = runrecord.Accepted
	}
	return nil
}

// refusal returns the Failure for the refused steps, or nil if there are none.
func refusal(steps []runrecord.StepResult) *runrecord.Failure {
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

// mergePatches returns one JSON merge patch with the effect of two. The first may be nil.
func mergePatches(first, second map[string]any) (merged map[string]any, err error) {
	if first == nil {
		return second, nil
	}
	// Both were made from JSON, and so always marshal.
	a, _ := json.Marshal(first)
	b, _ := json.Marshal(second)
	text, err := jsonpatch.MergeMergePatches(a, b)
	if err != nil {
		return nil, err
	}
	return merged, json.Unmarshal(text, &merged)
}
