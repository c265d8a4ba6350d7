package component

import (
	"fmt"
	"slices"

	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
)

var (
	dnses        = clusterScoped("operator.openshift.io/v1", "DNS", "dnses")
	dnsDaemonSet = cluster.DaemonSets.Ref("openshift-dns", "dns-default")
)

var _ = register(Component{
	Name: "dns", Title: "DNS", Order: 0, Default: true, Operator: "dns",
	Kinds: []cluster.Kind{dnses}, find: findDNS,
})

func findDNS(s *cluster.Snapshot) []Instance {
	if s.Version() != nil && !s.AtLeast(4, 8) {
		return nil // Before 4.8, the DNS pods tolerate every taint and have no placement setting.
	}
	return findSingleton(s, Instance{Name: "dns", Kind: dnses, Agent: true}, "default", func(dns *operatorv1.DNS, in *Instance) {
		in.Unmanaged = dns.Spec.ManagementState == operatorv1.Unmanaged
		in.PlacementFields = []PlacementField{{
			Tolerations:        fieldAt("spec.nodePlacement.tolerations"),
			DefaultTolerations: []corev1.Toleration{{Key: cluster.MasterRole, Operator: corev1.TolerationOpExists}},
			Workloads:          []cluster.Ref{dnsDaemonSet},
			Render:             func(template *corev1.PodTemplateSpec, config cluster.Object) { renderDNS(s, &template.Spec, config) },
		}}
	})
}

// renderDNS predicts the DNS DaemonSet's pod spec. A new toleration can change the selector too: the operator ignores the DNS
// object's selector while the pods would fit on no node, and applies it once they do.
func renderDNS(s *cluster.Snapshot, spec *corev1.PodSpec, config cluster.Object) {
	selector := dnsSelector(config)
	if whyDNSPlacementIgnored(s, selector, spec.Tolerations) != "" {
		keepCurrentPlacement(s, dnsDaemonSet, spec)
	} else if len(selector) > 0 {
		spec.NodeSelector = selector
	}
}

func dnsSelector(config cluster.Object) labels.Set {
	var dns operatorv1.DNS
	_ = edit.Convert(config, &dns) // If this fails, the instance has a ConfigError.
	return dns.Spec.NodePlacement.NodeSelector
}

// whyDNSPlacementIgnored says why the DNS operator would not apply a placement, or returns "". While the DaemonSet has pods,
// the operator applies only a placement that it believes to fit some node, and otherwise stays Progressing.
func whyDNSPlacementIgnored(s *cluster.Snapshot, selector labels.Set, tolerations []corev1.Toleration) string {
	w, _ := s.Workload(dnsDaemonSet)
	nodesKnown := s.WhyIncomplete(cluster.Nodes, "") == "" && len(s.Nodes()) > 0
	hasPods := w.Replicas != 0 || len(s.PodsOf(dnsDaemonSet)) > 0
	if !nodesKnown || !hasPods {
		return ""
	}
	selects := func(n *corev1.Node) bool { return cluster.Selects(&corev1.PodSpec{NodeSelector: selector}, n) }
	if len(selector) == 0 {
		selector = labels.Set{corev1.LabelOSStable: "linux"}
		selects = func(n *corev1.Node) bool { return !cluster.IsWindows(n) }
	}
	selected := s.NodesWhere(selects)
	fits := func(n *corev1.Node) bool {
		// The operator counts taints of every effect. Before 4.23, one tolerated taint is enough for it to accept the node.
		tolerated := lists.Count(n.Spec.Taints, func(t corev1.Taint) bool { return cluster.Tolerates(tolerations, t) })
		return !n.Spec.Unschedulable && (tolerated == len(n.Spec.Taints) || tolerated > 0 && !s.AtLeast(4, 23))
	}
	switch {
	case len(selected) == 0:
		return fmt.Sprintf("its node selector %s matches no node", selector)
	case !slices.ContainsFunc(selected, fits):
		return fmt.Sprintf("every node that matches its node selector %s is cordoned or has a taint that it does not tolerate",
			selector)
	}
	return ""
}
