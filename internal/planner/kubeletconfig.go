package planner

import (
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/pool"
)

// keepKubeletConfig plans the copy of the workers' KubeletConfig for the MachineConfigPool that oc-infra creates.
//
// Giving that MachineConfigPool the workers' labels would not do. The Machine Config Operator does not look at a KubeletConfig
// again when a pool appears, it would add a finalizer to the administrator's object, and whatever else selects those labels would
// select the pool too. A ContainerRuntimeConfig needs no copy: the pool selects the MachineConfig that is generated from it for
// the workers, and no default of the pool overrides that.
func keepKubeletConfig(ph *draft.Phase, in *inputs, mcp *mcfgv1.MachineConfigPool) {
	s, workers := ph.Cluster, pool.ConfigPool(ph.Cluster, "worker")
	if workers == nil || ph.WhyIncomplete("", cluster.KubeletConfigs) != "" {
		return
	}
	existing, source := pool.KubeletCopy(s), pool.KubeletConfigOf(s, workers)
	hasOwn := pool.KubeletConfigOf(s.Without(cluster.KubeletConfigs.Ref("", pool.KubeletCopyName)), mcp) != nil
	switch {
	case existing != nil && existing.DeletionTimestamp != nil:
		ph.Wait(kubeletCopyGoneGate())
	case source == nil || hasOwn:
		if existing != nil && mayChangeKubelet(ph, in, mcp, "is no longer needed") {
			ph.Delete(cluster.KubeletConfigs, existing, "the MachineConfigPool no longer needs the copy")
		}
	case whyNotCopied(s, source) != "":
	case existing == nil:
		// 4.14 still applies the workers' KubeletConfig to the pool. The copy keeps it through the upgrade to 4.15.
		inherits := mcp.Spec.Configuration.Name != "" && pool.ConfigHash(mcp.Spec.Configuration.Name) == pool.ConfigHash(workers.Spec.Configuration.Name)
		if s.AtLeast(4, 14) && (inherits || mayChangeKubelet(ph, in, mcp, "is missing, so the pool lacks the settings of KubeletConfig "+source.Name)) {
			ph.Create(cluster.KubeletConfigs, map[string]any{
				"apiVersion": cluster.KubeletConfigs.GroupVersion().String(), "kind": cluster.KubeletConfigs.Kind,
				"metadata": map[string]any{"name": pool.KubeletCopyName}, "spec": kubeletCopySpec(source),
			}, "a copy of the workers' KubeletConfig "+source.Name)
		}
	case !pool.SameKubeletSettings(source, existing) || !pool.Matches(existing.Spec.MachineConfigPoolSelector, mcp.Labels):
		if mayChangeKubelet(ph, in, mcp, "differs from the workers' KubeletConfig "+source.Name) {
			ph.Patch(cluster.KubeletConfigs, existing, "", "follow the workers' KubeletConfig "+source.Name,
				edit.Change{Field: edit.At("spec"), Value: kubeletCopySpec(source), Unrecorded: true})
		}
	case pool.KubeletFailure(existing) != "":
		ph.Wait(plan.ConfigDegraded.Gate(finding.OC("describe", cluster.RefOf(existing)),
			"KubeletConfig %s is refused: %s", existing.Name, pool.KubeletFailure(existing)))
	case !pool.KubeletRendered(existing, mcp):
		ph.Wait(plan.ConfigPending.Gate(finding.OC("describe", cluster.RefOf(existing)),
			"MachineConfigPool %s is not rendered with KubeletConfig %s yet", mcp.Name, existing.Name))
	}
}

func kubeletCopySpec(source *mcfgv1.KubeletConfig) map[string]any {
	spec := pool.KubeletSettings(source)
	spec["machineConfigPoolSelector"] = map[string]any{"matchLabels": map[string]any{pool.ConfigPoolLabel(pool.ConfigPoolName): ""}}
	return spec
}

// whyNotCopied says why oc-infra does not copy the workers' KubeletConfig, or returns "".
func whyNotCopied(s *cluster.Snapshot, source *mcfgv1.KubeletConfig) string {
	settings := pool.KubeletSettings(source)
	_, fetchesPods, _ := unstructured.NestedFieldNoCopy(settings, "kubeletConfig", "staticPodURL")
	switch {
	case len(settings) == 0:
		return "the input shows none of its settings"
	case pool.KubeletFailure(source) != "":
		return "the Machine Config Operator refuses its present settings"
	case fetchesPods:
		return "it sets staticPodURL, which may come with credentials"
	case pool.KubeletCopy(s) == nil && s.Get(cluster.KubeletConfigs.Ref("", pool.KubeletCopyName)) != nil:
		return "another KubeletConfig has the name " + pool.KubeletCopyName
	}
	return ""
}

