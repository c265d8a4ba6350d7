package disruption

import (
	"fmt"
	"path"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/nodedata"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
)

// temporaryName matches the names that operators give to an emptyDir whose files a pod recreates when it starts.
var temporaryName = regexp.MustCompile(`(?i)te?mp|cache|scratch|conf|cert|tls|ssl|pki|trust|key|token|log|sock|run|plugin|home|files|shared|bin`)

// OrLeaveAlone returns a Fix that offers an action or, as an alternative, the layout setting that keeps a component from moving.
func OrLeaveAlone(action string, in component.Instance) finding.Fix {
	return finding.Advicef("%s, or leave it alone with `components: {%s: {manage: false}}`.", action, in.Name)
}

// checkPodData reports what is lost when a pod that belongs to no component leaves its node.
func checkPodData(ph *draft.Phase, pod *corev1.Pod, isPlatform bool) {
	owner := ph.Cluster.Owner(pod)
	items := localData(ph, pod.Namespace, &pod.Spec)
	if isPlatform {
		// OpenShift's own pods are designed to be drained, so only their hostPath PersistentVolumes count as data.
		items = lists.Filter(items, func(item nodedata.Item) bool { return item.Kind == nodedata.HostPathVolume })
	} else if owner == cluster.RefOf(pod) {
		ph.Report(rule.PodDataLoss.On(owner, fmt.Sprintf("The pod must leave node %s, and has no controller to recreate it.", pod.Spec.NodeName),
			finding.Advice("Save the pod's manifest first, or let the pod finish:").Then(finding.OC("get", owner, "-o", "yaml"))))
		return
	}
	if len(items) > 0 {
		ph.Report(rule.PodDataLoss.On(owner,
			fmt.Sprintf("A pod must leave node %s, and the data in %s does not follow it.", pod.Spec.NodeName, describeItems(items)),
			finding.Advice("Check that the data can be lost, or copy it out first.")))
	}
}

// checkComponentData reports what is lost when the pods of a component's workload are replaced.
func checkComponentData(ph *draft.Phase, in component.Instance, w cluster.Workload) {
	if !mayBeRunning(ph.Cluster, w) || w.Ref().Kind == cluster.DaemonSets.Kind {
		return
	}
	if slices.Contains(in.Disruption.MonitoringData, w.Ref()) && len(Claims(w)) == 0 {
		fix := "To keep its data from now on, add a volumeClaimTemplate to the monitoring config after the move."
		if !in.Is("monitoring") {
			fix = "The component's operator has no setting for a volume. Save what you need first, such as Alertmanager's silences."
		}
		ph.Report(rule.MonitoringHistoryLost.On(w.Ref(), "The StatefulSet has no PersistentVolume, so each replica starts empty when it moves.", finding.Advice(fix)))
	}
	lost, unknown := classifyData(ph, in, w)
	switch {
	case in.Disruption.ImagesInEmptyDir:
		ph.Report(rule.RegistryDataLoss.On(in.Ref(), "The registry keeps its images in an emptyDir, so replacing its pod destroys them all.",
			OrLeaveAlone("Give it persistent storage first", in)))
	case len(lost) > 0 && in.Name == "registry":
		ph.Report(rule.RegistryDataLoss.On(in.Ref(),
			fmt.Sprintf("The registry keeps its images in the %s. On another node, that directory is empty.", describeItems(lost)),
			OrLeaveAlone("Give it persistent storage first", in)))
	case len(lost) > 0:
		ph.Report(rule.PodDataLoss.On(w.Ref(), fmt.Sprintf("The pods are replaced, and the data in %s does not follow them.", describeItems(lost)),
			OrLeaveAlone("Copy the data out or give it network storage first", in)))
	case len(unknown) > 0:
		ph.Report(rule.EmptyDirDiscarded.On(w.Ref(), fmt.Sprintf("The pods are replaced, so the new ones start with nothing in %s.", describeItems(unknown)),
			OrLeaveAlone("Check that it holds no data that you need", in)))
	}
}

// classifyData returns the volumes of a component's workload whose data is lost when its pods are replaced, and those whose
// contents oc-infra does not know. It leaves out the volumes that hold only temporary files.
func classifyData(ph *draft.Phase, in component.Instance, w cluster.Workload) (lost, unknown []nodedata.Item) {
	entry, inCatalog := component.Lookup(in.Component())
	// An add-on has no ClusterOperator. For OpenShift's own components, the catalog lists every volume that holds data.
	isAddOn := entry.Operator == ""
	for _, item := range workloadData(ph, w) {
		switch {
		case item.Kind == nodedata.HostPath, item.Kind == nodedata.HostPathVolume, slices.Contains(in.Disruption.DataVolumes, item.Name):
			lost = append(lost, item)
		case item.InMemory, w.Ref().Kind == cluster.CronJobs.Kind, isScratch(in, item):
			continue
		case !inCatalog:
			lost = append(lost, item)
		case isAddOn && !temporaryName.MatchString(item.Name):
			unknown = append(unknown, item)
		}
	}
	return lost, unknown
}

func describeItems(items []nodedata.Item) string { return phrase.ShortList(nodedata.Names(items)) }

// isScratch reports whether the catalog lists a volume as holding only temporary files.
func isScratch(in component.Instance, item nodedata.Item) bool {
	return slices.ContainsFunc(in.Disruption.ScratchVolumes, func(pattern string) bool {
		matched, _ := path.Match(pattern, item.Name) // The catalog's patterns are well formed.
		return matched
	})
}

// localData returns the data that a pod would leave on its node. If some volumes could not be read, it lists
// pod-data-loss as not checked.
func localData(ph *draft.Phase, namespace string, spec *corev1.PodSpec) []nodedata.Item {
	data := nodedata.OfPod(ph.Cluster, namespace, spec)
	ph.MarkUnchecked(data.WhyIncomplete, rule.PodDataLoss)
	return data.Items
}

// workloadData is localData for all the pods of a workload, including the claims that a StatefulSet adds to its template.
func workloadData(ph *draft.Phase, w cluster.Workload) []nodedata.Item {
	spec := corev1.PodSpec{Volumes: slices.Clone(w.Template.Spec.Volumes)}
	for _, claim := range Claims(w) {
		spec.Volumes = append(spec.Volumes, corev1.Volume{VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
		}})
	}
	items := lists.AppendUnique(nil, localData(ph, w.Object.GetNamespace(), &spec)...)
	for _, pod := range ph.Cluster.PodsOf(w.Ref()) {
		items = lists.AppendUnique(items, localData(ph, pod.Namespace, &pod.Spec)...)
	}
	return items
}
