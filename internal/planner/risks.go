package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// checkRestart raises what is lost when a workload's controller replaces its pods.
func (b *builder) checkRestart(in component.Instance, w cluster.Workload) {
	b.checkDataLoss(in, w)
	if d, ok := w.Object.(*appsv1.Deployment); ok && stopsFirst(d, w.Replicas) {
		b.checkDowntime(in, w, fmt.Sprintf("Its %s must stop before a replacement starts.", strings.Replace(phrase.Count(w.Replicas, "pod"), "1 pod", "only pod", 1)))
	}
}

// stopsFirst reports whether a rollout may pass through a moment with no pod.
func stopsFirst(d *appsv1.Deployment, replicas int) bool {
	if d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return true
	}
	update := ptr.Deref(d.Spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
	quarter := ptr.To(intstr.FromString("25%"))
	surge, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(update.MaxSurge, quarter), replicas, true)
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(update.MaxUnavailable, quarter), replicas, false)
	if surge == 0 {
		unavailable = max(unavailable, 1)
	}
	return unavailable >= replicas
}

// runs reports whether a workload may have a pod on a node. One that is all Pending has nothing to lose.
func (b *builder) runs(w cluster.Workload) bool {
	pods := b.s.PodsOf(w.Ref())
	return w.Replicas > 0 && (len(pods) == 0 || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" }))
}

func (b *builder) checkDowntime(in component.Instance, w cluster.Workload, cause string) {
	if in.Disruption.ServesTraffic && b.runs(w) {
		fix := "Add a replica if it can have one, or make the change in a maintenance window."
		if slices.ContainsFunc(claimsOf(w), func(claim string) bool {
			pvc := cluster.Get[*corev1.PersistentVolumeClaim](b.s, cluster.PersistentVolumeClaims, w.Object.GetNamespace(), claim)
			return pvc != nil && !slices.Contains(pvc.Spec.AccessModes, corev1.ReadWriteMany)
		}) {
			fix = "Its claim is not ReadWriteMany, so it can have only one replica. Make the change in a maintenance window."
		}
		b.raise(componentDowntime.On(w.Ref(), cause+" Nothing serves in between.", finding.Advice(fix)))
	}
}

// checkBackends raises the risk of routers landing on nodes that a balancer may not know.
func (b *builder) checkBackends(in component.Instance, rollouts []component.Rollout, nodes []*corev1.Node) {
	if in.Disruption.LoadBalancerPorts == "" {
		return
	}
	unknown := nodes
	for _, r := range rollouts {
		// A balancer is aimed at the nodes that a pinned router may use, or at least at those that it is on.
		unknown = filter.Where(unknown, func(n *corev1.Node) bool {
			before := b.s.Node(n.Name)
			pinned := component.Placement{Selector: r.Current.Template.Spec.NodeSelector}.PinnedToInfra()
			return before == nil || !pinned || !cluster.Selects(&r.Current.Template.Spec, before)
		})
	}
	// Nodes that an earlier run has labelled look as if the router could always use them, so pods that leave count too.
	leaves := func(pod *corev1.Pod) bool {
		return pod.Spec.NodeName != "" && !cluster.Terminating(pod) && !slices.Contains(phrase.Names(nodes), pod.Spec.NodeName)
	}
	if len(unknown) > 0 || slices.ContainsFunc(rollouts, func(r component.Rollout) bool { return slices.ContainsFunc(b.s.PodsOf(r.Current.Ref()), leaves) }) {
		b.raiseBackends(in, nodes)
	}
}

func (b *builder) raiseBackends(in component.Instance, nodes []*corev1.Node) {
	var addresses []string
	coming := 0
	for _, n := range nodes {
		if b.s.Node(n.Name) == nil {
			coming++
		} else if i := slices.IndexFunc(n.Status.Addresses, func(a corev1.NodeAddress) bool { return a.Type == corev1.NodeInternalIP }); i >= 0 {
			addresses = append(addresses, fmt.Sprintf("%s (%s)", n.Status.Addresses[i].Address, n.Name))
		} else {
			addresses = append(addresses, n.Name)
		}
	}
	if coming > 0 {
		addresses = append(addresses, phrase.Count(coming, "new machine"))
	}
	fix := fmt.Sprintf("Before the move, have the balancer or DNS record reach %s on %s.", phrase.List(addresses), in.Disruption.LoadBalancerPorts)
	if coming > 0 {
		fix += " `oc infra apply --until nodes` creates the machines, and the next plan lists their addresses."
	}
	b.raise(routerBackendsChange.On(in.Ref(), "Its pods change nodes, and the cluster does not manage what sends traffic to them.", finding.Advice(fix)))
}

// checkOwner raises what stands against writing to an object.
func (b *builder) checkOwner(o cluster.Object) {
	if owner := cluster.GitOpsOwner(o); owner != "" {
		b.raise(gitopsOwned.On(cluster.RefOf(o), owner+" manages it, and would undo the change.", finding.Advice(
			"Make the change at its source. This writes it as files for Git:\noc infra render --out infra")))
	}
	var authority machinev1.MachineAuthority
	switch o := o.(type) {
	case *machinev1.MachineSet:
		authority = o.Status.AuthoritativeAPI
	case *machinev1.Machine:
		authority = o.Status.AuthoritativeAPI
	}
	if authority != "" && authority != machinev1.MachineAuthorityMachineAPI {
		b.raise(unsupportedCluster.On(cluster.RefOf(o), "It has been handed over to the Cluster API, so this copy is read-only.", finding.Advice(
			"Set its spec.authoritativeAPI back to MachineAPI, or use other machines.")))
	}
}

// checkSettled raises the risk of changing a cluster that is changing already.
func (b *builder) checkSettled() {
	first := slices.IndexFunc(b.drafts, func(d *draft) bool { return len(d.Steps) > 0 })
	if first < 0 {
		return
	}
	b.phase = b.drafts[first]
	if i := slices.IndexFunc(b.drafts, func(d *draft) bool { return len(d.Steps) > 0 && !d.deferred }); i >= 0 {
		b.phase = b.drafts[i]
	}
	// With one entry in its history, a cluster is still being installed.
	if cv := b.s.ClusterVersion(); cv != nil && len(cv.Status.History) > 1 && cv.Status.History[0].State == configv1.PartialUpdate {
		b.raise(clusterNotSettled.On(cluster.RefOf(cv), fmt.Sprintf("The upgrade to %s has not finished.", cv.Status.History[0].Version), finding.Advice("Wait for it:\noc adm upgrade")))
	}
	for _, mcp := range pool.ConfigPools(b.s) {
		if reason := pool.Degraded(mcp); reason != "" {
			b.raise(clusterNotSettled.On(cluster.RefOf(mcp), "It is degraded: "+sentence(reason), finding.Advice("Repair it first:\n"+phrase.Command("oc", "describe", "machineconfigpool", mcp.Name))))
		} else if mcp.Spec.Paused {
			b.raise(clusterNotSettled.On(cluster.RefOf(mcp), "It is paused, so its nodes may be behind the configuration that new ones get.", finding.Advice(
				"Let it catch up first:\n"+phrase.Command("oc", "patch", "machineconfigpool", mcp.Name, "--type=merge", "-p", `{"spec":{"paused":false}}`))))
		}
	}
}
