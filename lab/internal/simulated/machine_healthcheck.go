package simulated

import (
	"context"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/openshift/machine-api-operator/pkg/controller/machinehealthcheck"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// healthCheckDelay precedes each reconcile of a MachineHealthCheck. While more Machines are unhealthy than maxUnhealthy
// allows, the controller asks to run again after a millisecond, which would keep the lab's unthrottled client and the
// API server busy.
const healthCheckDelay = 200 * time.Millisecond

// addHealthCheckController adds OpenShift's real MachineHealthCheck controller to the manager.
func addHealthCheckController(mgr manager.Manager) error {
	return machinehealthcheck.Add(pacedManager{mgr}, manager.Options{})
}

// pacedManager gives a pacedClient to the controller that is added to it.
type pacedManager struct{ manager.Manager }

func (m pacedManager) GetClient() client.Client { return pacedClient{m.Manager.GetClient()} }

// pacedClient delays the read with which each reconcile begins, because the controller takes no rate limiter.
type pacedClient struct{ client.Client }

func (c pacedClient) Get(ctx context.Context, key client.ObjectKey, o client.Object, opts ...client.GetOption) error {
	if _, ok := o.(*machinev1.MachineHealthCheck); ok {
		time.Sleep(healthCheckDelay)
	}
	return c.Client.Get(ctx, key, o, opts...)
}
