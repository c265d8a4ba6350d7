package simulated

import (
	"context"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	masterRole = "node-role.kubernetes.io/master"
	workerRole = "node-role.kubernetes.io/worker"
	infraRole  = "node-role.kubernetes.io/infra"
)

// clusterKey names OpenShift's singleton configuration objects.
var clusterKey = client.ObjectKey{Name: "cluster"}

// clusterVersion returns the cluster's OpenShift version, or 4.18 if the cluster does not state one.
func clusterVersion(ctx context.Context, reader client.Reader) (*version.Version, error) {
	var cv configv1.ClusterVersion
	if err := reader.Get(ctx, client.ObjectKey{Name: "version"}, &cv); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if cv.Status.Desired.Version == "" {
		return version.MajorMinor(4, 18), nil
	}
	return version.ParseMajorMinor(cv.Status.Desired.Version)
}

// atLeast reports whether the cluster's version is 4.minor or later. OpenShift 5.0 counts as 4.23.
func (e *env) atLeast(minor uint) bool { return e.version.AtLeast(version.MajorMinor(4, minor)) }

// infrastructure returns the status of the Infrastructure object, or an empty status if there is none.
func infrastructure(ctx context.Context, reader client.Reader) (configv1.InfrastructureStatus, error) {
	var infra configv1.Infrastructure
	err := client.IgnoreNotFound(reader.Get(ctx, clusterKey, &infra))
	if infra.Status.PlatformStatus == nil {
		infra.Status.PlatformStatus = &configv1.PlatformStatus{}
	}
	return infra.Status, err
}

// editStatus calls change, and patches the status of o if change modified o.
func (e *env) editStatus(ctx context.Context, o client.Object, change func()) error {
	before := o.DeepCopyObject().(client.Object)
	change()
	if equality.Semantic.DeepEqual(before, o) {
		return nil
	}
	return client.IgnoreNotFound(e.Status().Patch(ctx, o, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}

// edit calls change, and patches o if change modified it.
func (e *env) edit(ctx context.Context, o client.Object, change func()) error {
	before := o.DeepCopyObject().(client.Object)
	change()
	if equality.Semantic.DeepEqual(before, o) {
		return nil
	}
	return client.IgnoreNotFound(e.Patch(ctx, o, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}

// remove deletes o if it exists.
func (e *env) remove(ctx context.Context, o client.Object) error {
	if err := e.Get(ctx, client.ObjectKeyFromObject(o), o); err != nil {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(e.Delete(ctx, o))
}
