package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/phrase"
)

const addNode = "add a node"

// explain says why a job's pods are left waiting.
func (sim *Simulation) explain(j *job) []Reason {
	if j.done() {
		return nil
	}
	if j.refusal != nil {
		return []Reason{*j.refusal}
	}
	var reasons []Reason
	for _, p := range j.waiting() {
		reasons = filter.AppendNew(reasons, sim.explainPod(p)...)
	}
	return reasons
}

func (sim *Simulation) explainPod(p *pod) []Reason {
	j := p.job
	old := arrangementOf(j.old)
	defer old.restore(j.old)
	if p.replaces != nil {
		p.replaces.move(nil)
	}
	if len(p.feasible()) > 0 {
		// It only waits its turn behind another replica.
		return nil
	}
	reasons := sim.obstacles(p)
	unbind(j.old)
	if _, isRolling := j.pace.(rolling); isRolling && !j.stuck && len(p.feasible()) > 0 {
		for i := range reasons {
			reasons[i].Message = "its rollout stalls, as no more old pods may stop until a new one runs: " + reasons[i].Message
		}
	}
	return reasons
}

// obstacles gives each node that the pod was meant for to the first thing that bars it, and returns a Reason for each thing.
func (sim *Simulation) obstacles(p *pod) []Reason {
	if len(p.job.rules.selected) == 0 {
		return []Reason{sim.selectorReason(p)}
	}
	nodes := meantFor(p)
	meant := slices.Clone(nodes)
	var tie volume
	for _, v := range p.volumes {
		served := filter.Where(nodes, v.serves)
		if len(served) == 0 {
			// The volume may be on a node that has since been set aside, and then the taint is the news.
			served = filter.Where(p.job.rules.selected, func(n *node) bool { return p.mounts(n) && !cluster.IsControlPlane(n.Node) })
		}
		if len(served) == 0 {
			if sets := sim.emptySetsFor(p, v); len(sets) > 0 {
				v.fix = fmt.Sprintf("scale up MachineSet %s, which has 0 replicas, to get a node in %s", strings.Join(sets, " or "), v.place)
			}
			return []Reason{volumeReason(p, v)}
		}
		if !slices.Equal(served, nodes) {
			nodes, tie = served, v
		}
	}
	var reasons []Reason
	blame := func(bars func(*node) bool, reason func([]*node) Reason) {
		if barred := filter.Where(nodes, bars); len(barred) > 0 {
			reasons, nodes = append(reasons, reason(barred)), slices.DeleteFunc(nodes, bars)
		}
	}
	v := p.job.rules.look()
	blame(func(n *node) bool { return n.repels(p) }, func(barred []*node) Reason { return taintReason(p, barred) })
	blame(func(n *node) bool { return len(n.bars(p)) > 0 }, func(barred []*node) Reason { return unavailableReason(p, barred) })
	blame(func(n *node) bool { return !v.befriended(n) }, func(barred []*node) Reason { return affinityReason(&v, barred) })
	for i, group := range v.rivals {
		blame(func(n *node) bool { return v.rivalAt(n) == i }, func(barred []*node) Reason { return sim.rivalReason(p, group, barred, slices.Equal(barred, meant)) })
	}
	// Room comes before spread, which often bars a node only because the emptiest domain is full.
	blame(func(n *node) bool { return !n.hasRoom(p.requests()) }, func(barred []*node) Reason { return sim.roomReason(p, barred) })
	for i := range v.spreads {
		blame(func(n *node) bool { return v.slack(i, n) < 0 }, func(barred []*node) Reason { return spreadReason(&v, i, barred) })
	}
	if tie.serves != nil {
		for i := range reasons {
			reasons[i] = tiedReason(p, tie, reasons[i])
		}
	}
	return append(reasons, sim.excludedByLabel(p)...)
}

func (n *node) repels(p *pod) bool { return slices.ContainsFunc(n.bars(p), cluster.IsBlockingTaint) }

// meantFor returns the selected nodes, less those that a taint sets aside for another purpose than the pod's.
func meantFor(p *pod) []*node {
	selected := p.job.rules.selected
	purpose := func(n *node) [3]bool {
		return [3]bool{cluster.IsControlPlane(n.Node), cluster.IsStorage(n.Node), cluster.IsInfra(n.Node)}
	}
	var purposes [][3]bool
	for _, n := range selected {
		if !n.repels(p) {
			purposes = filter.AppendNew(purposes, purpose(n))
		}
	}
	nodes := filter.Where(selected, func(n *node) bool {
		return slices.Contains(purposes, purpose(n)) || len(purposes) == 0 && !cluster.IsControlPlane(n.Node)
	})
	if len(nodes) == 0 {
		return slices.Clone(selected)
	}
	return nodes
}

// rivalReason is told whether the barred nodes are all that the pod was meant for.
func (sim *Simulation) rivalReason(p *pod, group rivals, nodes []*node, all bool) Reason {
	j := p.job
	domains := groupByDomain(nodes, group.key)
	inTheWay := filter.Where(group.pods, func(other *pod) bool {
		if other.unbound() {
			return false
		}
		domain, ok := other.node.domain(group.key)
		return ok && len(domains[domain]) > 0
	})
	foreign := filter.Where(inTheWay, func(other *pod) bool { return sim.objects.Owner(other.Pod) != j.workload })
	culprit := append(foreign, inTheWay...)[0]
	noun, pods := domainNoun(group.key), len(j.kept)+len(j.fresh)

	reason := Reason{Cause: AntiAffinity, Fix: addNode}
	if noun != "node" {
		reason.Fix = "add a node in another " + noun
	}
	rule := fmt.Sprintf("its %d pods may not share a %s", pods, noun)
	if group.key == sameNode {
		reason.Cause, rule = HostPort, fmt.Sprintf("its %d pods each need host port %d", pods, p.clash(culprit))
	}
	switch {
	case group.key == sameNode && (len(foreign) > 0 || pods == 1):
		return sim.portReason(p, inTheWay, nodes)
	case len(foreign) > 0:
		reason.Message = fmt.Sprintf("it may not share a %s with %s, which rules out %s", noun, sim.objects.Owner(culprit.Pod), names(nodes))
	case all && len(domains) < pods && noun == "node":
		reason.Message = fmt.Sprintf("%s, and only %s %s", rule, phrase.Count(len(domains), noun), agree(len(domains), "matches", "match"))
		reason.Fix = fmt.Sprintf("add %s, or run fewer replicas", phrase.Count(pods-len(domains), noun))
	case all && len(domains) < pods:
		reason.Message = fmt.Sprintf("%s, and its nodes are in only %s", rule, phrase.Count(len(domains), noun))
	case pods == 1:
		reason.Message = fmt.Sprintf("its new pod may not share a %s with the old one, which rules out %s", noun, names(nodes))
	default:
		reason.Message = fmt.Sprintf("%s, which rules out %s", rule, names(nodes))
	}
	return reason
}

func domainNoun(key string) string {
	return cmp.Or(map[string]string{
		sameNode: "node", corev1.LabelHostname: "node",
		corev1.LabelTopologyZone: "zone", corev1.LabelFailureDomainBetaZone: "zone",
		corev1.LabelTopologyRegion: "region", corev1.LabelFailureDomainBetaRegion: "region",
	}[key], key+" value")
}
