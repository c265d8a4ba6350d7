package component

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// DisruptionRisk is what users can lose when an instance's pods restart or move.
type DisruptionRisk struct {
	// ServesTraffic means that any moment without a ready pod is an outage.
	ServesTraffic bool
	// ImagesInEmptyDir means that the image registry's storage is an emptyDir.
	ImagesInEmptyDir bool
	// MonitoringData lists the workloads that store metrics or silences.
	MonitoringData []cluster.Ref
	// DataVolumes names the pod volumes that hold the only copy of the component's data.
	DataVolumes []string
	// ScratchVolumes has glob patterns for the names of emptyDirs that can be lost without a warning.
	ScratchVolumes []string
	// HostedControlPlane means that the pods are the control plane of another cluster.
	HostedControlPlane bool
	// TakesDisksOn, if set, returns the existing nodes whose unused disks the instance will claim after the move.
	TakesDisksOn func(Move) []*corev1.Node
	// LoadBalancer is nil unless a load balancer that the cluster does not manage sends traffic to the instance's nodes.
	LoadBalancer *LoadBalancerPorts
}

// LoadBalancerPorts says where a load balancer reaches a router: at Ports, or at the node ports of Service.
type LoadBalancerPorts struct {
	// Ports has the HTTP port and the HTTPS port.
	Ports           []int32
	HealthCheckPort int32
	// Service is NAMESPACE/NAME.
	Service string
}

func (p *LoadBalancerPorts) String() string {
	if p.Service != "" {
		return "the node ports of Service " + p.Service
	}
	return fmt.Sprintf("ports %d and %d (health check on %d)", p.Ports[0], p.Ports[1], p.HealthCheckPort)
}
