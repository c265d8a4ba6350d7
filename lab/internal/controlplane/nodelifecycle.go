package controlplane

import "fmt"

// TolerationSeconds is how long a pod stays on an unreachable or NotReady node by default, in a control plane that has
// the node lifecycle controller.
const TolerationSeconds = 3

// An Option changes how the control plane's programs are started.
type Option func(*ControlPlane)

// WithNodeLifecycle adds the node lifecycle controller, with short waits. Something must then renew each node's Lease.
func WithNodeLifecycle(c *ControlPlane) {
	c.extraControllers = append(c.extraControllers, "node-lifecycle-controller")
	c.apiServerFlags = append(c.apiServerFlags,
		fmt.Sprintf("--default-not-ready-toleration-seconds=%d", TolerationSeconds),
		fmt.Sprintf("--default-unreachable-toleration-seconds=%d", TolerationSeconds))
	c.controllerManagerFlags = append(c.controllerManagerFlags,
		// The grace period spans several heartbeats, so that a healthy node survives a stall on a busy machine.
		"--node-monitor-period=500ms", "--node-monitor-grace-period=15s",
		// By default the controller taints one node of a zone every ten seconds, and none in a small zone that is mostly
		// down.
		"--node-eviction-rate=100", "--secondary-node-eviction-rate=100", "--large-cluster-size-threshold=0")
}

// WithOneThread runs each program's Go code on one thread. Several labs that share a few cores then use less CPU time.
func WithOneThread(c *ControlPlane) { c.env = append(c.env, "GOMAXPROCS=1") }
