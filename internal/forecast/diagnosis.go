package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// diagnosis finds out why one pod stays Pending. reason.go has the wording of each Reason.
type diagnosis struct {
	state *clusterState
	pod   *pod
	// limitingVolume is set if a volume rules out some of the nodes that the pod is intended for.
	limitingVolume *volumeConstraint
}

// diagnose returns the reasons why a rollout is not complete.
func diagnose(s *clusterState, r *rollout) []Reason {
	if r.rejection != nil && !r.complete() {
		return []Reason{*r.rejection}
	}
	var reasons []Reason
	for _, p := range r.pendingPods() {
		reasons = lists.AppendUnique(reasons, diagnosePod(s, p)...)
	}
	return reasons
}

func diagnosePod(s *clusterState, p *pod) []Reason {
	r := p.rollout
	defer bindingsOf(r.oldPods).restore(r.oldPods)
	if p.replaces != nil {
		p.replaces.bind(nil)
	}
	if len(feasibleNodes(p)) > 0 {
		// The pod is only waiting for another replica to be scheduled first.
		return nil
	}
	d := diagnosis{state: s, pod: p}
	reasons := d.reasons()
	// If the pod would fit without the old pods, the obstacle is that the rolling update may not stop them.
	unbindAll(r.oldPods)
	if _, isRollingUpdate := r.strategy.(rollingUpdate); isRollingUpdate && !r.neverFits && len(feasibleNodes(p)) > 0 {
		for i := range reasons {
			reasons[i].Message = "the rollout stalls, because no more old pods may stop until a new pod runs: " + reasons[i].Message
		}
	}
	return reasons
}

// reasons attributes each intended node to the first filter that rejects it, and returns a Reason for each such filter.
func (d *diagnosis) reasons() []Reason {
	p := d.pod
	f := p.rollout.constraints.preFilter()
	if len(f.selectedNodes) == 0 {
		return []Reason{d.selectorReason()}
	}
	intended := intendedNodes(p)
	nodes := intended
	for _, v := range p.volumes {
		allowed := lists.Filter(nodes, v.allows)
		if len(allowed) == 0 {
			// The volume may be on a node that has since been tainted. Then the taint is the reason to report.
			allowed = lists.Filter(f.selectedNodes, func(n *node) bool { return p.canMount(n) && !cluster.IsControlPlane(n.Node) })
		}
		if len(allowed) == 0 {
			return []Reason{d.volumeReason(v)}
		}
		if !slices.Equal(allowed, nodes) {
			nodes = allowed
			d.limitingVolume = &v
		}
	}
	var reasons []Reason
	// applyFilter adds a Reason for the nodes that a filter rejects, and keeps those nodes from the later filters.
	applyFilter := func(rejects func(*node) bool, reason func([]*node) Reason) {
		if rejected := lists.Filter(nodes, rejects); len(rejected) > 0 {
			reasons = append(reasons, d.withLimitingVolume(reason(rejected)))
			nodes = slices.DeleteFunc(slices.Clone(nodes), rejects)
		}
	}
	applyFilter(func(n *node) bool { return n.hasUntoleratedPermanentTaint(p) }, d.taintReason)
	applyFilter(func(n *node) bool { return len(n.untolerated(p)) > 0 }, d.unavailableReason)
	applyFilter(func(n *node) bool { return !f.satisfiesAffinity(n) }, d.affinityReason)
	for i, conflict := range f.conflicts {
		applyFilter(func(n *node) bool { return f.firstConflict(n) == i },
			func(rejected []*node) Reason { return d.conflictReason(conflict, rejected, intended) })
	}
	// Resources come before spread constraints, which often reject a node only because the emptiest domain is full.
	applyFilter(func(n *node) bool { return !n.fits(p.requests()) }, d.resourcesReason)
	for i := range f.spreads {
		applyFilter(func(n *node) bool { return f.spreadHeadroom(i, n) < 0 },
			func(rejected []*node) Reason { return spreadReason(&f, i, rejected) })
	}
	return append(reasons, d.excludedLabelReasons()...)
}

