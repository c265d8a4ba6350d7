package install

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/guard"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/pool"
)

const notOurs = "oc-infra cannot show that it created it"

// Removal is what uninstalling the operator would do.
type Removal struct {
	// Changes are in the order of the writes: the guard, the Deployment, the layout, the rest, and the namespace.
	Changes []Change

	cluster *Cluster
}

// PlanRemoval finds what is installed. The InfraLayout is the administrator's work, so it is kept, and its CRD with it,
// unless deleteLayout is true.
func (c *Cluster) PlanRemoval(ctx context.Context, deleteLayout bool) (*Removal, error) {
	if err := c.refuseOtherOperator(ctx); err != nil {
		return nil, err
	}
	layout, err := c.get(ctx, emptyObject(cluster.InfraLayouts, v1alpha1.Name))
	if err != nil {
		return nil, err
	} else if layout != nil && layout.GetDeletionTimestamp() != nil && !deleteLayout {
		return nil, refusef("the InfraLayout is being deleted, and the operator may still be reverting it; " +
			"wait until it is gone, or add --delete-layout to leave the revert unfinished")
	}
	r := &Removal{cluster: c}
	if r.Changes, err = c.planGuard(ctx); err != nil {
		return nil, err
	}
	candidates, err := removalOrder()
	if err != nil {
		return nil, err
	}
	for _, o := range candidates {
		current, err := c.get(ctx, o)
		if err != nil {
			return nil, err
		} else if current == nil {
			continue
		}
		change := Change{Object: current, Outcome: Kept}
		switch kind := o.GetKind(); {
		case kind == v1alpha1.Kind && deleteLayout:
		case kind == v1alpha1.Kind:
			change.Reason = "it stays in Observe mode, and --delete-layout deletes it"
		case !isOurs(current):
			change.Reason = notOurs
		case kind == kindCRD && layout != nil && !deleteLayout:
			change.Reason = "the InfraLayout needs it"
		case kind == kindNamespace:
			change.Reason = c.whyKeepNamespace(ctx, r.Deletions())
		}
		if change.Reason == "" {
			change.Outcome = Deleted
		}
		r.Changes = append(r.Changes, change)
	}
	return r, nil
}

// removalOrder returns every object that may be installed, apart from the guard. The operator goes before the layout, so that
// it cannot take the layout's deletion as an order to revert.
func removalOrder() ([]*Object, error) {
	objects, err := Manifests("", "")
	if err != nil {
		return nil, err
	}
	objects = append(objects, emptyDownloadLink())
	slices.Reverse(objects)
	isDeployment := func(o *Object) bool { return o.GetKind() == kindDeployment }
	first := append(lists.Filter(objects, isDeployment), emptyObject(cluster.InfraLayouts, v1alpha1.Name))
	return append(first, slices.DeleteFunc(objects, isDeployment)...), nil
}

func emptyObject(kind cluster.Kind, name string) *Object {
	o := &Object{}
	o.SetGroupVersionKind(kind.GroupVersionKind)
	o.SetName(name)
	return o
}

// planGuard goes by the created label alone, as the operator does, because the guard's names are fixed.
func (c *Cluster) planGuard(ctx context.Context) (changes []Change, err error) {
	for _, kind := range guard.Kinds() {
		for _, name := range kind.Only {
			switch current, err := c.get(ctx, emptyObject(kind, name.Name)); {
			case err != nil:
				return nil, err
			case current == nil:
			case pool.IsCreated(current):
				changes = append(changes, Change{Object: current, Outcome: Deleted})
			default:
				changes = append(changes, Change{current, Kept, notOurs})
			}
		}
	}
	return changes, nil
}

// Deletions returns the objects that the Removal deletes.
func (r *Removal) Deletions() (objects []*Object) {
	for _, change := range r.Changes {
		if change.Outcome == Deleted {
			objects = append(objects, change.Object)
		}
	}
	return objects
}

// Rehearse has the API server check each deletion in a dry run.
func (r *Removal) Rehearse(ctx context.Context) error {
	for _, o := range r.Deletions() {
		if err := r.cluster.client.Delete(ctx, o, client.DryRunAll); err != nil && !isAbsent(err) {
			return fmt.Errorf("checking the deletion of %s: %w", Name(o), err)
		}
	}
	return nil
}

