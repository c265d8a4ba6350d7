package audit

import (
	"fmt"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// AgentShutOut finds the DaemonSets that should run on infra nodes, but that a taint or the default node selector keeps off.
var AgentShutOut = finding.Rule{
	Name: "agent-shut-out", Severity: finding.Warning, OffersCommands: true,
	Summary: "A taint or the default node selector keeps a DaemonSet off infra nodes.",
	Explanation: "Log collectors, storage drivers, DNS and security agents should run on every node, but many tolerate no taints. " +
		"Their absence raises no error: for example, the routers' logs simply stop arriving. A pod that started before a NoSchedule " +
		"taint was added keeps running until it is replaced, and triggers the alert KubeDaemonSetMisScheduled. The cluster's " +
		"default node selector excludes a DaemonSet in the same way, unless the DaemonSet's namespace overrides the selector.\n\n" +
		"Most OpenShift DaemonSets have no setting for tolerations, so you must change the taint instead. The finding is an error " +
		"for the machine config daemon and the pod network. It is informational for a DaemonSet that a node can work without.",
}

// requiredDaemonSets says, by namespace and name, what happens to a node without one of OpenShift's own DaemonSets.
var requiredDaemonSets = map[string]struct {
	severity finding.Severity
	effect   string
}{
	"openshift-machine-config-operator/machine-config-daemon": {finding.Error, "gets no configuration and no updates"},
	"openshift-ovn-kubernetes/ovnkube-node":                   {finding.Error, "has no pod network"},
	"openshift-sdn/sdn":                                       {finding.Error, "has no pod network"},
	"openshift-multus/multus":                                 {finding.Error, "has no pod network"},
	"openshift-dns/node-resolver":                             {finding.Warning, "cannot resolve the name of the internal registry"},
	"openshift-image-registry/node-ca":                        {finding.Warning, "does not get the certificates of registries"},
	"openshift-monitoring/node-exporter":                      {finding.Warning, "has no node metrics"},
	"openshift-cluster-node-tuning-operator/tuned":            {finding.Warning, "does not get its kernel tuning"},
}

func checkAgents(c *check) {
	c.require(cluster.Nodes)
	if len(c.nodes.infra) == 0 {
		return
	}
	c.require(cluster.Schedulers)
	if !slices.ContainsFunc(c.nodes.infra, c.isolation.protects) {
		return
	}
	c.require(cluster.DaemonSets)
	if len(c.isolation.defaultSelector) > 0 {
		c.require(cluster.Namespaces)
	}
	for _, ds := range daemonSets(c.Snapshot) {
		checkDaemonSet(c, ds)
	}
}

func checkDaemonSet(c *check, ds *appsv1.DaemonSet) {
	var taints []corev1.Taint
	var excludedByTaint, excludedByDefaultSelector []*corev1.Node
	for _, n := range c.nodes.infra {
		selected, untolerated := forecast.MatchDaemonSet(c.Snapshot, ds, n)
		if selected && len(untolerated) > 0 {
			excludedByTaint = append(excludedByTaint, n)
			taints = lists.AppendUnique(taints, permanentTaints(untolerated)...)
		} else if !selected && cluster.Selects(&ds.Spec.Template.Spec, n) && c.isolation.usesDefaultSelector(ds.Namespace) {
			excludedByDefaultSelector = append(excludedByDefaultSelector, n)
		}
	}
	if len(excludedByTaint)+len(excludedByDefaultSelector) == 0 || classOf(c.classifier, ds) == subscription.Application {
		return
	}
	if len(excludedByTaint) > 0 {
		reportUntolerated(c, ds, excludedByTaint, taints)
		return
	}
	c.report(cluster.RefOf(ds), emptyNamespaceSelectorFix(c.auditContext, ds.Namespace),
		"The default node selector %s keeps the DaemonSet off %s.", c.isolation.defaultSelector, nodeNames(excludedByDefaultSelector))
}

func reportUntolerated(c *check, ds *appsv1.DaemonSet, nodes []*corev1.Node, taints []corev1.Taint) {
	ref := cluster.RefOf(ds)
	message := fmt.Sprintf("The DaemonSet does not tolerate %s, so it cannot start on %s.", phrase.Taints(taints), nodeNames(nodes))
	if len(scheduledPodsOn(c.Snapshot, ref, nodes)) > 0 {
		message += " Pods that started before the taint was added are still running there, but will not be replaced."
	}
	// DNS is recognised by its namespace, because its configuration, which can set tolerations, may not have been read.
	canSetTolerations := c.instances.controllerOf(ref) != nil || ref.Namespace == "openshift-dns"
	if required, ok := requiredDaemonSets[ref.Path()]; ok {
		c.reportAs(required.severity, ref, changeTaintFix(ds, nodes, taints),
			"%s Without this DaemonSet, a node %s.", message, required.effect)
	} else if classOf(c.classifier, ds) == subscription.Platform && !canSetTolerations {
		fix := advise("No action is needed. The DaemonSet is part of OpenShift and has no setting for tolerations.")
		c.reportAs(finding.Info, ref, fix, "%s", message)
	} else {
		c.report(ref, addTolerationFix(c.auditContext, ds, taints), "%s", message)
	}
}

// changeTaintFix says how to replace or remove the nodes' taints, for a DaemonSet whose tolerations cannot be changed.
func changeTaintFix(ds *appsv1.DaemonSet, nodes []*corev1.Node, taints []corev1.Taint) finding.Fix {
	alternative := "the effect NoSchedule, which it tolerates"
	var commands []finding.Fix
	for _, t := range taints {
		// oc adm taint fails on a node that already has the taint to add, or lacks the taint to remove.
		affected := lists.Filter(nodes, hasTaint(t))
		noSchedule := corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffectNoSchedule}
		if !cluster.Tolerates(ds.Spec.Template.Spec.Tolerations, noSchedule) {
			alternative = "another taint that it tolerates, or a default node selector"
		} else if lacking := lists.Filter(affected, not(hasTaint(noSchedule))); len(lacking) > 0 {
			commands = append(commands, ocOnNodes("adm taint nodes", lacking, noSchedule.ToString()))
		}
		// Taints that differ only in their value are removed by the same command.
		remove := ocOnNodes("adm taint nodes", affected, t.Key+":"+string(t.Effect)+"-")
		repeated := slices.ContainsFunc(commands, func(earlier finding.Fix) bool { return reflect.DeepEqual(earlier, remove) })
		if len(affected) > 0 && !repeated {
			commands = append(commands, remove)
		}
	}
	return advise("The DaemonSet has no setting for tolerations, so use "+alternative+". "+
		"First change any layout, MachineSet or Machine that sets the taint. Then run:", commands...)
}

