package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
)

const (
	// FieldManager is the name under which the API server records our writes.
	FieldManager = "oc-infra"
	// requestTimeout is above the 30 seconds that an admission webhook may take.
	requestTimeout = 35 * time.Second
)

// client sends each request once. client-go's typed and dynamic clients would sleep through a Retry-After, and so
// hold up a pass for as long as a disruption budget does.
type client struct {
	rest *rest.RESTClient
	// discovered maps a GroupVersionKind to its GroupVersionResource.
	discovered sync.Map
}

func newClient(cfg *rest.Config) (*client, error) {
	cfg = dynamic.ConfigFor(cfg)
	cfg.GroupVersion, cfg.QPS, cfg.RateLimiter = nil, -1, nil
	// Warnings become Events.
	cfg.WarningHandler, cfg.WarningHandlerWithContext = rest.NoWarnings{}, nil
	c, err := rest.UnversionedRESTClientFor(cfg)
	if err != nil {
		return nil, fmt.Errorf("cannot use the connection settings for %s: %w", cfg.Host, err)
	}
	return &client{rest: c}, nil
}

func groupPath(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return path.Join("/api", gv.Version)
	}
	return path.Join("/apis", gv.Group, gv.Version)
}

func (c *client) request(method string, resource schema.GroupVersionResource, namespace string) *rest.Request {
	return c.rest.Verb(method).AbsPath(groupPath(resource.GroupVersion())).
		NamespaceIfScoped(namespace, namespace != "").Resource(resource.Resource).
		SetHeader("Content-Type", runtime.ContentTypeJSON)
}

// do sends body and reads the answer into into. Either may be nil.
func do(ctx context.Context, request *rest.Request, body, into any) (warnings []string, err error) {
	if body != nil {
		data, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		request.Body(data)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	result := request.MaxRetries(0).Do(ctx)
	for _, warning := range result.Warnings() {
		warnings = append(warnings, warning.Text)
	}
	if err := result.Error(); err != nil || into == nil {
		return warnings, err
	}
	data, _ := result.Raw()
	return warnings, json.Unmarshal(data, into)
}

// resource returns where a step is sent. A layout names a custom object by its kind alone.
func (c *client) resource(ctx context.Context, step plan.Step) (schema.GroupVersionResource, error) {
	if step.Resource.Resource != "" {
		return step.Resource, nil
	}
	kind := schema.FromAPIVersionAndKind(step.Object.APIVersion, step.Object.Kind)
	if known, ok := c.discovered.Load(kind); ok {
		return known.(schema.GroupVersionResource), nil
	}
	var list metav1.APIResourceList
	if _, err := do(ctx, c.rest.Get().AbsPath(groupPath(kind.GroupVersion())), nil, &list); err != nil && !apierrors.IsNotFound(err) {
		return schema.GroupVersionResource{}, err
	}
	for _, r := range list.APIResources {
		// A subresource, such as "widgets/status", has its parent's kind.
		if r.Kind == kind.Kind && path.Base(r.Name) == r.Name {
			resource := kind.GroupVersion().WithResource(r.Name)
			c.discovered.Store(kind, resource)
			return resource, nil
		}
	}
	return schema.GroupVersionResource{}, apierrors.NewBadRequest(fmt.Sprintf("the cluster does not serve %s in %s", kind.Kind, kind.GroupVersion()))
}

// send makes a step's write, or with dryRun has the server validate and admit it only. The answer to a create or
// patch is the object as admitted.
func (c *client) send(ctx context.Context, s *cluster.Snapshot, step plan.Step, dryRun bool) (answer map[string]any, warnings []string, err error) {
	resource, err := c.resource(ctx, step)
	if err != nil {
		return nil, nil, err
	}
	namespace, name := step.Object.Namespace, step.Object.Name
	deletion := &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{}}
	if step.UID != "" {
		deletion.Preconditions.UID = &step.UID
	}
	if dryRun {
		// The question is whether the write is sound, not whether the object has moved on.
		step.ResourceVersion, deletion.DryRun = "", []string{metav1.DryRunAll}
	}
	var request *rest.Request
	var body any
	switch step.Action {
	case plan.Create:
		request, body = strict(c.request(http.MethodPost, resource, namespace)), step.Body
	case plan.Patch:
		request = strict(c.request(http.MethodPatch, resource, namespace)).Name(name).SetHeader("Content-Type", string(types.MergePatchType))
		body = withVersion(step.Body, step.ResourceVersion)
	case plan.Evict:
		request, body = c.request(http.MethodPost, resource, namespace).Name(name).SubResource("eviction"), eviction(s, step.Object, deletion)
	case plan.Delete:
		if step.ResourceVersion != "" {
			deletion.Preconditions.ResourceVersion = &step.ResourceVersion
		}
		request, body = c.request(http.MethodDelete, resource, namespace).Name(name), deletion
	}
	if dryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	warnings, err = do(ctx, request, body, &answer)
	redactAnswer(step, warnings, err)
	return answer, warnings, err
}

// strict makes the server refuse a field that it would otherwise drop in silence.
func strict(request *rest.Request) *rest.Request {
	return request.Param("fieldManager", FieldManager).Param("fieldValidation", metav1.FieldValidationStrict)
}

// withVersion returns a merge patch that conflicts unless the object is at this version.
func withVersion(patch map[string]any, resourceVersion string) map[string]any {
	if resourceVersion == "" {
		return patch
	}
	metadata := map[string]any{"resourceVersion": resourceVersion}
	if own, ok := patch["metadata"].(map[string]any); ok {
		maps.Insert(metadata, maps.All(own))
	}
	patch = maps.Clone(patch)
	patch["metadata"] = metadata
	return patch
}

func eviction(s *cluster.Snapshot, pod cluster.Ref, options *metav1.DeleteOptions) *policyv1.Eviction {
	apiVersion := policyv1.SchemeGroupVersion.String()
	if s.Version() != nil && !s.AtLeast(4, 9) {
		apiVersion = "policy/v1beta1" // It has the same fields.
	}
	return &policyv1.Eviction{
		TypeMeta:      metav1.TypeMeta{APIVersion: apiVersion, Kind: "Eviction"},
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: options,
	}
}

// whoAmI returns the caller's name. Before OpenShift 4.15 only OpenShift's own API can tell.
func (c *client) whoAmI(ctx context.Context) (string, error) {
	var review authenticationv1.SelfSubjectReview
	_, err := do(ctx, c.request(http.MethodPost, authenticationv1.SchemeGroupVersion.WithResource("selfsubjectreviews"), ""), review, &review)
	if !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return review.Status.UserInfo.Username, err
	}
	var user metav1.PartialObjectMetadata
	users := schema.GroupVersionResource{Group: "user.openshift.io", Version: "v1", Resource: "users"}
	// That API is an aggregated one. If it is down, the run is none the worse.
	_, _ = do(ctx, c.request(http.MethodGet, users, "").Name("~"), nil, &user)
	return cmp.Or(user.Name, "unknown"), nil
}
