package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/lab"
)

var zoneCWorkers = []string{"ip-10-0-71-21.ec2.internal", "ip-10-0-72-22.ec2.internal"}

// monitoringWithVolumes is like fewerWorkloads, but keeps Alertmanager and one workload without a volume. It drops the
// application whose volume needs a worker in zone c.
func monitoringWithVolumes(o *unstructured.Unstructured) bool {
	return (fewerWorkloads(o) || o.GetName() == "alertmanager-main" || o.GetName() == "thanos-querier") && o.GetName() != "payments"
}

// withLocalVolumes also turns the volumes of Prometheus and Alertmanager into disks of the nodes that they run on.
func withLocalVolumes(o *unstructured.Unstructured) bool {
	claim, _, _ := unstructured.NestedString(o.Object, "spec", "claimRef", "name")
	node := map[string]string{
		"prometheus-k8s-db-prometheus-k8s-0": "ip-10-0-11-21.ec2.internal", "alertmanager-main-db-alertmanager-main-0": "ip-10-0-12-22.ec2.internal",
		"prometheus-k8s-db-prometheus-k8s-1": "ip-10-0-41-21.ec2.internal", "alertmanager-main-db-alertmanager-main-1": "ip-10-0-42-22.ec2.internal",
	}[claim]
	if o.GetKind() == "StorageClass" {
		o.Object["provisioner"] = "kubernetes.io/no-provisioner"
	} else if spec, ok := o.Object["spec"].(map[string]any); ok && node != "" {
		local, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&localVolume("", node).Spec) // The type always converts.
		spec["local"], spec["nodeAffinity"] = local["local"], local["nodeAffinity"]
		delete(spec, "csi")
		o.SetAnnotations(nil)
	}
	return monitoringWithVolumes(o)
}

func localVolume(name, node string) *corev1.PersistentVolume {
	onNode := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}
	return &corev1.PersistentVolume{ObjectMeta: named("", name), Spec: corev1.PersistentVolumeSpec{
		StorageClassName:       "gp3-csi",
		AccessModes:            []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Capacity:               corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("40Gi")},
		PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/mnt/disk"}},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{onNode}}},
		}},
	}}
}

// TestMonitoringVolumes moves monitoring to a pool in zone c, while its volumes are in zones a and b.
func TestMonitoringVolumes(t *testing.T) {
	t.Parallel()
	t.Run("zonal", func(t *testing.T) {
		s := start(t, lab.Options{Edit: monitoringWithVolumes, From: []string{sample}})
		v := volumesTest{pool: "{machines: {zones: [us-east-1c], replicas: 2}}", claims: s.claims(t)}
		s.runSteps(t, testStep{"Block", v.block}, testStep{"Stay", v.stay},
			testStep{"Recreate needs its own role", v.recreateNeedsItsRole}, testStep{"Recreate", v.recreate})
	})
	t.Run("local", func(t *testing.T) {
		s := start(t, lab.Options{Edit: withLocalVolumes, From: []string{sample}, NoMachineAPI: true})
		v := volumesTest{pool: "{nodes: {names: [" + strings.Join(zoneCWorkers, ", ") + "]}}", claims: s.claims(t)}
		s.runSteps(t, testStep{"Block", v.block}, testStep{"Stay", v.stay},
			testStep{"Recreate needs free disks", v.recreateNeedsDisks}, testStep{"Recreate, killed after every write", v.recreateKilled})
	})
}

type volumesTest struct {
	pool string
	// claims are those before any run.
	claims map[string]types.UID
}

func (s *testCluster) claims(t *testing.T) map[string]types.UID {
	var list corev1.PersistentVolumeClaimList
	must(t, s.Client.List(t.Context(), &list, client.InNamespace(monitoringNamespace)))
	uids := map[string]types.UID{}
	for _, claim := range list.Items {
		uids[claim.Name] = claim.UID
	}
	if len(uids) != 4 {
		t.Fatalf("got the claims %v, want four", uids)
	}
	return uids
}

