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

// worker is what the choice depends on, for one node.
type worker struct {
	name, zone   string
	cpus, memory int64
	// applications counts the pods to evict, and podsWithData those of them that would lose data or not be recreated.
	applications, podsWithData int
	podsUnseen                 bool
	// unsuitable is a clause that says why the node cannot be proposed, or is "".
	unsuitable string
	// takesApplications is true if an evicted application could start on the node. Every suitable node does.
	takesApplications        bool
	zoneHasApplicationVolume bool
}

// survey describes the nodes that an Infra pool may have, in the order of their names.
func survey(s *cluster.Snapshot, r Request) []*worker {
	var workers []*worker
	applicationZones := sets.New[string]()
	for _, n := range s.NodesWhere(func(n *corev1.Node) bool {
		return (&pool.Pool{}).WhyIneligible(n) == "" && !slices.Contains(r.Taken, n.Name)
	}) {
		w := &worker{
			name: n.Name, zone: cluster.Zone(n), cpus: n.Status.Capacity.Cpu().Value(), memory: n.Status.Capacity.Memory().Value(),
			podsUnseen: s.WhyIncomplete(cluster.Pods, "") != "", unsuitable: whyUnsuitable(s, n, r.Components),
			takesApplications: health.InService(s, n) && !slices.ContainsFunc(n.Spec.Taints, cluster.IsBlockingTaint),
		}
		for _, pod := range s.PodsOn(n.Name) {
			if cluster.IsDaemon(pod) || cluster.Finished(pod) || !r.IsApplication(pod) {
				continue
			}
			if w.applications++; s.Owner(pod) == cluster.RefOf(pod) || len(nodedata.OfPod(s, pod.Namespace, &pod.Spec).Items) > 0 {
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
	if data := nodedata.OnNode(s, n).Of(nodedata.LocalVolume, nodedata.HostPathVolume, nodedata.RetainedVolume, nodedata.OSD); len(data) > 0 {
		return "it holds the " + phrase.ShortList(nodedata.Names(data))
	}
	if purpose := machineset.SpecialPurpose(n); purpose != "" {
		return purpose
	}
	if taints := lists.Filter(n.Spec.Taints, cluster.IsBlockingTaint); len(taints) > 0 {
		return "it is reserved by the taint " + phrase.Taints(taints)
	}
	for _, w := range components {
		requests := resourcehelpers.PodRequests(&corev1.Pod{Spec: w.Template.Spec}, resourcehelpers.PodResourcesOptions{})
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			if have, known := n.Status.Allocatable[name]; known && have.Cmp(requests[name]) < 0 {
				return fmt.Sprintf("it has too little %s for a pod of %s", name, w.Ref().Name)
			}
		}
	}
	return ""
}

func (w *worker) describe(forComponentVolume bool) string {
	text := fmt.Sprintf("%s, %.0f GiB", phrase.Count(int(w.cpus), "CPU"), float64(w.memory)/(1<<30))
	if w.zone != "" {
		text += ", in " + w.zone
	}
	if forComponentVolume {
		text += " with a component's volume"
	}
	switch {
	case w.podsUnseen && w.applications == 0:
		text += ", applications not seen"
	case w.podsUnseen:
		text += ", at least " + phrase.Count(w.applications, "application pod") + " to evict"
	default:
		text += ", " + phrase.Count(w.applications, "application pod") + " to evict"
	}
	if w.podsWithData > 0 {
		text += fmt.Sprintf(" (%d with local data or no controller)", w.podsWithData)
	}
	return text
}
