package audit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/nodedata"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// deadNodeFix says how to replace a node that is not Ready or whose Machine has failed. It returns nil for a node that
// oc infra replace does not handle.
func deadNodeFix(ctx *auditContext, n *corev1.Node) finding.Fix {
	if !cluster.IsInfra(n) || cluster.IsStorage(n) {
		return nil
	}
	if ctx.offering.Shape == cluster.Hosted {
		if !isInCreatedNodePool(ctx.Snapshot, n) {
			return nil
		}
		return replaceMachineFix(ctx, n, n.Name)
	}
	set := machineSetOf(ctx.Snapshot, n)
	if set == nil || !cluster.HasInfraLabel(cluster.TemplateNode(set)) || pool.OtherAutoscaler(ctx.Snapshot, set) != "" {
		return advise("Choose a worker to take the node's place. "+describeSpareWorkers(ctx, n)+" Then run this with its name:",
			oc("infra", "replace", "node/"+n.Name, "--with", "WORKER"))
	}
	return replaceMachineFix(ctx, n, ctx.MachineOf(n).Name)
}

// isInCreatedNodePool reports whether the node belongs to a NodePool that oc-infra created.
func isInCreatedNodePool(s *cluster.Snapshot, n *corev1.Node) bool {
	return slices.ContainsFunc(cluster.OwnNodePools(s), func(o cluster.Object) bool {
		return o.GetName() == n.Labels[cluster.NodePoolLabel] && pool.IsCreated(o)
	})
}

// replaceMachineFix replaces a node with a new machine. machineName is the name by which the risk machines-removed refers to
// the old machine.
func replaceMachineFix(ctx *auditContext, n *corev1.Node, machineName string) finding.Fix {
	command := []string{"infra", "replace", "node/" + n.Name}
	if ctx.Layout.MachineRemoval == v1alpha1.MachineRemovalRequireAcceptance {
		command = append(command, "--accept", "machines-removed:"+machineName)
	}
	obstacle := ""
	if data := nodedata.OnNode(ctx.Snapshot, n); len(data.Items) > 0 {
		obstacle = "First save the data in " + phrase.ShortList(nodedata.Names(data.Items)) + ", which is lost with the node's Machine."
	} else if data.WhyIncomplete != "" {
		obstacle = "First check that the node has no data on its disks, because some pods or PersistentVolumes were not read."
	}
	return resolveUnless(obstacle, "Replace the node with a new machine in the same zone.", oc(command...))
}

// describeSpareWorkers names the Ready workers in a node's zone, which can reach the same zonal volumes.
func describeSpareWorkers(ctx *auditContext, n *corev1.Node) string {
	workers := ctx.NodesWhere(func(other *corev1.Node) bool {
		return acceptsApplications(other) && !cluster.IsControlPlane(other) && !cluster.IsStorage(other) &&
			cluster.Zone(other) == cluster.Zone(n) && cluster.NodeReady(other) && health.InService(ctx.Snapshot, other)
	})
	where := ""
	if zone := cluster.Zone(n); zone != "" {
		where = " in " + zone
	}
	if len(workers) == 0 {
		return "There is no Ready worker" + where + ", so add one first."
	}
	return fmt.Sprintf("The Ready %s%s %s %s.", phrase.Plural(len(workers), "worker", "workers"), where,
		phrase.Plural(len(workers), "is", "are"), nodeNames(workers))
}

// stuckPodFix says how to release a StatefulSet's pod that is Terminating on a node that is not Ready. It returns nil if
// the workload has no such pod.
func stuckPodFix(s *cluster.Snapshot, workload cluster.Ref) finding.Fix {
	pod, found := lists.Find(s.PodsOf(workload), func(pod *corev1.Pod) bool {
		return cluster.Terminating(pod) && health.IsOnDownNode(s, pod)
	})
	if !found || workload.Kind != cluster.StatefulSets.Kind {
		return nil
	}
	return finding.Advicef("Replace node %s. The StatefulSet cannot replace pod %s until the node confirms that the pod has stopped.",
		pod.Spec.NodeName, pod.Name).Then(ReleasePodsFix(pod.Spec.NodeName))
}

// ReleasePodsFix says how to force the pods off a node that is down, and what the danger is.
func ReleasePodsFix(node string) finding.Fix {
	return advise("Only if the machine is certainly powered off, either of these commands releases its pods:",
		oc("adm", "taint", "node", node, corev1.TaintNodeOutOfService+"=nodeshutdown:NoExecute"), oc("delete", "node", node),
		advise("If the machine is still running, that leaves two writers on one volume, which can corrupt its data."))
}
