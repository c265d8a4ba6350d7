package simulated

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

const secrets = "userDataSecret: {name: data}, credentialsSecret: {name: cloud}"

// validSpecs has, by platform, a providerSpec that the validator admits without a warning.
var validSpecs = map[string]string{
	"GCP": `{apiVersion: machine.openshift.io/v1beta1, kind: GCPMachineProviderSpec, region: r, zone: r-a, machineType: n2d-standard-4,
		onHostMaintenance: Terminate, disks: [{boot: true, sizeGb: 128}], networkInterfaces: [{network: net, subnetwork: sub}],
		serviceAccounts: [{email: a@example.com, scopes: [all]}], ` + secrets + `}`,
	"Azure": `{apiVersion: machine.openshift.io/v1beta1, kind: AzureMachineProviderSpec, vmSize: Standard_D4s_v5, image: {resourceID: rhcos},
		osDisk: {diskSizeGB: 128}, userDataSecret: {name: data}, credentialsSecret: {name: cloud, namespace: openshift-machine-api}}`,
	"VSphere": `{apiVersion: machine.openshift.io/v1beta1, kind: VSphereMachineProviderSpec, template: rhcos, numCPUs: 4, memoryMiB: 16384,
		diskGiB: 120, workspace: {server: vcenter.example.com, datacenter: dc}, network: {devices: [{networkName: vms}]}, ` + secrets + `}`,
	"Nutanix": `{apiVersion: machine.openshift.io/v1, kind: NutanixMachineProviderConfig, cluster: {type: name, name: pe},
		image: {type: name, name: rhcos}, subnets: [{type: name, name: vms}], vcpuSockets: 4, vcpusPerSocket: 1, memorySize: 16Gi,
		systemDiskSize: 120Gi, ` + secrets + `}`,
	"PowerVS": `{apiVersion: machine.openshift.io/v1, kind: PowerVSMachineProviderConfig, keyPairName: key, systemType: s922,
		serviceInstance: {type: Name, name: a}, image: {type: Name, name: rhcos}, network: {type: Name, name: vms}, processors: 1,
		memoryGiB: 32, ` + secrets + `}`,
}

// TestSizesGetTheRealWebhooksVerdict tries a size on each side of every limit that the validating webhook has. The
// platforms run in parallel, as labs do, which checks that no platform gets the webhooks of another.
func TestSizesGetTheRealWebhooksVerdict(t *testing.T) {
	const admitted, warned, refused = "admitted", "warned of", "refused"
	const sev, snp, tdx = "AMDEncryptedVirtualization", "AMDEncryptedVirtualizationNestedPaging", "IntelTrustedDomainExtensions"
	// source is merged into the worker MachineSet's providerSpec, size is the layout's field, and written is the same
	// size in providerSpec fields.
	for platform, cases := range map[string][]struct{ source, size, written, want string }{
		"GCP": {
			{"", "instanceType: n2-highmem-4", "machineType: n2-highmem-4", admitted},
			{"confidentialCompute: Disabled", "instanceType: n2-highmem-4", "machineType: n2-highmem-4", admitted},
			{"confidentialCompute: Enabled", "instanceType: n2-highmem-4", "machineType: n2-highmem-4", refused},
			{"confidentialCompute: Enabled", "instanceType: c2d-highmem-4", "machineType: c2d-highmem-4", admitted},
			{"confidentialCompute: " + sev, "instanceType: c3d-highmem-4", "machineType: c3d-highmem-4", admitted},
			{"confidentialCompute: " + sev, "instanceType: c3-highmem-4", "machineType: c3-highmem-4", refused},
			{"confidentialCompute: " + snp, "instanceType: n2d-highmem-4", "machineType: n2d-highmem-4", admitted},
			{"confidentialCompute: " + snp, "instanceType: c2d-highmem-4", "machineType: c2d-highmem-4", refused},
			{"{machineType: c3-standard-4, confidentialCompute: " + tdx + "}", "instanceType: c3-highmem-4", "machineType: c3-highmem-4", admitted},
			{"{machineType: c3-standard-4, confidentialCompute: " + tdx + "}", "instanceType: c3d-highmem-4", "machineType: c3d-highmem-4", refused},
			{"", "disk: 15Gi", "disks: [{sizeGb: 15}]", refused},
			{"disks: [{boot: true, sizeGb: 16}]", "disk: 16Gi", "", admitted},
			{"", "disk: 65536Gi", "disks: [{sizeGb: 65536}]", admitted},
			{"", "disk: 65537Gi", "disks: [{sizeGb: 65537}]", refused},
		},
		"Azure": {
			{"", "disk: 32767Gi", "osDisk: {diskSizeGB: 32767}", admitted},
			{"", "disk: 32768Gi", "osDisk: {diskSizeGB: 32768}", refused},
		},
		"VSphere": {
			{"", "{cpus: 2, memory: 2Gi, disk: 120Gi}", "{numCPUs: 2, memoryMiB: 2048}", admitted},
			{"", "cpus: 1", "numCPUs: 1", warned},
			{"", "memory: 2047Mi", "memoryMiB: 2047", warned},
			{"diskGiB: 60", "disk: 119Gi", "diskGiB: 119", warned},
			{"diskGiB: 60", "{}", "", warned},
		},
		"Nutanix": {
			{"systemDiskSize: 20Gi", "{cpus: 1, memory: 2Gi}", "{vcpuSockets: 1, memorySize: 2Gi}", admitted},
			{"", "memory: 2047Mi", "memorySize: 2047Mi", warned},
			{"systemDiskSize: 10Gi", "disk: 19Gi", "systemDiskSize: 19Gi", warned},
		},
		"PowerVS": {
			{"", "{cpus: 15, memory: 942Gi}", "{processors: 15, memoryGiB: 942}", admitted},
			{"", "cpus: 16", "processors: 16", refused},
			{"", "memory: 943Gi", "memoryGiB: 943", refused},
			{"", "memory: 32Gi", "", admitted},
			{"", "memory: 31Gi", "memoryGiB: 31", warned},
			{"systemType: e880", "{cpus: 143, memory: 7463Gi}", "{processors: 143, memoryGiB: 7463}", admitted},
			{"systemType: e880", "cpus: 144", "processors: 144", refused},
			{"systemType: e880", "memory: 7464Gi", "memoryGiB: 7464", refused},
			{"systemType: e980", "{cpus: 143, memory: 15307Gi}", "{processors: 143, memoryGiB: 15307}", admitted},
			{"systemType: e980", "cpus: 144", "processors: 144", refused},
			{"systemType: e980", "memory: 15308Gi", "memoryGiB: 15308", refused},
		},
	} {
		t.Run(platform, func(t *testing.T) {
			t.Parallel()
			validate := validatorFor(t, platform)
			verdict := func(allowed bool, warnings []string) string {
				if !allowed {
					return refused
				} else if len(warnings) > 0 {
					return warned
				}
				return admitted
			}
			for _, c := range cases {
				answer := validate(workerSet(t, validSpecs[platform], c.source, c.written))
				if got := verdict(answer.Allowed, answer.Warnings); got != c.want {
					t.Errorf("%s with %s is %s by the webhook, want %s: %v %q", c.source, c.size, got, c.want, answer.Result, answer.Warnings)
				}
				var size v1alpha1.Size
				must(t, yaml.UnmarshalStrict([]byte(c.size), &size))
				source := workerSet(t, validSpecs[platform], c.source)
				clone, warnings, err := machineset.Clone(source, machineset.Options{Name: "demo-infra", Size: size})
				if got := verdict(err == nil, warnings); got != c.want {
					t.Errorf("%s with %s is %s by the product, want %s: %v %q", c.source, c.size, got, c.want, err, warnings)
				}
				if _, _, resizeErr := machineset.Resize(source, size); (resizeErr == nil) != (err == nil) {
					t.Errorf("%s with %s: a clone gives %v, but a resize %v", c.source, c.size, err, resizeErr)
				}
				if err == nil && !validate(clone).Allowed {
					t.Errorf("%s with %s: the webhook refuses the product's clone: %v", c.source, c.size, validate(clone).Result)
				}
			}
		})
	}
}

