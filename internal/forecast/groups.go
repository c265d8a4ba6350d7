package forecast

import (
	"cmp"
	"slices"

	"github.com/infranodes/oc-infra/internal/lists"
)

// rolloutGroups is a union-find structure. It maps a rollout to another rollout of its group, unless it is the group's root.
type rolloutGroups map[*rollout]*rollout

// root returns the rollout that identifies the group of r.
func (g rolloutGroups) root(r *rollout) *rollout {
	parent, ok := g[r]
	if !ok {
		return r
	}
	root := g.root(parent)
	if root != parent {
		g[r] = root
	}
	return root
}

func (g rolloutGroups) merge(first, second *rollout) {
	if a, b := g.root(first), g.root(second); a != b {
		g[a] = b
	}
}

// independentGroups groups the rollouts of the batch and of its assumed pods. Rollouts in different groups cannot affect each
// other, so each group is searched separately.
func (b *batch) independentGroups() rolloutGroups {
	groups := rolloutGroups{}
	all := slices.Clone(b.rollouts)
	rolloutOf := map[*pod]*rollout{}
	for i, p := range b.assumedPods {
		rolloutOf[p] = p.rollout
		if i == 0 || p.rollout != b.assumedPods[i-1].rollout {
			all = append(all, p.rollout)
		}
	}
	// Merge two rollouts if one replaces a pod that the other created.
	for _, r := range b.rollouts {
		for _, p := range slices.Concat(r.oldPods, r.newPods) {
			groups.merge(r, cmp.Or(rolloutOf[p], r))
			rolloutOf[p] = r
		}
	}
	// Merge two rollouts if the constraints of one refer to a pod of the other.
	for _, r := range all {
		for _, p := range lists.Filter(cmp.Or(r.assumedConstraints, r.constraints).relatedPods(), (*pod).isMovable) {
			groups.merge(r, rolloutOf[p])
		}
	}
	// Merge two rollouts if both have pods that can go to the same contended node.
	firstOnNode := make([]*rollout, b.state.nextNodeID)
	for _, p := range b.movablePods {
		r := rolloutOf[p]
		lastMerged := r // Most nodes have the same first rollout, which needs to be merged only once.
		for _, n := range p.candidates {
			if !b.demand.contended[n.id] {
				continue
			}
			firstOnNode[n.id] = cmp.Or(firstOnNode[n.id], r)
			if other := firstOnNode[n.id]; other != lastMerged {
				groups.merge(r, other)
				lastMerged = other
			}
		}
	}
	return groups
}
