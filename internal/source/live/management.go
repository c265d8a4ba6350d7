package live

import (
	"context"
	"fmt"
	"path"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// WithManagement makes Read and Watch take the kinds of a hosted cluster that are on its management cluster from there.
func WithManagement(cfg *rest.Config) Option { return func(c *client) { c.managementConfig = cfg } }

// clientFor returns the client of the cluster that has the objects of a kind.
func (c *client) clientFor(kind cluster.Kind) *client {
	if c.management != nil && cluster.OnManagementCluster(kind.GroupKind()) {
		return c.management
	}
	return c
}

// FindHostedCluster returns the namespace of the HostedCluster that has a cluster ID. A user who may not list HostedClusters
// in all namespaces is served from defaultNamespace.
func FindHostedCluster(ctx context.Context, management *rest.Config, clusterID, defaultNamespace string) (string, error) {
	c, err := newClient(management, nil)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	var list struct {
		Items []struct {
			Metadata struct{ Namespace string }
			Spec     struct{ ClusterID string }
		}
	}
	group := apiPath(cluster.NodePools.GroupVersion())
	if err = c.getJSON(ctx, path.Join(group, "hostedclusters"), &list); apierrors.IsForbidden(err) {
		err = c.getJSON(ctx, path.Join(group, "namespaces", defaultNamespace, "hostedclusters"), &list)
	}
	switch {
	case apierrors.IsNotFound(err):
		return "", fmt.Errorf("%s is not a management cluster: it does not serve HostedClusters", c.host)
	case err != nil:
		return "", c.describeError("listing its HostedClusters", err)
	}
	for _, hosted := range list.Items {
		if hosted.Spec.ClusterID == clusterID {
			return hosted.Metadata.Namespace, nil
		}
	}
	return "", fmt.Errorf("%s does not host this cluster: no HostedCluster there has the spec.clusterID %s", c.host, clusterID)
}
