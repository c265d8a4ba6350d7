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

// keepKubeletConfig plans a copy of the workers' KubeletConfig for the MachineConfigPool that oc-infra creates, and keeps that copy
// up to date.
//
// The alternative is to give the new MachineConfigPool the labels of the worker MachineConfigPool, which has three problems:
//   - The Machine Config Operator does not process a KubeletConfig again when a new MachineConfigPool matches it.
//   - The Machine Config Operator would add a finalizer to the administrator's KubeletConfig.
//   - Every other object that selects those labels would select the new MachineConfigPool too.
//
// A ContainerRuntimeConfig needs no copy. The new MachineConfigPool selects the workers' MachineConfigs, including the one that is
// generated from the ContainerRuntimeConfig, and has no default that overrides it.
func keepKubeletConfig(ph *draft.Phase, in *inputs, mcp *mcfgv1.MachineConfigPool) {
	s := ph.Cluster
	workers := pool.ConfigPool(s, "worker")
	if workers == nil || ph.WhyIncomplete("", cluster.KubeletConfigs) != "" {
		return
	}
	existing := pool.KubeletCopy(s)
	source := pool.KubeletConfigOf(s, workers)
	hasAdminConfig := pool.KubeletConfigOf(s.Without(cluster.KubeletConfigs.Ref("", pool.KubeletCopyName)), mcp) != nil
	switch {
	case existing != nil && existing.DeletionTimestamp != nil:
		ph.Wait(kubeletCopyGoneGate())
	case source == nil || hasAdminConfig:
		if existing != nil && mayChangeKubelet(ph, in, mcp, "is no longer needed") {
			ph.Delete(cluster.KubeletConfigs, existing, "the MachineConfigPool no longer needs the copy")
		}
	case whyNotCopied(s, source) != "":
		// checkKubeletConfigKept reports the settings that are lost.
	case existing == nil:
		createKubeletCopy(ph, in, mcp, workers, source)
	case !pool.SameKubeletSettings(source, existing) || !pool.SelectorMatches(existing.Spec.MachineConfigPoolSelector, mcp.Labels):
		if mayChangeKubelet(ph, in, mcp, "differs from the workers' KubeletConfig "+source.Name) {
			ph.Patch(cluster.KubeletConfigs, existing, "", "follow the workers' KubeletConfig "+source.Name,
				edit.Change{Field: edit.At("spec"), Value: kubeletCopySpec(source), Unrecorded: true})
		}
	case pool.WhyKubeletConfigFailed(existing) != "":
		ph.Wait(plan.ConfigDegraded.Gate(finding.OC("describe", cluster.RefOf(existing)),
			"KubeletConfig %s is refused: %s", existing.Name, pool.WhyKubeletConfigFailed(existing)))
	case !pool.KubeletRendered(existing, mcp):
		ph.Wait(plan.ConfigPending.Gate(finding.OC("describe", cluster.RefOf(existing)),
			"MachineConfigPool %s is not rendered with KubeletConfig %s yet", mcp.Name, existing.Name))
	}
}

// createKubeletCopy plans to create the copy of source, the workers' KubeletConfig, for mcp.
func createKubeletCopy(ph *draft.Phase, in *inputs, mcp, workers *mcfgv1.MachineConfigPool, source *mcfgv1.KubeletConfig) {
	// Before 4.15 the workers' KubeletConfig applies to mcp too. 4.14 gets the copy anyway, so that an upgrade keeps the settings.
	if !ph.Cluster.AtLeast(4, 14) {
		return
	}
	// If mcp is rendered with the workers' settings already, the copy changes nothing and so reboots no node.
	rendered := mcp.Spec.Configuration.Name
	hasSettingsAlready := rendered != "" && pool.ConfigHash(rendered) == pool.ConfigHash(workers.Spec.Configuration.Name)
	if !hasSettingsAlready && !mayChangeKubelet(ph, in, mcp, "is missing, so the pool lacks the settings of KubeletConfig "+source.Name) {
		return
	}
	manifest := map[string]any{
		"apiVersion": cluster.KubeletConfigs.GroupVersion().String(),
		"kind":       cluster.KubeletConfigs.Kind,
		"metadata":   map[string]any{"name": pool.KubeletCopyName},
		"spec":       kubeletCopySpec(source),
	}
	ph.Create(cluster.KubeletConfigs, manifest, "a copy of the workers' KubeletConfig "+source.Name)
}

func kubeletCopySpec(source *mcfgv1.KubeletConfig) map[string]any {
	spec := pool.KubeletSettings(source)
	spec["machineConfigPoolSelector"] = map[string]any{"matchLabels": map[string]any{pool.ConfigPoolLabel(pool.ConfigPoolName): ""}}
	return spec
}

