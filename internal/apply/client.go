package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
)

const (
	// FieldManager is the name under which the API server records oc-infra's writes.
	FieldManager = v1alpha1.FieldManager
	// requestTimeout is longer than the 30 seconds that an admission webhook may take.
	requestTimeout = 35 * time.Second
)

// Client is a connection to an API server that sends each request once. client-go's typed and dynamic clients obey
// Retry-After, so they would hold up a pass for as long as a PodDisruptionBudget refuses an eviction.
type Client struct {
	rest *rest.RESTClient
	host string
	// resources caches the GroupVersionResource of each GroupVersionKind that had to be looked up.
	resources sync.Map
	// management is the Client for the management cluster of a hosted cluster, or nil.
	management *Client
}

// forResource returns the management cluster's Client for the NodePools of a hosted cluster, and c for any other resource.
func (c *Client) forResource(group, resource string) *Client {
	if c.management != nil && group == cluster.NodePools.Group && resource == cluster.NodePools.Resource {
		return c.management
	}
	return c
}

// NewClient returns a Client. It sends no request.
func NewClient(cfg *rest.Config) (*Client, error) {
	cfg = dynamic.ConfigFor(cfg)
	cfg.GroupVersion = nil             // Each request gives its own API path.
	cfg.QPS, cfg.RateLimiter = -1, nil // A negative QPS turns client-side rate limiting off.
	// Warnings are returned to the caller, so client-go must not log them too.
	cfg.WarningHandler, cfg.WarningHandlerWithContext = rest.NoWarnings{}, nil
	c, err := rest.UnversionedRESTClientFor(cfg)
	if err != nil {
		return nil, fmt.Errorf("cannot use the connection settings for %s: %w", cfg.Host, err)
	}
	return &Client{rest: c, host: cfg.Host}, nil
}

// newClientWithManagement returns a Client that sends the requests for NodePools to the management cluster. management is nil
// for a cluster that is not hosted.
func newClientWithManagement(cfg, management *rest.Config) (*Client, error) {
	client, err := NewClient(cfg)
	if err == nil && management != nil {
		client.management, err = NewClient(management)
	}
	return client, err
}

func groupPath(gv schema.GroupVersion) string {
	return rest.DefaultVersionedAPIPath(dynamic.LegacyAPIPathResolverFunc(gv.WithKind("")), gv)
}

func (c *Client) request(method string, resource schema.GroupVersionResource, namespace string) *rest.Request {
	return c.forResource(resource.Group, resource.Resource).rest.Verb(method).AbsPath(groupPath(resource.GroupVersion())).
		NamespaceIfScoped(namespace, namespace != "").Resource(resource.Resource).
		SetHeader("Content-Type", runtime.ContentTypeJSON)
}

// send sends a request with body as JSON, and decodes the response into out. Both body and out may be nil.
func send(ctx context.Context, request *rest.Request, body, out any) (warnings []string, err error) {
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
	if err := result.Error(); err != nil || out == nil {
		return warnings, err
	}
	data, _ := result.Raw()
	return warnings, json.Unmarshal(data, out)
}

// resourceOf returns the API resource of a step's object. For a custom component, a layout gives only the kind, so the
// resource is looked up by discovery.
func (c *Client) resourceOf(ctx context.Context, step plan.Step) (schema.GroupVersionResource, error) {
	if step.Resource.Resource != "" {
		return step.Resource, nil
	}
	kind := schema.FromAPIVersionAndKind(step.Object.APIVersion, step.Object.Kind)
	if known, ok := c.resources.Load(kind); ok {
		return known.(schema.GroupVersionResource), nil
	}
	var list metav1.APIResourceList
	_, err := send(ctx, c.rest.Get().AbsPath(groupPath(kind.GroupVersion())), nil, &list)
	for _, r := range list.APIResources {
		// Skip a subresource such as "widgets/status", which has the same kind as its parent.
		if r.Kind == kind.Kind && path.Base(r.Name) == r.Name {
			resource := kind.GroupVersion().WithResource(r.Name)
			c.resources.Store(kind, resource)
			return resource, nil
		}
	}
	if err == nil || apierrors.IsNotFound(err) {
		err = apierrors.NewBadRequest(fmt.Sprintf("the cluster does not serve %s in %s", kind.Kind, kind.GroupVersion()))
	}
	return schema.GroupVersionResource{}, err
}

// whoAmI returns the caller's user name. Before OpenShift 4.15 there is no SelfSubjectReview, so it asks OpenShift's user API.
func (c *Client) whoAmI(ctx context.Context) (string, error) {
	var review authenticationv1.SelfSubjectReview
	reviews := authenticationv1.SchemeGroupVersion.WithResource("selfsubjectreviews")
	_, err := send(ctx, c.request(http.MethodPost, reviews, ""), review, &review)
	if !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return review.Status.UserInfo.Username, err
	}
	var user metav1.PartialObjectMetadata
	users := schema.GroupVersionResource{Group: "user.openshift.io", Version: "v1", Resource: "users"}
	// The user API is an aggregated API and may be down. The name is only informational, so the error is ignored.
	_, _ = send(ctx, c.request(http.MethodGet, users, "").Name("~"), nil, &user)
	return cmp.Or(user.Name, "unknown"), nil
}