// hasTaint returns a test for a node that has a taint with the same key and effect.
func hasTaint(t corev1.Taint) func(*corev1.Node) bool {
	return func(n *corev1.Node) bool { return pool.HasTaint(n.Spec.Taints, t) }
}

// addTolerationFix says how to make a DaemonSet tolerate taints, in a way that the DaemonSet's operator will not undo.
func addTolerationFix(ctx *auditContext, ds *appsv1.DaemonSet, taints []corev1.Taint) finding.Fix {
	ref := cluster.RefOf(ds)
	for _, in := range ctx.instances {
		if skipped, _ := in.SummarizeSkipped(func(workload cluster.Ref) bool { return workload == ref }); len(skipped.Workloads) > 0 {
			return editFix(in.Ref(), "%s %s", skipped.Message, skipped.Fix)
		}
	}
	var keys []string
	tolerations := slices.Clone(ds.Spec.Template.Spec.Tolerations)
	for _, t := range taints {
		keys = lists.AppendUnique(keys, t.Key)
		tolerations = lists.AppendUnique(tolerations, corev1.Toleration{Key: t.Key, Operator: corev1.TolerationOpExists})
	}
	instruction := "Add a toleration for " + phrase.List(keys) + ", with operator Exists,"
	in := ctx.instances.controllerOf(ref)
	class := classOf(ctx.classifier, ds)
	switch {
	case in != nil && in.Unmanaged:
		return editFix(in.Ref(), "%s and set managementState to Managed:", instruction)
	case in != nil && in.layout.Manage && arePoolTaints(ctx, taints):
		return applyFix(ctx, "Make the node agents tolerate the taints of the infra nodes.", "--until", "agents")
	case in != nil:
		if patches := tolerationPatches(*in, component.Target{Taints: taints, Nodes: ctx.nodes.infra}); patches != nil {
			return patches
		}
		return editFix(in.Ref(), "%s to the object that controls the DaemonSet:", instruction)
	case len(ds.OwnerReferences) > 0:
		o := ds.OwnerReferences[0]
		owner := cluster.Ref{APIVersion: o.APIVersion, Kind: o.Kind, Namespace: ds.Namespace, Name: o.Name}
		return editFix(owner, "%s to the object that controls the DaemonSet:", instruction)
	case class == subscription.Platform || class == subscription.Product:
		return advise(instruction + " to the settings of the DaemonSet's operator.")
	}
	return resolveUnless(gitOpsObstacle(ds), "Make the DaemonSet tolerate "+phrase.List(keys)+".",
		ocPatch(ref, tolerations, "spec", "template", "spec", "tolerations"))
}

