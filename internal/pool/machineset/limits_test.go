package machineset

import (
	"strings"
	"testing"
)

// The lab compares each limit with the real webhook. This test covers the messages, and the cases that depend on its version.
func TestSizeLimits(t *testing.T) {
	const confidential = "{confidentialCompute: Enabled, machineType: n2d-standard-4}"
	for _, c := range []struct{ platform, change, size, warning, refusal string }{
		{"gcp", confidential, "instanceType: n2-highmem-4", "", "use an instanceType of the series n2d or c2d or c3d"},
		{"gcp", confidential, "instanceType: c3d-highmem-4", "before OpenShift 4.19", ""},
		{"gcp", "{confidentialCompute: Enabled, machineType: c3d-standard-4}", "instanceType: c3d-highmem-4", "", ""},
		{"gcp", "{confidentialCompute: Enabled, machineType: c4d-standard-4}", "instanceType: c4d-highmem-4", "", ""},
		{"gcp", "confidentialCompute: SomethingNewer", "instanceType: n2-highmem-4", "", ""},
		{"gcp", confidential, "disk: 200Gi", "", ""},
		{"vsphere", "", "cpus: 1", "with cpus: 1, which is below its minimum of 2 on vSphere", ""},
		{"vsphere", "diskGiB: 60", "{}", "with disk: 60Gi, which is below its minimum of 120Gi on vSphere", ""},
		{"vsphere", "diskGiB: 60", "disk: 120Gi", "", ""},
		{"vsphere", "{diskGiB: 60, cloneMode: linkedClone}", "{}", "", ""},
		{"powervs", "systemType: null", "cpus: 16", "", "the system type s922 has at most 15 processors"},
		{"powervs", "systemType: s1022", "cpus: 16", "", ""},
	} {
		_, warnings, err := Clone(workerMachineSet(t, c.platform, c.change), options(parseSize(t, c.size)))
		refusal := ""
		if err != nil {
			refusal = err.Error()
		}
		says := func(got, want string) bool { return (got == "") == (want == "") && strings.Contains(got, want) }
		if !says(strings.Join(warnings, "; "), c.warning) || !says(refusal, c.refusal) {
			t.Errorf("%s %s with %s: got the warnings %q and the error %v, want %q and %q", c.platform, c.change, c.size, warnings, err, c.warning, c.refusal)
		}
	}
}
