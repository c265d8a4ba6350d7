package audit

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/nodedata"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// StorageNodeMisconfigured checks the labels and taints of the nodes that run OpenShift Data Foundation.
var StorageNodeMisconfigured = finding.Rule{
	Name: "storage-node-misconfigured", Severity: finding.Warning, OffersCommands: true,
	Summary: "A storage node lacks the storage taint, the infra label or the worker role, or it has the infra taint.",
	Explanation: "A node dedicated to OpenShift Data Foundation should have the infra, worker and storage labels, and the taint " +
		"node.ocs.openshift.io/storage=true:NoSchedule. Without that taint, applications and routers can be scheduled on the node. " +
		"The storage daemons do not tolerate the infra taint, so they cannot restart on a node that has it, and a NoExecute effect " +
		"evicts them. Without the infra label, the node needs an OpenShift subscription.\n\n" +
		"A storage node that components are pinned to may have any taint that the storage daemons tolerate. The rule skips " +
		"control-plane nodes that also run storage, because they are shared by design.",
}

func checkStorageNodes(c *check) {
	c.require(cluster.Nodes)
	for _, n := range lists.Filter(c.NodesWhere(cluster.IsStorage), not(cluster.IsControlPlane)) {
		checkStorageNode(c, n)
	}
}

// checkStorageNode makes one finding of all the problems of a storage node.
func checkStorageNode(c *check, n *corev1.Node) {
	var messages []string
	var fix finding.Fix
	add := func(message string, nextFix finding.Fix) {
		if len(messages) == 0 {
			fix = nextFix
		} else {
			fix = fix.Then(nextFix) // The result is manual, because no single command resolves several problems.
		}
		messages = append(messages, message)
	}
	addTaint := oc("adm", "taint", "node", n.Name, pool.StorageTaint.ToString())

	shared := slices.Contains(c.nodes.shared, n)
	if !shared && !hasTaintKey(n, cluster.StorageTaint) {
		add("The node lacks the storage taint, so it is not reserved for storage.",
			advise(storageTaintAdvice(c.auditContext, n), addTaint))
	}
	if !shared && hasTaintKey(n, cluster.InfraRole) {
		add("The node has the infra taint, which the storage daemons do not tolerate by default.", removeInfraTaintFix(c.Snapshot, n))
	}
	if shared && !c.isolation.protects(n) {
		add("The node runs both storage and the platform's components, and has no taint, so any application can make it billable.",
			advise("First make the components, DNS and the other node agents tolerate the storage taint, "+
				"or move the components to other nodes. Then run:", addTaint))
	}
	// A shared node may have any taint that the storage daemons tolerate. The components may tolerate only that taint, so
	// the fix does not replace it with the storage taint.
	otherTaints := lists.Filter(permanentTaints(n.Spec.Taints), func(t corev1.Taint) bool { return t.Key != cluster.StorageTaint })
	if shared && len(otherTaints) > 0 && c.requireIn(nodedata.StorageNamespace, cluster.Pods) {
		if excluded := excludedStorageDaemons(c.Snapshot, n, otherTaints); len(excluded) > 0 {
			add(fmt.Sprintf("The taint %s prevents %s from starting on the node.", phrase.Taints(otherTaints), phrase.ShortList(excluded)),
				advise("Add a toleration for the taint under spec.placement of the StorageCluster. Do not replace it with the storage "+
					"taint until the router and the other components tolerate the storage taint, or have moved."))
		}
	}
	// On a managed service, a label does not exempt a node from subscriptions.
	if hasTaintKey(n, cluster.StorageTaint) && !cluster.HasInfraLabel(n) && c.offering.Service == "" {
		add("The node is reserved for storage but lacks the infra label, so it needs an OpenShift subscription.",
			addInfraLabelFix(c.auditContext, n, ""))
	}
	if !cluster.HasLabel(n, cluster.WorkerRole) {
		add("The node lacks the worker role, which a storage node must keep.",
			addWorkerRoleFix(c.auditContext, n))
	}
	if len(messages) > 0 {
		c.report(cluster.RefOf(n), fix, "%s", strings.Join(messages, " "))
	}
}

func hasTaintKey(n *corev1.Node, key string) bool {
	return slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key && cluster.IsBlockingTaint(t) })
}

