package machineset

import (
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
)

func TestWhyNotCloneable(t *testing.T) {
	type set = machinev1.MachineSet
	for _, c := range []struct {
		name, platform, change string
		edit                   func(*set)
		want                   string
	}{
		{"edge label", "aws", "", func(s *set) {
			s.Spec.Template.Spec.Labels = map[string]string{machinePrefix + "zone-type": "local-zone"}
		}, "edge zone"},
		{"edge taint", "aws", "", func(s *set) { s.Spec.Template.Spec.Taints = []corev1.Taint{{Key: edgeRole}} }, "edge zone"},
		{"Windows", "azure", "", func(s *set) { s.Spec.Template.Labels[machinePrefix+"os-id"] = "Windows" }, "Windows"},
		{"GPU annotation", "openstack", "", func(s *set) { s.Annotations = map[string]string{machinePrefix + "GPU": "1"} }, "GPUs"},
		{"GPU family", "aws", "instanceType: g4dn.xlarge", nil, "GPUs"},
		{"attached GPU", "gcp", "gpus: [{count: 1}]", nil, "GPUs"},
		{"an outdated copy of a Cluster API MachineSet", "aws", "", func(s *set) {
			s.Status.AuthoritativeAPI, s.Status.Conditions = "ClusterAPI", []machinev1.Condition{{Type: "Synchronized", Status: "False"}}
		}, "not synchronized"},
		{"migrating", "aws", "", func(s *set) { s.Status.AuthoritativeAPI = "Migrating" }, "migrating"},
		{"placeholder name", "aws", "", func(s *set) { s.Name = "<infrastructure_id>-worker" }, `placeholder "<infrastructure_id>"`},
		{"placeholder field", "aws", "subnet: {id: '${SUBNET}'}", nil, `"${SUBNET}" in "subnet.id"`},
		{"invalid name", "aws", "", func(s *set) { s.Name = "My\x1bSet" }, `"My\x1bSet" is not valid`},
		{"invalid label", "aws", "", func(s *set) { s.Spec.Template.Labels[roleLabel] = "<role>" }, `=<role>" is not valid`},
		{"no cluster ID", "aws", "", func(s *set) { s.Labels, s.Spec.Template.Labels = nil, nil }, "lacks the label"},
		{"Insights", "gcp", "projectID: xxxxxx", nil, `masks "projectID"`},
		{"masked zone", "gcp", "zone: XXXXXXXX-a", nil, `masks "zone"`},
		{"unknown platform", "aws", "kind: Toaster", nil, `unknown kind "Toaster"`},
		{"no providerSpec", "aws", "", func(s *set) { s.Spec.Template.Spec.ProviderSpec.Value = nil }, "no providerSpec"},
		{"providerSpec is a list", "aws", "", func(s *set) { s.Spec.Template.Spec.ProviderSpec.Value.Raw = []byte("[]") }, "cannot be read"},
	} {
		t.Run(c.name, func(t *testing.T) {
			source := workerMachineSet(t, c.platform, c.change)
			if c.edit != nil {
				c.edit(source)
			}
			s := snapshotWith(source)
			got := WhyNotCloneable(s, source)
			if !strings.Contains(got, c.want) {
				t.Errorf("WhyNotCloneable = %q, want it to hold %q", got, c.want)
			}
			if _, _, err := Clone(source, options(v1alpha1.Size{})); err == nil || err.Error() != got {
				t.Errorf("Clone: error = %v, want %q", err, got)
			}
			// Such a MachineSet may still be adopted.
			if m := ModelNode(s, source, "next"); m.Node.Name != "next" {
				t.Errorf("ModelNode = %+v", m)
			}
		})
	}
}

func TestWhyNotCloneableLooksAtNodes(t *testing.T) {
	source := workerMachineSet(t, "vsphere", "")
	if got := WhyNotCloneable(snapshotWith(source, node("win", "kubernetes.io/os=windows")), source); got != "its Machines run Windows" {
		t.Errorf("WhyNotCloneable = %q", got)
	}
}

func TestMaskedProjectOnlyWarns(t *testing.T) {
	_, warnings, err := Clone(workerMachineSet(t, "gcp", "projectID: XXXXXXXX"), options(v1alpha1.Size{}))
	if err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], `masks "projectID"`) {
		t.Errorf("warnings = %q, %v", warnings, err)
	}
}

func TestInstanceNames(t *testing.T) {
	const gi = gibibyte
	for kind, names := range map[string]map[string]instanceTypeInfo{
		"AWSMachineProviderConfig": {
			"m4.xlarge": {4, 16 * gi, amd64, false}, "r6i.2xlarge": {8, 64 * gi, amd64, false}, "c7gn.large": {2, 4 * gi, arm64, false},
			"m7i-flex.4xlarge": {16, 64 * gi, amd64, false}, "c5n.xlarge": {arch: amd64}, "m5.metal": {arch: amd64}, "t4g.large": {arch: arm64},
			"g5g.xlarge": {arch: arm64, accelerated: true}, "p6-b200.48xlarge": {arch: amd64, accelerated: true}, "big": {},
		},
		"AzureMachineProviderSpec": {
			"Standard_D8s_v3": {8, 32 * gi, amd64, false}, "Standard_D4pls_v5": {4, 8 * gi, arm64, false}, "Standard_F4s_v2": {4, 8 * gi, amd64, false},
			"Standard_E16-4ds_v5": {4, 128 * gi, amd64, false}, "Standard_DS4_v2": {arch: amd64}, "Standard_D4_v2": {arch: amd64},
			"Standard_NC24ads_A100_v4": {arch: amd64, accelerated: true},
		},
		"GCPMachineProviderSpec": {
			"n1-standard-4": {4, 15 * gi, amd64, false}, "e2-highmem-8": {8, 64 * gi, amd64, false}, "t2a-standard-4": {4, 16 * gi, arm64, false},
			"custom-4-16384": {4, 16 * gi, amd64, false}, "n2-custom-6-49152-ext": {6, 48 * gi, amd64, false}, "e2-medium": {arch: amd64},
			"g2-standard-4": {arch: amd64, accelerated: true},
		},
		"IBMCloudMachineProviderSpec": {
			"bx2d-4x16": {4, 16 * gi, amd64, false}, "bz2-8x32": {8, 32 * gi, "s390x", false}, "gx3-16x80x1l4": {16, 80 * gi, amd64, true},
		},
	} {
		for name, want := range names {
			if got := platforms[kind].instanceTypeNamed(name); got != want {
				t.Errorf("%s = %+v, want %+v", name, got, want)
			}
		}
	}
}
