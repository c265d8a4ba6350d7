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

const reasonNotOurs = "nothing shows that oc-infra created it"

// Removal is what uninstalling the operator would do.
type Removal struct {
	// Changes are in the order of the writes: the guard, the Deployment, the layout, the rest, and the namespace.
	Changes []Change

	cluster *Cluster
}

// PlanRemoval finds what is installed. An administrator wrote the InfraLayout, so it and its CRD are kept unless deleteLayout
// is true.
func (c *Cluster) PlanRemoval(ctx context.Context, deleteLayout bool) (*Removal, error) {
	if err := c.refuseOtherOperator(ctx); err != nil {
		return nil, err
	}
	layout, err := c.get(ctx, emptyObject(cluster.InfraLayouts, v1alpha1.Name))
	if err != nil {
		return nil, err
	}
	if layout != nil && layout.GetDeletionTimestamp() != nil && !deleteLayout {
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
		}
		if current == nil {
			continue
		}
		change := Change{Object: current, Outcome: Kept}
		switch kind := o.GetKind(); {
		case kind == v1alpha1.Kind && deleteLayout: // The user asked for it, so the InfraLayout needs no ownership label.
		case kind == v1alpha1.Kind:
			change.Reason = "it stays in Observe mode, and --delete-layout deletes it"
		case !isOurs(current):
			change.Reason = reasonNotOurs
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

// removalOrder returns every object that may be installed, apart from the guard, in the order of deletion. The Deployment comes
// before the InfraLayout, because a running operator could respond to the InfraLayout's deletion by reverting the cluster.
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

// planGuard returns the changes for the guard's admission policy and bindings. Like the operator, it checks only the created
// label: these objects have fixed names, so a copy cannot be mistaken for one of them.
func (c *Cluster) planGuard(ctx context.Context) (changes []Change, err error) {
	for _, kind := range guard.Kinds() {
		for _, name := range kind.OnlyObjects {
			current, err := c.get(ctx, emptyObject(kind, name.Name))
			switch {
			case err != nil:
				return nil, err
			case current == nil:
			case pool.IsCreated(current):
				changes = append(changes, Change{Object: current, Outcome: Deleted})
			default:
				changes = append(changes, Change{Object: current, Outcome: Kept, Reason: reasonNotOurs})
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

// DryRun has the API server check each deletion in a dry run.
func (r *Removal) DryRun(ctx context.Context) error {
	for _, o := range r.Deletions() {
		if err := r.cluster.client.Delete(ctx, o, client.DryRunAll); err != nil && !isAbsent(err) {
			return fmt.Errorf("checking the deletion of %s: %w", Name(o), err)
		}
	}
	return nil
}

// Run makes the changes, and reports each when it is done. It holds the Lease, so that it never stops a run halfway.
func (r *Removal) Run(ctx context.Context, report func(Change)) (err error) {
	leaseClient, err := apply.NewClient(r.cluster.config)
	if err != nil {
		return err
	}
	lease := apply.NewLease(leaseClient, clock.RealClock{})
	if err := lease.Acquire(ctx, "oc-infra-uninstall-"+rand.String(5)); errors.Is(err, apply.ErrBusy) {
		return refusef("%v; let that run end, or stop the operator's run by setting the InfraLayout's mode to Observe", err)
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lease.Release(ctx)) }()

	// In Enforce mode, the operator would create the guard again as soon as it is deleted.
	if err := r.cluster.observeOnly(ctx); err != nil {
		return err
	}
	for _, change := range r.Changes {
		if err := r.carryOut(ctx, &change); err != nil {
			return err
		}
		report(change)
	}
	// The operator may have created the guard after PlanRemoval looked for it. Now that its pods are gone, look once more.
	return r.cluster.deleteGuard(ctx, report)
}

func (c *Cluster) deleteGuard(ctx context.Context, report func(Change)) error {
	changes, err := c.planGuard(ctx)
	if err != nil {
		return err
	}
	for _, change := range changes {
		if change.Outcome == Deleted {
			if err := c.delete(ctx, change.Object); err != nil {
				return err
			}
			report(change)
		}
	}
	return nil
}

// carryOut deletes the object of a change, unless the change keeps it. It checks the namespace and the CRD again, and keeps them
// if they have gained objects since PlanRemoval, because deleting them would delete those objects too.
func (r *Removal) carryOut(ctx context.Context, change *Change) error {
	switch kind := change.Object.GetKind(); {
	case kind == v1alpha1.Kind:
		// A controller such as Argo CD may have set the mode back to Enforce, and the operator may then have added its
		// finalizer again.
		if err := r.cluster.observeOnly(ctx); err != nil {
			return err
		}
	case change.Outcome == Kept:
	case kind == kindNamespace:
		change.Reason = r.cluster.whyKeepNamespace(ctx, r.Deletions())
	case kind == kindCRD:
		layout, err := r.cluster.get(ctx, emptyObject(cluster.InfraLayouts, v1alpha1.Name))
		if err != nil {
			return err
		}
		if layout != nil {
			change.Reason = "an InfraLayout has been created since the command started"
		}
	}
	if change.Reason != "" {
		change.Outcome = Kept
		return nil
	}
	return r.cluster.delete(ctx, change.Object)
}

// observeOnly puts the InfraLayout in Observe mode, and removes its revert finalizer. Without the operator, that finalizer would
// block the InfraLayout's deletion forever.
func (c *Cluster) observeOnly(ctx context.Context) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		layout, err := c.get(ctx, emptyObject(cluster.InfraLayouts, v1alpha1.Name))
		if layout == nil {
			return err
		}
		patch := client.MergeFromWithOptions(layout.DeepCopy(), client.MergeFromWithOptimisticLock{})
		mode, _, _ := unstructured.NestedString(layout.Object, "spec", "mode")
		hadFinalizer := controllerutil.RemoveFinalizer(layout, v1alpha1.RevertFinalizer)
		if !hadFinalizer && mode == string(v1alpha1.ModeObserve) {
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

// delete deletes exactly the object that was read, and waits until it is gone. For a Deployment, that includes its pods.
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
