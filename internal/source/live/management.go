package live

import (
	"context"
	"fmt"
	"path"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// WithManagement is for a cluster with a hosted control plane. It makes Read and Watch get the kinds that are stored on the
// management cluster, such as NodePools, from the API server of cfg.
func WithManagement(cfg *rest.Config) Option { return func(c *client) { c.managementConfig = cfg } }

// clientFor returns the client of the cluster that has the objects of a kind.
func (c *client) clientFor(kind cluster.Kind) *client {
	if c.management != nil && cluster.OnManagementCluster(kind.GroupKind()) {
		return c.management
	}
	return c
}

// FindHostedCluster returns the namespace of the HostedCluster with this cluster ID. If the user may not list HostedClusters
// in all namespaces, it looks only in defaultNamespace.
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
	groupPath := apiPath(cluster.NodePools.GroupVersion())
	err = c.getJSON(ctx, path.Join(groupPath, "hostedclusters"), &list)
	if apierrors.IsForbidden(err) {
		err = c.getJSON(ctx, path.Join(groupPath, "namespaces", defaultNamespace, "hostedclusters"), &list)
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
