package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/util/retry"
)

// recomputedKinds get their status from a real controller. They are loaded without one, so that the lab can tell when
// the controller has seen them.
var recomputedKinds = []string{"Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "PodDisruptionBudget"}

type loader struct {
	client    dynamic.Interface
	mapper    meta.RESTMapper
	all       index
	revisions map[*Object]string
	// created holds the new UID of each object that has been created.
	created map[*Object]types.UID
}

// Load installs crds and then creates the objects with their status, owners first. It returns the number of objects
// created, and skips those of kinds that the lab does not serve. Load workloads before the controllers start, or the
// controllers will create their own pods for them.
func Load(ctx context.Context, config *rest.Config, crds, objects []*Object) (int, error) {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return 0, err
	}
	l := &loader{client: client, created: map[*Object]types.UID{}}
	objects = prepare(objects)
	if err := l.install(ctx, config, definitions(crds, objects)); err != nil {
		return 0, err
	}
	objects = slices.DeleteFunc(objects, func(o *Object) bool {
		return keyOf(o).GroupKind == crdKind || !l.serves(keyOf(o).GroupKind)
	})
	l.all, l.revisions = indexOf(objects), currentRevisions(objects)
	for _, batch := range l.batches(objects) {
		uids := make([]types.UID, len(batch))
		err := forEach(batch, func(i int, o *Object) (err error) {
			uids[i], err = l.restore(ctx, o)
			return err
		})
		if err != nil {
			return 0, err
		}
		for i, o := range batch {
			l.created[o] = uids[i]
		}
	}
	return len(objects), nil
}

// forEach works on several objects at a time and reports every failure.
func forEach(objects []*Object, do func(int, *Object) error) error {
	errs := make([]error, len(objects))
	var group errgroup.Group
	group.SetLimit(16)
	for i, o := range objects {
		group.Go(func() error {
			if err := do(i, o); err != nil {
				errs[i] = fmt.Errorf("replaying %s: %w", keyOf(o), err)
			}
			return nil
		})
	}
	return errors.Join(group.Wait(), errors.Join(errs...))
}

