package lab

import (
	"context"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/lab/internal/replay"
)

// startManagement starts the management cluster, if the options ask for one. It returns the config for its simulated operator.
func (c *Cluster) startManagement(ctx context.Context, opts Options) (*rest.Config, error) {
	if len(opts.NodePools) == 0 {
		return nil, nil
	}
	var version configv1.ClusterVersion
	if err := c.Client.Get(ctx, client.ObjectKey{Name: "version"}, &version); err != nil {
		return nil, fmt.Errorf("a hosted cluster needs a ClusterVersion: %w", err)
	}
	crds, objects, err := replay.ReadManagementCluster(ctx, string(version.Spec.ClusterID), opts.NodePools...)
	if err != nil {
		return nil, err
	}
	c.Management = &Cluster{}
	c.cleanups = append(c.cleanups, c.Management.Stop)
	if err := c.Management.startAPI(ctx, Options{Dir: opts.Dir, Log: opts.Log}); err != nil {
		return nil, err
	}
	if _, err := c.Management.replay(ctx, crds, objects); err != nil {
		return nil, err
	}
	return c.Management.controlPlane.InternalConfig("lab:simulated-operators")
}