// mayChangeKubelet reports whether the plan may write the copy, which reboots the nodes that run the MachineConfigPool's
// configuration. Unless that risk is accepted it adds a note, so that an edit of the workers' settings blocks no other work.
func mayChangeKubelet(ph *draft.Phase, in *inputs, mcp *mcfgv1.MachineConfigPool, state string) bool {
	nodes := ph.Cluster.NodesWhere(func(n *corev1.Node) bool { return pool.RenderedFor(pool.ConfigStateOf(n).Desired, mcp) })
	accepted := slices.Concat(ph.Plan.Layout.AcceptedRisks, in.options.Accept)
	var reboots []finding.Finding
	for _, n := range nodes {
		f := rule.NodeReboot.On(cluster.RefOf(n),
			fmt.Sprintf("The kubelet settings of MachineConfigPool %s change, so the node will be drained and rebooted.", mcp.Name),
			finding.Advice("Make the change in a maintenance window."))
		if reboots = append(reboots, f); !phaseFinding(ph, f, false, accepted).Accepted {
			ph.Note("KubeletConfig %s %s. Correcting that reboots %s, so it waits until you accept the risk %s.",
				pool.KubeletCopyName, state, phrase.Count(len(nodes), "node"), rule.NodeReboot.Name)
			return false
		}
	}
	ph.Report(reboots...)
	return true
}

func kubeletCopyGoneGate() plan.Gate {
	return plan.ConfigPending.Gate(finding.Command("oc", "get", "clusteroperator", "machine-config"),
		"the Machine Config Operator has not finished deleting KubeletConfig %s", pool.KubeletCopyName)
}

// removeKubeletCopy plans to delete the KubeletConfig that oc-infra created. No node may run its settings any more.
func removeKubeletCopy(d *draft.Draft, stage plan.Stage) {
	existing := pool.KubeletCopy(d.Cluster)
	if existing == nil {
		return
	}
	if ph := d.Begin(stage, plan.DeleteKubeletConfig, existing.Name); existing.DeletionTimestamp == nil {
		ph.Delete(cluster.KubeletConfigs, existing, "oc-infra created it for its MachineConfigPool")
	} else {
		ph.Wait(kubeletCopyGoneGate())
	}
}

// checkKubeletConfigKept reports the workers' KubeletConfig if it will not apply to a node that moves to another
// MachineConfigPool. A KubeletConfig that the administrator gave that pool is meant to replace it.
func checkKubeletConfigKept(ph *draft.Phase, after *cluster.Snapshot, workers, to *mcfgv1.MachineConfigPool) {
	source, kept := pool.KubeletConfigOf(after, workers), pool.KubeletConfigOf(after, to)
	if source == nil || kept != nil && (kept != pool.KubeletCopy(after) || pool.SameKubeletSettings(source, kept)) {
		return
	}
	label := pool.ConfigPoolLabel(to.Name)
	fix := finding.Advicef("Create a KubeletConfig with the same settings, whose machineConfigPoolSelector has the matchLabels `%s: \"\"`.", label)
	if value, ok := to.Labels[label]; !ok || value != "" {
		fix = fix.Then(finding.Advice("Give the MachineConfigPool that label first:")).Then(finding.OC("label", cluster.RefOf(to), "--overwrite", label+"="))
	}
	reason := whyNotCopied(after, source)
	if to.Name != pool.ConfigPoolName || !pool.IsCreated(to) {
		reason = "it did not create that MachineConfigPool"
	} else if reason == "" {
		reason = "that would reboot the nodes which are in the MachineConfigPool already"
		fix = finding.Advicef("In a maintenance window, accept the risk %s. oc-infra then copies the settings.", rule.NodeReboot.Name)
	}
	ph.Report(rule.KubeletConfigLost.On(cluster.RefOf(source), fmt.Sprintf("The KubeletConfig selects MachineConfigPool worker but not %s, "+
		"so the nodes that move there will lose its settings. oc-infra does not copy it, because %s.", to.Name, reason), fix))
}

// awaitsKubeletCopy reports whether a MachineConfigPool is about to be rendered again, because of the copy. Until then, the name
// of its rendered configuration says nothing about a reboot.
func awaitsKubeletCopy(s, after *cluster.Snapshot, mcp *mcfgv1.MachineConfigPool) bool {
	before, planned := pool.KubeletCopy(s), pool.KubeletCopy(after)
	if planned == nil || pool.KubeletConfigOf(after, mcp) != planned {
		return before != nil && planned == nil && mcp.Name == pool.ConfigPoolName
	}
	return !pool.SameKubeletSettings(before, planned) || !pool.KubeletRendered(before, mcp)
}

// kubeletSettingsDiffer predicts whether a worker gets other kubelet settings in another MachineConfigPool.
func kubeletSettingsDiffer(s *cluster.Snapshot, workers, to *mcfgv1.MachineConfigPool) bool {
	old, next := pool.KubeletConfigOf(s, workers), pool.KubeletConfigOf(s, to)
	// Before 4.15 the MachineConfigs are merged by name, so the workers' KubeletConfig applies unless the pool's own sorts later.
	if old != nil && !s.AtLeast(4, 15) && (next == nil || to.Name < workers.Name) {
		return false
	}
	return !pool.SameKubeletSettings(old, next)
}