func TestMachineWebhooksNeedAKubeconfig(t *testing.T) {
	if _, err := newMachineWebhooks("", withSecrets{}); err == nil || !strings.Contains(err.Error(), "lab's kubeconfig") {
		t.Errorf("got %v, want an error that asks for the lab's kubeconfig", err)
	}
}

// validatorFor builds the MachineSet validator against a server that has only the two objects that its constructor reads.
func validatorFor(t *testing.T, platform string) func(*machinev1.MachineSet) admission.Response {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"status": {"platformStatus": {"type": %q}}}`, platform)
	}))
	defer server.Close()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"mock": {Server: server.URL}},
		Contexts: map[string]*clientcmdapi.Context{"mock": {Cluster: "mock"}}, CurrentContext: "mock",
	}, kubeconfig))
	silenceGlobalLoggers()
	hooks, err := newMachineWebhooks(kubeconfig, withSecrets{})
	must(t, err)
	hook := hooks[slices.IndexFunc(hooks, func(h webhook) bool { return !h.mutating && h.resource.Resource == "machinesets" })]
	return func(set *machinev1.MachineSet) admission.Response {
		raw, err := json.Marshal(set)
		must(t, err)
		return hook.handle(t.Context(), admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{
			Operation: admissionv1.Create, Object: runtime.RawExtension{Raw: raw},
		}})
	}
}

// workerSet returns a MachineSet whose providerSpec is the merge of the YAML texts. A later key replaces an earlier one.
func workerSet(t *testing.T, texts ...string) *machinev1.MachineSet {
	spec := map[string]any{}
	for _, text := range texts {
		var fields map[string]any
		must(t, yaml.Unmarshal([]byte(strings.ReplaceAll(text, "\t", " ")), &fields))
		maps.Copy(spec, fields)
	}
	raw, err := json.Marshal(spec)
	must(t, err)
	set := &machinev1.MachineSet{ObjectMeta: objectMeta("openshift-machine-api", "demo-worker")}
	set.Labels = map[string]string{machinev1.MachineClusterIDLabel: "demo"}
	set.Spec.Template.Spec.ProviderSpec.Value = &runtime.RawExtension{Raw: raw}
	return set
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
