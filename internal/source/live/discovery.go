package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// ErrNotOpenShift is returned, wrapped, for a cluster that does not serve config.openshift.io.
var ErrNotOpenShift = errors.New("not an OpenShift 4 cluster: it does not serve " + configv1.GroupName)

// discoveryTimeout limits API discovery. Discovery comes first, so this is also the longest wait for a server that never
// answers.
const discoveryTimeout = 15 * time.Second

// apiEndpoint is the version and resource under which the server serves a kind. It is empty if the kind is not served.
type apiEndpoint struct {
	version, resource string
	// failure is set if discovery failed, so that it is unknown whether the kind is served.
	failure string
}

func (e apiEndpoint) served() bool { return e.version != "" }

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
				// Skip discovery on the management cluster, which may not be OpenShift. FindHostedCluster has already
				// checked that it serves this API version.
				result[i] = apiEndpoint{version: kind.Version, resource: kind.Resource}
				return nil
			}
			result[i], err = c.findEndpoint(kind, versions[kind.Group])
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
			versions[group.Name] = append(versions[group.Name], groupVersion{version: v.Version, resources: resources})
		}
	}
	return versions
}

// findEndpoint returns the version and resource under which a kind is served. It tries the kind's preferred version first,
// then the other versions in the server's order. A layout's custom component gives no resource name, so its resource is
// matched by kind.
func (c *client) findEndpoint(kind cluster.Kind, versions []groupVersion) (apiEndpoint, error) {
	// The core group is always served, in one version.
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
