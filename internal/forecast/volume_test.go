package forecast_test

import (
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/forecast"
)

const driver = "disk.example.com"

// database is a StatefulSet whose claims are of the class "disk".
func database(replicas int32, options ...podOption) *appsv1.StatefulSet {
	set := statefulSet(replicas, options...)
	set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
	set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{
		ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: new("disk")},
	}}
	return set
}

func volumeAt(name, key, value string) *corev1.PersistentVolume {
	return withName(cluster.PersistentVolumes, name, &corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{
		StorageClassName: "disk", NodeAffinity: &corev1.VolumeNodeAffinity{Required: requiring(key, value)},
	}})
}

// volumes gives each of the database's pods, in turn, a claim and then a volume with one of the values.
func volumes(key string, values ...string) objects {
	var all objects
	for i, value := range values {
		pv := volumeAt(fmt.Sprintf("pv-%d", i), key, value)
		claim := &corev1.PersistentVolumeClaim{Spec: corev1.PersistentVolumeClaimSpec{VolumeName: pv.Name}}
		all = append(all, withName(cluster.PersistentVolumeClaims, fmt.Sprintf("data-db-%d", i), claim), pv)
	}
	return all
}

func class(mode storagev1.VolumeBindingMode, zones ...string) *storagev1.StorageClass {
	c := withName(cluster.StorageClasses, "disk", &storagev1.StorageClass{Provisioner: driver, VolumeBindingMode: &mode})
	if len(zones) > 0 {
		c.AllowedTopologies = []corev1.TopologySelectorTerm{{MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: zone, Values: zones}}}}
	}
	return c
}

func csiNode(name string, drivers ...storagev1.CSINodeDriver) *storagev1.CSINode {
	return withName(cluster.CSINodes, name, &storagev1.CSINode{Spec: storagev1.CSINodeSpec{Drivers: drivers}})
}

