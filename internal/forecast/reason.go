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
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

func newReason(cause Cause, fix, format string, args ...any) Reason {
	return Reason{Cause: cause, Message: fmt.Sprintf(format, args...), Fix: fix}
}

var tooManyReplicas = newReason(TooManyReplicas, "lower the number of replicas",
	"the workload asks for more than the %d replicas that can be forecast", MaxReplicas)

func (d *diagnosis) selectorReason() Reason {
	p := d.pod
	selector := labels.Set(p.Spec.NodeSelector)
	anyNodeMatches := func(set labels.Set) bool {
		return slices.ContainsFunc(d.state.nodes, func(n *node) bool { return selects(&corev1.PodSpec{NodeSelector: set}, n.Node) })
	}
	// If the default selector is malformed, admission has already refused the pod.
	defaults, source, _ := d.state.objects.DefaultSelector(p.Namespace)
	withoutDefaults := maps.Clone(selector)
	maps.DeleteFunc(withoutDefaults, func(key, _ string) bool { return defaults.Has(key) })
	switch {
	case len(d.state.nodes) == 0:
		return newReason(Selector, "add a node", "there are no nodes")
	case p.Spec.NodeName != "":
		return newReason(Selector, "remove nodeName from the pod template",
			"the pod template names node %s, which is missing or does not match the node selector", p.Spec.NodeName)
	case anyNodeMatches(selector):
		if reasons := d.excludedLabelReasons(); len(reasons) > 0 {
			return reasons[0]
		}
		return newReason(Selector, "change the affinity, or label a node to meet it",
			"no node that matches the node selector also meets the required node affinity")
	case len(defaults) > 0 && anyNodeMatches(withoutDefaults):
		return newReason(Selector, exemptNamespaceFix(d.state.objects, p.Namespace),
			"%s adds %s to the node selector, and no node matches %s", source, defaults, selector)
	}
	return newReason(Selector, "label a node to match, or change the selector", "no node matches the node selector %s", selector)
}

func (d *diagnosis) taintReason(nodes []*node) Reason {
	var names []string
	var taints []corev1.Taint
	for _, n := range nodes {
		for _, t := range lists.Filter(n.untolerated(d.pod), cluster.IsBlockingTaint) {
			names = lists.AppendUnique(names, t.ToString())
			taints = append(taints, t)
		}
	}
	return newReason(Taint, "add a toleration, or add a node without the taint", "the workload does not tolerate the %s %s on %s%s",
		phrase.Plural(len(names), "taint", "taints"), phrase.ShortList(names), nodeNames(nodes), TolerationMismatch(d.pod.Spec.Tolerations, taints))
}

// TolerationMismatch says how a toleration differs from an untolerated taint with the same key. The result is a remark
// in parentheses with a leading space, or "" if no toleration has the key of one of the taints.
func TolerationMismatch(tolerations []corev1.Toleration, untolerated []corev1.Taint) string {
	for _, taint := range untolerated {
		i := slices.IndexFunc(tolerations, func(t corev1.Toleration) bool { return t.Key == taint.Key })
		if i < 0 {
			continue
		}
		t := tolerations[i]
		difference := fmt.Sprintf("the value differs: %q, where the taint has %q", t.Value, taint.Value)
		if t.Operator == corev1.TolerationOpExists || t.Value == taint.Value {
			difference = fmt.Sprintf("the effect differs: %s, where the taint has %s", t.Effect, taint.Effect)
		} else if t.Value == "" {
			difference = fmt.Sprintf("with no value, where the taint has %q", taint.Value)
		}
		return " (it has a toleration for that key, but " + difference + ")"
	}
	return ""
}

func (d *diagnosis) unavailableReason(nodes []*node) Reason {
	var states, fixes []string
	theNodes := phrase.Plural(len(nodes), "the node", "the nodes")
	for _, n := range nodes {
		for _, t := range n.untolerated(d.pod) {
			state, fix := "tainted "+t.Key, "wait for the taint to clear"
			switch t.Key {
			case corev1.TaintNodeUnschedulable:
				state, fix = "cordoned", "uncordon "+theNodes
			case corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable:
				state, fix = "not Ready", "repair or replace "+theNodes
			}
			states = lists.AppendUnique(states, state)
			fixes = lists.AppendUnique(fixes, fix)
		}
	}
	return newReason(Unavailable, strings.Join(fixes, ", or "),
		"%s %s", nodesWithVerb(nodes, "is", "are"), strings.Join(states, " or "))
}

func (d *diagnosis) affinityReason(nodes []*node) Reason {
	nouns := lists.Map(d.pod.rollout.constraints.affinity.topologyKeys, domainNoun)
	return newReason(Affinity, "first move the pods that the affinity selects, or change the affinity",
		"the workload must share a %s with the pods that its pod affinity selects, which rules out %s",
		phrase.ShortList(nouns), nodeNames(nodes))
}

