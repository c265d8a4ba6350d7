package live

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/source"
)

// ErrNotOpenShift is returned, wrapped, for a cluster that does not serve config.openshift.io.
var ErrNotOpenShift = errors.New("not an OpenShift 4 cluster: it does not serve " + configv1.GroupName)

// discoveryTimeout bounds the first requests, so it is also the longest wait for a server that never answers.
const discoveryTimeout = 15 * time.Second

// client reads every kind through one shared HTTP client.
type client struct {
	host     string
	json     *rest.RESTClient
	protobuf *rest.RESTClient
	meter    atomic.Pointer[source.Meter]
	// management is the client for managementConfig. Both are nil unless the cluster is hosted.
	management       *client
	managementConfig *rest.Config
}

func newClient(cfg *rest.Config, options []Option) (*client, error) {
	cfg = rest.CopyConfig(cfg)
	// Client-side rate limiting is off, because there are few requests and API Priority and Fairness limits them.
	cfg.QPS, cfg.RateLimiter = -1, nil
	// Deprecation warnings are hidden, because discovery chooses the API version and the user cannot change it.
	cfg.WarningHandler, cfg.WarningHandlerWithContext = rest.NoWarnings{}, nil
	cfg.UserAgent = cmp.Or(cfg.UserAgent, rest.DefaultKubernetesUserAgent())
	// Every request gives its whole path.
	cfg.GroupVersion = nil
	httpClient, err := rest.HTTPClientFor(cfg)
	if err != nil {
		return nil, fmt.Errorf("cannot use the connection settings for %s: %w", cfg.Host, err)
	}
	protobufConfig := rest.CopyConfig(cfg)
	protobufConfig.ContentConfig = rest.ContentConfig{
		AcceptContentTypes:   runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON,
		ContentType:          runtime.ContentTypeProtobuf,
		NegotiatedSerializer: scheme.Codecs.WithoutConversion(),
	}
	c := &client{host: cfg.Host}
	for _, option := range options {
		option(c)
	}
	if c.managementConfig != nil {
		if c.management, err = newClient(c.managementConfig, nil); err != nil {
			return nil, err
		}
	}
	if c.json, err = rest.UnversionedRESTClientForConfigAndClient(dynamic.ConfigFor(cfg), httpClient); err == nil {
		c.protobuf, err = rest.UnversionedRESTClientForConfigAndClient(protobufConfig, httpClient)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the connection settings for %s: %w", cfg.Host, err)
	}
	return c, nil
}

// apiEndpoint is the version and resource under which the server serves a kind. It is empty if the kind is not served.
type apiEndpoint struct {
	version, resource string
	// failure is set if discovery failed, so that it is unknown whether the kind is served.
	failure string
}

// discover returns the endpoint of each kind. It queries only the groups of those kinds, so that an unrelated aggregated
// API that is down does not delay it.
func (c *client) discover(ctx context.Context, kinds []cluster.Kind) ([]apiEndpoint, error) {
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	var groups metav1.APIGroupList
	if err := c.getJSON(ctx, "/apis", &groups); err != nil {
		return nil, c.describeError("discovering its APIs", err)
	}
	if !slices.ContainsFunc(groups.Groups, func(g metav1.APIGroup) bool { return g.Name == configv1.GroupName }) {
		return nil, fmt.Errorf("%s is %w", c.host, ErrNotOpenShift)
	}
	core := metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{{Version: "v1"}}}
	versions := c.groupVersions(ctx, append(groups.Groups, core))
	result := make([]apiEndpoint, len(kinds))
	var group errgroup.Group
	for i, kind := range kinds {
		group.Go(func() (err error) {
			if c.clientFor(kind) != c {
				// A management cluster need not be OpenShift, and FindHostedCluster has seen that it serves this version.
				result[i] = apiEndpoint{version: kind.Version, resource: kind.Resource}
				return nil
			}
			result[i], err = c.find(kind, versions[kind.Group])
			return err
		})
	}
	return result, group.Wait()
}

// groupVersion is one version of an API group. Its resources are fetched on first use.
type groupVersion struct {
	version   string
	resources func() ([]metav1.APIResource, error)
}

func (c *client) groupVersions(ctx context.Context, groups []metav1.APIGroup) map[string][]groupVersion {
	versions := map[string][]groupVersion{}
	for _, group := range groups {
		for _, v := range group.Versions {
			resources := sync.OnceValues(func() ([]metav1.APIResource, error) {
				var list metav1.APIResourceList
				err := c.getJSON(ctx, apiPath(schema.GroupVersion{Group: group.Name, Version: v.Version}), &list)
				return list.APIResources, err
			})
			versions[group.Name] = append(versions[group.Name], groupVersion{v.Version, resources})
		}
	}
	return versions
}

// find tries the kind's preferred version first, then the others in the server's order. If the kind has no resource name,
// as for a layout's custom component, find looks it up.
func (c *client) find(kind cluster.Kind, versions []groupVersion) (apiEndpoint, error) {
	if kind.Group == "" && kind.Resource != "" {
		return apiEndpoint{version: kind.Version, resource: kind.Resource}, nil
	}
	matches := func(r metav1.APIResource) bool {
		// A subresource, such as status, has its parent's kind.
		return r.Name == kind.Resource || kind.Resource == "" && r.Kind == kind.Kind && !strings.Contains(r.Name, "/")
	}
	if i := slices.IndexFunc(versions, func(v groupVersion) bool { return v.version == kind.Version }); i > 0 {
		versions = slices.Concat(versions[i:i+1], versions[:i], versions[i+1:])
	}
	var result apiEndpoint
	for _, v := range versions {
		resources, err := v.resources()
		switch {
		case err == nil:
			if i := slices.IndexFunc(resources, matches); i >= 0 {
				return apiEndpoint{version: v.version, resource: resources[i].Name}, nil
			}
		case apierrors.IsNotFound(err):
		case apierrors.IsForbidden(err), isServerError(err):
			result.failure = fmt.Sprintf("the API %s/%s is not answering: %v", kind.Group, v.version, err)
		default:
			return apiEndpoint{}, c.describeError("discovering its APIs", err)
		}
	}
	return result, nil
}

func (c *client) getJSON(ctx context.Context, path string, into any) error {
	result := c.json.Get().AbsPath(path).SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw()
	if err := json.Unmarshal(body, into); err != nil {
		return fmt.Errorf("the response is not from a Kubernetes API server: %w", err)
	}
	return nil
}

// describeError turns the error of a request into a message for the user.
func (c *client) describeError(action string, err error) error {
	urlErr, unreachable := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s rejected the credentials; log in again with oc login: %w", c.host, err)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s did not answer in time: %w", c.host, context.DeadlineExceeded)
	case unreachable:
		return fmt.Errorf("cannot connect to %s: %w", c.host, urlErr.Err)
	default:
		return fmt.Errorf("%s: %s: %w", c.host, action, err)
	}
}

func isServerError(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && status.ErrStatus.Code >= http.StatusInternalServerError
}

func apiPath(gv schema.GroupVersion) string {
	return rest.DefaultVersionedAPIPath(dynamic.LegacyAPIPathResolverFunc(gv.WithKind("")), gv)
}
