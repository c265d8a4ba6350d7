// Package adoption proposes which workers to turn into infra nodes, on a cluster where no machines can be created. It ranks the
// workers and picks a few choices. The caller's plan for each choice decides whether it works. It does no I/O.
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

// maxTrials bounds the plans that are made for each number of nodes, because a plan is slow on a large cluster.
const maxTrials = 6

// Request says what the nodes are needed for.
type Request struct {
	// Counts are the numbers of nodes that would do, the best first.
	Counts []int
	// Components are the workloads that will move to the nodes.
	Components []cluster.Workload
	// VolumeZones are the zones that the components' volumes are confined to.
	VolumeZones []string
	// Taken names the nodes that belong to other pools.
	Taken []string
	// IsApplication reports whether a pod would be evicted from an infra node.
	IsApplication func(*corev1.Pod) bool
	// Try plans the adoption of the named nodes.
	Try func(names []string) Verdict
}

// Verdict is what the plan for one choice of nodes shows.
type Verdict struct {
	// Obstacle says, in whole sentences, what blocks the plan whatever risks are accepted. It is "" if nothing does.
	Obstacle string
	// Risks names the risks that the plan needs to have accepted.
	Risks []string
}

// Node is a worker, with a clause that says why it is proposed or why it cannot be.
type Node struct{ Name, Reason string }

// Proposal is the result of Propose.
type Proposal struct {
	// Nodes is empty if no choice works. Obstacle then says why, in whole sentences.
	Nodes    []Node
	Obstacle string
	// Risks are those of the plan for Nodes.
	Risks []string
	// Unsuitable are the workers that were ruled out, and Others are those that are suitable and were not chosen.
	Unsuitable, Others []Node
	// WhyIncomplete says why the input may lack pods or volumes of the workers, or is "".
	WhyIncomplete string
}

// Names returns the names of the proposed nodes.
func (p Proposal) Names() []string { return lists.Map(p.Nodes, func(n Node) string { return n.Name }) }

// Command returns the argv of the plan that was checked.
func (p Proposal) Command() []string {
	argv := []string{"oc", "infra", "plan", "--nodes", strings.Join(p.Names(), ",")}
	for _, risk := range p.Risks {
		argv = append(argv, "--accept", risk)
	}
	return argv
}

// Caveats returns the sentences that qualify a proposal.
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
	p := Proposal{WhyIncomplete: cmp.Or(s.WhyIncomplete(cluster.Nodes, ""), s.WhyIncomplete(cluster.Pods, ""),
		s.WhyIncomplete(cluster.PersistentVolumes, ""), s.WhyIncomplete(cluster.PersistentVolumeClaims, ""))}
	all := survey(s, r)
	for _, w := range lists.Filter(all, func(w *worker) bool { return w.unsuitable != "" }) {
		p.Unsuitable = append(p.Unsuitable, Node{w.name, w.unsuitable})
	}
	chosen := p.search(all, r)
	for _, w := range all {
		if slices.Contains(chosen, w) {
			p.Nodes = append(p.Nodes, Node{w.name, w.describe(slices.Contains(r.VolumeZones, w.zone))})
		} else if w.unsuitable == "" {
			p.Others = append(p.Others, Node{w.name, w.describe(false)})
		}
	}
	return p
}

// search returns the first choice that works and sets its Risks, or sets the Obstacle.
func (p *Proposal) search(all []*worker, r Request) []*worker {
	tried, obstacle := 0, ""
	for _, count := range r.Counts {
		for _, choice := range choices(all, count, r.VolumeZones) {
			verdict := r.Try(namesOf(choice))
			if tried++; verdict.Obstacle == "" {
				p.Risks = verdict.Risks
				return choice
			}
			obstacle = cmp.Or(obstacle, fmt.Sprintf("With %s, the plan is blocked. %s", phrase.List(namesOf(choice)), verdict.Obstacle))
		}
	}
	if tried > 0 {
		p.Obstacle = fmt.Sprintf("No choice of workers was found to work, out of %d tried. %s", tried, obstacle)
	} else {
		p.Obstacle = fmt.Sprintf("No choice of workers works: it takes %s and a worker that stays for the applications, and the cluster has %s.",
			phrase.Count(slices.Min(r.Counts), "suitable worker"), phrase.Count(len(all)-len(p.Unsuitable), "suitable worker"))
	}
	return nil
}

// choices returns the sets of workers to try, the best first. The least disruptive set comes first. If the components do not fit
// on it the largest workers may do, if the applications have no room the smallest may, and otherwise one of its nodes may be at fault.
func choices(all []*worker, count int, volumeZones []string) [][]*worker {
	var found [][]*worker
	add := func(choice []*worker) {
		isSame := func(other []*worker) bool { return slices.Equal(namesOf(other), namesOf(choice)) }
		if choice != nil && len(found) < maxTrials && !slices.ContainsFunc(found, isSame) {
			found = append(found, choice)
		}
	}
	best := pick(all, count, volumeZones, byDisruption, nil)
	add(best)
	add(pick(all, count, volumeZones, func(a, b *worker) int { return cmp.Or(bySize(b, a), byDisruption(a, b)) }, nil))
	add(pick(all, count, volumeZones, func(a, b *worker) int { return cmp.Or(bySize(a, b), byDisruption(a, b)) }, nil))
	for _, without := range best {
		add(pick(all, count, volumeZones, byDisruption, without))
	}
	return found
}

func byDisruption(a, b *worker) int {
	return cmp.Or(cmp.Compare(a.podsWithData, b.podsWithData), cmp.Compare(a.applications, b.applications), bySize(b, a), cmp.Compare(a.name, b.name))
}

func bySize(a, b *worker) int {
	return cmp.Or(cmp.Compare(a.memory, b.memory), cmp.Compare(a.cpus, b.cpus))
}

// pick takes one worker at a time from the zone that has the fewest so far, the zones of the components' volumes first. It returns
// nil if there are too few.
func pick(all []*worker, count int, volumeZones []string, order func(a, b *worker) int, without *worker) []*worker {
	var chosen []*worker
	taken, left, workersLeft := map[string]int{}, map[string]int{}, 0
	for _, w := range lists.Filter(all, func(w *worker) bool { return w.takesApplications }) {
		left[w.zone]++
		workersLeft++
	}
	rank := func(w *worker) int {
		if taken[w.zone] == 0 && slices.Contains(volumeZones, w.zone) {
			return -1
		}
		return taken[w.zone]
	}
	for range count {
		free := lists.Filter(all, func(w *worker) bool {
			isNeeded := workersLeft == 1 || w.zoneHasApplicationVolume && left[w.zone] == 1
			return w.unsuitable == "" && w != without && !isNeeded && !slices.Contains(chosen, w)
		})
		if len(free) == 0 {
			return nil
		}
		w := slices.MinFunc(free, func(a, b *worker) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), order(a, b)) })
		chosen, workersLeft = append(chosen, w), workersLeft-1
		taken[w.zone]++
		left[w.zone]--
	}
	return chosen
}

func namesOf(workers []*worker) []string {
	return slices.Sorted(slices.Values(lists.Map(workers, func(w *worker) string { return w.name })))
}
