package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/nodedata"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// The functions in this file decide whether a command is safe to offer. Each function named xObstacle returns a
// sentence that says what the administrator must do before running the command, or "" if the command is safe to run now.

// resolveUnless offers the command if there is no obstacle. Otherwise it returns a manual fix that starts with the obstacle.
func resolveUnless(obstacle, summary string, command finding.Fix) finding.Fix {
	if obstacle != "" {
		return advise(obstacle+" Then "+strings.ToLower(summary[:1])+strings.TrimSuffix(summary[1:], ".")+":", command)
	}
	return finding.Resolve(summary, command)
}

// gitOpsObstacle checks that no GitOps tool would undo a change to the object, which may be nil.
func gitOpsObstacle(o cluster.Object) string {
	if o == nil || cluster.GitOpsOwner(o) == "" {
		return ""
	}
	return fmt.Sprintf("First make the change at its source, because %s manages %s and would undo it.",
		cluster.GitOpsOwner(o), cluster.RefOf(o))
}

// infraLabelObstacle checks that a node with the infra label would really be exempt from subscriptions.
func infraLabelObstacle(ctx *auditContext, labelled *corev1.Node) string {
	switch {
	case !ctx.isolation.protects(labelled):
		return "First taint the node, because nothing keeps applications off it."
	case len(workloadsOn([]*corev1.Node{labelled}, ctx.classifier, subscription.Application)) > 0:
		return "First move the applications off the node, or it stays billable."
	case ctx.WhyIncomplete(cluster.Pods, "") != "":
		return "First check that no application runs on the node, because some pods were not read."
	}
	return ""
}

// workerRoleObstacle checks that apply would not remove the worker role again, and that the role lets no application onto
// an infra node. labelled is the node as it would be with the role.
func workerRoleObstacle(ctx *auditContext, n, labelled *corev1.Node) string {
	switch {
	case removesWorkerRole(ctx.Layout, n):
		return "First take `workerRole: Remove` out of the layout, or apply will remove the role again."
	case !cluster.HasInfraLabel(n) || isTainted(n):
		return ""
	case ctx.WhyIncomplete(cluster.Schedulers, "") != "":
		return "First taint the node, because the default node selector was not read and may let applications onto a worker."
	case ctx.isolation.protects(n) && !ctx.isolation.protects(labelled):
		return "First taint the node, because only its lack of the worker role keeps applications off it."
	}
	return ""
}

// configPoolObstacle checks that a new label does not move the node to another MachineConfigPool, or make two pools select
// it. A node that is in no pool may join one.
func configPoolObstacle(ctx *auditContext, n, labelled *corev1.Node) string {
	custom := pool.CustomConfigPools(ctx.Snapshot, labelled.Labels)
	addsOverlap := len(custom) > 1 && len(custom) > len(pool.CustomConfigPools(ctx.Snapshot, n.Labels))
	from := pool.ConfigPoolOf(ctx.Snapshot, n)
	to := pool.ConfigPoolOf(ctx.Snapshot, labelled)
	switch {
	case ctx.WhyIncomplete(cluster.MachineConfigPools, "") != "":
		return "First check that the label does not move the node to another MachineConfigPool, because the pools were not read."
	case addsOverlap || from != nil && to == nil:
		return fmt.Sprintf("First narrow the nodeSelector of MachineConfigPool %s, because with the label two pools would select the node.",
			strings.Join(phrase.Names(custom), " or "))
	case from != nil && to != from:
		return fmt.Sprintf("First plan for a drain and a reboot, one node at a time, because the label moves the node to MachineConfigPool %s.",
			to.Name)
	}
	return ""
}

// excludeLabelRemovalObstacle checks that the layout, a MachineSet or a Machine would not restore the load balancer exclusion
// label after it is removed from the nodes, and that none of them is a control-plane node.
func excludeLabelRemovalObstacle(ctx *auditContext, nodes []*corev1.Node) string {
	for _, p := range ctx.Layout.Pools {
		if labels.Set(p.Labels).Has(excludeLabel) {
			return "First remove the label from pool " + cmp.Or(p.Name, pool.DefaultName) + " in the layout, or apply will put it back."
		}
	}
	for _, n := range nodes {
		m := ctx.MachineOf(n)
		set := machineSetOf(ctx.Snapshot, n)
		switch {
		case cluster.IsControlPlane(n):
			return "First decide whether control-plane node " + n.Name + " should receive the load balancer's traffic."
		case set != nil && cluster.HasLabel(cluster.TemplateNode(set), excludeLabel):
			return "First remove the label from MachineSet " + set.Name + " and its Machines, which would copy it back to their nodes."
		case m != nil && cluster.HasLabel(cluster.NodeFromSpec(m.Spec), excludeLabel):
			return "First remove the label from Machine " + m.Name + ", which would copy it back to its node."
		case m == nil && n.Annotations[cluster.MachineAnnotation] != "" && ctx.WhyIncomplete(cluster.Machines, "") != "":
			return "First check that the Machine of node " + n.Name + " does not set the label, because the Machines were not read."
		}
	}
	return ""
}