// whyNotCopied says why oc-infra does not copy the workers' KubeletConfig, or returns "".
func whyNotCopied(s *cluster.Snapshot, source *mcfgv1.KubeletConfig) string {
	settings := pool.KubeletSettings(source)
	_, hasStaticPodURL, _ := unstructured.NestedFieldNoCopy(settings, "kubeletConfig", "staticPodURL")
	switch {
	case len(settings) == 0:
		return "the input shows none of its settings"
	case pool.WhyKubeletConfigFailed(source) != "":
		return "the Machine Config Operator refuses its present settings"
	case hasStaticPodURL:
		return "it sets staticPodURL, which may come with credentials"
	case pool.KubeletCopy(s) == nil && s.Get(cluster.KubeletConfigs.Ref("", pool.KubeletCopyName)) != nil:
		return "another KubeletConfig has the name " + pool.KubeletCopyName
	}
	return ""
}

// mayChangeKubelet reports whether the plan may create, update or delete the copy. Doing so reboots the MachineConfigPool's nodes,
// so the user must have accepted node-reboot for each. Otherwise the plan only gets a note, and is not blocked: an edit of the
// workers' KubeletConfig must not hold up other work. problem says what is wrong with the copy, for that note.
func mayChangeKubelet(ph *draft.Phase, in *inputs, mcp *mcfgv1.MachineConfigPool, problem string) bool {
	nodes := ph.Cluster.NodesWhere(func(n *corev1.Node) bool { return pool.RenderedFor(pool.ConfigStateOf(n).Desired, mcp) })
	accepted := slices.Concat(ph.Plan.Layout.AcceptedRisks, in.options.Accept)
	var reboots []finding.Finding
	for _, n := range nodes {
		f := rule.NodeReboot.On(cluster.RefOf(n),
			fmt.Sprintf("The kubelet settings of MachineConfigPool %s change, so the node will be drained and rebooted.", mcp.Name),
			finding.Advice("Make the change in a maintenance window."))
		if !isAccepted(f, accepted) {
			ph.Note("KubeletConfig %s %s. Correcting that reboots %s, so it waits until you accept the risk %s.",
				pool.KubeletCopyName, problem, phrase.Count(len(nodes), "node"), rule.NodeReboot.Name)
			return false
		}
		reboots = append(reboots, f)
	}
	ph.Report(reboots...)
	return true
}

func kubeletCopyGoneGate() plan.Gate {
	return plan.ConfigPending.Gate(finding.Command("oc", "get", "clusteroperator", "machine-config"),
		"the Machine Config Operator has not finished deleting KubeletConfig %s", pool.KubeletCopyName)
}

// removeKubeletCopy plans to delete the KubeletConfig that oc-infra created. The caller must first add a gate that
// waits until no node runs its settings.
func removeKubeletCopy(d *draft.Draft, stage plan.Stage) {
	existing := pool.KubeletCopy(d.Cluster)
	if existing == nil {
		return
	}
	ph := d.BeginPhase(stage, plan.DeleteKubeletConfig, existing.Name)
	if existing.DeletionTimestamp == nil {
		ph.Delete(cluster.KubeletConfigs, existing, "oc-infra created it for its MachineConfigPool")
	} else {
		ph.Wait(kubeletCopyGoneGate())
	}
}

// checkKubeletConfigKept reports the workers' KubeletConfig if it will not apply to a node that moves to another
// MachineConfigPool. It reports nothing if the administrator gave that MachineConfigPool a KubeletConfig of its own.
func checkKubeletConfigKept(ph *draft.Phase, after *cluster.Snapshot, workers, to *mcfgv1.MachineConfigPool) {
	source := pool.KubeletConfigOf(after, workers)
	if source == nil {
		return
	}
	if applied := pool.KubeletConfigOf(after, to); applied != nil && (applied != pool.KubeletCopy(after) || pool.SameKubeletSettings(source, applied)) {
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

// awaitsKubeletCopy reports whether a MachineConfigPool will be rendered again because the copy is created, changed or deleted.
// Until then, its present rendered configuration does not show whether a node that joins it will reboot.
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
	// Before 4.15 the MachineConfigs are merged by name, so the workers' KubeletConfig applies unless the other
	// MachineConfigPool has a KubeletConfig too, and its name sorts after "worker".
	if old != nil && !s.AtLeast(4, 15) && (next == nil || to.Name < workers.Name) {
		return false
	}
	return !pool.SameKubeletSettings(old, next)
}