func (v volumesTest) apply(t *testing.T, volumes string, more ...string) []string {
	components := "{registry: {manage: false}, router: {manage: false}, monitoring: {volumes: " + volumes + "}}"
	return withLongGrace("apply", append(more, "-f", layoutFile(t, "{pools: ["+v.pool+"], components: "+components+"}"))...)
}

const acceptRecreation = "--accept=monitoring-volume-recreated"

func (v volumesTest) block(t *testing.T, s *testCluster) {
	s.wantNoWrite(t, func() {
		s.run(t, v.apply(t, "Block")...).exits(t, 1, "placement-unschedulable", "prometheus-k8s", "components.monitoring.volumes")
	})
}

func (v volumesTest) stay(t *testing.T, s *testCluster) {
	pods := func() (uids []types.UID) {
		for _, pod := range append(s.pods(t, monitoringNamespace, "prometheus-k8s-"), s.pods(t, monitoringNamespace, "alertmanager-")...) {
			uids = append(uids, pod.UID)
		}
		return uids
	}
	before := pods()
	s.run(t, v.apply(t, "Stay")...).exits(t, 0, "stays where it is")
	s.wantOn(t, true, names(s.infraNodes(t)), monitoringNamespace, "thanos-querier-")
	if len(before) != 4 || !slices.Equal(before, pods()) || !maps.Equal(v.claims, s.claims(t)) {
		t.Error("a pod or a claim of Prometheus or Alertmanager was replaced")
	}
	s.wantNoWrite(t, func() { s.apply(t) })
	auditIsClean(t, s)
}

func (v volumesTest) recreateNeedsItsRole(t *testing.T, s *testCluster) {
	s.wantNoWrite(t, func() { s.run(t, v.apply(t, "Recreate")...).exits(t, 1, slices.Collect(maps.Keys(v.claims))...) })
	person := s.grant(t, "person", shipped[rbacv1.ClusterRole](t, "rbac/role.yaml", "ClusterRole"))
	before := s.state(t)
	launch(t, person, v.apply(t, "Recreate", acceptRecreation)...).exits(t, 1, "oc-infra-recreate-volumes")
	s.wantState(t, before)
}

// recreate runs with the roles that the project ships, and nothing else.
func (v volumesTest) recreate(t *testing.T, s *testCluster) {
	role := shipped[rbacv1.Role](t, "recreate-volumes/role.yaml", "Role")
	must(t, s.Client.Create(t.Context(), role))
	must(t, s.Client.Create(t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: named(role.Namespace, role.Name),
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role.Name},
		Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: "person"}},
	}))
	person := s.grant(t, "person", shipped[rbacv1.ClusterRole](t, "rbac/role.yaml", "ClusterRole"))
	v.wantRecreated(t, s, func() { launch(t, person, v.apply(t, "Recreate", acceptRecreation)...).exits(t, 0) })
}

func (v volumesTest) recreateNeedsDisks(t *testing.T, s *testCluster) {
	for i := range 4 {
		must(t, s.Settle(t.Context()))
		says := []string{"none free", "placement-unschedulable", "compete", "compete"}[i]
		s.wantNoWrite(t, func() { s.run(t, v.apply(t, "Recreate", acceptRecreation)...).exits(t, 1, says) })
		must(t, s.Client.Create(t.Context(), localVolume(fmt.Sprint("disk-", i), zoneCWorkers[i%2])))
	}
	must(t, s.Settle(t.Context()))
}

func (v volumesTest) recreateKilled(t *testing.T, s *testCluster) {
	s.mayDeleteClaims = true
	v.wantRecreated(t, s, func() { s.killRepeatedly(t, v.apply(t, "Recreate", acceptRecreation)) })
}

func (v volumesTest) wantRecreated(t *testing.T, s *testCluster, run func()) {
	s.watchReady(t, monitoringNamespace, "prometheus-k8s-")
	s.watchReady(t, monitoringNamespace, "alertmanager-main-")
	run()
	s.wantOn(t, true, names(s.infraNodes(t)), monitoringNamespace, "")
	for name, uid := range s.claims(t) {
		if uid == v.claims[name] {
			t.Errorf("claim %s is the old one", name)
		}
	}
	s.wantNoWrite(t, func() { s.apply(t) })
}
