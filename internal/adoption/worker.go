package adoption

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	resourcehelpers "k8s.io/component-helpers/resource"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/nodedata"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// worker holds the facts about one node that decide whether it is proposed.
type worker struct {
	name, zone string
	// cpus and memory are the node's capacity, in CPUs and in bytes.
	cpus, memory int64
	// applicationPods counts the pods that adopting the node would evict.
	applicationPods int
	// podsWithData counts the application pods that would lose local data, or that no controller would recreate.
	podsWithData int
	// podsIncomplete is true if some pods were not read, so that the two counts may be too low.
	podsIncomplete bool
	// whyUnsuitable is a clause that says why the node cannot be proposed, or is "".
	whyUnsuitable string
	// acceptsApplications is true if an evicted application could start on the node. It is true for every suitable node.
	acceptsApplications      bool
	zoneHasApplicationVolume bool
}

func (w *worker) isSuitable() bool { return w.whyUnsuitable == "" }

// describeWorkers returns the nodes that are eligible for an Infra pool and belong to no other pool, sorted by name.
func describeWorkers(s *cluster.Snapshot, r Request) []*worker {
	var workers []*worker
	var infraPool pool.Pool // A pool with no settings has the purpose Infra.
	applicationZones := sets.New[string]()
	for _, n := range s.Nodes() {
		if infraPool.WhyIneligible(n) != "" || slices.Contains(r.InOtherPools, n.Name) {
			continue
		}
		w := &worker{
			name:                n.Name,
			zone:                cluster.Zone(n),
			cpus:                n.Status.Capacity.Cpu().Value(),
			memory:              n.Status.Capacity.Memory().Value(),
			podsIncomplete:      s.WhyIncomplete(cluster.Pods, "") != "",
			whyUnsuitable:       whyUnsuitable(s, n, r.Components),
			acceptsApplications: health.InService(s, n) && !slices.ContainsFunc(n.Spec.Taints, cluster.IsBlockingTaint),
		}
		for _, pod := range s.PodsOn(n.Name) {
			if cluster.IsDaemon(pod) || cluster.Finished(pod) || !r.IsApplication(pod) {
				continue
			}
			w.applicationPods++
			hasController := s.Owner(pod) != cluster.RefOf(pod)
			if !hasController || len(nodedata.OfPod(s, pod.Namespace, &pod.Spec).Items) > 0 {
				w.podsWithData++
			}
			applicationZones.Insert(volumeZonesOf(s, pod)...)
		}
		workers = append(workers, w)
	}
	for _, w := range workers {
		w.zoneHasApplicationVolume = applicationZones.Has(w.zone)
	}
	return workers
}

func volumeZonesOf(s *cluster.Snapshot, pod *corev1.Pod) (zones []string) {
	for _, v := range lists.Filter(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil }) {
		if pv, _ := nodedata.VolumeOfClaim(s, pod.Namespace, v.PersistentVolumeClaim.ClaimName); pv != nil {
			zones = append(zones, forecast.RequiredDomains(pv, "zone")...)
		}
	}
	return zones
}

func whyUnsuitable(s *cluster.Snapshot, n *corev1.Node, components []cluster.Workload) string {
	if !health.InService(s, n) {
		return "it is out of service"
	}
	if data := nodedata.OnNode(s, n).OfKinds(nodedata.LocalVolume, nodedata.HostPathVolume, nodedata.RetainedVolume, nodedata.OSD); len(data) > 0 {
		return "it holds the " + phrase.ShortList(nodedata.Names(data))
	}
	if purpose := machineset.WhySpecialPurpose(n); purpose != "" {
		return purpose
	}
	if taints := lists.Filter(n.Spec.Taints, cluster.IsBlockingTaint); len(taints) > 0 {
		return "it is reserved by the taint " + phrase.Taints(taints)
	}
	for _, w := range components {
		requests := resourcehelpers.PodRequests(&corev1.Pod{Spec: w.Template.Spec}, resourcehelpers.PodResourcesOptions{})
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			if allocatable, known := n.Status.Allocatable[name]; known && allocatable.Cmp(requests[name]) < 0 {
				return fmt.Sprintf("it has too little %s for a pod of %s", name, w.Ref().Name)
			}
		}
	}
	return ""
}

// describe gives the worker's size, zone and pods to evict. It also says if the zone is one of the componentVolumeZones.
func (w *worker) describe(componentVolumeZones []string) string {
	const gib = 1 << 30
	text := fmt.Sprintf("%s, %.0f GiB", phrase.Count(int(w.cpus), "CPU"), float64(w.memory)/gib)
	if w.zone != "" {
		text += ", in " + w.zone
	}
	if slices.Contains(componentVolumeZones, w.zone) {
		text += " with a component's volume"
	}
	switch {
	case w.podsIncomplete && w.applicationPods == 0:
		text += ", applications not seen"
	case w.podsIncomplete:
		text += ", at least " + phrase.Count(w.applicationPods, "application pod") + " to evict"
	default:
		text += ", " + phrase.Count(w.applicationPods, "application pod") + " to evict"
	}
	if w.podsWithData > 0 {
		text += fmt.Sprintf(" (%d with local data or no controller)", w.podsWithData)
	}
	return text
}
