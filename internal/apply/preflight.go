package apply

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// parallelChecks limits how many access reviews or dry runs are in flight at once.
const parallelChecks = 8

// checkPhase is the phase that events and failures name during the preflight checks.
var checkPhase = plan.PhaseID{Stage: plan.StageCheck}

// preflight finds out whether a plan's writes would be accepted, without changing anything.
type preflight struct {
	client *Client
	writer Writer
	// allowed has a key for each permission that RBAC grants, and accepted has the cluster.Ref of each object whose dry run
	// has passed. They outlast a failed pass, so that the checks finish even if the API server drops some requests.
	allowed, accepted sync.Map
}

type permission = authorizationv1.ResourceAttributes

// checkPermissions returns a Failure unless RBAC allows the user to write the steps and to use the Lease.
func (p *preflight) checkPermissions(ctx context.Context, user string, steps []plan.Step) error {
	denied, err := p.deniedPermissions(ctx, user, steps)
	if denied != nil {
		return denied
	}
	return err
}

// isPermitted reports whether the user may write a step. It uses the results of an earlier call of deniedPermissions.
func (p *preflight) isPermitted(ctx context.Context, step plan.Step) bool {
	resource, _ := p.client.resourceOf(ctx, step) // deniedPermissions has already looked the resource up without an error.
	return p.isAllowed(permissionFor(string(step.Action), resource, step.Object.Namespace, step.Object.Name))
}

func (p *preflight) isAllowed(need permission) bool {
	_, ok := p.allowed.Load(need)
	return ok
}

// deniedPermissions returns a Failure that names every permission that the user lacks, or nil.
func (p *preflight) deniedPermissions(ctx context.Context, user string, steps []plan.Step) (*runrecord.Failure, error) {
	needed, err := p.neededPermissions(ctx, steps)
	if err != nil {
		return nil, err
	}
	if err := inParallel(needed, func(need permission) error { return p.reviewAccess(ctx, need) }); err != nil {
		return nil, err
	}
	denied := slices.DeleteFunc(needed, p.isAllowed)
	if len(denied) == 0 {
		return nil, nil
	}
	descriptions := sets.New(lists.Map(denied, describePermission)...)
	cause := fmt.Sprintf("%s may not %s", user, phrase.List(sets.List(descriptions)))
	if slices.ContainsFunc(denied, func(need permission) bool { return need.Resource == cluster.PersistentVolumeClaims.Resource }) {
		cause += "; the permission to delete claims is in the Role oc-infra-recreate-volumes, which config/recreate-volumes installs"
	}
	return &runrecord.Failure{Reason: runrecord.Forbidden, Cause: cause, Next: getPermission}, nil
}

// neededPermissions returns the permissions for the Lease and for the steps, without duplicates.
func (p *preflight) neededPermissions(ctx context.Context, steps []plan.Step) ([]permission, error) {
	needed := sets.New[permission]()
	for _, verb := range []string{"get", "create", "update", "delete"} {
		needed.Insert(permissionFor(verb, leases, LeaseNamespace, LeaseName))
	}
	for _, step := range steps {
		resource, err := p.client.resourceOf(ctx, step)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", describe(step), err)
		}
		needed.Insert(permissionFor(string(step.Action), resource, step.Object.Namespace, step.Object.Name))
	}
	return needed.UnsortedList(), nil
}

// reviewAccess sends a SelfSubjectAccessReview, and adds the permission to p.allowed if the user has it.
func (p *preflight) reviewAccess(ctx context.Context, need permission) error {
	if p.isAllowed(need) {
		return nil
	}
	var review authorizationv1.SelfSubjectAccessReview
	review.Spec.ResourceAttributes = &need
	reviews := authorizationv1.SchemeGroupVersion.WithResource("selfsubjectaccessreviews")
	client := p.client.forResource(need.Group, need.Resource)
	if _, err := send(ctx, client.request(http.MethodPost, reviews, ""), review, &review); err != nil {
		return fmt.Errorf("checking permissions: %w", err)
	}
	if review.Status.Allowed {
		p.allowed.Store(need, true)
	}
	return nil
}

// permissionFor returns the permission that is needed to apply a verb, or "evict", to an object.
func permissionFor(verb string, resource schema.GroupVersionResource, namespace, name string) permission {
	need := permission{Verb: verb, Group: resource.Group, Resource: resource.Resource, Namespace: namespace, Name: name}
	switch plan.Action(verb) {
	case plan.Create:
		need.Name = "" // RBAC cannot restrict a POST to certain names.
	case plan.Evict:
		need.Verb, need.Subresource = "create", "eviction"
	}
	return need
}

func describePermission(need permission) string {
	text := need.Verb + " " + path.Join(schema.GroupResource{Group: need.Group, Resource: need.Resource}.String(), need.Subresource)
	if need.Namespace != "" {
		text += " in " + need.Namespace
	}
	if need.Resource == cluster.NodePools.Resource {
		text += " on the management cluster"
	}
	return text
}

// independentSteps returns the steps that do not depend on an earlier step, and so can be tried in a dry run. Those are
// the first step on each object, unless the plan has to create the object's namespace first.
func independentSteps(steps []plan.Step) []plan.Step {
	var independent []plan.Step
	written, created := sets.New[cluster.Ref](), sets.New[cluster.Ref]()
	for _, step := range steps {
		if !written.Has(step.Object) && !created.Has(cluster.Namespaces.Ref("", step.Object.Namespace)) {
			independent = append(independent, step)
		}
		written.Insert(step.Object)
		if step.Action == plan.Create {
			created.Insert(step.Object)
		}
	}
	return independent
}

// dryRun tries each step in a server-side dry run. Call checkPermissions first, so that a 403 can only come from admission.
func (p *preflight) dryRun(ctx context.Context, s *cluster.Snapshot, steps []plan.Step) error {
	return inParallel(steps, func(step plan.Step) error {
		if _, ok := p.accepted.Load(step.Object); ok {
			return nil
		}
		response, err := p.writer.Write(ctx, s, step)
		// A run waits for a PodDisruptionBudget and plans again after a conflict, so neither fails the check.
		if _, refused := refusedByPDB(err); err != nil && !refused && !isOutdated(step, err) {
			return fmt.Errorf("the dry run failed: %s: %w", describe(step), authorizedError{err})
		}
		if len(response.AlteredFields) > 0 {
			cause := fmt.Sprintf("the dry run shows that admission would alter the write (%s): it removes or changes %s",
				describe(step), phrase.ShortList(response.AlteredFields))
			return (&runrecord.Failure{Reason: runrecord.Altered, Cause: cause, Next: exemptFromAdmission}).SetPhase(checkPhase)
		}
		p.accepted.Store(step.Object, true)
		return nil
	})
}

// inParallel calls check for each item. After an error it starts no more checks, because each may take requestTimeout.
func inParallel[T any](items []T, check func(T) error) error {
	group, groupCtx := errgroup.WithContext(context.Background())
	group.SetLimit(parallelChecks)
	for _, item := range items {
		group.Go(func() error {
			if err := groupCtx.Err(); err != nil {
				return err // An earlier check has failed, and Wait returns only that first error.
			}
			return check(item)
		})
	}
	return group.Wait()
}
