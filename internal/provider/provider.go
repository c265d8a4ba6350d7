// Package provider is the interface between the planner and whatever makes a cluster's nodes. The planner labels, taints
// and drains nodes. A Provider plans the steps that create, replace and remove them. It never writes to the cluster.
//
// A node group is the object from which a provider makes identical nodes, such as a MachineSet.
package provider

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
)

// Provider plans the changes to a cluster's node groups and machines.
type Provider interface {
	// Groups returns every node group of the cluster.
	Groups() []cluster.Object
	// NodesOf returns the nodes that node groups have made.
	NodesOf(groups ...cluster.Object) []*corev1.Node
	// Targets returns the objects that hold the labels and taints of the nodes and groups, ordered by Level.
	Targets(nodes []*corev1.Node, groups []cluster.Object) []Target
	// IsJoining reports whether a new node has registered but cannot run pods yet.
	IsJoining(*corev1.Node) bool
	// IsBeingRemoved reports whether the provider has begun to remove a node.
	IsBeingRemoved(*corev1.Node) bool

	// Prepare works out the node groups that a layout needs. It adds no step. Call it before any method that takes a pool.
	Prepare(pool.Layout) error
	// PlannedNodes returns models of the nodes that a pool is yet to get.
	PlannedNodes(*pool.Pool) []*corev1.Node
	// GroupChanges returns the changes that resize or scale up an existing node group of a pool.
	GroupChanges(p *pool.Pool, group cluster.Object) []edit.Change
	// Provision plans to create the node groups that a pool lacks, and adds its planned nodes to the simulation.
	Provision(*draft.Phase, *pool.Pool)
	// Gate passes once a pool's planned nodes have registered. missing counts the nodes that have not registered yet.
	Gate(*pool.Pool) (gate plan.Gate, missing int)
	// FinalGate is like Gate, but also waits for the machines that the components can move without, such as one that failed
	// to start.
	FinalGate(*pool.Pool) plan.Gate
	// ReplaceNode plans a new node in place of the named one, which may have been deleted already. The old node is drained once
	// nodeGate passes for the other nodes of its group. ReplaceNode returns false if no node group makes or made the node.
	ReplaceNode(name string, nodeGate func(*corev1.Node) plan.Gate) bool
	// Replace plans to replace a pool's nodes that have the wrong size, one at a time. It calls setPhaseGate on each phase that
	// adds a replacement, so that the old node is drained only after that gate. addsNode is false if the replacement has joined
	// already.
	Replace(stage plan.Stage, p *pool.Pool, setPhaseGate func(ph *draft.Phase, addsNode bool))
	// ScaleDown plans to remove a pool's surplus nodes, and then to hand an autoscaled pool to its autoscaler.
	// source says in messages where the pool's number of machines comes from, such as "the layout".
	ScaleDown(stage plan.Stage, p *pool.Pool, source string)
	// CancelDrains plans to uncordon the nodes that an interrupted run was about to remove, and that are now to stay.
	CancelDrains(ph *draft.Phase, pools []*pool.Pool, released Released)
	// SyncHealthChecks plans to create the health checks that the pools ask for, and to delete every other health check
	// that oc-infra created.
	SyncHealthChecks(stage plan.Stage, pools []*pool.Pool)
	// Release plans to delete the released node groups that oc-infra created, and to restore the replicas of the adopted ones.
	Release(plan.Stage, Released)
	// Validate checks the finished plan. It blocks the steps that would not have their intended effect, and may add notes.
	Validate()
}

// Drainer adds the steps that empty a node, which a Provider must do before it removes the node.
type Drainer interface {
	Cordon(*draft.Phase, *corev1.Node)
	Uncordon(*draft.Phase, *corev1.Node)
	Drain(*draft.Phase, *corev1.Node)
}

// Released holds the nodes and node groups that belonged to a pool and no longer do.
type Released struct {
	// Nodes get their original labels and taints back.
	Nodes []*corev1.Node
	// Adopted are the node groups that the administrator created. They are restored.
	Adopted []cluster.Object
	// Created are the node groups that oc-infra created. They are deleted.
	Created []cluster.Object
	// ByRevert is true if the cause is a revert, and false if it is a change to the layout.
	ByRevert bool
}

// IsEmpty reports whether nothing is released.
func (r Released) IsEmpty() bool { return len(r.Nodes)+len(r.Adopted)+len(r.Created) == 0 }
