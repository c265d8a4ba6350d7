package machineset

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name string, set *machinev1.MachineSet) {
	t.Helper()
	manifest, err := Manifest(set)
	must(t, err)
	if err := checkCRD(t, manifest); err != nil {
		t.Errorf("the CRD refuses the clone: %v", err)
	}
	var got strings.Builder
	encoder := yaml.NewEncoder(&got)
	encoder.SetIndent(2)
	must(t, encoder.Encode(manifest))
	path := filepath.Join("testdata", name+".golden")
	if *update {
		must(t, os.WriteFile(path, []byte(got.String()), 0o644))
	}
	want, err := os.ReadFile(path)
	must(t, err)
	if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", path, diff)
	}
}

func TestPlatforms(t *testing.T) {
	for _, c := range []struct{ platform, zone, was, size string }{
		{"aws", "eu-west-1a", "m6i.xlarge", "{instanceType: r6i.2xlarge, disk: 200Gi}"},
		{"azure", "eastus-1", "Standard_D4s_v5", "{instanceType: Standard_E8s_v5, disk: 256Gi}"},
		{"azurestack", "", "Standard_DS4_v2", "{instanceType: Standard_DS5_v2, disk: 256Gi}"},
		{"gcp", "europe-west4-a", "n2-standard-4", "{instanceType: n2-highmem-8, disk: 1Ti}"},
		{"vsphere", "", "4 CPUs, 16Gi", "{cpus: 6, memory: 48Gi, disk: 200Gi}"},
		{"openstack", "az1", "m1.xlarge", "{instanceType: m1.huge, disk: 200Gi}"},
		{"nutanix", "hall-1", "4 CPUs, 16Gi", "{cpus: 8, memory: 32Gi, disk: 200Gi}"},
		{"ibmcloud", "eu-de-1", "bx2-4x16", "{instanceType: mx2-8x64, disk: 200Gi}"},
		{"powervs", "", "1 CPU, 32Gi", "{cpus: 2, memory: 64Gi}"},
		{"ovirt", "", "4 CPUs, 16Gi", "{cpus: 6, memory: 32Gi, disk: 200Gi}"},
		{"baremetal", "", "", "{}"},
	} {
		t.Run(c.platform, func(t *testing.T) {
			source := workerMachineSet(t, c.platform, "")
			if got := Zone(snapshotWith(source), source); got != c.zone {
				t.Errorf("Zone = %q, want %q", got, c.zone)
			}
			if got := DescribeSize(SizeOf(source)); got != c.was {
				t.Errorf("size = %q, want %q", got, c.was)
			}
			if diff := cmp.Diff(specOf(t, source), specOf(t, mustClone(t, source, "{}"))); diff != "" {
				t.Errorf("a clone of the same size has another providerSpec:\n%s", diff)
			}
			set := mustClone(t, source, c.size)
			if diff := cmp.Diff(parseSize(t, c.size), SizeOf(set)); diff != "" {
				t.Errorf("the size does not read back:\n%s", diff)
			}
			golden(t, c.platform, set)
		})
	}
}