// emptyNamespaceSelectorFix lets the pods of a DaemonSet's namespace run on any node.
func emptyNamespaceSelectorFix(ctx *auditContext, namespace string) finding.Fix {
	return resolveUnless(selectorOverrideObstacle(ctx, namespace), "Give namespace "+namespace+" an empty node selector.",
		ctx.isolation.overrideSelectorFix(namespace, ""))
}

// arePoolTaints reports whether every taint belongs to a pool of the layout. Apply adds tolerations for no other taints.
func arePoolTaints(ctx *auditContext, taints []corev1.Taint) bool {
	layout, err := ctx.resolvedLayout()
	if err != nil {
		return false
	}
	poolKeys := map[string]bool{}
	for _, p := range layout.Pools {
		for _, t := range p.TaintsToTolerate() {
			poolKeys[t.Key] = true
		}
	}
	return every(taints, func(t corev1.Taint) bool { return poolKeys[t.Key] })
}

// tolerationPatches returns the oc patch commands that make a node agent tolerate the target's taints. It returns nil if a
// merge patch cannot make the change.
func tolerationPatches(in instance, target component.Target) finding.Fix {
	move, err := in.MoveTo(target)
	object, isCustomResource := in.Object.(*unstructured.Unstructured)
	if err != nil || !isCustomResource || !in.Agent || in.Absent || in.NeedsEviction {
		return nil
	}
	var fix finding.Fix
	for _, change := range move.Changes() {
		// A merge patch cannot address a list item, and NestedFieldNoCopy fails for a path that goes through a list.
		if _, _, err := unstructured.NestedFieldNoCopy(object.Object, change.Field.Path...); err != nil || len(change.Field.Inner) > 0 {
			return nil
		}
		fix = fix.Then(ocPatch(in.Ref(), change.Value, change.Field.Path...))
	}
	switch {
	case fix == nil:
		return nil
	case in.Disruption.TakesDisksOn != nil:
		return advise("The DaemonSet will then also take the disks on those nodes that match its device classes. To allow that, run:", fix)
	}
	return resolveUnless(gitOpsObstacle(in.Object), "Add the toleration to the object that controls the DaemonSet.", fix)
}

func classOf(classifier *subscription.Classifier, ds *appsv1.DaemonSet) subscription.Class {
	w, _ := cluster.AsWorkload(ds)
	return classifier.Workload(w).Class
}

func daemonSets(s *cluster.Snapshot) []*appsv1.DaemonSet {
	return cluster.List[*appsv1.DaemonSet](s, cluster.DaemonSets)
}
