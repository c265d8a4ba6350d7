package lab

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/infranodes/oc-infra/lab/internal/replay"
	"github.com/infranodes/oc-infra/lab/internal/standin"
)

// A StandIn names a part of OpenShift that the lab imitates.
type StandIn = standin.Name

// The stand-ins, and what pausing each looks like.
const (
	Kubelet      = standin.Kubelet      // Pods neither start nor finish, and new nodes stay NotReady.
	Cloud        = standin.Cloud        // Machines stay Provisioned, and no node joins.
	Ingress      = standin.Ingress      // IngressControllers are ignored.
	Registry     = standin.Registry     // The registry's Config and ImagePruner are ignored.
	Monitoring   = standin.Monitoring   // The ConfigMaps are neither checked on write nor obeyed.
	DNS          = standin.DNS          // The DNS object is ignored.
	ConfigPools  = standin.ConfigPools  // MachineConfigPools are not rendered, and nodes are not updated.
	NodeSelector = standin.NodeSelector // Pods get no default node selector.
	Provisioner  = standin.Provisioner  // New claims get no volume.

	Loki             = standin.Loki             // LokiStacks are ignored.
	Logging          = standin.Logging          // ClusterLogForwarders and LogFileMetricExporters are ignored.
	DataFoundation   = standin.DataFoundation   // StorageClusters and Ceph CSI Drivers are ignored.
	LocalStorage     = standin.LocalStorage     // LocalVolumes, their sets and discoveries are ignored.
	GitOps           = standin.GitOps           // The GitopsService and ArgoCDs are ignored.
	LifecycleManager = standin.LifecycleManager // Subscriptions are ignored.
)

// MachineWebhooks are OpenShift's own code, but can be paused too. Machines and MachineSets are then neither defaulted
// nor validated.
const MachineWebhooks = standin.MachineWebhooks

const (
	// quietPolls in a row must find nothing changed. Each waits for the API server, so a busy machine gets longer.
	quietPolls    = 7
	pollInterval  = 100 * time.Millisecond
	settleTimeout = 5 * time.Minute
)

var errBare = errors.New("a bare lab has no stand-ins")

// Pause makes a stand-in ignore the cluster.
func (c *Cluster) Pause(name StandIn) error { return c.setPaused(name, true) }

// Resume makes a paused stand-in catch up.
func (c *Cluster) Resume(name StandIn) error { return c.setPaused(name, false) }

func (c *Cluster) setPaused(name StandIn, paused bool) error {
	if c.standIns == nil {
		return errBare
	}
	return c.standIns.SetPaused(name, paused)
}

// FailMachines makes each Machine created from now on end in phase Failed, with message as its errorMessage.
// An empty message ends that. An instance type that does not exist fails without being asked to.
func (c *Cluster) FailMachines(message string) error {
	if c.standIns == nil {
		return errBare
	}
	c.standIns.FailMachines(message)
	return nil
}

// Install adds an add-on's objects to a running lab, as installing its operator would: with their namespaces,
// and a CRD for each kind that is not served yet. The stand-ins make the workloads, so paths should hold none.
func (c *Cluster) Install(ctx context.Context, paths ...string) error {
	objects, err := replay.Read(paths...)
	if err != nil {
		return err
	}
	_, err = c.replay(ctx, nil, objects)
	return err
}

// RestartAPIServer kills the API server, waits for downtime, and returns when another is ready at the same address.
func (c *Cluster) RestartAPIServer(ctx context.Context, downtime time.Duration) error {
	return c.plane.RestartAPIServer(ctx, downtime)
}

// Settle waits until no controller or stand-in has anything left that it can do. That is not the same as healthy:
// a pod that cannot be scheduled, a failed Machine or a drain that has been refused is settled.
func (c *Cluster) Settle(ctx context.Context) error {
	if c.standIns == nil {
		return errBare
	}
	var last uint64
	var busy error
	quiet := 0
	err := wait.PollUntilContextTimeout(ctx, pollInterval, settleTimeout, true, func(ctx context.Context) (bool, error) {
		fingerprint, err := c.standIns.AtRest(ctx)
		if quiet++; err != nil || fingerprint != last {
			last, quiet, busy = fingerprint, 0, err
		}
		return quiet >= quietPolls, errors.Join(c.plane.Err(), c.standIns.Err())
	})
	if err != nil {
		return fmt.Errorf("the lab did not settle: %w", errors.Join(err, busy))
	}
	return nil
}