func TestCloneDropsFieldsSpecificToTheSource(t *testing.T) {
	source := workerMachineSet(t, "aws", "{spotMarketOptions: {}, placementGroupName: close}")
	source.UID, source.ResourceVersion, source.Finalizers = "1", "2", []string{"example.com/hold"}
	source.OwnerReferences = []metav1.OwnerReference{{Kind: "MachineDeployment", Name: "owner"}}
	source.Status.Replicas, source.Spec.DeletePolicy = 3, "Oldest"
	source.Spec.AuthoritativeAPI, source.Spec.Template.Spec.AuthoritativeAPI = "MachineAPI", "MachineAPI"
	for _, labels := range []map[string]string{source.Labels, source.Spec.Selector.MatchLabels, source.Spec.Template.Labels} {
		labels[roleLabel], labels["hive.openshift.io/machine-pool"], labels["team"] = "worker", "worker", "blue"
	}
	source.Labels["app.kubernetes.io/instance"], source.Labels[v1alpha1.CreatedLabel] = "nodes", "true"
	source.Labels["machineconfiguration.openshift.io/osstream"] = "rhel-10"
	source.Annotations = map[string]string{
		LabelsAnnotation: "team=blue, kubernetes.io/arch=amd64", machinePrefix + "vCPU": "4", v1alpha1.UndoAnnotation: "{}",
		machinePrefix + "cluster-api-autoscaler-node-group-max-size": "9", "metal3.io/autoscale-to-hosts": "",
	}
	machine := &source.Spec.Template.Spec
	machine.Labels = map[string]string{cluster.WorkerRole: "", cluster.RolePrefix + "app": "", cluster.StorageLabel: "", v1alpha1.PoolLabel: "old", "cost": "42"}
	machine.Taints = []corev1.Taint{{Key: "dedicated", Value: "app", Effect: "NoExecute"}, {Key: cluster.InfraRole, Effect: "NoSchedule"}}
	machine.LifecycleHooks.PreDrain = []machinev1.LifecycleHook{{Name: "backup", Owner: "agent"}}
	before := source.DeepCopy()

	set, warnings, err := Clone(source, options(parseSize(t, "disk: 100Gi")))
	must(t, err)
	golden(t, "aws-customized", set)
	if diff := cmp.Diff([]string{
		"the source uses spot instances, but the clone uses on-demand instances",
		"the clone has the same placementGroupName as the source; check that both can use it",
		"the clone's disk is smaller than the source's 120Gi; check that the image fits in 100Gi",
		"the clone drops the source's node label cluster.ocs.openshift.io/openshift-storage",
		"the clone drops the source's node label node-role.kubernetes.io/app",
		`the clone drops the source's taint "dedicated=app:NoExecute"`,
		`the clone keeps the source's lifecycle hook "backup", so deleting a Machine waits for "agent"`,
	}, warnings); diff != "" {
		t.Errorf("warnings (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(before, source); diff != "" {
		t.Errorf("the source changed:\n%s", diff)
	}
}

func TestSpot(t *testing.T) {
	for _, c := range []struct {
		platform, change string
		spot             bool
	}{
		{"aws", "spotMarketOptions: {}", true},
		{"aws", "marketType: Spot", true},
		{"aws", "{marketType: OnDemand, spotMarketOptions: null}", false},
		{"azure", "spotVMOptions: {maxPrice: '1'}", true},
		{"gcp", "preemptible: true", true},
		{"gcp", "provisioningModel: Spot", true},
		{"gcp", "", false},
	} {
		source := workerMachineSet(t, c.platform, c.change)
		if got, clone := IsSpot(source), IsSpot(mustClone(t, source, "{}")); got != c.spot || clone {
			t.Errorf("%s %s: the source is spot: %t, want %t; the clone is: %t", c.platform, c.change, got, c.spot, clone)
		}
	}
}

func TestSharedAddressesWarn(t *testing.T) {
	for platform, change := range map[string]string{
		"vsphere":   "network: {devices: [{networkName: a}, {ipAddrs: [192.0.2.5/24]}]}",
		"openstack": "ports: [{fixedIPs: [{ipAddress: 192.0.2.5}]}]",
	} {
		_, warnings, err := Clone(workerMachineSet(t, platform, change), options(v1alpha1.Size{}))
		if err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], "ipAddr") {
			t.Errorf("%s: warnings = %q, %v", platform, warnings, err)
		}
	}
}

