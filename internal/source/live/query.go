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
	// pagedAttempts is how many times a list is tried in pages if its continue token keeps expiring. One last attempt then
	// requests all objects at once.
	pagedAttempts = 3
	// unpaged is the limit that makes the server send all objects in one response.
	unpaged = 0
)

// query selects objects that one request can list or watch: a kind, in one namespace or all, or one named object.
type query struct {
	client          *client
	kind            cluster.Kind
	version         string
	namespace, name string
}

// listResult is the response to a query, with the objects trimmed.
type listResult struct {
	objects []cluster.Object
	// resourceVersion is "" if the server did not say.
	resourceVersion string
}

// queries returns the queries that read a kind, or none if the kind is not served.
func (c *client) queries(kind cluster.Kind, endpoint apiEndpoint) []query {
	if !endpoint.served() {
		return nil
	}
	kind.Resource = endpoint.resource
	q := query{client: c.clientFor(kind), kind: kind, version: endpoint.version, namespace: kind.Namespace}
	if len(kind.OnlyObjects) == 0 {
		return []query{q}
	}
	var queries []query
	for _, object := range kind.OnlyObjects {
		q.namespace, q.name = object.Namespace, object.Name
		queries = append(queries, q)
	}
	return queries
}

// supportsProtobuf reports whether the kind is built into Kubernetes and served in the version of its Go type.
func (q query) supportsProtobuf() bool {
	_, custom := q.kind.New().(runtime.Unstructured)
	return !custom && q.version == q.kind.Version && scheme.Scheme.Recognizes(q.kind.GroupVersionKind)
}

func (q query) request() *rest.Request {
	client := q.client.json
	if q.supportsProtobuf() {
		client = q.client.protobuf
	}
	return client.Get().
		AbsPath(apiPath(schema.GroupVersion{Group: q.kind.Group, Version: q.version})).
		NamespaceIfScoped(q.namespace, q.namespace != "").
		Resource(q.kind.Resource)
}

func (q query) collectionRequest(options metav1.ListOptions) *rest.Request {
	if q.name != "" {
		// With this selector, RBAC allows the request to a user who may list only that resourceName.
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, q.name).String()
	}
	return q.request().SpecificallyVersionedParams(&options, scheme.ParameterCodec, schema.GroupVersion{Version: "v1"})
}

func (q query) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	return q.collectionRequest(options).Watch(ctx)
}

// list reads the current objects, bypassing the API server's watch cache. If the resource is no longer served, the result is
// empty.
func (q query) list(ctx context.Context) (listResult, error) {
	result, err := q.listPages(ctx, pageSize)
	for attempt := 1; apierrors.IsResourceExpired(err) && attempt <= pagedAttempts; attempt++ {
		limit := int64(pageSize)
		if attempt == pagedAttempts {
			limit = unpaged
		}
		result, err = q.listPages(ctx, limit)
	}
	// Even a single object is read with a list first, because a list returns a resourceVersion to watch from whether or not
	// the object exists. A user who may not list the object may still be allowed to get it.
	if q.name != "" && apierrors.IsForbidden(err) {
		result, err = q.get(ctx)
	}
	if apierrors.IsNotFound(err) {
		return listResult{}, nil
	}
	return result, err
}

// listPages reads a list page by page, and trims each page while the server sends the next. To bound memory, it decodes one
// page at a time. It does not use the pager of client-go, which would hold several.
func (q query) listPages(ctx context.Context, limit int64) (listResult, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	responses := make(chan rest.Result, 1)
	fetch := func(token string) {
		responses <- q.collectionRequest(metav1.ListOptions{Limit: limit, Continue: token}).Do(ctx)
	}
	var result listResult
	fetch("")
	for {
		page, err := (<-responses).Get()
		if err != nil {
			return listResult{}, err
		}
		listMeta, err := meta.ListAccessor(page)
		if err != nil {
			return listResult{}, err
		}
		token := listMeta.GetContinue()
		if token != "" {
			go fetch(token)
		}
		err = meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
			o, err := q.trim(item)
			result.objects = trim.Append(result.objects, o)
			return err
		})
		if err != nil {
			return listResult{}, err
		}
		q.client.meter.Load().Objects(meta.LenList(page))
		result.resourceVersion = listMeta.GetResourceVersion()
		if token == "" {
			return result, nil
		}
	}
}

func (q query) get(ctx context.Context) (listResult, error) {
	item, err := q.request().Name(q.name).Do(ctx).Get()
	if err != nil {
		return listResult{}, err
	}
	o, err := q.trim(item)
	if err != nil {
		return listResult{}, err
	}
	// The result has no resourceVersion, because the object's own version may be too old to start a watch from.
	return listResult{objects: []cluster.Object{o}}, nil
}

func (q query) trim(item any) (cluster.Object, error) {
	o, ok := item.(cluster.Object)
	if !ok {
		return nil, fmt.Errorf("the server sent a %T", item)
	}
	// The items in a list of a built-in kind have no apiVersion and kind.
	o.GetObjectKind().SetGroupVersionKind(q.kind.GroupKind().WithVersion(q.version))
	return trim.Object(q.kind, o)
}

// whySkipped returns the reason to record if a list failed in a way that should not stop the read of other kinds. It returns
// "" for any other error, and for nil.
func (q query) whySkipped(err error) string {
	_, custom := q.kind.New().(runtime.Unstructured)
	switch {
	case apierrors.IsForbidden(err):
		return q.description() + " is forbidden"
	case custom && isServerError(err): // For example, an add-on's conversion webhook is down.
		return fmt.Sprintf("%s failed: %v", q.description(), err)
	default:
		return ""
	}
}

func (q query) describeError(err error) error { return q.client.describeError(q.description(), err) }

func (q query) description() string {
	switch {
	case q.name != "":
		return "reading " + q.kind.Ref(q.namespace, q.name).String()
	case q.namespace != "":
		return fmt.Sprintf("listing %s in %s", q.kind.GroupResource(), q.namespace)
	default:
		return "listing " + q.kind.GroupResource().String()
	}
}

// queryStatus says whether one query succeeded.
type queryStatus struct {
	namespace string
	// unreadReason says why the query failed, and is "" if it succeeded.
	unreadReason string
}

// coverage combines the results of the queries for one kind. A namespace is covered if all the queries for it succeeded.
func coverage(endpoint apiEndpoint, statuses []queryStatus) cluster.KindCoverage {
	reason := endpoint.failure
	queried := sets.New[string]()
	failed := sets.New(metav1.NamespaceAll) // NamespaceAll is not a namespace, so it must never be in the result.
	for _, status := range statuses {
		queried.Insert(status.namespace)
		if status.unreadReason != "" {
			reason = status.unreadReason
			failed.Insert(status.namespace)
		}
	}
	if reason == "" {
		return cluster.KindCoverage{Complete: true}
	}
	return cluster.KindCoverage{Namespaces: queried.Difference(failed), Reason: reason}
}
