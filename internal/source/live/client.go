package live

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/internal/source"
)

// client reads every kind through one shared HTTP client.
type client struct {
	host     string
	json     *rest.RESTClient
	protobuf *rest.RESTClient
	meter    atomic.Pointer[source.Meter]
	// management is the client for the management cluster, made from managementConfig. Both are nil unless the cluster has a
	// hosted control plane.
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
	// The client has no default API group, because every request gives its whole path.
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
		c.management, err = newClient(c.managementConfig, nil)
		if err != nil {
			return nil, err
		}
	}
	c.json, err = rest.UnversionedRESTClientForConfigAndClient(dynamic.ConfigFor(cfg), httpClient)
	if err == nil {
		c.protobuf, err = rest.UnversionedRESTClientForConfigAndClient(protobufConfig, httpClient)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the connection settings for %s: %w", cfg.Host, err)
	}
	return c, nil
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
