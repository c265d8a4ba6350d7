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

// The functions in this file decide whether a command is safe to offer. Each returns an obstacle: a sentence that says what
// must be done first, or "" if the command makes no other finding worse.

// resolveUnless offers the command if there is no obstacle. Otherwise it returns a manual fix that starts with the obstacle.
func resolveUnless(obstacle, summary string, command finding.Fix) finding.Fix {
	if obstacle != "" {
		return advise(obstacle+" Then "+strings.ToLower(summary[:1])+strings.TrimSuffix(summary[1:], ".")+":", command)
	}
	return finding.Resolve(summary, command)
}

// gitOpsObstacle is for a change to an object that a GitOps tool would undo.
func gitOpsObstacle(o cluster.Object) string {
	if o == nil || cluster.GitOpsOwner(o) == "" {
		return ""
	}
	return fmt.Sprintf("First make the change at its source, because %s manages %s and would undo it.",
		cluster.GitOpsOwner(o), cluster.RefOf(o))
}

// labelFix adds a role label to a node.
func labelFix(ctx *auditContext, n *corev1.Node, key, value string) finding.Fix {
	labelled := *n
	labelled.Labels = labels.Merge(n.Labels, labels.Set{key: value})
	summary, obstacle := "Give the node the worker role.", workerRoleObstacle(ctx, n, &labelled)
	if key == cluster.InfraRole {
		summary, obstacle = "Give the node the infra label.", infraLabelObstacle(ctx, &labelled)
	}
	return resolveUnless(cmp.Or(obstacle, configPoolObstacle(ctx, n, &labelled), gitOpsObstacle(n)), summary,
		finding.OC("label", cluster.RefOf(n), key+"="+value))
}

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

func workerRoleObstacle(ctx *auditContext, n, labelled *corev1.Node) string {
	switch {
	case removesWorkerRole(ctx.Layout, n):
		return "First take `workerRole: Remove` out of the layout, or apply will remove the role again."
	case !cluster.HasInfraLabel(n) || isTainted(n):
	case ctx.WhyIncomplete(cluster.Schedulers, "") != "":
		return "First taint the node, because the default node selector was not read and may let applications onto a worker."
	case ctx.isolation.protects(n) && !ctx.isolation.protects(labelled):
		return "First taint the node, because only its lack of the worker role keeps applications off it."
	}
	return ""
}

// configPoolObstacle is for a label that changes which MachineConfigPools select a node. It allows a node that no pool
// selects to join one.
func configPoolObstacle(ctx *auditContext, n, labelled *corev1.Node) string {
	custom := pool.CustomConfigPools(ctx.Snapshot, labelled.Labels)
	switch from, to := pool.ConfigPoolOf(ctx.Snapshot, n), pool.ConfigPoolOf(ctx.Snapshot, labelled); {
	case ctx.WhyIncomplete(cluster.MachineConfigPools, "") != "":
		return "First check that the label does not move the node to another MachineConfigPool, because the pools were not read."
	case len(custom) > 1 && len(custom) > len(pool.CustomConfigPools(ctx.Snapshot, n.Labels)) || from != nil && to == nil:
		return fmt.Sprintf("First narrow the nodeSelector of MachineConfigPool %s, because with the label two pools would select the node.",
			strings.Join(phrase.Names(custom), " or "))
	case from != nil && to != from:
		return fmt.Sprintf("First plan for a drain and a reboot, one node at a time, because the label moves the node to MachineConfigPool %s.",
			to.Name)
	}
	return ""
}