// Run makes the changes, and reports each when it is done. It holds the Lease, so that it never stops a run halfway.
func (r *Removal) Run(ctx context.Context, report func(Change)) (err error) {
	leases, err := apply.NewClient(r.cluster.config)
	if err != nil {
		return err
	}
	lease := apply.NewLease(leases, clock.RealClock{})
	if err := lease.Acquire(ctx, "oc-infra-uninstall-"+rand.String(5)); errors.Is(err, apply.ErrBusy) {
		return refusef("%v; let that run end, or stop the operator's run by setting the InfraLayout's mode to Observe", err)
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lease.Release(ctx)) }()

	// In Enforce mode, the operator would put the guard back.
	if err := r.cluster.observeOnly(ctx); err != nil {
		return err
	}
	for _, change := range r.Changes {
		if err := r.carryOut(ctx, &change); err != nil {
			return err
		}
		report(change)
	}
	// The operator may have written the guard after the plan was made. Now it has stopped.
	late, err := r.cluster.planGuard(ctx)
	for _, change := range late {
		if change.Outcome == Deleted {
			if err := r.cluster.delete(ctx, change.Object); err != nil {
				return err
			}
			report(change)
		}
	}
	return err
}

// carryOut deletes an object, unless it has gained contents while the user was reading the plan.
func (r *Removal) carryOut(ctx context.Context, change *Change) error {
	switch kind := change.Object.GetKind(); {
	case kind == v1alpha1.Kind:
		// A controller such as Argo CD may have restored the mode, and the operator its finalizer.
		if err := r.cluster.observeOnly(ctx); err != nil {
			return err
		}
	case change.Outcome == Kept:
	case kind == kindNamespace:
		change.Reason = r.cluster.whyKeepNamespace(ctx, r.Deletions())
	case kind == kindCRD:
		if layout, err := r.cluster.get(ctx, emptyObject(cluster.InfraLayouts, v1alpha1.Name)); err != nil {
			return err
		} else if layout != nil {
			change.Reason = "an InfraLayout has been created since the command started"
		}
	}
	if change.Reason != "" {
		change.Outcome = Kept
		return nil
	}
	return r.cluster.delete(ctx, change.Object)
}

// observeOnly puts the InfraLayout in Observe mode, and removes the finalizer that no operator will be left to remove.
func (c *Cluster) observeOnly(ctx context.Context) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		layout, err := c.get(ctx, emptyObject(cluster.InfraLayouts, v1alpha1.Name))
		if layout == nil {
			return err
		}
		patch := client.MergeFromWithOptions(layout.DeepCopy(), client.MergeFromWithOptimisticLock{})
		mode, _, _ := unstructured.NestedString(layout.Object, "spec", "mode")
		if !controllerutil.RemoveFinalizer(layout, v1alpha1.RevertFinalizer) && mode == string(v1alpha1.ModeObserve) {
			return nil
		}
		if err := unstructured.SetNestedField(layout.Object, string(v1alpha1.ModeObserve), "spec", "mode"); err != nil {
			return err
		}
		if err := client.IgnoreNotFound(c.client.Patch(ctx, layout, patch)); err != nil {
			return fmt.Errorf("setting the InfraLayout's mode to Observe: %w", err)
		}
		return nil
	})
}

// delete deletes exactly the object that was read, and waits until it is gone. A Deployment goes only after its pods.
func (c *Cluster) delete(ctx context.Context, o *Object) error {
	options := []client.DeleteOption{client.Preconditions{UID: new(o.GetUID())}}
	if o.GetKind() == kindDeployment {
		options = append(options, client.PropagationPolicy(metav1.DeletePropagationForeground))
	}
	if err := c.client.Delete(ctx, o.DeepCopy(), options...); err != nil && !isAbsent(err) {
		return fmt.Errorf("deleting %s: %w", Name(o), err)
	}
	return c.await(ctx, o, "gone", func(current *Object) bool { return current == nil || current.GetUID() != o.GetUID() })
}
