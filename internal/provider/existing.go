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
func ExistingNodes(d *draft.Draft) Provider { return existing{d} }

type existing struct{ draft *draft.Draft }

// Targets returns only the Nodes, because no other object holds their labels and taints.
func (e existing) Targets(nodes []*corev1.Node, _ []cluster.Object) []Target {
	return lists.Map(nodes, func(n *corev1.Node) Target { return NodeTarget(draft.Latest(e.draft, n)) })
}

// Prepare has no node group to work out.
func (e existing) Prepare(layout pool.Layout) error {
	NoteClusterAPINodes(e.draft, layout)
	return nil
}

func (existing) Groups() []cluster.Object                                 { return nil }
func (existing) NodesOf(...cluster.Object) []*corev1.Node                 { return nil }
func (existing) IsJoining(*corev1.Node) bool                              { return false }
func (existing) IsBeingRemoved(*corev1.Node) bool                         { return false }
func (existing) PlannedNodes(*pool.Pool) []*corev1.Node                   { return nil }
func (existing) GroupChanges(*pool.Pool, cluster.Object) []edit.Change    { return nil }
func (existing) Gate(*pool.Pool) (plan.Gate, int)                         { return plan.Gate{}, 0 }
func (existing) FinalGate(*pool.Pool) plan.Gate                           { return plan.Gate{} }
func (existing) ReplaceNode(string, func(*corev1.Node) plan.Gate) bool    { return false }
func (existing) Provision(*draft.Phase, *pool.Pool)                       {}
func (existing) Replace(plan.Stage, *pool.Pool, func(*draft.Phase, bool)) {}
func (existing) ScaleDown(plan.Stage, *pool.Pool, string)                 {}
func (existing) CancelDrains(*draft.Phase, []*pool.Pool, Released)        {}
func (existing) SyncHealthChecks(plan.Stage, []*pool.Pool)                {}
func (existing) Release(plan.Stage, Released)                             {}
func (existing) Validate()                                                {}
