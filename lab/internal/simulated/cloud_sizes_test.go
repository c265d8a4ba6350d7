package simulated

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestInstanceSizes(t *testing.T) {
	for fields, want := range map[string]string{
		`{"instanceType": "m5.large"}`:                                 "2 8Gi <nil>",
		`{"instanceType": "c6i.xlarge"}`:                               "4 8Gi <nil>",
		`{"instanceType": "r7a.12xlarge"}`:                             "48 384Gi <nil>",
		`{"machineType": "e2-highmem-4"}`:                              "4 32Gi <nil>",
		`{"machineType": "n2-custom-6-16384"}`:                         "6 16Gi <nil>",
		`{"vmSize": "Standard_E8s_v5"}`:                                "8 64Gi <nil>",
		`{"profile": "bx2-4x16"}`:                                      "4 16Gi <nil>",
		`{"numCPUs": 8, "memoryMiB": 32768}`:                           "8 32Gi <nil>",
		`{"vcpuSockets": 2, "vcpusPerSocket": 3, "memorySize": "9Gi"}`: "6 9Gi <nil>",
		`{"machineType": "e2-standard-5"}`:                             `0 0 instance type "e2-standard-5" does not exist`,
	} {
		var spec providerSpec
		if err := json.Unmarshal([]byte(fields), &spec); err != nil {
			t.Fatal(err)
		}
		size, err := defaultTemplateNode().sizeFor(spec)
		if got := fmt.Sprint(size.Cpu(), size.Memory(), err); got != want {
			t.Errorf("%s: got %s, want %s", fields, got, want)
		}
	}
}