// conflictReason explains why an anti-affinity or host port conflict rules out some nodes, which may be all of the pod's
// intended nodes.
func (d *diagnosis) conflictReason(c conflict, nodes, intended []*node) Reason {
	r := d.pod.rollout
	domains := groupByDomain(nodes, c.topologyKey)
	conflicting := lists.Filter(lists.Filter(c.pods, (*pod).bound), func(other *pod) bool {
		domain, ok := other.node.domain(c.topologyKey)
		return ok && len(domains[domain]) > 0
	})
	otherWorkloadPods := lists.Filter(conflicting, func(other *pod) bool { return d.state.objects.Owner(other.Pod) != r.workload })
	noun := domainNoun(c.topologyKey)
	replicas := len(r.keptPods) + len(r.newPods)

	fix := "add a node"
	if noun != "node" {
		fix += " in another " + noun
	} else if d.limitingVolume != nil {
		fix += " that can reach the volume"
	}
	cause := AntiAffinity
	rule := fmt.Sprintf("the %d pods may not share a %s", replicas, noun)
	if c.topologyKey == perNodeKey {
		cause = HostPort
		rule = fmt.Sprintf("the %d pods each need host port %d", replicas, d.pod.conflictingPort(conflicting[0]))
	}
	tooFewDomains := slices.Equal(nodes, intended) && len(domains) < replicas
	switch {
	case cause == HostPort && (len(otherWorkloadPods) > 0 || replicas == 1):
		return d.hostPortReason(conflicting, nodes)
	case len(otherWorkloadPods) > 0:
		return newReason(cause, fix, "the workload may not share a %s with %s, which rules out %s",
			noun, d.state.objects.Owner(otherWorkloadPods[0].Pod), nodeNames(nodes))
	case tooFewDomains && noun == "node":
		return newReason(cause, fmt.Sprintf("add %s, or run fewer replicas", phrase.Count(replicas-len(domains), noun)),
			"%s, and only %s %s", rule, phrase.Count(len(domains), noun), phrase.Plural(len(domains), "matches", "match"))
	case tooFewDomains:
		return newReason(cause, fix, "%s, and the selected nodes are in only %s", rule, phrase.Count(len(domains), noun))
	case replicas == 1:
		return newReason(cause, fix, "the new pod may not share a %s with the old pod, which rules out %s", noun, nodeNames(nodes))
	}
	return newReason(cause, fix, "%s, which rules out %s", rule, nodeNames(nodes))
}

func (d *diagnosis) hostPortReason(podsUsingPort []*pod, nodes []*node) Reason {
	var owners []string
	for _, other := range podsUsingPort {
		owners = lists.AppendUnique(owners, d.state.objects.Owner(other.Pod).String())
	}
	return newReason(HostPort, "add a node, or use other ports",
		"host port %d is taken on %s, by %s", d.pod.conflictingPort(podsUsingPort[0]), nodeNames(nodes), phrase.ShortList(owners))
}

func (d *diagnosis) resourcesReason(nodes []*node) Reason {
	var shortages []string
	for resource, request := range d.pod.requests() {
		full := lists.Filter(nodes, func(n *node) bool { return n.insufficient(resource, request) })
		if len(full) == 0 {
			continue
		}
		nodesHave := nodesWithVerb(full, "has", "have")
		if resource == podCount {
			shortages = append(shortages, nodesHave+" reached the limit on pods")
			continue
		}
		emptiest := slices.MaxFunc(full, func(a, b *node) int { return cmp.Compare(a.free(resource), b.free(resource)) })
		shortages = append(shortages, fmt.Sprintf("a pod needs %s of %s, and %s %s %s free",
			formatQuantity(resource, request), d.state.resources[resource], nodesHave,
			phrase.Plural(len(full), "only", "at most"), formatQuantity(resource, max(0, emptiest.free(resource)))))
	}
	return newReason(Resources, "add a node, use larger nodes, or lower the requests", "%s", strings.Join(shortages, "; "))
}

// spreadReason explains why the spread constraint with index i rules out the nodes.
func spreadReason(f *filterState, i int, nodes []*node) Reason {
	spread := &f.spreads[i]
	noun := domainNoun(spread.topologyKey)
	domains := len(spread.domains)
	if len(groupByDomain(nodes, spread.topologyKey)) == 0 {
		return newReason(Spread, "add the label, or remove that topology spread constraint",
			"the pods must spread over the node label %s, which %s", spread.topologyKey, nodesWithVerb(nodes, "lacks", "lack"))
	}
	if domains < spread.minDomains {
		return newReason(Spread, fmt.Sprintf("add %s, or lower minDomains", phrase.Count(spread.minDomains-domains, noun)),
			"the pods must spread over %s, and have only %d", phrase.Count(spread.minDomains, noun), domains)
	}
	emptiest := lists.Filter(sets.List(spread.domains), func(domain string) bool {
		return f.spreadCounts[i][domain] == f.globalMinimums[i]
	})
	return newReason(Spread, "add capacity where the fewest pods run, or relax the topology spread constraint",
		"the pods must spread evenly by %s, and %s %s the fewest pods but cannot take another",
		noun, phrase.ShortList(emptiest), phrase.Plural(len(emptiest), "has", "have"))
}

// domainNoun returns what messages call a domain of a topology key.
func domainNoun(key string) string {
	switch key {
	case perNodeKey, corev1.LabelHostname:
		return "node"
	case corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone:
		return "zone"
	case corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaRegion:
		return "region"
	}
	return key + " value"
}

func nodeNames(nodes []*node) string { return phrase.ShortList(phrase.Names(nodes)) }

// nodesWithVerb returns text such as "a1 has" or "a1 and a2 have".
func nodesWithVerb(nodes []*node, singularVerb, pluralVerb string) string {
	return nodeNames(nodes) + " " + phrase.Plural(len(nodes), singularVerb, pluralVerb)
}