func storageTaintAdvice(ctx *auditContext, n *corev1.Node) string {
	advice := "Apply"
	if !cluster.HasInfraLabel(n) {
		advice = "Unless you intend to share the node with applications, apply"
	}
	advice += " a layout that has a pool with `purpose: Storage`. That first makes DNS and the other node agents tolerate the taint."
	excluded := lists.Filter(drain.Pods(ctx.Snapshot, n.Name), func(p *corev1.Pod) bool {
		return !cluster.Tolerates(p.Spec.Tolerations, pool.StorageTaint)
	})
	if components := ctx.instances.namesOf(ctx.Snapshot, excluded); len(components) > 0 {
		advice += fmt.Sprintf(" Before you apply it, %s must move or tolerate the taint too.", phrase.ShortList(components))
	}
	return advice + " If they all tolerate the taint already, run this instead:"
}

// excludedStorageDaemons names the storage daemons that the taints would prevent from restarting on the node.
func excludedStorageDaemons(s *cluster.Snapshot, n *corev1.Node, taints []corev1.Taint) []string {
	tolerates := func(spec *corev1.PodSpec) bool { return len(cluster.Untolerated(taints, spec.Tolerations)) == 0 }
	daemons := lists.Filter(drain.Pods(s, n.Name), func(pod *corev1.Pod) bool { return pod.Namespace == nodedata.StorageNamespace })
	// If this node has no storage daemon, the daemons on other nodes show whether the toleration was added.
	if len(daemons) == 0 && !slices.ContainsFunc(s.Pods(), func(pod *corev1.Pod) bool {
		return pod.Namespace == nodedata.StorageNamespace && !cluster.IsDaemon(pod) && tolerates(&pod.Spec)
	}) {
		return []string{"the storage daemons"}
	}
	var excluded []string
	for _, pod := range daemons {
		if !tolerates(NextPodSpec(s, pod)) {
			excluded = lists.AppendUnique(excluded, s.Owner(pod).Name)
		}
	}
	return excluded
}

// removeInfraTaintFix removes the taint from the node's Machine first, because the Machine API would copy it back to the node.
// A taint in the MachineSet is left to a person, because it applies to other nodes too.
func removeInfraTaintFix(s *cluster.Snapshot, n *corev1.Node) (fix finding.Fix) {
	isInfra := func(t corev1.Taint) bool { return t.Key == cluster.InfraRole }
	obstacle := ""
	if m := s.MachineOf(n); m != nil {
		if set := s.MachineSet(cluster.MachineSetName(m)); set != nil && slices.ContainsFunc(set.Spec.Template.Spec.Taints, isInfra) {
			obstacle = "First remove the taint from the template of MachineSet " + set.Name + ", which would bring it back."
		}
		kept := lists.Filter(m.Spec.Taints, func(t corev1.Taint) bool { return !isInfra(t) })
		if len(kept) < len(m.Spec.Taints) {
			fix = ocPatch(cluster.RefOf(m), kept, "spec", "taints")
		}
	} else if n.Annotations[cluster.MachineAnnotation] != "" && s.WhyIncomplete(cluster.Machines, "") != "" {
		obstacle = "First check that the node's Machine does not set the taint, because the Machines were not read."
	}
	return resolveUnless(obstacle, "Remove the infra taint.", fix.Run("oc", "adm", "taint", "node", n.Name, cluster.InfraRole+"-"))
}

// Data Foundation needs a node for each of Ceph's three copies. The CPUs and memory, in total over the nodes, cover the requests
// of its balanced profile in 4.20, which has three OSDs, three monitors, two managers, two metadata servers and NooBaa.
const (
	minStorageNodes = 3
	minStorageCPUs  = 16
	minStorageGiB   = 40
)

// WhyStorageTooSmall says why the storage nodes are too few or too small for Data Foundation, or returns "".
func WhyStorageTooSmall(nodes []*corev1.Node) string {
	if len(nodes) < minStorageNodes {
		return fmt.Sprintf("Data Foundation needs %d storage nodes, and has %d.", minStorageNodes, len(nodes))
	}
	var milliCPUs, bytes int64
	for _, n := range nodes {
		if n.Status.Capacity.Cpu().IsZero() {
			return "" // The node's size is not known.
		}
		milliCPUs += n.Status.Allocatable.Cpu().MilliValue()
		bytes += n.Status.Allocatable.Memory().Value()
	}
	if milliCPUs >= minStorageCPUs*1000 && bytes >= minStorageGiB*gib {
		return ""
	}
	return fmt.Sprintf("The storage nodes have %d CPUs and %d GiB allocatable, but Data Foundation requests %d CPUs and %d GiB.",
		milliCPUs/1000, bytes/gib, minStorageCPUs, minStorageGiB)
}
