package apply

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

const parallelChecks = 8

// check is the first stage: it finds out what it can without changing anything, and then takes the lease.
func (r *Runner) check(ctx context.Context, p *plan.Plan) (Status, error) {
	steps := p.Steps()
	rehearsed := independent(steps)
	if err := r.checkAccess(ctx, steps); err != nil {
		return Status{}, err
	}
	if err := r.dryRun(ctx, rehearsed); err != nil {
		return Status{}, err
	}
	// A revert begins by telling the operator to stand down, and the operator may be the one that has the lease.
	if first := p.Next(); first.Stage == plan.StageCheck && len(first.Steps) > 0 {
		r.holderWasTold = true
		return r.writePhase(ctx, first)
	}
	if status, err := r.takeLease(ctx); err != nil || status.Retry > 0 {
		return status, err
	}
	r.checked = true
	r.emit(Event{Kind: Passed, Stage: plan.StageCheck,
		Message: fmt.Sprintf("%s permitted, %d tried in a dry run", phrase.Count(len(steps), "write"), len(rehearsed))})
	return Status{Stage: plan.StageCheck}, nil
}

// takeLease returns a Status with a Retry while the lease's holder may yet turn out to be dead, or let go.
func (r *Runner) takeLease(ctx context.Context) (Status, error) {
	if r.lease == nil {
		host, _ := os.Hostname() // The user and the process still tell runs apart.
		r.lease = newLease(r.client, fmt.Sprintf("%s on %s (pid %d)", r.record.User, host, os.Getpid()), r.timings.Lease)
	}
	err := r.lease.TryAcquire(ctx)
	held, ok := errors.AsType[*HeldError](err)
	switch {
	case !ok:
		return Status{}, err
	case held.Alive && (!r.holderWasTold || r.setback.lasted(Busy, r.timings.LeaseHandover)):
		return Status{}, &Failure{Reason: Busy, Cause: held.Error(), Next: "Wait for that run to end, or stop it, and run the command again.", err: held}
	}
	return Status{Stage: plan.StageCheck, Message: held.Error(), Retry: r.timings.Poll}, nil
}

func (r *Runner) checkAccess(ctx context.Context, steps []plan.Step) error {
	needs := sets.New[authorizationv1.ResourceAttributes]()
	for _, verb := range []string{"get", "create", "update", "delete"} {
		needs.Insert(access(verb, leases, LeaseNamespace, LeaseName))
	}
	for _, step := range steps {
		resource, err := r.client.resource(ctx, step)
		if err != nil {
			return fmt.Errorf("%s: %w", describe(step), err)
		}
		needs.Insert(access(string(step.Action), resource, step.Object.Namespace, step.Object.Name))
	}
	denials, err := verify(r.verified, needs.UnsortedList(), func(need authorizationv1.ResourceAttributes) any { return need },
		func(need authorizationv1.ResourceAttributes) (bool, error) { return r.client.allowed(ctx, need) })
	if err != nil || len(denials) == 0 {
		return err
	}
	denied := sets.New[string]()
	for _, need := range denials {
		denied.Insert(describeAccess(need))
	}
	return &Failure{
		Reason: Forbidden,
		Cause:  fmt.Sprintf("%s may not %s", r.record.User, phrase.List(sets.List(denied))),
		Next:   "Have that allowed, or log in as a cluster administrator, and run the command again.",
	}
}

func (c *client) allowed(ctx context.Context, need authorizationv1.ResourceAttributes) (bool, error) {
	review := authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &need}}
	reviews := authorizationv1.SchemeGroupVersion.WithResource("selfsubjectaccessreviews")
	if _, err := do(ctx, c.request(http.MethodPost, reviews, ""), review, &review); err != nil {
		return false, fmt.Errorf("checking permissions: %w", err)
	}
	return review.Status.Allowed, nil
}

// access says what RBAC is asked when a verb, or an eviction, is applied to an object.
func access(verb string, resource schema.GroupVersionResource, namespace, name string) authorizationv1.ResourceAttributes {
	need := authorizationv1.ResourceAttributes{Verb: verb, Group: resource.Group, Resource: resource.Resource, Namespace: namespace, Name: name}
	switch plan.Action(verb) {
	case plan.Create:
		need.Name = ""
	case plan.Evict:
		need.Verb, need.Subresource = "create", "eviction"
	}
	return need
}

func describeAccess(need authorizationv1.ResourceAttributes) string {
	text := need.Verb + " " + schema.GroupResource{Group: need.Group, Resource: need.Resource}.String()
	if need.Subresource != "" {
		text += "/" + need.Subresource
	}
	if need.Namespace != "" {
		text += " in " + need.Namespace
	}
	return text
}

// independent returns the steps that need no earlier one: each object's first, unless its namespace is yet to be made.
func independent(steps []plan.Step) []plan.Step {
	var found []plan.Step
	touched, created := sets.New[cluster.Ref](), sets.New[cluster.Ref]()
	for _, step := range steps {
		if !touched.Has(step.Object) && !created.Has(cluster.Namespaces.Ref("", step.Object.Namespace)) {
			found = append(found, step)
		}
		touched.Insert(step.Object)
		if step.Action == plan.Create {
			created.Insert(step.Object)
		}
	}
	return found
}

// dryRun tries steps that checkAccess has passed.
func (r *Runner) dryRun(ctx context.Context, steps []plan.Step) error {
	_, err := verify(r.verified, steps, func(step plan.Step) any { return step.Object }, func(step plan.Step) (bool, error) {
		answer, _, err := r.client.send(ctx, r.planned, step, true)
		if _, budget := budgetRefusal(err); budget || outdated(step, err) {
			return true, nil
		} else if err != nil {
			return false, fmt.Errorf("the dry run failed: %s: %w", describe(step), authorizedError{err})
		}
		if failure := admissionFailure(step, answer, true); failure != nil {
			failure.Stage = plan.StageCheck
			return false, failure
		}
		return true, nil
	})
	return err
}

// verify tests items in parallel and returns those that fail. It skips the ones whose key is in passed, and adds to
// that: against a server that drops some requests, a check that always started over would never end.
func verify[T any](passed sets.Set[any], items []T, key func(T) any, test func(T) (bool, error)) (failed []T, err error) {
	items = slices.DeleteFunc(slices.Clone(items), func(item T) bool { return passed.Has(key(item)) })
	results := make([]bool, len(items))
	// After one error no more are started, because each may take a whole request timeout.
	group, halted := errgroup.WithContext(context.Background())
	group.SetLimit(parallelChecks)
	for i, item := range items {
		group.Go(func() (err error) {
			if halted.Err() == nil {
				results[i], err = test(item)
			}
			return err
		})
	}
	err = group.Wait()
	for i, item := range items {
		if results[i] {
			passed.Insert(key(item))
		} else {
			failed = append(failed, item)
		}
	}
	return failed, err
}
