package planner

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/adoption"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/planner/disruption"
	"github.com/infranodes/oc-infra/internal/pool"
)

// shownUnsuitable is the number of unsuitable workers that a fix explains.
const shownUnsuitable = 5

// ProposeNodes proposes the workers to pass as --nodes, for a layout that pool.Resolve refuses with a NoMachinesError. It makes
// the plan for each choice that it considers.
func ProposeNodes(s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec) adoption.Proposal {
	d, instances := newDraft(s, spec)
	// Two nodes still hold both replicas of each component, so they are proposed if the cluster cannot spare three.
	request := adoption.Request{
		Counts: []int{pool.DefaultReplicas, 2}, IsApplication: disruption.NewEvictor(d, instances).IsApplication,
		Try: func(names []string) adoption.Verdict { return tryNodes(s, spec, names) },
	}
	target, _ := firstInfraPool(spec)
	if target.Machines != nil && target.Machines.Replicas != nil {
		request.Counts = []int{int(*target.Machines.Replicas)}
	}
	for _, p := range lists.Filter(spec.Pools, func(p v1alpha1.Pool) bool { return p.Nodes != nil }) {
		request.Taken = append(request.Taken, p.Nodes.Names...)
		request.Taken = append(request.Taken, phrase.Names(s.NodesWhere(func(n *corev1.Node) bool { return pool.Matches(p.Nodes.Selector, n.Labels) }))...)
	}
	for _, in := range instances {
		settings := component.LayoutSettingsFor(in, spec.Components)
		if settings.Manage && !in.Agent && (settings.Pool == "" || settings.Pool == target.Name) {
			request.Components = append(request.Components, in.Workloads(s)...)
		}
	}
	request.VolumeZones = lists.FlatMap(request.Components, func(w cluster.Workload) []string { return disruption.VolumeZones(s, w) })
	return adoption.Propose(s, request)
}

// firstInfraPool returns the pool that --nodes sets, and whether the layout leaves the choice of its nodes open.
func firstInfraPool(spec v1alpha1.InfraLayoutSpec) (p v1alpha1.Pool, open bool) {
	p, _ = lists.Find(spec.Pools, func(p v1alpha1.Pool) bool { return p.Purpose != v1alpha1.PurposeStorage })
	if p.Name == "" {
		p.Name = pool.DefaultName
	}
	return p, p.Nodes == nil && len(p.MachineSets) == 0
}

func tryNodes(s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec, names []string) (verdict adoption.Verdict) {
	p, err := Make(s, Options{Layout: &spec, Nodes: names})
	if err != nil {
		return adoption.Verdict{Obstacle: "No plan can be made: " + phrase.EndSentence(err.Error())}
	}
	for _, f := range p.Blockers() {
		if !f.Risk {
			return adoption.Verdict{Obstacle: fmt.Sprintf("It reports %s for %s: %s", f.Rule, f.Object, f.Message)}
		}
		verdict.Risks = lists.AppendUnique(verdict.Risks, f.Rule)
	}
	return verdict
}

// adoptionFix says which workers to use in place of machines that cannot be created.
func adoptionFix(d *draft.Draft) finding.Fix {
	// This also ends the recursion: a plan that tries a choice has nodes in its first pool.
	if first, open := firstInfraPool(d.Plan.Layout); !open {
		return finding.Advicef("Pool %s has its nodes. Name the nodes of each other pool under its `nodes` in the layout, "+
			"and leave at least one worker for applications.", first.Name)
	}
	p := ProposeNodes(d.Cluster, d.Plan.Layout)
	lines := []string{p.Obstacle}
	if len(p.Nodes) > 0 {
		lines = []string{"Use existing workers. The components fit on these, and the applications on the others:"}
	}
	for _, n := range p.Nodes {
		lines = append(lines, fmt.Sprintf("- %s: %s", n.Name, n.Reason))
	}
	shown, rest := lists.Shorten(p.Unsuitable, shownUnsuitable)
	for _, n := range shown {
		lines = append(lines, fmt.Sprintf("Node %s is ruled out, because %s.", n.Name, n.Reason))
	}
	if len(rest) > 0 {
		lines = append(lines, fmt.Sprintf("`oc infra init` says why %d more are ruled out.", len(rest)))
	}
	var fix finding.Fix
	for _, line := range slices.Concat(lines, p.Caveats()) {
		fix = fix.Then(finding.Advice(line))
	}
	if len(p.Nodes) == 0 {
		return fix.Then(finding.Advice("Add workers, or name the nodes to use with --nodes and deal with what that plan reports."))
	}
	return fix.Run(p.Command()...)
}
