package forecast

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// TolerationMismatch says how a toleration with the key of an untolerated taint differs from it, as a remark in
// parentheses that follows a space. It returns "" if no toleration has such a key.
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

// excludedByLabel returns a Reason for each label that alone keeps a pod off nodes, through its required node affinity.
func (sim *Simulation) excludedByLabel(p *pod) []Reason {
	a := p.Spec.Affinity
	if a == nil || a.NodeAffinity == nil || a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	var keys []string
	for _, t := range a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		for _, e := range t.MatchExpressions {
			// The kubelet's own labels, such as the host name and the zone, cannot be removed.
			if (e.Operator == corev1.NodeSelectorOpNotIn || e.Operator == corev1.NodeSelectorOpDoesNotExist) && !slices.Contains(kubeletLabels, e.Key) {
				keys = filter.AppendNew(keys, e.Key)
			}
		}
	}
	var reasons []Reason
	for _, key := range keys {
		excluded := filter.Where(sim.nodes, func(n *node) bool {
			if !n.in(key) || n.repels(p) || cluster.IsControlPlane(n.Node) || selects(&p.Spec, n.Node) {
				return false
			}
			without := n.DeepCopy()
			delete(without.Labels, key)
			return selects(&p.Spec, without)
		})
		if len(excluded) > 0 {
			reasons = append(reasons, Reason{
				Cause:   NodeAffinity,
				Message: fmt.Sprintf("its required node affinity rules out the label %s, which %s %s", key, names(excluded), agree(len(excluded), "has", "have")),
				Fix:     fmt.Sprintf("remove the label %s from %s, or give it nodes without that label", key, names(excluded)),
			})
		}
	}
	return reasons
}

var kubeletLabels = append([]string{corev1.LabelHostname, corev1.LabelOSStable, corev1.LabelArchStable, corev1.LabelInstanceTypeStable}, zoneLabels...)

// emptySetsFor names the MachineSets with no replicas whose nodes could run the pod and reach its volume.
func (sim *Simulation) emptySetsFor(p *pod, v volume) []string {
	var sets []string
	for _, set := range sim.objects.MachineSets() {
		if pool.Replicas(set) > 0 || v.place == "" {
			continue
		}
		n := &node{Node: machineset.ModelNode(sim.objects, set, set.Name).Node}
		if v.serves(n) && selects(&p.Spec, n.Node) && len(cluster.Untolerated(n.Spec.Taints, p.Spec.Tolerations)) == 0 {
			sets = append(sets, set.Name)
		}
	}
	return sets
}
