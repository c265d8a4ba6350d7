package lab

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/infranodes/oc-infra/lab/internal/replay"
	"github.com/infranodes/oc-infra/lab/internal/simulated"
)

// A SimulatedOperator names a part of OpenShift that the lab simulates: an operator, the kubelet or the cloud.
type SimulatedOperator = simulated.Name

// These are the simulated operators. Each comment says what happens while that operator is paused.
const (
	Kubelet      = simulated.Kubelet      // Pods neither start nor finish, and new nodes stay NotReady. Heartbeats go on.
	Cloud        = simulated.Cloud        // Machines stay Provisioned, and no node joins.
	Ingress      = simulated.Ingress      // IngressControllers are ignored.
	Registry     = simulated.Registry     // The registry's Config and ImagePruner are ignored.
	Monitoring   = simulated.Monitoring   // The ConfigMaps are neither validated nor applied.
	DNS          = simulated.DNS          // The DNS object is ignored.
	ConfigPools  = simulated.ConfigPools  // MachineConfigPools are not rendered, and nodes are not updated.
	NodeSelector = simulated.NodeSelector // Pods get no default node selector.
	Provisioner  = simulated.Provisioner  // New claims get no volume.

	Loki             = simulated.Loki             // LokiStacks are ignored.
	Logging          = simulated.Logging          // ClusterLogForwarders and LogFileMetricExporters are ignored.
	DataFoundation   = simulated.DataFoundation   // StorageClusters and Ceph CSI Drivers are ignored.
	LocalStorage     = simulated.LocalStorage     // LocalVolumes, LocalVolumeSets and LocalVolumeDiscoveries are ignored.
	GitOps           = simulated.GitOps           // The GitopsService and ArgoCDs are ignored.
	LifecycleManager = simulated.LifecycleManager // Subscriptions are ignored.
)

// MachineWebhooks are OpenShift's own code, but can be paused too. Machines and MachineSets are then neither defaulted
// nor validated.
const MachineWebhooks = simulated.MachineWebhooks

const (
	// The lab has settled when quietPolls polls in a row find no change. Each poll waits for the API server, so this
	// takes longer on a busy machine.
	quietPolls    = 7
	pollInterval  = 100 * time.Millisecond
	settleTimeout = 5 * time.Minute
)

var errBare = errors.New("a bare lab has no simulated operators")

// Pause makes a simulated operator ignore the cluster.
func (c *Cluster) Pause(name SimulatedOperator) error { return c.setPaused(name, true) }

// Resume makes a paused operator catch up.
func (c *Cluster) Resume(name SimulatedOperator) error { return c.setPaused(name, false) }

func (c *Cluster) setPaused(name SimulatedOperator, paused bool) error {
	if c.operators == nil {
		return errBare
	}
	return c.operators.SetPaused(name, paused)
}

// FailMachines makes each Machine created from now on end in phase Failed, with message as its errorMessage.
// An empty message turns that off. A Machine with an unknown instance type always fails.
func (c *Cluster) FailMachines(message string) error {
	if c.operators == nil {
		return errBare
	}
	c.operators.FailMachines(message)
	return nil
}

// Install adds an add-on's objects to a running lab, with their namespaces and a CRD for each kind that is not served
// yet. The files should hold no workloads, because the simulated operators create those.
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
	return c.controlPlane.RestartAPIServer(ctx, downtime)
}

// Settle waits until no controller or simulated operator has anything left that it can do. A settled cluster need not be
// healthy: it can have an unschedulable pod, a failed Machine or a blocked drain.
func (c *Cluster) Settle(ctx context.Context) error {
	if c.operators == nil {
		return errBare
	}
	var last uint64
	var busy error
	quiet := 0
	err := wait.PollUntilContextTimeout(ctx, pollInterval, settleTimeout, true, func(ctx context.Context) (bool, error) {
		fingerprint, err := c.operators.CheckIdle(ctx)
		if quiet++; err != nil || fingerprint != last {
			last, quiet, busy = fingerprint, 0, err
		}
		return quiet >= quietPolls, errors.Join(c.controlPlane.Err(), c.operators.Err())
	})
	if err != nil {
		return fmt.Errorf("the lab did not settle: %w", errors.Join(err, busy))
	}
	return nil
}
