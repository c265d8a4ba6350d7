package pool

import (
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
)

// ConfigPoolName names the one MachineConfigPool that oc-infra creates, for all the pools that ask for one.
const ConfigPoolName = "infra"

// maxReasonLength is the number of characters of a MachineConfigPool's error that a message quotes.
const maxReasonLength = 200

const machineConfigPrefix = "machineconfiguration.openshift.io/"

// ConfigPool returns the MachineConfigPool that the layout needs in addition to the administrator's, or nil.
func (l Layout) ConfigPool() *mcfgv1.MachineConfigPool {
	var poolNames []string
	selector := &metav1.LabelSelector{}
	for _, p := range l.Pools {
		if p.MachineConfigPool && len(p.ConfigPools) == 0 {
			poolNames = append(poolNames, p.Name)
			selector = p.nodeSelector()
		}
	}
	if len(poolNames) == 0 {
		return nil
	}
	if len(poolNames) > 1 {
		selector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: v1alpha1.PoolLabel, Operator: metav1.LabelSelectorOpIn, Values: poolNames},
		}}
	}
	mcp := &mcfgv1.MachineConfigPool{Spec: mcfgv1.MachineConfigPoolSpec{
		NodeSelector: selector,
		MachineConfigSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: machineConfigPrefix + "role", Operator: metav1.LabelSelectorOpIn, Values: []string{"worker", ConfigPoolName}},
		}},
	}}
	mcp.SetGroupVersionKind(cluster.MachineConfigPools.GroupVersionKind)
	mcp.Name = ConfigPoolName
	// KubeletConfigs select a MachineConfigPool by this label.
	mcp.Labels = map[string]string{ConfigPoolLabel(ConfigPoolName): ""}
	return mcp
}

// nodeSelector returns a selector for all of the pool's nodes. Pool.Selector has one value of the infra label, so it misses
// the nodes that have another value.
func (p *Pool) nodeSelector() *metav1.LabelSelector {
	if values := p.infraLabelValues(); len(values) > 1 && p.Selector.Has(cluster.InfraRole) {
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: cluster.InfraRole, Operator: metav1.LabelSelectorOpIn, Values: values},
		}}
	}
	return &metav1.LabelSelector{MatchLabels: p.Selector}
}

// existingConfigPools names the administrator's MachineConfigPools that select any existing or planned node of a pool. oc-infra
// must not add its own, because the Machine Config Operator does not manage a node that two custom MachineConfigPools select.
// It returns nil if oc-infra's MachineConfigPool already selects a node, or if the only name would be ConfigPoolName.
func (r *resolver) existingConfigPools(p *Pool) []string {
	if !p.MachineConfigPool {
		return nil
	}
	names := sets.New[string]()
	for _, n := range slices.Concat(p.Members, p.nextNodes()) {
		for _, mcp := range CustomConfigPools(r.snapshot, labels.Merge(n.Labels, p.LabelsFor(n.Labels))) {
			if mcp.Name == ConfigPoolName && IsCreated(mcp) {
				return nil
			}
			names.Insert(mcp.Name)
		}
	}
	if names.Len() == 0 || names.Equal(sets.New(ConfigPoolName)) {
		return nil
	}
	return sets.List(names)
}

// ConfigPool returns the named MachineConfigPool, or nil.
func ConfigPool(s *cluster.Snapshot, name string) *mcfgv1.MachineConfigPool {
	return cluster.Get[*mcfgv1.MachineConfigPool](s, cluster.MachineConfigPools, "", name)
}

// ConfigPools returns every MachineConfigPool.
func ConfigPools(s *cluster.Snapshot) []*mcfgv1.MachineConfigPool {
	return cluster.List[*mcfgv1.MachineConfigPool](s, cluster.MachineConfigPools)
}

// CustomConfigPools returns the MachineConfigPools, other than master and worker, that select a node with these labels.
func CustomConfigPools(s *cluster.Snapshot, nodeLabels labels.Set) []*mcfgv1.MachineConfigPool {
	return slices.DeleteFunc(ConfigPools(s), func(mcp *mcfgv1.MachineConfigPool) bool {
		return mcp.Name == "master" || mcp.Name == "worker" || !SelectorMatches(mcp.Spec.NodeSelector, nodeLabels)
	})
}

// ConfigPoolOf returns the MachineConfigPool that manages a node, or nil if no pool does, as when two custom pools select
// the node. It follows GetPoolsForNode in openshift/machine-config-operator.
func ConfigPoolOf(s *cluster.Snapshot, n *corev1.Node) *mcfgv1.MachineConfigPool {
	builtIn := func(name string) *mcfgv1.MachineConfigPool {
		mcp := ConfigPool(s, name)
		if mcp == nil || !SelectorMatches(mcp.Spec.NodeSelector, n.Labels) {
			return nil
		}
		return mcp
	}
	custom := CustomConfigPools(s, n.Labels)
	master := builtIn("master")
	switch {
	case cluster.IsWindows(n), len(custom) > 1, master != nil && len(custom) == 1 && !s.AtLeast(4, 14):
		return nil
	case master != nil:
		return master
	case len(custom) == 1:
		return custom[0]
	}
	return builtIn("worker")
}

// SelectorMatches evaluates a label selector as the Machine Config Operator does, for which an empty selector matches nothing.
func SelectorMatches(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && !parsed.Empty() && parsed.Matches(set)
}

// ConfigState is the state that the machine config daemon reports in the annotations of its node.
type ConfigState struct{ Current, Desired, State, Reason string }

// ConfigStateOf reads a node's annotations.
func ConfigStateOf(n *corev1.Node) ConfigState {
	get := func(key string) string { return n.Annotations[machineConfigPrefix+key] }
	return ConfigState{Current: get("currentConfig"), Desired: get("desiredConfig"), State: get("state"), Reason: get("reason")}
}

// IsUpdatedTo reports whether the node runs the MachineConfigPool's current configuration.
func (c ConfigState) IsUpdatedTo(mcp *mcfgv1.MachineConfigPool) bool {
	return c.State == "Done" && c.Current == c.Desired && c.Current == mcp.Spec.Configuration.Name
}

// Failed reports whether the daemon could not apply the desired configuration.
func (c ConfigState) Failed() bool { return c.State == "Degraded" || c.State == "Unreconcilable" }

// ConfigHash returns the hash of the content in the name rendered-POOL-HASH.
func ConfigHash(rendered string) string { return rendered[strings.LastIndex(rendered, "-")+1:] }

// WhyDegraded returns why a MachineConfigPool is degraded, or "".
func WhyDegraded(mcp *mcfgv1.MachineConfigPool) string {
	// Several conditions end in Degraded. The one with the longest message says the most.
	reason := ""
	for _, c := range mcp.Status.Conditions {
		if strings.HasSuffix(string(c.Type), "Degraded") && c.Status == corev1.ConditionTrue && len(c.Message) >= len(reason) {
			reason = strings.TrimSuffix(string(c.Type)+": "+c.Message, ": ")
		}
	}
	// The Machine Config Operator repeats a long error for each node.
	if runes := []rune(reason); len(runes) > maxReasonLength {
		return string(runes[:maxReasonLength]) + "…"
	}
	return reason
}

// RenderedFor reports whether a rendered configuration belongs to the MachineConfigPool.
func RenderedFor(rendered string, mcp *mcfgv1.MachineConfigPool) bool {
	return rendered == "rendered-"+mcp.Name+"-"+ConfigHash(rendered)
}
