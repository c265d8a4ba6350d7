package machineset

import (
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/lists"
)

func TestFamily(t *testing.T) {
	for worker, want := range map[string]string{
		"AWS m6i.large":            "m6i.xlarge m6i.2xlarge m6i.4xlarge m6i.8xlarge m6i.12xlarge m6i.16xlarge",
		"AWS c5.metal":             "c5.xlarge c5.2xlarge c5.4xlarge c5.9xlarge c5.12xlarge c5.18xlarge",
		"AWS t3.xlarge":            "",
		"Azure Standard_D8s_v3":    "Standard_D4s_v3 Standard_D8s_v3 Standard_D16s_v3 Standard_D32s_v3 Standard_D48s_v3",
		"Azure Standard_E4ps_v5":   "Standard_E4ps_v5 Standard_E8ps_v5 Standard_E16ps_v5 Standard_E32ps_v5",
		"Azure Standard_D4_v2":     "",
		"Azure Standard_E104is_v5": "",
		"GCP c3-standard-8":        "c3-standard-4 c3-standard-8 c3-standard-22 c3-standard-44",
		"GCP custom-4-16384":       "custom-4-16384 custom-8-32768 custom-16-65536 custom-32-131072",
		"GCP c3-standard-8-lssd":   "",
		"IBMCloud bx2-4x16":        "bx2-4x16 bx2-8x32 bx2-16x64 bx2-32x128 bx2-48x192",
		"OpenStack m1.xlarge":      "",
	} {
		platform, name, _ := strings.Cut(worker, " ")
		if got := strings.Join(lists.Map(Family(configv1.PlatformType(platform), v1alpha1.Size{InstanceType: name}), DescribeSize), " "); got != want {
			t.Errorf("%s: got %q, want %q", worker, got, want)
		}
	}
}
