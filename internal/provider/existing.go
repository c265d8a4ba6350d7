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

// Existing is the Provider of a cluster whose nodes are made outside it, as on user-provisioned infrastructure. It has no
// node groups, and never adds or removes a node.
type Existing struct{ Draft *draft.Draft }

// Targets returns only the Nodes, because no other object holds their labels and taints.
func (e Existing) Targets(nodes []*corev1.Node, _ []cluster.Object) []Target {
	return lists.Map(nodes, func(n *corev1.Node) Target { return NodeTarget(draft.Latest(e.Draft, n)) })
}

func (Existing) Groups() []cluster.Object                                 { return nil }
func (Existing) NodesOf(...cluster.Object) []*corev1.Node                 { return nil }
func (Existing) IsJoining(*corev1.Node) bool                              { return false }
func (Existing) IsBeingRemoved(*corev1.Node) bool                         { return false }
func (Existing) Prepare(pool.Layout) error                                { return nil }
func (Existing) PlannedNodes(*pool.Pool) []*corev1.Node                   { return nil }
func (Existing) GroupChanges(*pool.Pool, cluster.Object) []edit.Change    { return nil }
func (Existing) Gate(*pool.Pool) (plan.Gate, int)                         { return plan.Gate{}, 0 }
func (Existing) Provision(*draft.Phase, *pool.Pool)                       {}
func (Existing) Replace(plan.Stage, *pool.Pool, func(*draft.Phase, bool)) {}
func (Existing) ScaleDown(plan.Stage, *pool.Pool, string)                 {}
func (Existing) CancelDrains(*draft.Phase, []*pool.Pool, Released)        {}
func (Existing) SyncHealthChecks(plan.Stage, []*pool.Pool)                {}
func (Existing) Release(plan.Stage, Released)                             {}
func (Existing) Validate()                                                {}
