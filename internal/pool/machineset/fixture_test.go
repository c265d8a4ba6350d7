package machineset

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
)

const testID = "demo-x7k2p"

var infraTaint = corev1.Taint{Key: cluster.InfraRole, Value: "reserved", Effect: corev1.TaintEffectNoSchedule}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// workerMachineSet returns a MachineSet with the providerSpec in testdata/PLATFORM.yaml, overridden by the YAML in change.
func workerMachineSet(t *testing.T, platform, change string) *machinev1.MachineSet {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", platform+".yaml"))
	must(t, err)
	var spec, changed map[string]any
	must(t, yaml.Unmarshal(text, &spec))
	must(t, yaml.Unmarshal([]byte(change), &changed))
	for key, value := range changed {
		spec[key] = value
	}
	raw, err := json.Marshal(spec)
	must(t, err)

	set := &machinev1.MachineSet{}
	set.SetGroupVersionKind(cluster.MachineSets.GroupVersionKind)
	set.Namespace, set.Name = cluster.MachineNamespace, testID+"-worker-a"
	set.Labels = map[string]string{clusterLabel: testID}
	set.Spec.Selector.MatchLabels = map[string]string{clusterLabel: testID, cluster.MachineSetLabel: set.Name}
	set.Spec.Template.Labels = map[string]string{clusterLabel: testID, cluster.MachineSetLabel: set.Name, roleLabel: "worker", typeLabel: "worker"}
	set.Spec.Template.Spec.ProviderSpec.Value = &runtime.RawExtension{Raw: raw}
	return set
}

func options(size v1alpha1.Size) Options {
	return Options{
		Name: testID + "-infra-a", Replicas: 1, Size: size,
		NodeLabels: map[string]string{cluster.InfraRole: ""}, Taints: []corev1.Taint{infraTaint},
	}
}

func parseSize(t *testing.T, text string) v1alpha1.Size {
	t.Helper()
	var size v1alpha1.Size
	must(t, yaml.UnmarshalStrict([]byte(text), &size))
	return size
}

func mustClone(t *testing.T, source *machinev1.MachineSet, size string) *machinev1.MachineSet {
	t.Helper()
	set, _, err := Clone(source, options(parseSize(t, size)))
	must(t, err)
	return set
}

func specOf(t *testing.T, set *machinev1.MachineSet) map[string]any {
	t.Helper()
	var spec map[string]any
	must(t, json.Unmarshal(set.Spec.Template.Spec.ProviderSpec.Value.Raw, &spec))
	return spec
}

// node returns a Ready worker with 4 CPUs, and labels given as KEY=VALUE.
func node(name string, labels ...string) *corev1.Node {
	n := &corev1.Node{}
	n.SetGroupVersionKind(cluster.Nodes.GroupVersionKind)
	n.Name = name
	n.Labels = map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: amd64, cluster.WorkerRole: ""}
	for _, label := range labels {
		key, value, _ := strings.Cut(label, "=")
		n.Labels[key] = value
	}
	n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	n.Status.Capacity = corev1.ResourceList{"cpu": resource.MustParse("4"), "memory": resource.MustParse("16Gi"), "ephemeral-storage": resource.MustParse("120Gi")}
	n.Status.Allocatable = corev1.ResourceList{"cpu": resource.MustParse("3400m"), "memory": resource.MustParse("14Gi"), "ephemeral-storage": resource.MustParse("108Gi")}
	return n
}

// snapshotWith returns a Snapshot that has the MachineSet, the nodes, and a Machine for each node.
func snapshotWith(set *machinev1.MachineSet, nodes ...*corev1.Node) *cluster.Snapshot {
	objects := []cluster.Object{set}
	for _, n := range nodes {
		m := &machinev1.Machine{Spec: set.Spec.Template.Spec, Status: machinev1.MachineStatus{NodeRef: &corev1.ObjectReference{Name: n.Name}}}
		m.SetGroupVersionKind(cluster.Machines.GroupVersionKind)
		m.Namespace, m.Name, m.Labels = set.Namespace, n.Name, map[string]string{cluster.MachineSetLabel: set.Name}
		n.Annotations = map[string]string{cluster.MachineAnnotation: m.Namespace + "/" + m.Name}
		objects = append(objects, m, n)
	}
	return cluster.New(cluster.Origin{}, objects...)
}
