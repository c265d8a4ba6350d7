package planner

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
)

// replicasOn returns the replicas that the layout gives a router on a pool, or nil if the layout does not set them. Unless the
// setting is a number, the router gets one replica for each node of the pool.
func replicasOn(l *resolvedLayout, in component.Instance, p *pool.Pool) *int32 {
	switch setting := component.LayoutSettingsFor(in, l.draft.Plan.Layout.Components).Replicas; {
	case setting == nil:
		return nil
	case setting.Type == intstr.Int:
		return &setting.IntVal
	}
	s := l.draft.Cluster
	size := intendedSize(l, p)
	usable := lists.Count(l.desiredNodes(p), func(n *corev1.Node) bool {
		existing := s.Node(n.Name)
		return pool.HasLabels(n, p.Selector) && (existing == nil || health.InService(s, existing))
	})
	// A node that is out of service never lowers the replicas, or they would change with each reboot. It does delay an increase,
	// because the rollout would wait for a router pod that has no node.
	current := int(component.RouterReplicas(s, in.Object))
	replicas := max(1, min(size, max(usable, current)))
	if replicas < size {
		l.draft.Note("%s gets %s for now, because only %d of the %d nodes of pool %s can run one. A later run adds the others.",
			in.Name, phrase.Count(replicas, "replica"), usable, size, p.Name)
	}
	return new(int32(replicas)) //nolint:gosec // A cluster has far fewer nodes.
}

// intendedSize returns the number of nodes that a pool is meant to have for its components. It counts the replicas of a node group
// and not its Nodes, because the group has one Node more or fewer while a Machine is replaced.
func intendedSize(l *resolvedLayout, p *pool.Pool) int {
	selected := func(n *corev1.Node) bool { return pool.HasLabels(n, p.Selector) }
	size := 0
	for _, np := range lists.Filter(p.NodePools, pool.NodePool.StaysInPool) {
		size += int(np.Nodes)
	}
	if len(p.Sets) == 0 {
		return cmp.Or(size, lists.Count(l.desiredNodes(p), selected))
	}
	for _, set := range p.Sets {
		size += int(set.Replicas)
	}
	inGroups := l.provider.NodesOf(p.ExistingGroups()...)
	for _, n := range p.Members {
		// A Node can outlast its Machine, whose MachineSet is already counted with the replacement.
		lostMachine := n.Annotations[cluster.MachineAnnotation] != "" && l.draft.Cluster.MachineOf(n) == nil
		inGroup := slices.Contains(inGroups, n)
		switch {
		case inGroup && !selected(p.DesiredNode(n)):
			size-- // The node was counted in its MachineSet's replicas, but the components do not select it.
		case !inGroup && !lostMachine && selected(p.DesiredNode(n)):
			size++
		}
	}
	return size
}

// removeReplicasEntry plans to remove the undo record's entry for a router's replicas, once the layout no longer sets them. The
// previous phase has restored the original number.
func removeReplicasEntry(ph *draft.Phase, c managedComponent, entry edit.Entry) {
	overwritten, err := edit.Overwritten(c.Object, []edit.Entry{entry})
	if !ph.Failed(err) {
		ph.NoteOverwritten(c.Object, overwritten)
		ph.RemoveEntries(c.Kind, c.Object, []edit.Entry{entry})
	}
}