func TestVolumes(t *testing.T) {
	with := func(more ...cluster.Object) objects {
		return slices.Concat(objects{node("a1", infra), node("b1", infra), node("c1")}, more)
	}
	const waitForConsumer = storagev1.VolumeBindingWaitForFirstConsumer
	mounting := func(s *corev1.PodSpec) {
		s.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "images"}}}}
	}
	unbound := func(name string) cluster.Object {
		return withName(cluster.PersistentVolumeClaims, name, &database(1).Spec.VolumeClaimTemplates[0])
	}
	regional := withName(cluster.PersistentVolumes, "pv-0", &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Labels: parseLabels(zone + "=b__c")}})
	block, terminating := volumeAt("spare", hostname, "b1"), volumeAt("spare", hostname, "b1")
	block.Spec.VolumeMode = new(corev1.PersistentVolumeBlock)
	terminating.DeletionTimestamp = new(metav1.Now())
	noFreeVolume := lines("db 0/1", `Volume: db-0 needs a volume of StorageClass "disk", but nothing provisions one and the selected nodes have none free => create a matching PersistentVolume on a selected node, or use a StorageClass with a provisioner`)
	runRolls(t, []rollCase{
		{name: "pods follow their volumes", have: with(volumes(zone, "b", "b")...), roll: database(2, onInfra), want: lines("db 2/2 b1 b1")},
		{name: "an in-tree volume names the old zone label", have: with(volumes(corev1.LabelFailureDomainBetaZone, "b")...), roll: database(1, onInfra), want: lines("db 1/1 b1")},
		{name: "a regional volume has only a label", have: with(volumes(zone, "a")[0], regional), roll: database(1, onInfra), want: lines("db 1/1 b1")},
		{
			name: "no node in the volume's zone", have: with(volumes(zone, "a", "c")...), roll: database(2, onInfra),
			want: lines("db 1/2 a1", "Volume: db-1 has its volume in zone c, which has none of the selected nodes => add a node in c"),
		},
		{
			name: "two volumes in a zone with one node", have: with(volumes(zone, "b", "b")...), roll: database(2, onInfra, antiAffinityTo("db", hostname)),
			want: lines("db 1/2 b1", "AntiAffinity: the 2 pods may not share a node, which rules out b1; a volume ties db-1 to zone b => add a node that can reach the volume"),
		},
		{
			name: "a local volume", have: with(volumes(hostname, "c1")...), roll: database(1, onInfra),
			want: lines("db 0/1", "Volume: db-0 has its volume on node c1, which is not among the selected nodes => let the workload run on c1, or delete the claim and lose its data"),
		},
		{
			name: "a missing claim", have: with(), roll: deployment("web", 1, mounting),
			want: lines("web 0/1", "Volume: the workload needs PersistentVolumeClaim images, which does not exist => create the claim"),
		},
		{
			name: "replicas share an unbound claim", have: with(class(waitForConsumer), unbound("images")), roll: deployment("web", 2, mounting),
			want: lines("web 2/2 c1 c1, uncertain", "the pods share the unbound PersistentVolumeClaim images, so the first pod decides where the others can run"),
		},
		{name: "StatefulSet pods do not share their unbound claims", have: with(class(waitForConsumer), unbound("data-db-0"), unbound("data-db-1")), roll: database(2), want: lines("db 2/2 c1 c1")},
		{
			name: "an unseen claim", have: with(), unseen: []cluster.Kind{cluster.PersistentVolumeClaims}, roll: deployment("web", 1, mounting),
			want: lines("web 1/1 c1", "PersistentVolumeClaim images was not checked: listing persistentvolumeclaims is forbidden"),
		},
		{
			name: "an unseen volume", have: with(volumes(zone, "a")[0]), unseen: []cluster.Kind{cluster.PersistentVolumes}, roll: database(1),
			want: lines("db 1/1 c1", "PersistentVolume pv-0 was not checked: listing persistentvolumes is forbidden"),
		},
		{name: "a new volume within its class's zones", have: with(class(waitForConsumer, "b")), roll: database(1, onInfra), want: lines("db 1/1 b1")},
		{
			name: "a new volume outside its class's zones", have: with(class(waitForConsumer, "c")), roll: database(1, onInfra),
			want: lines("db 0/1", "Volume: db-0 needs a new volume, and the allowedTopologies of StorageClass disk match none of the selected nodes => add a node within the allowedTopologies, or use another StorageClass"),
		},
		{
			name: "a class that binds immediately", have: with(class(storagev1.VolumeBindingImmediate)), roll: database(1, onInfra),
			want: lines("db 1/1 a1, uncertain", "StorageClass disk binds immediately, so a new volume may be in a zone without a selected node"),
		},
		{
			name: "the driver is not on its nodes", have: with(class(waitForConsumer), csiNode("a1"), csiNode("b1"), csiNode("c1", storagev1.CSINodeDriver{Name: driver})), roll: database(1, onInfra),
			want: lines("db 0/1", "Volume: db-0 needs a new volume from the CSI driver disk.example.com, which runs on none of the selected nodes => let the driver's DaemonSet run on those nodes"),
		},
		{name: "an unclaimed local volume", have: with(volumeAt("spare", hostname, "b1")), roll: database(1, onInfra), want: lines("db 1/1 b1")},
		{name: "no unclaimed volume", have: with(volumeAt("spare", hostname, "c1")), roll: database(1, onInfra), want: noFreeVolume},
		{name: "a block volume for a filesystem claim", have: with(block), roll: database(1, onInfra), want: noFreeVolume},
		{name: "an unclaimed volume that is being deleted", have: with(terminating), roll: database(1, onInfra), want: noFreeVolume},
	})
}

func TestReplicasStartAtTheFirstOrdinal(t *testing.T) {
	set := database(1)
	set.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: 1}
	// The claim of db-0 is left over from before the ordinals changed. The only replica is db-1, whose volume is in zone a.
	s := snapshot(volumes(zone, "c", "a"))
	replicas := forecast.ReplicasOn(s, workload(set), []*corev1.Node{node("a1")})
	if len(replicas) != 1 || replicas[0].Name != "db-1" || replicas[0].BlockedByVolumes {
		t.Errorf("got %+v, want db-1 with a usable node", replicas)
	}
}

func TestReplicasShareANodeUnlessTheyExcludeEachOther(t *testing.T) {
	s := snapshot(volumes(zone, "a", "a"))
	for app, want := range map[string]bool{"db": true, "cache": false} {
		set := database(2, antiAffinityTo(app, hostname))
		if got := forecast.IsBlockedByVolumes(s, workload(set), []*corev1.Node{node("a1"), node("b1")}); got != want {
			t.Errorf("with anti-affinity to %s, a replica is blocked by its volume: %t, want %t", app, got, want)
		}
	}
}