func (l *loader) install(ctx context.Context, config *rest.Config, crds []*Object) error {
	resource := l.client.Resource(schema.GroupVersionResource{
		Group: crdKind.Group, Version: "v1", Resource: "customresourcedefinitions",
	})
	err := forEach(crds, func(_ int, crd *Object) error {
		_, err := resource.Create(ctx, withoutServerFields(crd), metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	api, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 5*time.Minute, true, func(context.Context) (bool, error) {
		groups, err := restmapper.GetAPIGroupResources(api)
		l.mapper = restmapper.NewDiscoveryRESTMapper(groups)
		return !slices.ContainsFunc(crds, func(crd *Object) bool { return !l.serves(definedKind(crd)) }), err
	})
	if err != nil {
		return fmt.Errorf("waiting for CRDs to be served: %w", err)
	}
	return forEach(crds, func(_ int, crd *Object) error {
		return retry.RetryOnConflict(retry.DefaultRetry, func() error { return backdate(ctx, resource, crd.GetName()) })
	})
}

// backdate makes a CRD look a minute old. While a CRD is new, the API server delays each create by two seconds, so that
// other API servers can catch up.
func backdate(ctx context.Context, crds dynamic.ResourceInterface, name string) error {
	crd, err := crds.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	conditions, _ := mapField(crd.Object, "status")["conditions"].([]any)
	for _, condition := range conditions {
		condition.(map[string]any)["lastTransitionTime"] = time.Now().Add(-time.Minute).Format(time.RFC3339)
	}
	_, err = crds.UpdateStatus(ctx, crd, metav1.UpdateOptions{})
	return err
}

func (l *loader) serves(kind schema.GroupKind) bool {
	_, err := l.mapper.RESTMapping(kind)
	return err == nil
}

// batches groups the objects so that each is in a later batch than the objects that it refers to.
func (l *loader) batches(objects []*Object) (batches [][]*Object) {
	depths := map[*Object]int{}
	var depth func(*Object) int
	depth = func(o *Object) int {
		if _, seen := depths[o]; !seen {
			depths[o] = 0 // Ends a cycle of owners.
			for _, before := range append(l.all.parents(o), l.claim(o)) {
				if before != nil {
					depths[o] = max(depths[o], depth(before)+1)
				}
			}
		}
		return depths[o]
	}
	for _, o := range objects {
		for len(batches) <= depth(o) {
			batches = append(batches, nil)
		}
		batches[depth(o)] = append(batches[depth(o)], o)
	}
	return batches
}

// claim returns the claim that a volume is bound to, or nil.
func (l *loader) claim(volume *Object) *Object {
	return l.all[coreKey("PersistentVolumeClaim",
		stringField(volume, "spec", "claimRef", "namespace"), stringField(volume, "spec", "claimRef", "name"))]
}

func (l *loader) restore(ctx context.Context, original *Object) (types.UID, error) {
	o := withoutServerFields(original)
	l.relink(o)
	resource, err := l.resourceFor(o)
	if err != nil {
		return "", err
	}
	stored, err := resource.Create(ctx, o, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		// The API server makes a few objects itself, such as the default namespace.
		stored, err = patchMetadata(ctx, resource, o)
	}
	if err != nil {
		return "", err
	}
	if label, ok := l.revisions[original]; ok {
		if _, err := l.restore(ctx, controllerRevision(stored, label)); err != nil {
			return "", err
		}
	}
	return stored.GetUID(), restoreStatus(ctx, resource, stored, mapField(o.Object, "status"))
}

func restoreStatus(ctx context.Context, resource dynamic.ResourceInterface, stored *Object, status map[string]any) error {
	// A Node's status is stored on create, and the API server sets a Namespace's status itself.
	if kind := stored.GetKind(); len(status) == 0 || slices.Contains(recomputedKinds, kind) || kind == "Node" || kind == "Namespace" {
		return nil
	}
	if _, ok := status["observedGeneration"]; ok {
		status["observedGeneration"] = stored.GetGeneration()
	}
	if class := stringField(stored, "status", "qosClass"); class != "" {
		status["qosClass"] = class
	}
	stored.Object["status"] = status
	// NotFound means that the kind has no status subresource, so the status is already there.
	if _, err := resource.UpdateStatus(ctx, stored, metav1.UpdateOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// relink updates the owner references and the claimRef of o to the UIDs that the lab's API server assigned.
func (l *loader) relink(o *Object) {
	if claimRef := mapField(o.Object, "spec", "claimRef"); claimRef != nil {
		claimRef["uid"] = string(l.created[l.claim(o)])
		delete(claimRef, "resourceVersion")
	}
	if o.GetKind() == "ControllerRevision" {
		return // controllerRevision has already set the owner's new UID.
	}
	var refs []metav1.OwnerReference
	for _, ref := range o.GetOwnerReferences() {
		if uid, ok := l.created[l.all.owner(o, ref)]; ok {
			ref.UID = uid
		} else if ref.UID == "" || l.serves(ownerKey(o, ref).GroupKind) {
			continue // The garbage collector would find the owner missing, and delete o.
		}
		refs = append(refs, ref)
	}
	o.SetOwnerReferences(refs)
}

// resourceFor returns the client for o. If the API version of o is no longer served, it changes o to the preferred
// version.
func (l *loader) resourceFor(o *Object) (dynamic.ResourceInterface, error) {
	kind := o.GroupVersionKind()
	mapping, err := l.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		if mapping, err = l.mapper.RESTMapping(kind.GroupKind()); err != nil {
			return nil, err
		}
	}
	o.SetGroupVersionKind(mapping.GroupVersionKind)
	return l.client.Resource(mapping.Resource).Namespace(o.GetNamespace()), nil
}

func patchMetadata(ctx context.Context, resource dynamic.ResourceInterface, o *Object) (*Object, error) {
	patch, err := json.Marshal(map[string]any{"metadata": o.Object["metadata"]})
	if err != nil {
		return nil, err
	}
	return resource.Patch(ctx, o.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
}

func withoutServerFields(o *Object) *Object {
	o = o.DeepCopy()
	for _, field := range []string{
		"uid", "resourceVersion", "generation", "selfLink", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
	} {
		delete(mapField(o.Object, "metadata"), field)
	}
	return o
}
