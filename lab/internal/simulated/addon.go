package simulated

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// An addOn simulates an optional operator, whose CRDs may be installed at any time or never.
type addOn struct {
	*env
	*operator
	// watched holds the API version at which each kind is watched.
	watched map[schema.GroupKind]string
}

// newAddOn returns an operator that calls sync whenever a CRD or a workload of the given kinds changes.
func newAddOn(e *env, name Name, sync func(*addOn, context.Context) error, workloads ...client.Object) *operator {
	a := &addOn{env: e, watched: map[schema.GroupKind]string{}}
	a.operator = &operator{
		name:    name,
		watches: append(workloads, crdMetadata()),
		sync:    func(ctx context.Context, _ *delays) error { return sync(a, ctx) },
	}
	return a.operator
}

func crdMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{
		APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition",
	}}
}

// A customResource is an add-on's object, with the part of its spec that the simulated operator reads.
type customResource[Spec any] struct {
	*unstructured.Unstructured
	spec Spec
}

// listCustom returns the objects of a kind that are neither Unmanaged nor being deleted. It also starts to watch the
// kind, so that a later change triggers a sync.
func listCustom[Spec any](ctx context.Context, a *addOn, kind schema.GroupKind) ([]customResource[Spec], error) {
	version, err := a.watch(ctx, kind)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(schema.GroupVersionKind{Group: kind.Group, Version: version, Kind: kind.Kind + "List"})
	if err := a.cache.List(ctx, &list); err != nil {
		return nil, err
	}
	var found []customResource[Spec]
	for _, item := range list.Items {
		spec, _ := item.Object["spec"].(map[string]any)
		if spec["managementState"] == "Unmanaged" || item.GetDeletionTimestamp() != nil {
			continue
		}
		r := customResource[Spec]{Unstructured: &item}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &r.spec); err != nil {
			return nil, err
		}
		found = append(found, r)
	}
	// The cache has no order, and a list built from several objects must not change from one sync to the next.
	slices.SortFunc(found, func(a, b customResource[Spec]) int { return strings.Compare(a.GetName(), b.GetName()) })
	return found, nil
}

// eachCustom calls sync for every object that listCustom returns.
func eachCustom[Spec any](
	ctx context.Context, a *addOn, kind schema.GroupKind, sync func(context.Context, customResource[Spec]) error,
) error {
	found, err := listCustom[Spec](ctx, a, kind)
	for _, r := range found {
		err = errors.Join(err, sync(ctx, r))
	}
	return err
}

// watch starts to watch a kind and returns the API version that it uses. It returns NotFound while the kind has no CRD.
func (a *addOn) watch(ctx context.Context, kind schema.GroupKind) (string, error) {
	resource, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	key := client.ObjectKey{Name: resource.GroupResource().String()}
	if err := a.Get(ctx, key, crdMetadata()); err != nil || a.watched[kind] != "" {
		return a.watched[kind], err
	}
	// The cache holds only the CRD's metadata, so its versions are read from the API server.
	var crd unstructured.Unstructured
	crd.SetGroupVersionKind(crdMetadata().GroupVersionKind())
	if err := a.live.Get(ctx, key, &crd); err != nil {
		return "", err
	}
	// The API server guarantees that a CRD has at least one stored version.
	stored, _, _ := unstructured.NestedStringSlice(crd.Object, "status", "storedVersions")
	var o unstructured.Unstructured
	o.SetGroupVersionKind(kind.WithVersion(stored[0]))
	informer, err := a.cache.GetInformer(ctx, &o)
	if err != nil {
		return "", err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(any) { a.requestSync() },
		UpdateFunc: func(any, any) { a.requestSync() },
		DeleteFunc: func(any) { a.requestSync() },
	})
	if err == nil {
		a.watched[kind] = stored[0]
	}
	return stored[0], err
}

// childMeta returns the metadata of a workload that r owns, so that deleting r deletes the workload.
func (r customResource[Spec]) childMeta(name string, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: r.GetNamespace(), Name: name, Labels: maps.Clone(labels),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(r, r.GroupVersionKind())},
	}
}

// placementSpec has the placement fields under the names that most add-ons use.
type placementSpec struct {
	NodeSelector map[string]string   `json:"nodeSelector,omitempty"`
	Tolerations  []corev1.Toleration `json:"tolerations,omitempty"`
}

// ensureDaemonSet calls place on the pod spec of a DaemonSet. A missing DaemonSet is created from template.
func (e *env) ensureDaemonSet(
	ctx context.Context, meta metav1.ObjectMeta, template corev1.PodTemplateSpec, place func(*corev1.PodSpec),
) error {
	set := &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{
		Selector: selectorFor(template.Labels), Template: template,
		// All nodes are updated at once, which keeps the tests fast.
		UpdateStrategy: appsv1.DaemonSetUpdateStrategy{RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromString("100%"))}},
	}}
	return e.ensure(ctx, set, func() { place(&set.Spec.Template.Spec) })
}

// editWorkloads calls change on the pod template of each Deployment and StatefulSet in a namespace, and writes the
// result.
func (e *env) editWorkloads(ctx context.Context, namespace string, change func(client.Object, *corev1.PodTemplateSpec)) error {
	var deployments appsv1.DeploymentList
	var statefulSets appsv1.StatefulSetList
	err := errors.Join(e.List(ctx, &deployments, client.InNamespace(namespace)), e.List(ctx, &statefulSets, client.InNamespace(namespace)))
	for _, d := range deployments.Items {
		err = errors.Join(err, e.edit(ctx, &d, func() { change(&d, &d.Spec.Template) }))
	}
	for _, s := range statefulSets.Items {
		err = errors.Join(err, e.edit(ctx, &s, func() { change(&s, &s.Spec.Template) }))
	}
	return err
}

func ownedBy(o client.Object, kind, name string) bool {
	return slices.ContainsFunc(o.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		return ref.Kind == kind && ref.Name == name
	})
}