func TestSizeRefused(t *testing.T) {
	for _, c := range []struct{ platform, change, size, want string }{
		{"vsphere", "", "instanceType: big", "use cpus and memory instead"},
		{"aws", "", "cpus: 8", "use instanceType instead"},
		{"openstack", "", "memory: 32Gi", "use instanceType instead"},
		{"baremetal", "", "disk: 200Gi", "the host decides the size"},
		{"powervs", "", "disk: 200Gi", "omit disk"},
		{"openstack", "rootVolume: null", "disk: 200Gi", "use instanceType instead"},
		{"vsphere", "cloneMode: linkedClone", "disk: 200Gi", "linked clone"},
		{"aws", "", "instanceType: m7g.xlarge", "is arm64, but the MachineSet's image is amd64"},
		{"gcp", "machineType: t2a-standard-4", "instanceType: n2-standard-8", "is amd64, but the MachineSet's image is arm64"},
		{"azure", "", "instanceType: Standard_NC4as_T4_v3", "has a GPU"},
		{"gcp", "", "disk: 10Gi", "between 16Gi and 65536Gi"},
		{"azure", "", "disk: 32Ti", "between 1Gi and 32767Gi"},
		{"aws", "", "disk: 200G", "whole number of Gi"},
		{"powervs", "", "memory: 1536Mi", "whole number of Gi"},
		{"ovirt", "instance_type_id: large", "cpus: 8", "set both cpus and memory"},
		{"ovirt", "", "{instanceType: large, cpus: 8}", "one or the other"},
	} {
		_, _, err := Clone(workerMachineSet(t, c.platform, c.change), options(parseSize(t, c.size)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: error = %v, want one with %q", c.platform, c.size, err, c.want)
		}
	}
}

func TestSizeOverridesTheSourceSize(t *testing.T) {
	for _, c := range []struct{ platform, change, size, want string }{
		{"ovirt", "instance_type_id: large", "{cpus: 8, memory: 32Gi}", "{cpus: 8, memory: 32Gi, disk: 120Gi}"},
		{"ovirt", "", "instanceType: large", "{instanceType: large, disk: 120Gi}"},
		{"nutanix", "", "cpus: 5", "{cpus: 5, memory: 16Gi, disk: 120Gi}"},
		{"aws", "blockDevices: null", "disk: 200Gi", "{instanceType: m6i.xlarge, disk: 200Gi}"},
	} {
		if diff := cmp.Diff(parseSize(t, c.want), SizeOf(mustClone(t, workerMachineSet(t, c.platform, c.change), c.size))); diff != "" {
			t.Errorf("%s with %s (-want +got):\n%s", c.platform, c.size, diff)
		}
	}
}

func named(id, name string) *machinev1.MachineSet {
	return &machinev1.MachineSet{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{clusterLabel: id}}}
}

func TestCloneName(t *testing.T) {
	for _, c := range []struct{ id, source, want string }{
		{testID, testID + "-worker-eu-west-1a", testID + "-infra-eu-west-1a"},
		{testID, testID + "-w-b", testID + "-infra-b"},
		{testID, testID + "-worker", testID + "-infra"},
		{"my-worker-ab12c", "my-worker-ab12c-worker-0", "my-worker-ab12c-infra-0"},
		{testID, testID + "-large-a", testID + "-infra-large-a-1d26b4"},
		{testID, "apps", testID + "-infra-apps-37ca86"},
	} {
		if got := CloneName(named(c.id, c.source), "infra"); got != c.want {
			t.Errorf("Name(%s) = %s, want %s", c.source, got, c.want)
		}
	}
}

func TestNamesAreValidAndDistinct(t *testing.T) {
	must(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		id := rapid.StringMatching(`[a-z]{1,21}-[a-z]{5}`).Draw(t, "id")
		pool := rapid.StringMatching(`[a-z]([a-z-]{0,40}[a-z])?`).Draw(t, "pool")
		source := rapid.StringMatching(`(` + id + `-)?(worker-)?(a{25}[.-])?[ab]`)
		sources := map[string]string{}
		for _, from := range rapid.SliceOfNDistinct(source, 2, 8, rapid.ID).Draw(t, "sources") {
			name := CloneName(named(id, from), pool)
			if len(name) > 57 || len(validation.IsDNS1123Subdomain(name)) > 0 || sources[name] != "" {
				t.Fatalf("%s gives %s, which is invalid or taken by %q", from, name, sources[name])
			}
			sources[name] = from
		}
	})
}

func TestNoBlockDeviceIsAddedUnlessTheDiskIsSet(t *testing.T) {
	source := workerMachineSet(t, "aws", "blockDevices: null")
	if devices := specOf(t, mustClone(t, source, "instanceType: m6i.2xlarge"))["blockDevices"]; devices != nil {
		t.Errorf("the clone has the block devices %v", devices)
	}
	changed, _, err := Resize(source, parseSize(t, "instanceType: m6i.2xlarge"))
	must(t, err)
	if len(changed) != 1 {
		t.Errorf("the resize changes %v, want only instanceType", changed)
	}
}
