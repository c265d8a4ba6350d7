package live

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/source/trim"
)

const (
	pageSize = 500
	// pagedAttempts is how often a list starts over on an expired continue token before it goes without pages.
	pagedAttempts = 3
)

// query selects objects that one request can list or watch: a kind, in one namespace or all, or one named object.
type query struct {
	client          *client
	kind            cluster.Kind
	version         string
	namespace, name string
}

// listing is the trimmed objects of a query at one moment.
type listing struct {
	objects []cluster.Object
	// resourceVersion is "" if the server did not say.
	resourceVersion string
}

// queries covers a kind. There are none if it is not served.
func (c *client) queries(kind cluster.Kind, how served) []query {
	if how.version == "" {
		return nil
	}
	kind.Resource = how.resource
	if len(kind.Only) == 0 {
		return []query{{c, kind, how.version, kind.Namespace, ""}}
	}
	var queries []query
	for _, only := range kind.Only {
		queries = append(queries, query{c, kind, how.version, only.Namespace, only.Name})
	}
	return queries
}

// builtIn reports whether the server has our Go type, and so can send it as protobuf.
func (q query) builtIn() bool {
	_, custom := q.kind.New().(runtime.Unstructured)
	return !custom && q.version == q.kind.Version && scheme.Scheme.Recognizes(q.kind.GroupVersionKind)
}

func (q query) request() *rest.Request {
	client := q.client.json
	if q.builtIn() {
		client = q.client.protobuf
	}
	return client.Get().
		AbsPath(apiPath(schema.GroupVersion{Group: q.kind.Group, Version: q.version})).
		NamespaceIfScoped(q.namespace, q.namespace != "").
		Resource(q.kind.Resource)
}

func (q query) collection(options metav1.ListOptions) *rest.Request {
	if q.name != "" {
		// RBAC treats this selector as a resourceName.
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, q.name).String()
	}
	return q.request().SpecificallyVersionedParams(&options, scheme.ParameterCodec, schema.GroupVersion{Version: "v1"})
}

func (q query) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	return q.collection(options).Watch(ctx)
}

// list reads the objects as they are now, never from a stale cache. A resource that has gone has none.
func (q query) list(ctx context.Context) (listing, error) {
	result, err := q.listPages(ctx, pageSize)
	for attempt := 1; apierrors.IsResourceExpired(err) && attempt <= pagedAttempts; attempt++ {
		limit := int64(pageSize)
		if attempt == pagedAttempts {
			limit = 0
		}
		result, err = q.listPages(ctx, limit)
	}
	// A list is tried first even for one object, because only a list says when the object was absent.
	if q.name != "" && apierrors.IsForbidden(err) {
		result, err = q.get(ctx)
	}
	if apierrors.IsNotFound(err) {
		return listing{}, nil
	}
	return result, err
}

// listPages trims each page before it asks for the next, which client-go's pager does not allow for.
func (q query) listPages(ctx context.Context, limit int64) (listing, error) {
	var result listing
	for options := (metav1.ListOptions{Limit: limit}); ; {
		page, err := q.collection(options).Do(ctx).Get()
		if err != nil {
			return listing{}, err
		}
		position, err := meta.ListAccessor(page)
		if err != nil {
			return listing{}, err
		}
		err = meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
			o, err := q.trim(item)
			result.objects = trim.Append(result.objects, o)
			return err
		})
		if err != nil {
			return listing{}, err
		}
		q.client.meter.Load().Objects(meta.LenList(page))
		result.resourceVersion = position.GetResourceVersion()
		if options.Continue = position.GetContinue(); options.Continue == "" {
			return result, nil
		}
	}
}

func (q query) get(ctx context.Context) (listing, error) {
	item, err := q.request().Name(q.name).Do(ctx).Get()
	if err != nil {
		return listing{}, err
	}
	o, err := q.trim(item)
	if err != nil {
		return listing{}, err
	}
	// The object's own resourceVersion may be too old to watch from.
	return listing{objects: []cluster.Object{o}}, nil
}

func (q query) trim(item any) (cluster.Object, error) {
	o, ok := item.(cluster.Object)
	if !ok {
		return nil, fmt.Errorf("the server sent a %T", item)
	}
	// The items of a built-in kind's list do not say what they are.
	o.GetObjectKind().SetGroupVersionKind(q.kind.GroupKind().WithVersion(q.version))
	return trim.Object(q.kind, o)
}

// excuse returns the reason for a failed list that leaves the rest of the cluster worth reading, or "".
func (q query) excuse(err error) string {
	_, custom := q.kind.New().(runtime.Unstructured)
	switch {
	case apierrors.IsForbidden(err):
		return q.activity() + " is forbidden"
	case custom && isServerError(err): // such as an add-on whose conversion webhook is down
		return fmt.Sprintf("%s failed: %v", q.activity(), err)
	default:
		return ""
	}
}

func (q query) explain(err error) error { return q.client.explain(q.activity(), err) }

func (q query) activity() string {
	switch {
	case q.name != "":
		return "reading " + q.kind.Ref(q.namespace, q.name).String()
	case q.namespace != "":
		return fmt.Sprintf("listing %s in %s", q.kind.GroupResource(), q.namespace)
	default:
		return "listing " + q.kind.GroupResource().String()
	}
}

// outcome is how one query went.
type outcome struct {
	namespace string
	// unseen is "" if it succeeded.
	unseen string
}

// sight sums up the queries of one kind.
func sight(how served, outcomes []outcome) cluster.KindCoverage {
	reason, seen, missed := how.unknown, sets.New[string](), sets.New("")
	for _, o := range outcomes {
		seen.Insert(o.namespace)
		if o.unseen != "" {
			reason = o.unseen
			missed.Insert(o.namespace)
		}
	}
	if reason == "" {
		return cluster.KindCoverage{Complete: true}
	}
	return cluster.KindCoverage{Namespaces: seen.Difference(missed), Reason: reason}
}
