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
	// pagedAttempts is how many times a paged list is tried when its continue token expires. After that, it is not paged.
	pagedAttempts = 3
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
	if endpoint.version == "" {
		return nil
	}
	c, kind.Resource = c.clientFor(kind), endpoint.resource
	if len(kind.Only) == 0 {
		return []query{{c, kind, endpoint.version, kind.Namespace, ""}}
	}
	var queries []query
	for _, only := range kind.Only {
		queries = append(queries, query{c, kind, endpoint.version, only.Namespace, only.Name})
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

func (q query) collection(options metav1.ListOptions) *rest.Request {
	if q.name != "" {
		// With this selector, RBAC allows the request to a user who may list only that resourceName.
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, q.name).String()
	}
	return q.request().SpecificallyVersionedParams(&options, scheme.ParameterCodec, schema.GroupVersion{Version: "v1"})
}

func (q query) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	return q.collection(options).Watch(ctx)
}

// list reads the current objects, not the server's cached ones. A resource that no longer exists has no objects.
func (q query) list(ctx context.Context) (listResult, error) {
	result, err := q.listPages(ctx, pageSize)
	for attempt := 1; apierrors.IsResourceExpired(err) && attempt <= pagedAttempts; attempt++ {
		limit := int64(pageSize)
		if attempt == pagedAttempts {
			limit = 0
		}
		result, err = q.listPages(ctx, limit)
	}
	// A list is tried first even for one object, because it returns a resourceVersion even if the object does not exist.
	if q.name != "" && apierrors.IsForbidden(err) {
		result, err = q.get(ctx)
	}
	if apierrors.IsNotFound(err) {
		return listResult{}, nil
	}
	return result, err
}

// listPages trims a page while the server sends the next. To bound memory, only one page at a time is decoded, where the pager
// of client-go would hold several.
func (q query) listPages(ctx context.Context, limit int64) (listResult, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	responses := make(chan rest.Result, 1)
	fetch := func(token string) {
		responses <- q.collection(metav1.ListOptions{Limit: limit, Continue: token}).Do(ctx)
	}
	var result listResult
	for fetch(""); ; {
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
	// The object's own resourceVersion may be too old to watch from.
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

// skipReason returns a reason if a list failed in a way that should not stop the read of other kinds, and "" otherwise.
func (q query) skipReason(err error) string {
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
	// unseen says why the query failed, and is "" if it succeeded.
	unseen string
}

// coverage combines the results of the queries for one kind.
func coverage(endpoint apiEndpoint, statuses []queryStatus) cluster.KindCoverage {
	reason, seen, missed := endpoint.failure, sets.New[string](), sets.New("")
	for _, status := range statuses {
		seen.Insert(status.namespace)
		if status.unseen != "" {
			reason = status.unseen
			missed.Insert(status.namespace)
		}
	}
	if reason == "" {
		return cluster.KindCoverage{Complete: true}
	}
	return cluster.KindCoverage{Namespaces: seen.Difference(missed), Reason: reason}
}
