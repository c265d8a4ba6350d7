package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/infranodes/oc-infra/lab"
)

// firstRelease is the commit of the first release, whose objects every later one must recognise.
const firstRelease = "7080e94"

const (
	infraSetA = "shop-7kq2m-infra-us-east-1a"
	infraSetB = "shop-7kq2m-infra-us-east-1b"
)

type planDocument struct {
	Steps []struct {
		Action string
		Object object
	}
	Removes []struct {
		Object object
		Reason string
	}
}

// TestUpgrade moves a cluster with the first release of oc-infra, and then manages it with the current code.
func TestUpgrade(t *testing.T) {
	if exec.Command("git", "cat-file", "-e", firstRelease+"^{commit}").Run() != nil {
		t.Skipf("the checkout's history lacks commit %s", firstRelease)
	}
	s := start(t, lab.Options{From: []string{sample}, Edit: fewerWorkloads})
	layout := layoutFile(t, "{pools: [{machines: {replicas: 3, healthCheck: true}, machineConfigPool: true}]}")
	prepare(t, s.Kubeconfig, buildFirstRelease(t), withLongGrace("apply", "-f", layout)...).start(t).exits(t, 0)
	s.wantMoved(t, 3)
	s.runSteps(t,
		testStep{"the plan is empty", plansNothing},
		testStep{"a copy of a MachineSet is left alone", leavesACopy},
		testStep{"a lost undo record is reported", reportsALostRecord},
		testStep{"a plan without flags says why it removes a machine", namesTheRecordedReplicas},
		testStep{"a revert that cannot see Machines is blocked", revertNeedsMachines},
		testStep{"revert restores everything", revertsToOriginal},
	)
}

func buildFirstRelease(t *testing.T) string {
	t.Helper()
	// The build cache is keyed by the source's path, so a fixed path avoids compiling and linking on each run.
	cache, err := os.UserCacheDir()
	must(t, err)
	source := filepath.Join(cache, "oc-infra-lab", "source-"+firstRelease)
	must(t, os.MkdirAll(source, 0o755))
	archive, binary := filepath.Join(t.TempDir(), "source.tar"), filepath.Join(source, "oc-infra")
	for _, command := range [][]string{
		{"git", "-C", root, "archive", "-o", archive, firstRelease},
		{"tar", "-xf", archive, "-C", source},
		{"go", "-C", source, "build", "-buildvcs=false", "-ldflags=-s", "-o", binary, "./cmd/oc-infra"},
	} {
		if output, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", strings.Join(command, " "), err, output)
		}
	}
	return binary
}

func plansNothing(t *testing.T, s *testCluster) {
	if p := decode[planDocument](t, s.run(t, "plan", "-o=json").exits(t, 0)); len(p.Steps)+len(p.Removes) > 0 {
		t.Errorf("got %+v, want no step", p)
	}
}

func (s *testCluster) machineSet(t *testing.T, name string) *machinev1.MachineSet {
	t.Helper()
	return get(t, s, &machinev1.MachineSet{ObjectMeta: named(machineNamespace, name)})
}

func leavesACopy(t *testing.T, s *testCluster) {
	// The name ends in the zone, like that of a MachineSet that oc-infra created.
	const name = "shop-7kq2m-infra-1a"
	copied := s.machineSet(t, infraSetA)
	copied.ObjectMeta = metav1.ObjectMeta{
		Namespace: machineNamespace, Name: name, Labels: copied.Labels, Annotations: copied.Annotations,
	}
	copied.Spec.Replicas = new(int32(0))
	for _, labels := range []map[string]string{copied.Spec.Selector.MatchLabels, copied.Spec.Template.Labels} {
		labels["machine.openshift.io/cluster-api-machineset"] = name
	}
	must(t, s.Client.Create(t.Context(), copied, client.FieldOwner("kubectl-create")))
	for _, args := range [][]string{{"plan"}, {"revert", "--all", "--dry-run"}} {
		for _, step := range decode[planDocument](t, s.run(t, append(args, "-o=json")...).exits(t, 0, "ownership-unproven")).Steps {
			if step.Object.Name == name {
				t.Errorf("%v would %s the copy", args, step.Action)
			}
		}
	}
	must(t, s.Client.Delete(t.Context(), copied))
}

func reportsALostRecord(t *testing.T, s *testCluster) {
	config := get(t, s, &corev1.ConfigMap{ObjectMeta: named(monitoringNamespace, "cluster-monitoring-config")})
	annotations := config.Annotations
	config.Annotations = nil
	must(t, s.Client.Update(t.Context(), config))
	says := []string{"leaves monitoring/platform pinned", "no undo record", "edit configmap/cluster-monitoring-config"}
	s.run(t, "revert", "--dry-run", "--only=monitoring/platform").exits(t, 0, says...)
	s.run(t, "revert", "--dry-run").exits(t, 0, says...)
	if s.run(t, "revert", "--dry-run", "--all").exits(t, 1, says...).printed("Uncordon") {
		t.Error("the advice is to uncordon nodes that are not cordoned")
	}
	config.Annotations = annotations
	must(t, s.Client.Update(t.Context(), config))
}

func namesTheRecordedReplicas(t *testing.T, s *testCluster) {
	s.patch(t, s.machineSet(t, infraSetB), `{"spec":{"replicas":2}}`)
	eventually(t, "the pool has four nodes", func() bool { return len(s.infraNodes(t)) == 4 })
	must(t, s.Settle(t.Context()))
	s.run(t, "plan").exits(t, 0, "It removes 1 machine: "+infraSetB,
		"the layout that an earlier run recorded gives pool infra 3 machines")
}

func revertNeedsMachines(t *testing.T, s *testCluster) {
	node := s.infraNodes(t)[0]
	volume := &corev1.PersistentVolume{ObjectMeta: named("", "disk0"), Spec: corev1.PersistentVolumeSpec{
		Capacity:               corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
		AccessModes:            []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		ClaimRef:               &corev1.ObjectReference{Namespace: "default", Name: "data"},
		PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/mnt/disk0"}},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{
				Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node.Labels[corev1.LabelHostname]},
			}},
		}}}},
	}}
	must(t, s.Client.Create(t.Context(), volume))
	s.run(t, "revert", "--all", "--dry-run").exits(t, 1, "volume disk0, so oc-infra does not remove its Machine")

	const user = "no-machines"
	role := shippedRole(t)
	for i := range role.Rules {
		role.Rules[i].Verbs = []string{rbacv1.VerbAll}
		role.Rules[i].Resources = slices.DeleteFunc(role.Rules[i].Resources, func(resource string) bool { return resource == "machines" })
	}
	kubeconfig := s.grant(t, user, role)
	launch(t, kubeconfig, withLongGrace("revert", "--all")...).exits(t, 1, "it is not known which nodes would be removed")
	launch(t, kubeconfig, withLongGrace("apply", "--replicas=5")...).exits(t, 1, "their Machines cannot be read")
	writes, err := s.Writes(t.Context(), user)
	if must(t, err); len(writes) > 0 {
		t.Errorf("got the writes %v, want none", writes)
	}
	must(t, s.Client.Delete(t.Context(), volume))
	eventually(t, "the volume is gone", func() bool {
		return s.Client.Get(t.Context(), client.ObjectKeyFromObject(volume), volume) != nil
	})
}
