package overview

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	resourcehelpers "k8s.io/component-helpers/resource"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// Purposes lists every purpose of a node, in the order in which to show them.
func Purposes() []subscription.Role {
	return []subscription.Role{subscription.Infra, subscription.Storage, subscription.Worker, subscription.ControlPlane}
}

// Node is one node.
type Node struct {
	Name  string   `json:"name"`
	Roles []string `json:"roles"`
	Zone  string   `json:"zone"`
	// Purpose is the one role under which the node is shown, however many it has.
	Purpose      subscription.Role `json:"purpose"`
	InstanceType string            `json:"instanceType"`
	Ready        bool              `json:"ready"`
	Cordoned     bool              `json:"cordoned"`
	// Problems are what keeps the node from running pods, gravest first.
	Problems []health.NodeProblem `json:"problems,omitempty"`
	// FromInventory marks a host of an OpenShift 3 inventory, which does not say whether it is Ready.
	FromInventory bool `json:"declared,omitempty"`
	// Taints are spelt as for `oc adm taint`.
	Taints []string `json:"taints"`
	// CPU is in millicores, and Memory in bytes.
	CPU    Usage `json:"cpu"`
	Memory Usage `json:"memory"`
	// Pods counts those that have not finished. It is nil if some may not have been seen.
	Pods *int `json:"pods"`
	// Components names the instances that have a pod here, agents aside.
	Components []string `json:"components"`
	// Count is the node's entry in the Overview's Subscription, which says what runs on it by class.
	Count subscription.Node `json:"-"`
}

// OtherProblems names the node's problems that Ready and Cordoned do not show.
func (n Node) OtherProblems() []string {
	var reasons []string
	for _, p := range n.Problems {
		if p.Reason != health.NotReady && p.Reason != health.Cordoned {
			reasons = append(reasons, string(p.Reason))
		}
	}
	return reasons
}

// Usage is how much of a resource a node offers, and how much its pods ask for.
type Usage struct {
	Allocatable int64 `json:"allocatable"`
	// Requested is nil if some pods may not have been seen.
	Requested *int64 `json:"requested"`
}

// Percent returns the share that is requested, rounded to a whole number, if that is known.
func (u Usage) Percent() (int, bool) {
	if u.Requested == nil || u.Allocatable <= 0 {
		return 0, false
	}
	return int(float64(*u.Requested)/float64(u.Allocatable)*100 + 0.5), true
}

// Classes lists every class of workload, those that call for attention first.
func Classes() []subscription.Class {
	return []subscription.Class{
		subscription.Application, subscription.Unknown, subscription.Exempt,
		subscription.Agent, subscription.Product, subscription.Platform,
	}
}

// PodsIn counts the pods of the node's counted workloads that are of a class.
func (n Node) PodsIn(class subscription.Class) int {
	pods := 0
	for _, w := range n.Count.Workloads {
		if w.Class == class {
			pods += w.Pods
		}
	}
	return pods
}

func describeNode(s *cluster.Snapshot, n *corev1.Node, count subscription.Node, components []string) Node {
	node := Node{
		Name:         n.Name,
		Roles:        cluster.Roles(n),
		Zone:         cluster.Zone(n),
		Purpose:      count.Role,
		Count:        count,
		InstanceType: cmp.Or(n.Labels[corev1.LabelInstanceTypeStable], n.Labels[corev1.LabelInstanceType]),
		Ready:        cluster.NodeReady(n),
		Cordoned:     n.Spec.Unschedulable,
		Problems:     health.NodeProblems(s, n),
		Taints:       []string{},
		CPU:          Usage{Allocatable: n.Status.Allocatable.Cpu().MilliValue()},
		Memory:       Usage{Allocatable: n.Status.Allocatable.Memory().Value()},
		Components:   append([]string{}, components...),
	}
	for _, taint := range n.Spec.Taints {
		node.Taints = append(node.Taints, taint.ToString())
	}
	if s.Unseen(cluster.Pods, "") == "" {
		pods := s.PodsOn(n.Name)
		cpu, memory := requested(pods)
		node.CPU.Requested, node.Memory.Requested, node.Pods = &cpu, &memory, new(len(pods))
	}
	return node
}

// requested adds up requests as the scheduler does, with init containers, sidecars and overhead.
func requested(pods []*corev1.Pod) (cpu, memory int64) {
	for _, pod := range pods {
		requests := resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})
		cpu += requests.Cpu().MilliValue()
		memory += requests.Memory().Value()
	}
	return cpu, memory
}