// labelRemovalObstacle is for the removal of a label that would be put back on one of the nodes.
func labelRemovalObstacle(ctx *auditContext, nodes []*corev1.Node, key string) string {
	for _, p := range ctx.Layout.Pools {
		if labels.Set(p.Labels).Has(key) {
			return "First remove the label from pool " + cmp.Or(p.Name, pool.DefaultName) + " in the layout, or apply will put it back."
		}
	}
	for _, n := range nodes {
		switch m, set := ctx.MachineOf(n), machineSetOf(ctx.Snapshot, n); {
		case cluster.IsControlPlane(n):
			return "First decide whether control-plane node " + n.Name + " should receive the load balancer's traffic."
		case set != nil && cluster.HasLabel(cluster.TemplateNode(set), key):
			return "First remove the label from MachineSet " + set.Name + " and its Machines, which would copy it back to their nodes."
		case m != nil && cluster.HasLabel(cluster.NodeFromSpec(m.Spec), key):
			return "First remove the label from Machine " + m.Name + ", which would copy it back to its node."
		case m == nil && n.Annotations[cluster.MachineAnnotation] != "" && ctx.WhyIncomplete(cluster.Machines, "") != "":
			return "First check that the Machine of node " + n.Name + " does not set the label, because the Machines were not read."
		}
	}
	return ""
}

// scaleObstacle is for adding machines to infra MachineSets by hand.
func scaleObstacle(ctx *auditContext, sets ...*machinev1.MachineSet) string {
	for _, set := range sets {
		switch {
		case slices.ContainsFunc(ctx.Layout.Pools, func(p v1alpha1.Pool) bool {
			return p.Purpose != v1alpha1.PurposeStorage && p.Machines != nil &&
				(p.Machines.Replicas != nil || p.Machines.Autoscale != nil || len(p.Machines.Zones) > 0)
		}):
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

// templateTaintObstacle is for adding taints to a MachineSet, whose nodes must all be fit to have them.
func templateTaintObstacle(s *cluster.Snapshot, set *machinev1.MachineSet, taints []corev1.Taint) string {
	for _, n := range nodesOf(s, set) {
		if !every(taints, func(t corev1.Taint) bool { return pool.HasTaint(n.Spec.Taints, t) }) {
			return "First give every node of the MachineSet the same taints, including node " + n.Name + "."
		}
	}
	return gitOpsObstacle(set)
}

// selectorOverrideObstacle is for lifting a namespace's node selector, which frees every pod in the namespace.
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

// restartObstacle is for oc rollout restart on an application, whose pods must all leave the infra nodes and lose nothing.
func restartObstacle(ctx *auditContext, w cluster.Workload) string {
	pods, constraints := scheduledPods(ctx.Snapshot, w.Ref()), workloadConstraints(ctx.Snapshot, w)
	for _, pod := range pods {
		data := nodedata.OfPod(ctx.Snapshot, pod.Namespace, &pod.Spec)
		if len(data.Items) > 0 {
			return fmt.Sprintf("First save the data in %s of pod %s, which a restart loses.", phrase.ShortList(nodedata.Names(data.Items)), pod.Name)
		} else if data.WhyIncomplete != "" {
			return "First check that pod " + pod.Name + " has no data on its node, because its volumes were not read."
		}
	}
	stopsFirst := true
	switch o := w.Object.(type) {
	case *appsv1.Deployment:
		if stopsFirst = o.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType; o.Spec.Paused {
			return "First resume the Deployment, which is paused."
		}
	case *appsv1.StatefulSet:
		strategy := o.Spec.UpdateStrategy
		if stopsFirst = w.Replicas < 2; strategy.Type == appsv1.OnDeleteStatefulSetStrategyType ||
			strategy.RollingUpdate != nil && ptr.Deref(strategy.RollingUpdate.Partition, 0) > 0 {
			return "First change the StatefulSet's update strategy, which does not replace every pod."
		}
	}
	if stopsFirst {
		return "First plan for an outage, because the pods stop before their replacements start."
	}
	if eligible := lists.Filter(ctx.nodes.infraLabelled, constraints.Allows); len(eligible) > 0 {
		return "First keep the application off " + nodeNames(eligible) + ", where its new pods could be scheduled."
	}
	if !every(forecast.New(ctx.Snapshot).Evict(pods...), forecast.Result.Fits) {
		return "First make sure that the new pods can be scheduled on other nodes, which the forecast does not confirm."
	}
	return ""
}

// uncordonObstacle is for a cordoned node.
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
