package replay

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
)

// ReadManagementCluster returns the contents of a management cluster: HyperShift's own NodePool CRD, the NodePools in paths,
// and the HostedCluster that they belong to. The HostedCluster has only its cluster ID, and is served without a schema.
func ReadManagementCluster(ctx context.Context, clusterID string, paths ...string) (crds, objects []*Object, err error) {
	root, err := moduleDir(ctx, hyperv1.Resource, "hypershift/v1beta1")
	if err != nil {
		return nil, nil, fmt.Errorf("locating the hypershift/api module: %w", err)
	}
	crds, crdErr := Read(filepath.Join(root,
		"hypershift/v1beta1/zz_generated.featuregated-crd-manifests/nodepools.hypershift.openshift.io/AAA_ungated.yaml"))
	objects, err = Read(paths...)
	if err := errors.Join(crdErr, err); err != nil {
		return nil, nil, err
	} else if len(objects) == 0 {
		return nil, nil, fmt.Errorf("%v has no NodePool", paths)
	}
	crds[0].SetAnnotations(nil) // It names the feature gate of this variant, in a key that is not valid.
	hosted := newObject(hyperv1.GroupVersion.String(), "HostedCluster", objects[0].GetNamespace(), stringField(objects[0], "spec", "clusterName"))
	hosted.Object["spec"] = map[string]any{"clusterID": clusterID}
	return crds, append(objects, hosted), nil
}
