package planner

import (
	"fmt"
	"path"
	"regexp"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/nodedata"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// lasting are the kinds of data for which a Machine is never deleted.
var lasting = []nodedata.Kind{nodedata.OSD, nodedata.LocalVolume, nodedata.HostPathVolume, nodedata.RetainedVolume}

func some(items []nodedata.Item) string { return phrase.Some(nodedata.Names(items)) }

// holdsData reports whether removing the node's Machine could destroy data.
func (b *builder) holdsData(n *corev1.Node) bool {
	return len(nodedata.OnNode(b.s, n).Of(append(slices.Clip(lasting), nodedata.UnclaimedVolume)...)) > 0
}

// checkHeldData blocks the removal of a Machine whose disks hold data, or may do.
func (b *builder) checkHeldData(machine *machinev1.Machine) {
	if machine.Status.NodeRef == nil {
		return
	}
	n := b.s.NodeOf(machine)
	if n == nil {
		// The disks are still there when only the Node was deleted.
		n = &corev1.Node{}
		n.SetGroupVersionKind(cluster.Nodes.GroupVersionKind)
		n.Name, n.Labels = machine.Status.NodeRef.Name, map[string]string{corev1.LabelHostname: machine.Status.NodeRef.Name}
	}
	data := nodedata.OnNode(b.s, n)
	if held := data.Of(lasting...); len(held) > 0 {
		b.raise(unsupportedCluster.On(cluster.RefOf(n), fmt.Sprintf("It holds the %s, so its machine is never removed.", some(held)), finding.Advice(
			"Move the data first, with the procedure of the product that owns it. A PersistentVolume counts until you delete it.")))
	} else if data.Unseen != "" {
		b.raise(unsupportedCluster.On(cluster.RefOf(n), "Its machine is not removed, because it is not known what data it holds: "+sentence(data.Unseen), finding.Advice(
			b.sightFix("pods and persistentvolumes"))))
	}
	for _, item := range data.Of(nodedata.UnlocatedVolume) {
		b.raise(podDataLoss.On(cluster.PersistentVolumes.Ref("", item.Name), fmt.Sprintf("It is a hostPath volume that no pod uses at present, so its data may be on node %s, whose machine is removed.", n.Name), finding.Advice(

			"Find out which node has its directory, and copy the data out if it is that one.")))
	}
	for _, item := range data.Of(nodedata.UnclaimedVolume) {
		b.note("The local volume %s goes with node %s. It has no claim, so it is taken to be empty.", item.Name, n.Name)
	}
}

// checkHealthCheckData finds data on the machines that a pool's MachineHealthCheck may delete.
func (m *maker) checkHealthCheckData(p *pool.Pool, check cluster.Ref, writes bool) {
	for _, n := range p.Members {
		data := nodedata.OnNode(m.s, n)
		var f finding.Finding
		switch held := data.Of(lasting...); {
		case len(held) > 0:
			f = healthCheckDataLoss.On(cluster.RefOf(n), fmt.Sprintf("It holds the %s, and %s would delete its machine once it has not been Ready for %.0f minutes.", some(held), check, unhealthyAfter.Minutes()), finding.Advice(

				fmt.Sprintf("Set healthCheck to false for pool %s, or move the data to network storage.", p.Name)))

		case data.Unseen != "" && writes && m.s.Origin().Live:
			f = healthCheckDataLoss.On(check, "It is not known what data the pool's nodes hold: "+sentence(data.Unseen), finding.Advice(m.sightFix("persistentvolumes")))
		case data.Unseen != "":
			m.unchecked(healthCheckDataLoss, data.Unseen)
			continue
		default:
			continue
		}
		if !writes {
			f.Severity = finding.Warning
		}
		m.raise(f)
	}
}

// osdOn names an OSD that a node has or may have, or returns "".
func (b *builder) osdOn(n *corev1.Node) string {
	switch data := nodedata.OSDs(b.s, n); {
	case len(data.Items) > 0:
		return "the " + data.Items[0].String()
	case data.Unseen != "":
		return "storage that cannot be checked, since " + data.Unseen
	}
	return ""
}

func (b *builder) checkOSD(n *corev1.Node) {
	if osd := b.osdOn(n); osd != "" {
		b.raise(unsupportedCluster.On(cluster.RefOf(n), fmt.Sprintf("It holds %s, which could not restart without the storage label.", osd), finding.Advice(
			"Keep the node in a Storage pool, or remove its OSDs first with ODF's procedure.")))
	}
}

// podData returns what a pod would leave behind, and lists the rule as unchecked if there may be more.
func (b *builder) podData(namespace string, spec *corev1.PodSpec) []nodedata.Item {
	data := nodedata.OfPod(b.s, namespace, spec)
	if data.Unseen != "" {
		b.unchecked(podDataLoss, data.Unseen)
	}
	return data.Items
}

// checkEvictedData raises what is lost when a pod that belongs to no component leaves its node.
func (b *builder) checkEvictedData(pod *corev1.Pod, owner cluster.Ref) {
	items := b.podData(pod.Namespace, &pod.Spec)
	// The platform's own pods are made to be drained, so only a PersistentVolume of theirs holds data.
	if b.classes.Pod(pod).Class == subscription.Platform {
		items = filter.Where(items, func(i nodedata.Item) bool { return i.Kind == nodedata.HostPathVolume })
	} else if owner == cluster.RefOf(pod) {
		b.raise(podDataLoss.On(owner, fmt.Sprintf("It must leave node %s, and has no controller to recreate it.", pod.Spec.NodeName), finding.Advice(
			"Save it first, or let it finish:\n"+phrase.Command("oc", "-n", pod.Namespace, "get", "pod", pod.Name, "-o", "yaml"))))
		return
	}
	if len(items) > 0 {
		b.raise(podDataLoss.On(owner, fmt.Sprintf("Its pod must leave node %s, and the data in %s does not follow it.", pod.Spec.NodeName, some(items)), finding.Advice(
			"Check that the data can be lost, or copy it out first.")))
	}
}

// workloadData returns what a workload's pods would leave behind. A StatefulSet's claims are not in its template.
func (b *builder) workloadData(w cluster.Workload) []nodedata.Item {
	spec := corev1.PodSpec{Volumes: slices.Clone(w.Template.Spec.Volumes)}
	for _, claim := range claimsOf(w) {
		spec.Volumes = append(spec.Volumes, corev1.Volume{VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
		}})
	}
	items := filter.AppendNew(nil, b.podData(w.Object.GetNamespace(), &spec)...)
	for _, pod := range b.s.PodsOf(w.Ref()) {
		items = filter.AppendNew(items, b.podData(pod.Namespace, &pod.Spec)...)
	}
	return items
}

