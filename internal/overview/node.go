package overview

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelpers "k8s.io/component-helpers/resource"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// Purposes lists the values of Node.Purpose in display order.
func Purposes() []subscription.Role {
	return []subscription.Role{subscription.Infra, subscription.Storage, subscription.Worker, subscription.ControlPlane}
}

// Node summarises one node.
type Node struct {
	Name  string   `json:"name"`
	Roles []string `json:"roles"`
	Zone  string   `json:"zone"`
	// Purpose is the role under which the node is listed, even if it has several roles.
	Purpose      subscription.Role `json:"purpose"`
	InstanceType string            `json:"instanceType"`
	Ready        bool              `json:"ready"`
	Cordoned     bool              `json:"cordoned"`
	// Problems prevent the node from running pods. The most severe is first.
	Problems []health.NodeProblem `json:"problems,omitempty"`
	// FromInventory is true for a host of an OpenShift 3 Ansible inventory, whose readiness is not known.
	FromInventory bool `json:"declared,omitempty"`
	// Taints use the syntax of `oc adm taint`.
	Taints []string `json:"taints"`
	// CPU is in millicores, and Memory in bytes.
	CPU    Usage `json:"cpu"`
	Memory Usage `json:"memory"`
	// Pods is the number of pods that have not finished. It is nil if the input may lack some pods.
	Pods *int `json:"pods"`
	// Components names the component instances that have a pod on the node, other than agents that run on every node.
	Components []string `json:"components"`
	// Count is the node's entry in Overview.Subscription, which classifies the workloads on the node.
	Count subscription.Node `json:"-"`
}

// IsMeantToBeExempt reports whether the node has the infra label or is a storage node.
func (n Node) IsMeantToBeExempt() bool {
	return n.Purpose == subscription.Infra || n.Purpose == subscription.Storage || slices.Contains(n.Roles, "infra")
}

// LostExemption reports whether a node that is meant to be exempt from subscriptions is billable.
func (n Node) LostExemption() bool {
	return n.IsMeantToBeExempt() && n.Count.Billable != nil && *n.Count.Billable
}

// OtherProblems returns the reasons of the node's problems, except those that the fields Ready and Cordoned show.
func (n Node) OtherProblems() []string {
	var reasons []string
	for _, p := range n.Problems {
		if p.Reason != health.NotReady && p.Reason != health.Cordoned {
			reasons = append(reasons, string(p.Reason))
		}
	}
	return reasons
}

// Usage compares a node's allocatable amount of a resource with the requests of its pods.
type Usage struct {
	Allocatable int64 `json:"allocatable"`
	// Requested is nil if the input may lack some pods.
	Requested *int64 `json:"requested"`
}

// Percent returns the requested percentage, rounded to a whole number, and whether it is known.
func (u Usage) Percent() (int, bool) {
	if u.Requested == nil || u.Allocatable <= 0 {
		return 0, false
	}
	return int(math.Round(float64(*u.Requested) / float64(u.Allocatable) * 100)), true
}

// Classes lists the workload classes in display order. Those that can make a node billable are first.
func Classes() []subscription.Class {
	return []subscription.Class{
		subscription.Application, subscription.Unknown, subscription.Exempt,
		subscription.Agent, subscription.Product, subscription.Platform,
	}
}

// PodsIn returns the number of the node's pods that are in a workload class.
func (n Node) PodsIn(class subscription.Class) int {
	pods := 0
	for _, w := range n.Count.Workloads {
		if w.Class == class {
			pods += w.Pods
		}
	}
	return pods
}

func describeNode(s *cluster.Snapshot, n *corev1.Node, billing subscription.Node, components []string) Node {
	node := Node{
		Name:         n.Name,
		Roles:        cluster.Roles(n),
		Zone:         cluster.Zone(n),
		Purpose:      billing.Role,
		Count:        billing,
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
	if s.WhyIncomplete(cluster.Pods, "") == "" {
		var cpu, memory int64
		for _, pod := range s.PodsOn(n.Name) {
			// Like the scheduler, PodRequests includes init containers, sidecars and pod overhead.
			requests := resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})
			cpu += requests.Cpu().MilliValue()
			memory += requests.Memory().Value()
		}
		node.CPU.Requested = &cpu
		node.Memory.Requested = &memory
		node.Pods = new(len(s.PodsOn(n.Name)))
	}
	return node
}
