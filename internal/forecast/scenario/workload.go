package scenario

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/infranodes/oc-infra/internal/cluster"
)

const (
	oldRevision = "old"
	driver      = "disk.example.com"
	claimName   = "data"
)

// eviction returns an application that has no placement for infra nodes, and whose pods are all to be evicted.
func (g *generator) eviction() Change {
	const app = "tenant"
	d := g.deployment(app, g.between(1, 3))
	g.add(cluster.Deployments, d)
	w, _ := cluster.AsWorkload(d)
	return Change{Workload: w, Running: g.addInitialPods(w, w.Replicas)}
}

// rollout returns a workload that gets a new template. All, some or none of its pods are running.
func (g *generator) rollout(app string) Change {
	replicas := oneOf(g, 1, 2, 2, 2, 3, 4)
	running := min(oneOf(g, 0, replicas-1, replicas, replicas), len(g.nodes))
	var o cluster.Object
	if g.chance(65) {
		o = g.deployment(app, replicas)
		g.add(cluster.Deployments, o)
	} else {
		o = g.statefulSet(app, replicas, running)
		g.add(cluster.StatefulSets, o)
	}
	before, _ := cluster.AsWorkload(o)
	after := before.Copy()
	after.Template.Labels["moved"] = "true"
	g.addNodePlacement(&after.Template.Spec)
	return Change{Workload: after, Running: g.addInitialPods(before, running)}
}

func (g *generator) deployment(app string, replicas int) *appsv1.Deployment {
	d := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: app},
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(replicas)), Selector: appSelector(app), Template: g.template(app)},
	}
	if g.chance(10) {
		d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
		return d
	}
	type limits struct{ maxSurge, maxUnavailable string }
	chosen := oneOf(g, limits{"25%", "25%"}, limits{"25%", "50%"}, limits{"0", "25%"}, limits{"1", "1"})
	surge, unavailable := intstr.Parse(chosen.maxSurge), intstr.Parse(chosen.maxUnavailable)
	d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: &surge, MaxUnavailable: &unavailable}
	return d
}

func (g *generator) statefulSet(app string, replicas, running int) *appsv1.StatefulSet {
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: app}, Spec: appsv1.StatefulSetSpec{
		Replicas: new(int32(replicas)), Selector: appSelector(app), Template: g.template(app),
		PodManagementPolicy: oneOf(g, appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement),
	}}
	if g.chance(25) {
		return set
	}
	class := StorageClass(g.Name + "-" + app)
	if g.chance(30) {
		class.AllowedTopologies = []corev1.TopologySelectorTerm{{MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{
			{Key: corev1.LabelTopologyZone, Values: []string{oneOf(g, g.zones...)}},
		}}}
	}
	g.add(cluster.StorageClasses, class)
	template := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: claimName}, Spec: ClaimSpec(class.Name)}
	set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{template}
	for i := range replicas {
		claim := template.DeepCopy()
		claim.Namespace = g.Name
		claim.Name = fmt.Sprintf("%s-%s-%d", claimName, app, i)
		if i < running {
			g.addVolume(claim, g.zones[i%len(g.zones)])
		}
		g.add(cluster.PersistentVolumeClaims, claim)
	}
	return set
}

// StorageClass returns a class whose volumes are provisioned once the scheduler has picked a node.
func StorageClass(name string) *storagev1.StorageClass {
	return &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Provisioner: driver,
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}
}

// ClaimSpec requests a volume of a StorageClass.
func ClaimSpec(class string) corev1.PersistentVolumeClaimSpec {
	return corev1.PersistentVolumeClaimSpec{
		StorageClassName: &class, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}
}

// addVolume gives a claim a zonal volume, a local volume, or an in-tree volume that has only the beta zone label.
func (g *generator) addVolume(claim *corev1.PersistentVolumeClaim, zone string) {
	pv := Bind(claim, corev1.LabelTopologyZone, zone)
	switch n := g.IntN(100); {
	case n < 12:
		host := oneOf(g, g.nodes...).Name
		g.usedNodes.Insert(host)
		pv = Bind(claim, corev1.LabelHostname, host)
	case n < 24:
		pv.Spec.NodeAffinity = nil
		pv.Labels = map[string]string{corev1.LabelFailureDomainBetaZone: zone}
	}
	g.add(cluster.PersistentVolumes, pv)
}

// Bind marks a claim as bound, and returns its volume, which only nodes with the given label can reach.
func Bind(claim *corev1.PersistentVolumeClaim, key, value string) *corev1.PersistentVolume {
	name := claim.Namespace + "-" + claim.Name
	claim.Spec.VolumeName = name
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volumehelpers.AnnBindCompleted, "yes")
	return &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{
		Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, StorageClassName: *claim.Spec.StorageClassName,
		ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name},
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: name}},
		NodeAffinity: &corev1.VolumeNodeAffinity{
			Required: nodeSelector(corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}),
		},
	}}
}

// addInitialPods runs a workload's pods, each on a different node. Their constraints need not hold on those nodes,
// because only the scheduler enforces constraints.
func (g *generator) addInitialPods(w cluster.Workload, replicas int) []*corev1.Pod {
	var pods []*corev1.Pod
	for i, n := range g.Perm(len(g.nodes))[:replicas] {
		p := Pod(w, oldRevision, i)
		p.Spec.NodeName = g.nodes[n].Name
		defaultRequests(p)
		g.addRunning(p)
		pods = append(pods, p)
	}
	return pods
}

// defaultRequests defaults missing requests to the limits, as the API server has done for any running pod.
func defaultRequests(p *corev1.Pod) {
	for _, containers := range [][]corev1.Container{p.Spec.InitContainers, p.Spec.Containers} {
		for i := range containers {
			if r := &containers[i].Resources; r.Requests == nil {
				r.Requests = r.Limits
			}
		}
	}
}

// Pod returns the ith pod of a workload's revision, as its controller would submit it.
func Pod(w cluster.Workload, revision string, i int) *corev1.Pod {
	t := w.Template.DeepCopy()
	name := w.Object.GetName()
	p := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: w.Object.GetNamespace(), Labels: t.Labels}, Spec: t.Spec}
	owner := metav1.OwnerReference{APIVersion: "apps/v1", Kind: cluster.StatefulSets.Kind, Name: name, UID: "none",
		Controller: new(true)}
	set, stateful := w.Object.(*appsv1.StatefulSet)
	if !stateful {
		owner.Kind = "ReplicaSet"
		owner.Name = name + "-" + revision
		p.Labels = labels.Merge(p.Labels, labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: revision})
	}
	p.Name = fmt.Sprintf("%s-%d", owner.Name, i)
	p.OwnerReferences = []metav1.OwnerReference{owner}
	if stateful && len(set.Spec.VolumeClaimTemplates) > 0 {
		p.Spec.Volumes = []corev1.Volume{{Name: claimName, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claimName + "-" + p.Name},
		}}}
	}
	return p
}