// temporaryName matches the names that operators give to an emptyDir for files that a pod makes again when it starts.
var temporaryName = regexp.MustCompile(`(?i)te?mp|cache|scratch|conf|cert|tls|ssl|pki|trust|key|token|log|sock|run|plugin|home|files|shared|bin`)

func isScratch(in component.Instance, item nodedata.Item) bool {
	return slices.ContainsFunc(in.Disruption.ScratchVolumes, func(pattern string) bool {
		matched, _ := path.Match(pattern, item.Name) // The catalog's patterns are well formed.
		return matched
	})
}

// checkUnseenData goes by a component's own object where the workloads that would show its volumes were not seen.
func (b *builder) checkUnseenData(move component.Move) {
	for _, part := range move.ChangedFields() {
		if part.LocalData != "" && len(part.ExistingWorkloads(b.s)) == 0 && b.firstUnseen(move.Ref().Namespace, cluster.Deployments, cluster.StatefulSets) != "" {
			b.raise(podDataLoss.On(move.Ref(), part.LocalData+". That data does not follow the pods when they are replaced.", finding.Advice(
				"Copy the data out or give it network storage first, or "+leaveAloneFix(move.Instance))))
		}
	}
}

func leaveAloneFix(in component.Instance) string {
	return fmt.Sprintf("leave it alone with `components: {%s: {manage: false}}`.", in.Name)
}

// checkDataLoss raises what is lost when the pods of a component's workload are replaced.
func (b *builder) checkDataLoss(in component.Instance, w cluster.Workload) {
	if kind := w.Ref().Kind; !b.runs(w) || kind == cluster.DaemonSets.Kind {
		return
	}
	if slices.Contains(in.Disruption.MonitoringData, w.Ref()) && len(claimsOf(w)) == 0 {
		fix := "To keep its data from now on, add a volumeClaimTemplate to the monitoring config after the move."
		if !in.Is("monitoring") {
			fix = "Its operator has no setting for one. Save what you need first, such as Alertmanager's silences."
		}
		b.raise(monitoringHistoryLost.On(w.Ref(), "It has no volume, so each replica starts empty when it moves.", finding.Advice(fix)))
	}
	entry, inCatalog := component.Lookup(in.Component())
	var lost, unknown []nodedata.Item
	for _, item := range b.workloadData(w) {
		switch {
		case item.Kind == nodedata.HostPath, item.Kind == nodedata.HostPathVolume, slices.Contains(in.Disruption.DataVolumes, item.Name):
			lost = append(lost, item)
		case item.InMemory, w.Ref().Kind == cluster.CronJobs.Kind, isScratch(in, item):
		case !inCatalog:
			lost = append(lost, item)
		case entry.Operator == "" && !temporaryName.MatchString(item.Name):
			// The router, the registry and monitoring say in their Exposure what they keep.
			unknown = append(unknown, item)
		}
	}
	leaveAlone := leaveAloneFix(in)
	switch {
	case in.Disruption.ImagesInEmptyDir:
		b.raise(registryDataLoss.On(in.Ref(), "The registry keeps its images in an emptyDir, so replacing its pod destroys them all.", finding.Advice(
			"Give it real storage first, or "+leaveAlone)))
	case len(lost) > 0 && in.Name == "registry":
		b.raise(registryDataLoss.On(in.Ref(), fmt.Sprintf("The registry keeps its images in the %s. On another node, that directory is empty.", some(lost)), finding.Advice(
			"Give it real storage first, or "+leaveAlone)))
	case len(lost) > 0:
		b.raise(podDataLoss.On(w.Ref(), fmt.Sprintf("Its pods are replaced, and the data in %s does not follow them.", some(lost)), finding.Advice(
			"Copy the data out or give it network storage first, or "+leaveAlone)))
	case len(unknown) > 0:
		b.raise(emptyDirDiscarded.On(w.Ref(), fmt.Sprintf("Its pods are replaced, so the new ones start with nothing in %s.", some(unknown)), finding.Advice(
			"Check that it holds no data that you need, or "+leaveAlone)))
	}
}
