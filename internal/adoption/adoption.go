// Package adoption proposes which workers to turn into infra nodes, on a cluster where no machines can be created. It ranks the
// workers and picks a few sets of them, which it calls choices. The caller makes a plan for each choice, and the first choice
// whose plan is not blocked is proposed. The package does no I/O.
package adoption

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// Request says what the nodes are needed for.
type Request struct {
	// Counts are the acceptable numbers of nodes, the preferred number first.
	Counts []int
	// Components are the workloads that will move to the nodes.
	Components []cluster.Workload
	// VolumeZones are the zones that the components' volumes are confined to.
	VolumeZones []string
	// InOtherPools names the nodes that belong to other pools.
	InOtherPools []string
	// IsApplication reports whether a pod would be evicted from an infra node.
	IsApplication func(*corev1.Pod) bool
	// PlanAdoption plans the adoption of the named nodes.
	PlanAdoption func(names []string) Verdict
}

// Verdict is what the plan for one choice of nodes shows.
type Verdict struct {
	// Obstacle says, in whole sentences, what would block the plan even if every risk were accepted. It is "" if nothing would.
	Obstacle string
	// Risks names the risks that the user must accept with --accept.
	Risks []string
}

// Node is a worker, with a clause that says why it is proposed or why it cannot be.
type Node struct{ Name, Reason string }

// Proposal is the result of Propose.
type Proposal struct {
	// Nodes is empty if no choice works. Obstacle then says why, in whole sentences.
	Nodes    []Node
	Obstacle string
	// Risks names the risks that the user must accept to adopt the Nodes.
	Risks []string
	// Unsuitable are the workers that were ruled out.
	Unsuitable []Node
	// Others are the workers that are suitable, but were not chosen.
	Others []Node
	// WhyIncomplete says why the input may lack pods or volumes of the workers, or is "".
	WhyIncomplete string
}

// Names returns the names of the proposed nodes.
func (p Proposal) Names() []string { return lists.Map(p.Nodes, func(n Node) string { return n.Name }) }

// Command returns the argv of the oc infra plan command that adopts the proposed nodes.
func (p Proposal) Command() []string {
	argv := []string{"oc", "infra", "plan", "--nodes", strings.Join(p.Names(), ",")}
	for _, risk := range p.Risks {
		argv = append(argv, "--accept", risk)
	}
	return argv
}

// Caveats returns a sentence about the risks to accept, and one about objects that were not read, where they apply.
func (p Proposal) Caveats() []string {
	var sentences []string
	if len(p.Risks) > 0 {
		sentences = append(sentences, fmt.Sprintf("The plan for these nodes is blocked until you accept %s. Read what it says about %s before you apply it.",
			phrase.List(p.Risks), phrase.Plural(len(p.Risks), "that risk", "those risks")))
	}
	if p.WhyIncomplete != "" {
		sentences = append(sentences, "The workers may have applications or local volumes that were not seen: "+phrase.EndSentence(p.WhyIncomplete))
	}
	return sentences
}

// Propose returns the first choice of workers whose plan has no obstacle.
func Propose(s *cluster.Snapshot, r Request) Proposal {
	workers := describeWorkers(s, r)
	chosen, verdict := firstWorkingChoice(workers, r)
	p := Proposal{
		Obstacle: verdict.Obstacle,
		Risks:    verdict.Risks,
		WhyIncomplete: cmp.Or(s.WhyIncomplete(cluster.Nodes, ""), s.WhyIncomplete(cluster.Pods, ""),
			s.WhyIncomplete(cluster.PersistentVolumes, ""), s.WhyIncomplete(cluster.PersistentVolumeClaims, "")),
	}
	for _, w := range workers {
		switch {
		case !w.isSuitable():
			p.Unsuitable = append(p.Unsuitable, Node{Name: w.name, Reason: w.whyUnsuitable})
		case slices.Contains(chosen, w):
			p.Nodes = append(p.Nodes, Node{Name: w.name, Reason: w.describe(r.VolumeZones)})
		default:
			p.Others = append(p.Others, Node{Name: w.name, Reason: w.describe(nil)})
		}
	}
	return p
}

// firstWorkingChoice returns the first choice whose plan has no obstacle, with the Verdict of that plan. If there is no
// such choice, it returns nil and a Verdict whose Obstacle says why.
func firstWorkingChoice(workers []*worker, r Request) ([]*worker, Verdict) {
	var obstacles []string
	for _, count := range r.Counts {
		for _, choice := range choices(workers, count, r.VolumeZones) {
			verdict := r.PlanAdoption(namesOf(choice))
			if verdict.Obstacle == "" {
				return choice, verdict
			}
			obstacles = append(obstacles, fmt.Sprintf("With %s, the plan is blocked. %s", phrase.List(namesOf(choice)), verdict.Obstacle))
		}
	}
	if len(obstacles) > 0 {
		return nil, Verdict{Obstacle: fmt.Sprintf("oc-infra tried %s of workers, and found none that works. %s",
			phrase.Count(len(obstacles), "set"), obstacles[0])}
	}
	needed := phrase.Count(slices.Min(r.Counts), "suitable worker")
	available := phrase.Count(lists.Count(workers, (*worker).isSuitable), "suitable worker")
	return nil, Verdict{Obstacle: fmt.Sprintf("There are too few workers. The pool needs %s, and another worker must remain for the "+
		"applications, but the cluster has %s.", needed, available)}
}
