package component

import (
	"fmt"
	"slices"

	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
)

var (
	dnses        = cluster.Custom(operatorv1.GroupName, "v1", "DNS", "dnses")
	dnsDaemonSet = cluster.DaemonSets.Ref("openshift-dns", "dns-default")
)

var dns = Component{Name: "dns", Title: "DNS", Default: true, Operator: "dns", Kinds: []cluster.Kind{dnses}, Find: findDNS}

func findDNS(s *cluster.Snapshot) []Instance {
	if s.Version() != nil && !s.AtLeast(4, 8) {
		return nil // It tolerates everything, and has no setting.
	}
	found := single(s, "dns", dnses, "default", func(view *operatorv1.DNS, in *Instance) {
		in.Unmanaged = view.Spec.ManagementState == operatorv1.Unmanaged
		in.PlacementFields = []PlacementField{{
			Tolerations:        edit.At("spec", "nodePlacement", "tolerations"),
			DefaultTolerations: []corev1.Toleration{{Key: cluster.MasterRole, Operator: corev1.TolerationOpExists}},
			Workloads:          []cluster.Ref{dnsDaemonSet},
			Render:             func(template *corev1.PodTemplateSpec, config cluster.Object) { renderDNS(s, &template.Spec, config) },
		}}
	})
	for i := range found {
		found[i].Agent = true
	}
	return found
}

// renderDNS takes the selector from the DNS object too: the operator may have ignored it until a toleration made it fit.
func renderDNS(s *cluster.Snapshot, spec *corev1.PodSpec, config cluster.Object) {
	selector := dnsSelector(config)
	if dnsIgnores(s, selector, spec.Tolerations) != "" {
		keepPlacement(s, dnsDaemonSet, spec)
	} else if len(selector) > 0 {
		spec.NodeSelector = selector
	}
}

// dnsSelector returns the selector that the owner has set, if any.
func dnsSelector(config cluster.Object) labels.Set {
	var view operatorv1.DNS
	_ = edit.Convert(config, &view) // The instance is ConfigError if this fails.
	return view.Spec.NodePlacement.NodeSelector
}

// dnsIgnores says why the DNS operator would not apply a placement, or returns "". While the DaemonSet has pods, the
// operator takes only a placement that it believes to fit some node, and otherwise stays Progressing.
func dnsIgnores(s *cluster.Snapshot, selector labels.Set, tolerations []corev1.Toleration) string {
	w, _ := s.Workload(dnsDaemonSet)
	if s.Unseen(cluster.Nodes, "") != "" || len(s.Nodes()) == 0 || w.Replicas == 0 && len(s.PodsOf(dnsDaemonSet)) == 0 {
		return ""
	}
	selects := func(n *corev1.Node) bool { return cluster.Selects(&corev1.PodSpec{NodeSelector: selector}, n) }
	if len(selector) == 0 {
		selector, selects = labels.Set{corev1.LabelOSStable: "linux"}, func(n *corev1.Node) bool { return !cluster.IsWindows(n) }
	}
	selected := s.NodesWhere(selects)
	fits := func(n *corev1.Node) bool {
		// The operator counts taints of every effect. Before 4.23 it is content if one of a node's taints is tolerated.
		tolerated := len(filter.Where(n.Spec.Taints, func(t corev1.Taint) bool { return cluster.Tolerates(tolerations, t) }))
		return !n.Spec.Unschedulable && (tolerated == len(n.Spec.Taints) || tolerated > 0 && !s.AtLeast(4, 23))
	}
	switch {
	case len(selected) == 0:
		return fmt.Sprintf("its node selector %s matches no node", selector)
	case !slices.ContainsFunc(selected, fits):
		return fmt.Sprintf("every node that matches its node selector %s is cordoned or has a taint that it does not tolerate", selector)
	}
	return ""
}
