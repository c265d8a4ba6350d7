package planner_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/adoption"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/planner"
)

func TestProposedWorkers(t *testing.T) {
	t.Parallel()
	s := sample(t)
	s = s.Without(lists.Map(slices.Concat(s.Objects(cluster.MachineSets), s.Objects(cluster.Machines)), cluster.RefOf)...)
	best := planner.ProposeNodes(s, v1alpha1.InfraLayoutSpec{}).Names()
	if len(best) != 3 {
		t.Fatalf("got the nodes %v, want three", best)
	}
	first := best[0]
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "disk"}, Spec: corev1.PersistentVolumeSpec{
		PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/mnt/disk"}},
		ClaimRef:               &corev1.ObjectReference{Namespace: "shop", Name: "disk"},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{first}}},
		}}}},
	}, Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound}}

	for reason, s := range map[string]*cluster.Snapshot{
		"":               s,
		"local volume":   adding(cluster.PersistentVolumes, volume)(s),
		"out of service": changeNodes(s, func(n *corev1.Node) { n.Spec.Unschedulable = true }, first),
		"too little memory": changeNodes(s, func(n *corev1.Node) {
			n.Status.Allocatable[corev1.ResourceMemory] = resource.MustParse("300Mi")
		}, first),
		"reserved by the taint": changeNodes(s, func(n *corev1.Node) {
			n.Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
		}, first),
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			p := planner.ProposeNodes(s, v1alpha1.InfraLayoutSpec{})
			isRuledOut := slices.ContainsFunc(p.Unsuitable, func(n adoption.Node) bool { return n.Name == first && strings.Contains(n.Reason, reason) })
			if isRuledOut != (reason != "") || slices.Contains(p.Names(), first) == isRuledOut || len(p.Nodes) < 2 {
				t.Fatalf("got %+v, want %s ruled out for %q", p, first, reason)
			}
			if zones := cluster.Zones(lists.Map(p.Names(), s.Node)); len(zones) != len(p.Nodes) {
				t.Errorf("%v are only in the zones %v", p.Names(), zones)
			}
			if adopted := mustPlan(t, s, making(planner.Options{Nodes: p.Names(), Accept: p.Risks})); adopted.Blocked() {
				t.Errorf("the proposed plan is blocked: %v", adopted.Blockers())
			}
			blocker := mustPlan(t, s, making(planner.Options{})).Blockers()[0]
			if command := "--nodes " + strings.Join(p.Names(), ","); !strings.Contains(blocker.Fix.String(), command) {
				t.Errorf("the fix lacks %s:\n%s", command, blocker.Fix)
			}
		})
	}
}
