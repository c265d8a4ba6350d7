package forecast

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// pod corresponds to kube-scheduler's PodInfo.
type pod struct {
	*corev1.Pod
	// node is nil while the pod is unbound.
	node *node
	// simulated is set if the simulation created the pod.
	simulated bool
	deleted   bool
	// nodeRemoved is set if the pod was deleted with its node, and has not been passed to Evict yet.
	nodeRemoved bool
	hostPorts   []corev1.ContainerPort

	requestsCache      *requestsCache
	cachedRequests     quantities
	cachedAntiAffinity []affinityTerm

	// rollout is the rollout that created the pod, if any.
	rollout *rollout
	// representative is the first of the replicas that are interchangeable with this pod. Constraints are checked only
	// for the representative, and the outcome applies to all of these replicas.
	representative *pod
	// replaces is the old StatefulSet pod of the same name, which must be deleted first.
	replaces *pod
	volumes  []volumeConstraint
	// candidates are all the nodes on which the scheduler might place, or might have placed, the pod.
	candidates []*node
	// movable is set during a batch if the pod's node depends on the scheduler or on the order of events.
	movable bool
	// outdated is set during a batch if a rollout is to delete the pod.
	outdated bool
}

// bind moves the pod to a node. A nil node unbinds the pod.
func (p *pod) bind(to *node) {
	if from := p.node; from != nil {
		from.pods = slices.DeleteFunc(from.pods, func(other *pod) bool { return other == p })
		if from.requested != nil {
			from.requested.add(p.requests(), -1)
		}
	}
	p.node = to
	if to != nil {
		to.pods = append(to.pods, p)
		if to.requested != nil {
			to.requested.add(p.requests(), 1)
		}
	}
}

func (p *pod) delete() {
	p.bind(nil)
	p.deleted = true
	p.nodeRemoved = false
}

func deleteAll(pods []*pod) {
	for _, p := range pods {
		p.delete()
	}
}

func (p *pod) bound() bool            { return p.node != nil }
func (p *pod) unbound() bool          { return p.node == nil }
func (p *pod) isMovable() bool        { return p.movable }
func (p *pod) isRepresentative() bool { return p == p.representative }

func (p *pod) requests() quantities {
	if p.cachedRequests == nil {
		p.cachedRequests = p.requestsCache.podRequests(&p.Spec)
	}
	return p.cachedRequests
}

// apiObject returns a simulated pod as the API server would show it.
func (p *pod) apiObject() *corev1.Pod {
	obj := *p.Pod
	obj.SetGroupVersionKind(cluster.Pods.GroupVersionKind)
	obj.Spec.NodeName = ""
	obj.Status = corev1.PodStatus{Phase: corev1.PodPending}
	if p.bound() {
		obj.Spec.NodeName = p.node.Name
		obj.Status.Phase = corev1.PodRunning
		obj.Status.Conditions = []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionTrue},
			{Type: corev1.PodReady, Status: corev1.ConditionTrue},
		}
	}
	return &obj
}

const anyAddress = "0.0.0.0"

// hostPorts returns the host ports of a pod's containers and sidecars, with the API server's defaults filled in.
func hostPorts(spec *corev1.PodSpec) []corev1.ContainerPort {
	var ports []corev1.ContainerPort
	collect := func(c *corev1.Container) {
		for _, port := range c.Ports {
			if spec.HostNetwork {
				port.HostPort = cmp.Or(port.HostPort, port.ContainerPort)
			}
			if port.HostPort > 0 {
				port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
				port.HostIP = cmp.Or(port.HostIP, anyAddress)
				ports = append(ports, port)
			}
		}
	}
	for i := range spec.InitContainers {
		if c := &spec.InitContainers[i]; ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways {
			collect(c)
		}
	}
	for i := range spec.Containers {
		collect(&spec.Containers[i])
	}
	return ports
}

// conflictingPort returns a host port that both pods need, or 0.
func (p *pod) conflictingPort(other *pod) int32 {
	for _, a := range p.hostPorts {
		for _, b := range other.hostPorts {
			sameAddress := a.HostIP == b.HostIP || a.HostIP == anyAddress || b.HostIP == anyAddress
			if a.HostPort == b.HostPort && a.Protocol == b.Protocol && sameAddress {
				return a.HostPort
			}
		}
	}
	return 0
}

// bindings records which node each pod was bound to at some moment, so that the moment can be restored.
type bindings map[*pod]*node

func bindingsOf(pods []*pod) bindings {
	b := make(bindings, len(pods))
	for _, p := range pods {
		b[p] = p.node
	}
	return b
}

// restore binds the pods to their recorded nodes, and unbinds the pods that have no record.
func (b bindings) restore(pods []*pod) {
	for _, p := range pods {
		if p.node != b[p] {
			p.bind(b[p])
		}
	}
}

func unbindAll(pods []*pod) { bindings(nil).restore(pods) }
