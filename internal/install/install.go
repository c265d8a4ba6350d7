package install

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/internal/pool"
)

// Installation is what installing or upgrading the operator would do.
type Installation struct {
	Changes []Change

	cluster        *Cluster
	forceConflicts bool
}

// PlanInstall compares the manifests with the cluster, and has the API server check each write in a dry run.
//
// An object may exist that oc-infra did not create, such as a namespace that was made for the image. It is applied without
// oc-infra's ownership label and annotation, so that uninstall never deletes it. Its fields are overwritten only with
// forceConflicts.
func (c *Cluster) PlanInstall(ctx context.Context, manifests []*Object, forceConflicts bool) (*Installation, error) {
	if err := c.refuseOtherOperator(ctx); err != nil {
		return nil, err
	}
	in := &Installation{cluster: c, forceConflicts: forceConflicts}
	for _, o := range manifests {
		change, err := in.plan(ctx, o)
		if err != nil {
			return nil, err
		}
		in.Changes = append(in.Changes, change)
	}
	return in, nil
}

func (in *Installation) plan(ctx context.Context, o *Object) (Change, error) {
	change := Change{Object: o, Outcome: Created}
	current, err := in.cluster.get(ctx, o)
	switch {
	case err != nil:
		return change, err
	case current == nil:
	case current.GetDeletionTimestamp() != nil:
		return change, refusef("%s is being deleted; try again when it is gone", Name(o))
	case !isOurs(current):
		change.Object = pool.WithoutOwnMetadata(o).(*Object)
		change.Reason = "it existed before, so uninstall will keep it"
	}

	applied, err := in.apply(ctx, change.Object, client.DryRunAll)
	switch {
	case meta.IsNoMatchError(err) && isOptional(o):
		change.Outcome, change.Reason = Skipped, "the cluster does not serve this kind"
	case apierrors.IsNotFound(err) && o.GetNamespace() == Namespace:
		// The operator's namespace does not exist yet, because it was created only in a dry run. The outcome stays Created.
	case apierrors.IsNotFound(err) && isOptional(o):
		change.Outcome, change.Reason = Skipped, "the cluster has no namespace "+o.GetNamespace()
	case apierrors.IsConflict(err):
		return change, refusef("%s was created in another way and differs from this release; --force-conflicts overwrites it (%v)", Name(o), err)
	case err != nil:
		return change, fmt.Errorf("checking %s: %w", Name(o), err)
	case current == nil: // The outcome stays Created.
	case equality.Semantic.DeepEqual(withoutServerFields(current), withoutServerFields(applied)):
		change.Outcome = Unchanged
	default:
		change.Outcome = Configured
	}
	return change, nil
}

// apply sends an object by server-side apply, and returns the object in the API server's response.
func (in *Installation) apply(ctx context.Context, o *Object, options ...client.ApplyOption) (*Object, error) {
	if isOurs(o) || in.forceConflicts {
		options = append(options, client.ForceOwnership)
	}
	applied := o.DeepCopy()
	err := in.cluster.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), options...)
	return applied, err
}

// Run makes the changes, and reports each when it is done.
func (in *Installation) Run(ctx context.Context, report func(Change)) error {
	for _, change := range in.Changes {
		if change.Outcome == Created || change.Outcome == Configured {
			if _, err := in.apply(ctx, change.Object); err != nil {
				return fmt.Errorf("applying %s: %w", Name(change.Object), err)
			}
		}
		// The operator exits if the API server does not serve InfraLayouts yet when it starts.
		if change.Object.GetKind() == kindCRD {
			if err := in.cluster.await(ctx, change.Object, "established", isEstablished); err != nil {
				return err
			}
		}
		report(change)
	}
	return nil
}

// AwaitRollout waits until the operator runs with the image that was installed.
func (in *Installation) AwaitRollout(ctx context.Context) error {
	i := slices.IndexFunc(in.Changes, func(c Change) bool { return c.Object.GetKind() == kindDeployment })
	return in.cluster.await(ctx, in.Changes[i].Object, "rolled out", isRolledOut)
}

func isEstablished(crd *Object) bool {
	if crd == nil {
		return false
	}
	conditions, _, _ := unstructured.NestedSlice(crd.Object, "status", "conditions")
	return slices.ContainsFunc(conditions, func(item any) bool {
		condition, _ := item.(map[string]any)
		return condition["type"] == "Established" && condition["status"] == string(metav1.ConditionTrue)
	})
}

// isRolledOut makes the same comparisons as `oc rollout status`. The condition Available is not enough, because it
// is also True while only a pod of the previous release runs.
func isRolledOut(o *Object) bool {
	var d appsv1.Deployment
	if o == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &d) != nil {
		return false
	}
	status := d.Status
	return status.ObservedGeneration >= d.Generation && status.UpdatedReplicas >= ptr.Deref(d.Spec.Replicas, 1) &&
		status.Replicas == status.UpdatedReplicas && status.AvailableReplicas >= status.UpdatedReplicas
}
