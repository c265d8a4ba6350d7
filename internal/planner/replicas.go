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

// replicasOn returns the replicas that the layout gives a router on a pool, or nil if it leaves them alone.
func replicasOn(l *resolvedLayout, in component.Instance, p *pool.Pool) *int32 {
	switch setting := component.LayoutSettingsFor(in, l.d.Plan.Layout.Components).Replicas; {
	case setting == nil:
		return nil
	case setting.Type == intstr.Int:
		return &setting.IntVal
	}
	s, size := l.d.Cluster, intendedSize(l, p)
	usable := lists.Count(l.finalNodes(p), func(n *corev1.Node) bool {
		existing := s.Node(n.Name)
		return pool.HasLabels(n, p.Selector) && (existing == nil || health.InService(s, existing))
	})
	// A node that is out of service never lowers the number, which would flap with each reboot. It does hold back an increase,
	// because the rollout would wait for a router that has no node.
	replicas := max(1, min(size, max(usable, int(component.RouterReplicas(s, in.Object)))))
	if replicas < size {
		l.d.Note("%s gets %s for now, because only %d of the %d nodes of pool %s can run one. A later run adds the others.",
			in.Name, phrase.Count(replicas, "replica"), usable, size, p.Name)
	}
	return new(int32(replicas)) //nolint:gosec // A cluster has far fewer nodes.
}

// intendedSize returns the number of nodes that a pool is meant to have for its components. A node group counts with its
// replicas and not with its nodes, of which it has one more or one fewer while a machine is replaced.
func intendedSize(l *resolvedLayout, p *pool.Pool) int {
	selected := func(n *corev1.Node) bool { return pool.HasLabels(n, p.Selector) }
	size := 0
	for _, np := range lists.Filter(p.NodePools, pool.NodePool.Stays) {
		size += int(np.Nodes)
	}
	if len(p.Sets) == 0 {
		return cmp.Or(size, lists.Count(l.finalNodes(p), selected))
	}
	for _, set := range p.Sets {
		size += int(set.Replicas)
	}
	inGroups := l.provider.NodesOf(p.ExistingSets()...)
	for _, n := range p.Members {
		// A Node can outlast its Machine, whose MachineSet is already counted with the replacement.
		lostMachine := n.Annotations[cluster.MachineAnnotation] != "" && l.d.Cluster.MachineOf(n) == nil
		switch inGroup := slices.Contains(inGroups, n); {
		case inGroup && !selected(p.Final(n)):
			size--
		case !inGroup && !lostMachine && selected(p.Final(n)):
			size++
		}
	}
	return size
}

// forgetReplicas plans to remove the undo record's entry for replicas that the layout no longer sets. The phase before it has
// restored them.
func forgetReplicas(ph *draft.Phase, c managedComponent, entry edit.Entry) {
	overwritten, err := edit.Overwritten(c.Object, []edit.Entry{entry})
	if !ph.Failed(err) {
		ph.NoteOverwritten(c.Object, overwritten)
		ph.RemoveEntries(c.Kind, c.Object, []edit.Entry{entry})
	}
}