// scaleObstacle checks that neither apply, an autoscaler nor a GitOps tool would undo an oc scale of the infra MachineSets,
// and that applications would stay off the new nodes.
func scaleObstacle(ctx *auditContext, sets ...*machinev1.MachineSet) string {
	layoutSetsReplicas := slices.ContainsFunc(ctx.Layout.Pools, func(p v1alpha1.Pool) bool {
		return p.Purpose != v1alpha1.PurposeStorage && p.Machines != nil &&
			(p.Machines.Replicas != nil || p.Machines.Autoscale != nil || len(p.Machines.Zones) > 0)
	})
	for _, set := range sets {
		switch {
		case layoutSetsReplicas:
			return "First change `machines` in the layout, or apply will undo the change."
		case pool.IsAutoscaled(set):
			return "First raise minReplicas in the MachineAutoscaler of MachineSet " + set.Name + ", or it will undo the change."
		case !ctx.isolation.protects(machineset.ModelNode(ctx.Snapshot, set, set.Name).Node):
			return "First add a taint to the template of MachineSet " + set.Name + ", or applications can run on its new nodes."
		case gitOpsObstacle(set) != "":
			return gitOpsObstacle(set)
		}
	}
	return ""
}

// templateTaintObstacle checks that every node of a MachineSet already has the taints that are to be added to its template.
func templateTaintObstacle(s *cluster.Snapshot, set *machinev1.MachineSet, taints []corev1.Taint) string {
	for _, n := range nodesOfMachineSet(s, set) {
		if !every(taints, func(t corev1.Taint) bool { return pool.HasTaint(n.Spec.Taints, t) }) {
			return "First give every node of the MachineSet the same taints, including node " + n.Name + "."
		}
	}
	return gitOpsObstacle(set)
}

// selectorOverrideObstacle checks that a namespace has no applications, because an empty node selector on the namespace
// lets all its pods onto the infra nodes.
func selectorOverrideObstacle(ctx *auditContext, namespace string) string {
	if ctx.WhyIncomplete(cluster.Pods, namespace) != "" {
		return "First check that namespace " + namespace + " has no applications, because they could then run on the infra nodes."
	}
	if slices.ContainsFunc(ctx.Pods(), func(pod *corev1.Pod) bool {
		return pod.Namespace == namespace && ctx.classifier.Pod(pod).Class == subscription.Application
	}) {
		return "First move the applications out of namespace " + namespace + ", because they could then run on the infra nodes."
	}
	return gitOpsObstacle(ctx.Get(cluster.Namespaces.Ref("", namespace)))
}

// restartObstacle checks that oc rollout restart would move all of an application's pods off the infra nodes, with no
// outage and no loss of data.
func restartObstacle(ctx *auditContext, w cluster.Workload) string {
	pods := scheduledPods(ctx.Snapshot, w.Ref())
	for _, pod := range pods {
		data := nodedata.OfPod(ctx.Snapshot, pod.Namespace, &pod.Spec)
		if len(data.Items) > 0 {
			return fmt.Sprintf("First save the data in %s of pod %s, which a restart loses.", phrase.ShortList(nodedata.Names(data.Items)), pod.Name)
		}
		if data.WhyIncomplete != "" {
			return "First check that pod " + pod.Name + " has no data on its node, because its volumes were not read."
		}
	}
	if obstacle := updateStrategyObstacle(w); obstacle != "" {
		return obstacle
	}
	constraints := workloadConstraints(ctx.Snapshot, w)
	if eligible := lists.Filter(ctx.nodes.infraLabelled, constraints.Allows); len(eligible) > 0 {
		return "First keep the application off " + nodeNames(eligible) + ", where its new pods could be scheduled."
	}
	if !every(forecast.New(ctx.Snapshot).Evict(pods...), forecast.Result.Fits) {
		return "First make sure that the new pods can be scheduled on other nodes, which the forecast does not confirm."
	}
	return ""
}

// updateStrategyObstacle checks that a restart of the workload replaces every pod, and keeps one running meanwhile.
func updateStrategyObstacle(w cluster.Workload) string {
	causesOutage := true
	switch o := w.Object.(type) {
	case *appsv1.Deployment:
		if o.Spec.Paused {
			return "First resume the Deployment, which is paused."
		}
		causesOutage = o.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType
	case *appsv1.StatefulSet:
		strategy := o.Spec.UpdateStrategy
		partitioned := strategy.RollingUpdate != nil && ptr.Deref(strategy.RollingUpdate.Partition, 0) > 0
		if strategy.Type == appsv1.OnDeleteStatefulSetStrategyType || partitioned {
			return "First change the StatefulSet's update strategy, which does not replace every pod."
		}
		causesOutage = w.Replicas < 2
	}
	if causesOutage {
		return "First plan for an outage, because the pods stop before their replacements start."
	}
	return ""
}

// uncordonObstacle checks that the cordon is a node's only problem, is not part of an update or a drain, and is not all that
// keeps applications off an infra node.
func uncordonObstacle(ctx *auditContext, n *corev1.Node) string {
	switch problems := health.NodeProblems(ctx.Snapshot, n); {
	case len(problems) > 1 || pool.ConfigStateOf(n).Failed():
		return "First repair node " + n.Name + ", which has other problems too."
	case len(problems) == 1 && problems[0].During != "":
		return "First let the work on node " + n.Name + " finish: " + activityClauses[problems[0].During] + "."
	case cluster.IsInfra(n) && !ctx.isolation.protects(n) && ctx.Layout.Isolation != v1alpha1.IsolationNone:
		return "First taint node " + n.Name + ", because only the cordon keeps applications off it."
	}
	return ""
}
