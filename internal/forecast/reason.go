package forecast

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/phrase"
)

func (sim *Simulation) selectorReason(p *pod) Reason {
	matched := func(set labels.Set) bool {
		return slices.ContainsFunc(sim.nodes, func(n *node) bool { return set.AsSelectorPreValidated().Matches(labels.Set(n.Labels)) })
	}
	reason := func(message, fix string) Reason { return Reason{Cause: Selector, Message: message, Fix: fix} }
	selector := labels.Set(p.Spec.NodeSelector)
	// A malformed default is refused at admission, before it comes to this.
	defaults, source, _ := sim.objects.DefaultSelector(p.Namespace)
	own := maps.Clone(selector)
	maps.DeleteFunc(own, func(key, _ string) bool { return defaults.Has(key) })
	switch {
	case len(sim.nodes) == 0:
		return reason("there are no nodes", "add a node")
	case p.Spec.NodeName != "":
		return reason(fmt.Sprintf("it is tied to node %s, which is missing or does not match its selector", p.Spec.NodeName), "remove nodeName from its template")
	case matched(selector):
		if excluded := sim.excludedByLabel(p); len(excluded) > 0 {
			return excluded[0]
		}
		return reason("no node that its selector matches also meets its required node affinity", "change the affinity, or label a node to meet it")
	case len(defaults) > 0 && matched(own):
		return reason(fmt.Sprintf("%s adds %s to its selector, and no node matches %s", source, defaults, selector), optOut(sim.objects, p.Namespace))
	}
	return reason(fmt.Sprintf("no node matches its selector %s", selector), "label a node to match, or change the selector")
}

func taintReason(p *pod, nodes []*node) Reason {
	var taints []string
	var barring []corev1.Taint
	for _, n := range nodes {
		for _, t := range filter.Where(n.bars(p), cluster.IsBlockingTaint) {
			taints, barring = filter.AppendNew(taints, t.ToString()), append(barring, t)
		}
	}
	return Reason{
		Cause: Taint,
		Message: fmt.Sprintf("it does not tolerate the %s %s on %s%s", agree(len(taints), "taint", "taints"), phrase.Some(taints), names(nodes),
			TolerationMismatch(p.Spec.Tolerations, barring)),
		Fix: "add a toleration, or give it a node without the taint",
	}
}

func unavailableReason(p *pod, nodes []*node) Reason {
	var states, fixes []string
	for _, n := range nodes {
		for _, t := range n.bars(p) {
			state, fix := "tainted "+t.Key, "wait for the taint to clear"
			switch t.Key {
			case corev1.TaintNodeUnschedulable:
				state, fix = "cordoned", "uncordon "+agree(len(nodes), "it", "them")
			case corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable:
				state, fix = "not Ready", "repair or replace "+agree(len(nodes), "it", "them")
			}
			states, fixes = filter.AppendNew(states, state), filter.AppendNew(fixes, fix)
		}
	}
	return Reason{
		Cause:   Unavailable,
		Message: fmt.Sprintf("%s %s %s", names(nodes), agree(len(nodes), "is", "are"), strings.Join(states, " or ")),
		Fix:     strings.Join(fixes, ", or "),
	}
}

func volumeReason(p *pod, v volume) Reason {
	if p.job.workload.Kind == cluster.StatefulSets.Kind {
		return Reason{Cause: Volume, Pod: p.Name, Message: p.Name + " " + v.problem, Fix: v.fix}
	}
	return Reason{Cause: Volume, Message: "it " + v.problem, Fix: v.fix}
}

// tiedReason adds that a volume has ruled out the nodes that a reason does not name.
func tiedReason(p *pod, v volume, r Reason) Reason {
	subject := "it"
	if p.job.workload.Kind == cluster.StatefulSets.Kind {
		subject, r.Pod = p.Name, p.Name
	}
	r.Message += fmt.Sprintf("; a volume ties %s to %s", subject, cmp.Or(v.place, "certain nodes"))
	if r.Fix == addNode {
		r.Fix += " that can reach the volume"
	}
	return r
}

func affinityReason(v *view, nodes []*node) Reason {
	var nouns []string
	for _, key := range v.friends.keys {
		nouns = append(nouns, domainNoun(key))
	}
	return Reason{
		Cause:   Affinity,
		Message: fmt.Sprintf("it must share a %s with a pod that its affinity names, which rules out %s", phrase.Some(nouns), names(nodes)),
		Fix:     "move those pods first, or change the affinity",
	}
}

func (sim *Simulation) portReason(p *pod, holders []*pod, nodes []*node) Reason {
	var owners []string
	for _, holder := range holders {
		owners = filter.AppendNew(owners, sim.objects.Owner(holder.Pod).String())
	}
	return Reason{
		Cause:   HostPort,
		Message: fmt.Sprintf("host port %d is taken on %s, by %s", p.clash(holders[0]), names(nodes), phrase.Some(owners)),
		Fix:     "add a node, or use other ports",
	}
}

func (sim *Simulation) roomReason(p *pod, nodes []*node) Reason {
	var shortages []string
	for r, wanted := range p.requests() {
		short := filter.Where(nodes, func(n *node) bool { return n.lacks(r, wanted) })
		if len(short) == 0 {
			continue
		}
		has := names(short) + " " + agree(len(short), "has", "have")
		if r == podSlots {
			shortages = append(shortages, has+" reached the limit on pods")
			continue
		}
		most := slices.MaxFunc(short, func(a, b *node) int { return cmp.Compare(a.free(r), b.free(r)) }).free(r)
		shortages = append(shortages, fmt.Sprintf("a pod needs %s of %s, and %s %s %s free",
			formatAmount(r, wanted), sim.resources[r], has, agree(len(short), "only", "at most"), formatAmount(r, max(0, most))))
	}
	return Reason{Cause: Resources, Message: strings.Join(shortages, "; "), Fix: "add a node or use larger ones, or lower its requests"}
}

func spreadReason(v *view, i int, nodes []*node) Reason {
	s := &v.spreads[i]
	noun := domainNoun(s.key)
	if unlabelled := filter.Where(nodes, func(n *node) bool { return !n.in(s.key) }); len(unlabelled) == len(nodes) {
		return Reason{
			Cause:   Spread,
			Message: fmt.Sprintf("it spreads over the label %s, which %s %s", s.key, names(nodes), agree(len(nodes), "lacks", "lack")),
			Fix:     "add the label, or drop that topology spread constraint",
		}
	}
	if len(s.domains) < s.minDomains {
		return Reason{
			Cause:   Spread,
			Message: fmt.Sprintf("it must spread over %s, and has only %d", phrase.Count(s.minDomains, noun), len(s.domains)),
			Fix:     fmt.Sprintf("add %s, or lower minDomains", phrase.Count(s.minDomains-len(s.domains), noun)),
		}
	}
	emptiest := filter.Where(sets.List(s.domains), func(domain string) bool { return v.counts[i][domain] == v.floors[i] })
	return Reason{
		Cause:   Spread,
		Message: fmt.Sprintf("its pods must spread evenly by %s, and %s %s fewest but cannot take one", noun, phrase.Some(emptiest), agree(len(emptiest), "has", "have")),
		Fix:     "make a place for it there, or relax that topology spread constraint",
	}
}

func names(nodes []*node) string { return phrase.Some(phrase.Names(nodes)) }

func agree(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}
