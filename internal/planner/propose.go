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

// minProposedNodes is the number of nodes to propose if the cluster cannot spare pool.DefaultReplicas. Two nodes still hold
// both replicas of each component.
const minProposedNodes = 2

// ProposeNodes proposes the workers to pass as --nodes, for a layout that pool.Resolve refuses with a NoMachinesError. It makes
// the plan for each choice that it considers.
func ProposeNodes(s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec) adoption.Proposal {
	d, instances := newDraft(s, spec)
	request := adoption.Request{
		Counts:        []int{pool.DefaultReplicas, minProposedNodes},
		IsApplication: disruption.NewEvictor(d, instances).IsApplication,
		PlanAdoption:  func(names []string) adoption.Verdict { return evaluateNodes(s, spec, names) },
	}
	target, _ := firstInfraPool(spec)
	if target.Machines != nil && target.Machines.Replicas != nil {
		request.Counts = []int{int(*target.Machines.Replicas)}
	}
	for _, p := range lists.Filter(spec.Pools, func(p v1alpha1.Pool) bool { return p.Nodes != nil }) {
		request.InOtherPools = append(request.InOtherPools, p.Nodes.Names...)
		selected := s.NodesWhere(func(n *corev1.Node) bool { return pool.SelectorMatches(p.Nodes.Selector, n.Labels) })
		request.InOtherPools = append(request.InOtherPools, phrase.Names(selected)...)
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

// firstInfraPool returns the pool that --nodes sets, and whether the layout names neither nodes nor MachineSets for it.
func firstInfraPool(spec v1alpha1.InfraLayoutSpec) (p v1alpha1.Pool, needsNodes bool) {
	p, _ = lists.Find(spec.Pools, func(p v1alpha1.Pool) bool { return p.Purpose != v1alpha1.PurposeStorage })
	if p.Name == "" {
		p.Name = pool.DefaultName
	}
	return p, p.Nodes == nil && len(p.MachineSets) == 0
}

// evaluateNodes makes the plan that adopts the named workers, and returns what would block it.
func evaluateNodes(s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec, names []string) (verdict adoption.Verdict) {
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
	// This check also prevents endless recursion. ProposeNodes calls Make, which may call this function again, but always with
	// nodes in the first pool.
	if first, needsNodes := firstInfraPool(d.Plan.Layout); !needsNodes {
		return finding.Advicef("The layout already names the nodes of pool %s. Name the nodes of each other pool under its `nodes` in the layout, "+
			"and leave at least one worker for applications.", first.Name)
	}
	proposal := ProposeNodes(d.Cluster, d.Plan.Layout)
	lines := []string{proposal.Obstacle}
	if len(proposal.Nodes) > 0 {
		lines = []string{"Use existing workers. The components fit on these, and the applications on the others:"}
	}
	for _, n := range proposal.Nodes {
		lines = append(lines, fmt.Sprintf("- %s: %s", n.Name, n.Reason))
	}
	shown, rest := lists.Shorten(proposal.Unsuitable, shownUnsuitable)
	for _, n := range shown {
		lines = append(lines, fmt.Sprintf("Node %s is ruled out, because %s.", n.Name, n.Reason))
	}
	if len(rest) > 0 {
		lines = append(lines, fmt.Sprintf("`oc infra init` says why %d more are ruled out.", len(rest)))
	}
	var fix finding.Fix
	for _, line := range slices.Concat(lines, proposal.Caveats()) {
		fix = fix.Then(finding.Advice(line))
	}
	if len(proposal.Nodes) == 0 {
		return fix.Then(finding.Advice("Add workers, or name the nodes to use with --nodes and deal with what that plan reports."))
	}
	return fix.Run(proposal.Command()...)
}

// refuseWithoutMachines blocks a plan that needs new machines on a cluster that cannot create them.
func refuseWithoutMachines(ph *draft.Phase, reason string) {
	workers := ph.Cluster.NodesWhere(func(n *corev1.Node) bool {
		return !cluster.IsControlPlane(n) && !cluster.IsStorage(n) && !cluster.IsWindows(n)
	})
	switch shape := ph.Cluster.Topology().Shape; {
	case shape == cluster.Hosted:
		ph.Refuse(draft.WholeCluster, hostedPoolFix(ph.Cluster),
			"The control plane is hosted, so nodes come from NodePools on the management cluster.")
	case shape != cluster.Standard && len(workers) == 0:
		ph.Refuse(draft.WholeCluster,
			finding.Advice("Infra nodes save nothing here, since nodes that run applications stay billable. If you add workers, name them with --nodes."),
			"This is a %s cluster: every node belongs to the control plane, which is never made infra.", shape)
	default:
		state := "There are no infra nodes"
		fix := adoptionFix(ph.Draft)
		if labelled := phrase.Names(ph.Cluster.NodesWhere(cluster.HasInfraLabel)); len(labelled) > 0 {
			state = "oc-infra moves no component to control-plane or storage nodes such as " + phrase.ShortList(labelled) + ". There are no other infra nodes"
			fix = finding.Advice("Nothing is needed if the components are to stay where they are: `oc infra audit` checks them there. Otherwise:").Then(fix)
		}
		ph.Refuse(draft.WholeCluster, fix, "%s, and no machines can be planned: %s", state, reason)
	}
}
