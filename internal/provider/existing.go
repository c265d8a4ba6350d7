package provider

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
)

// ExistingNodes returns the Provider of a cluster whose nodes are made outside it, as on user-provisioned infrastructure. It
// has no node groups, and never adds or removes a node.
func ExistingNodes(d *draft.Draft) Provider { return existingNodes{d} }

type existingNodes struct{ draft *draft.Draft }

// Targets returns only the Nodes, because no other object holds their labels and taints.
func (e existingNodes) Targets(nodes []*corev1.Node, _ []cluster.Object) []Target {
	return lists.Map(nodes, func(n *corev1.Node) Target { return NodeTarget(draft.Latest(e.draft, n)) })
}

// Prepare only adds notes, because there are no node groups.
func (e existingNodes) Prepare(layout pool.Layout) error {
	NoteClusterAPINodes(e.draft, layout)
	return nil
}

func (existingNodes) Groups() []cluster.Object                                 { return nil }
func (existingNodes) NodesOf(...cluster.Object) []*corev1.Node                 { return nil }
func (existingNodes) IsJoining(*corev1.Node) bool                              { return false }
func (existingNodes) IsBeingRemoved(*corev1.Node) bool                         { return false }
func (existingNodes) PlannedNodes(*pool.Pool) []*corev1.Node                   { return nil }
func (existingNodes) GroupChanges(*pool.Pool, cluster.Object) []edit.Change    { return nil }
func (existingNodes) Gate(*pool.Pool) (plan.Gate, int)                         { return plan.Gate{}, 0 }
func (existingNodes) FinalGate(*pool.Pool) plan.Gate                           { return plan.Gate{} }
func (existingNodes) ReplaceNode(string, func(*corev1.Node) plan.Gate) bool    { return false }
func (existingNodes) Provision(*draft.Phase, *pool.Pool)                       {}
func (existingNodes) Replace(plan.Stage, *pool.Pool, func(*draft.Phase, bool)) {}
func (existingNodes) ScaleDown(plan.Stage, *pool.Pool, string)                 {}
func (existingNodes) CancelDrains(*draft.Phase, []*pool.Pool, Released)        {}
func (existingNodes) SyncHealthChecks(plan.Stage, []*pool.Pool)                {}
func (existingNodes) Release(plan.Stage, Released)                             {}
func (existingNodes) Validate()                                                {}