// intendedNodes returns the selected nodes on which the pod is presumably meant to run. It omits the nodes of a role if the
// pod tolerates no node of that role. This keeps a Reason from reporting, for example, the taint of the control plane.
func intendedNodes(p *pod) []*node {
	type roles struct{ controlPlane, storage, infra bool }
	rolesOf := func(n *node) roles {
		return roles{controlPlane: cluster.IsControlPlane(n.Node), storage: cluster.IsStorage(n.Node), infra: cluster.IsInfra(n.Node)}
	}
	selected := p.rollout.constraints.selectedNodes
	tolerated := map[roles]bool{}
	for _, n := range selected {
		if !n.hasUntoleratedPermanentTaint(p) {
			tolerated[rolesOf(n)] = true
		}
	}
	if len(tolerated) > 0 {
		return lists.Filter(selected, func(n *node) bool { return tolerated[rolesOf(n)] })
	}
	// The pod tolerates no node at all, so the taints are the reason to report.
	if nodes := lists.Filter(selected, func(n *node) bool { return !cluster.IsControlPlane(n.Node) }); len(nodes) > 0 {
		return nodes
	}
	return selected
}

// subject returns how a message refers to the pod. podName is set for a StatefulSet pod, which has its own volumes.
func (d *diagnosis) subject() (subject, podName string) {
	if d.pod.rollout.workload.Kind == cluster.StatefulSets.Kind {
		return d.pod.Name, d.pod.Name
	}
	return "the workload", ""
}

func (d *diagnosis) volumeReason(v volumeConstraint) Reason {
	var emptyMachineSets []string
	for _, set := range d.state.objects.MachineSets() {
		if pool.Replicas(set) > 0 || v.location == "" {
			continue
		}
		n := &node{Node: machineset.ModelNode(d.state.objects, set, set.Name).Node}
		spec := &d.pod.Spec
		if v.allows(n) && selects(spec, n.Node) && len(cluster.Untolerated(n.Spec.Taints, spec.Tolerations)) == 0 {
			emptyMachineSets = append(emptyMachineSets, set.Name)
		}
	}
	if names := strings.Join(emptyMachineSets, " or "); names != "" {
		v.fix = fmt.Sprintf("scale up MachineSet %s, which has 0 replicas, to get a node in %s", names, v.location)
	}
	subject, podName := d.subject()
	return Reason{Cause: Volume, Pod: podName, Message: subject + " " + v.problem, Fix: v.fix}
}

// withLimitingVolume adds the location of the limiting volume to a Reason, to explain why the Reason names so few nodes.
func (d *diagnosis) withLimitingVolume(r Reason) Reason {
	if v := d.limitingVolume; v != nil {
		subject, podName := d.subject()
		r.Pod = podName
		r.Message += fmt.Sprintf("; a volume ties %s to %s", subject, cmp.Or(v.location, "certain nodes"))
	}
	return r
}

// kubeletLabels are set by the kubelet, so an administrator cannot remove them.
var kubeletLabels = append([]string{
	corev1.LabelHostname, corev1.LabelOSStable, corev1.LabelArchStable, corev1.LabelInstanceTypeStable,
}, zoneLabels...)

// excludedLabelReasons returns a Reason for each removable node label that alone makes the required node affinity fail.
func (d *diagnosis) excludedLabelReasons() []Reason {
	p := d.pod
	var keys []string
	required := ptr.Deref(nodeAffinity(p.Pod).RequiredDuringSchedulingIgnoredDuringExecution, corev1.NodeSelector{})
	for _, t := range required.NodeSelectorTerms {
		for _, e := range t.MatchExpressions {
			excludes := e.Operator == corev1.NodeSelectorOpNotIn || e.Operator == corev1.NodeSelectorOpDoesNotExist
			if excludes && !slices.Contains(kubeletLabels, e.Key) {
				keys = lists.AppendUnique(keys, e.Key)
			}
		}
	}
	var reasons []Reason
	for _, key := range keys {
		excluded := lists.Filter(d.state.nodes, func(n *node) bool {
			if !n.hasTopologyKey(key) || n.hasUntoleratedPermanentTaint(p) || cluster.IsControlPlane(n.Node) || selects(&p.Spec, n.Node) {
				return false
			}
			withoutLabel := n.DeepCopy()
			delete(withoutLabel.Labels, key)
			return selects(&p.Spec, withoutLabel)
		})
		if len(excluded) > 0 {
			fix := fmt.Sprintf("remove the label %s from %s, or add nodes without that label", key, nodeNames(excluded))
			reasons = append(reasons, newReason(NodeAffinity, fix,
				"the required node affinity rules out the label %s, which %s", key, nodesWithVerb(excluded, "has", "have")))
		}
	}
	return reasons
}
