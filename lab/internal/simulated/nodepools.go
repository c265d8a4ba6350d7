package simulated

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// NodePools gives each AWS NodePool of the management cluster its nodes.
const NodePools Name = "node-pools"

const (
	nodePoolFinalizer      = "hypershift.openshift.io/finalizer"
	labelsSyncedAnnotation = "hypershift.openshift.io/labelsSynced"
	controlPlaneAnnotation = "cluster.x-k8s.io/cluster-namespace"
	// ownerAnnotation ties a node to its NodePool before the node has any of the NodePool's labels.
	ownerAnnotation = "cluster.x-k8s.io/owner-name"
)

// nodePoolController simulates HyperShift's NodePool controller, the Cluster API below it, and the controller that copies
// labels and taints to a node. It has no cluster autoscaler, and does not drain a node that it removes.
type nodePoolController struct {
	*env
	management client.Client
}

func newNodePoolController(mgr manager.Manager, e *env, management *rest.Config) (*operator, error) {
	managementCluster, err := cluster.New(management, func(o *cluster.Options) { o.Scheme = mgr.GetScheme() })
	if err != nil {
		return nil, err
	}
	c := &nodePoolController{env: e, management: managementCluster.GetClient()}
	return &operator{
		name: NodePools, sync: c.sync, watches: []client.Object{&corev1.Node{}},
		management: managementCluster.GetCache(), managementWatch: &hyperv1.NodePool{},
	}, mgr.Add(managementCluster)
}

func (c *nodePoolController) sync(ctx context.Context, delay *delays) error {
	var pools hyperv1.NodePoolList
	var nodes corev1.NodeList
	// The nodes are not read from the cache, which may lack a node that the last sync created.
	if err := errors.Join(c.management.List(ctx, &pools), c.live.List(ctx, &nodes)); err != nil {
		return err
	}
	members := map[string][]corev1.Node{}
	for _, node := range nodes.Items {
		name, synced := node.Labels[hyperv1.NodePoolLabel]
		if !synced {
			name = node.Annotations[ownerAnnotation]
		}
		members[name] = append(members[name], node)
	}
	var errs []error
	for _, pool := range pools.Items {
		poolNodes := members[pool.Name]
		if pool.DeletionTimestamp != nil {
			errs = append(errs, c.removeNodes(ctx, poolNodes))
			if len(poolNodes) == 0 && controllerutil.RemoveFinalizer(&pool, nodePoolFinalizer) {
				errs = append(errs, client.IgnoreNotFound(c.management.Update(ctx, &pool)))
			}
			continue
		}
		if controllerutil.AddFinalizer(&pool, nodePoolFinalizer) {
			errs = append(errs, c.management.Update(ctx, &pool))
		}
		for _, node := range poolNodes {
			errs = append(errs, c.syncNode(ctx, &pool, &node))
		}
		wanted := int(ptr.Deref(pool.Spec.Replicas, 0))
		if bounds := pool.Spec.AutoScaling; bounds != nil {
			wanted = min(max(len(poolNodes), int(bounds.Min)), int(bounds.Max))
		}
		if len(poolNodes) > wanted {
			errs = append(errs, c.removeNodes(ctx, poolNodes[wanted:]))
		} else if len(poolNodes) < wanted && delay.passed("a node of "+pool.Name, bootTime) {
			errs = append(errs, c.addNode(ctx, &pool, pools.Items, members))
		}
	}
	return errors.Join(errs...)
}

// syncNode removes a node of an outdated instance type. Otherwise it copies the NodePool's labels and taints to the
// node. Like HyperShift, it does that only once for each node.
func (c *nodePoolController) syncNode(ctx context.Context, pool *hyperv1.NodePool, node *corev1.Node) error {
	if node.Labels[corev1.LabelInstanceTypeStable] != pool.Spec.Platform.AWS.InstanceType {
		return c.remove(ctx, node)
	}
	if node.Annotations[labelsSyncedAnnotation] == "true" {
		return nil
	}
	return c.edit(ctx, node, func() {
		node.Annotations[labelsSyncedAnnotation] = "true"
		node.Labels[hyperv1.NodePoolLabel] = pool.Name
		maps.Copy(node.Labels, pool.Spec.NodeLabels)
		for _, t := range pool.Spec.Taints {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect})
		}
	})
}

func (c *nodePoolController) removeNodes(ctx context.Context, nodes []corev1.Node) (err error) {
	for _, node := range nodes {
		err = errors.Join(err, c.remove(ctx, &node))
	}
	return err
}

// addNode registers a node for pool. It copies the zone and other details from an existing node in the same subnet.
func (c *nodePoolController) addNode(ctx context.Context, pool *hyperv1.NodePool, pools []hyperv1.NodePool, members map[string][]corev1.Node) error {
	i := slices.IndexFunc(pools, func(other hyperv1.NodePool) bool {
		return len(members[other.Name]) > 0 && reflect.DeepEqual(other.Spec.Platform.AWS.Subnet, pool.Spec.Platform.AWS.Subnet)
	})
	if i < 0 {
		return errors.New("no node is in the subnet of NodePool " + pool.Name + ", so its zone is not known")
	}
	neighbor := members[pools[i].Name][0]
	zone := neighbor.Labels[corev1.LabelTopologyZone]
	template, err := c.withDrivers(ctx, templateNode{
		node: neighbor, spec: providerSpec{Zone: zone, InstanceType: neighbor.Labels[corev1.LabelInstanceTypeStable]},
	})
	if err != nil {
		return err
	}
	name := pool.Name + "-" + rand.String(5)
	return c.registerFromTemplate(ctx, template, providerSpec{Zone: zone, InstanceType: pool.Spec.Platform.AWS.InstanceType}, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{
			ownerAnnotation: pool.Name, controlPlaneAnnotation: pool.Namespace + "-" + pool.Spec.ClusterName,
		}},
		Spec: corev1.NodeSpec{ProviderID: "lab:///" + zone + "/" + name},
	})
}
