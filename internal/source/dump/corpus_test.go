package dump

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/infranodes/oc-infra/internal/cluster"
)

func corpus(t testing.TB, elem ...string) string {
	t.Helper()
	root := os.Getenv("OC_INFRA_CORPUS")
	if root == "" {
		t.Skip("set OC_INFRA_CORPUS to test against real dumps")
	}
	return filepath.Join(append([]string{root}, elem...)...)
}

func TestCorpusDumps(t *testing.T) {
	for _, tt := range []struct {
		dump                     string
		nodes, pods, machineSets int
		mustGather               bool
	}{
		{"must-gather-4.8-aws", 6, 239, 2, true},
		{"must-gather-4.9-metal", 6, 235, 0, true},
		{"must-gather-4.18-gcp", 6, 314, 4, true},
		{"resourcewatch-okd-4.12-gcp", 6, 242, 0, false},
		{"nodes-4.16-62-nodes-infra", 62, 0, 0, false},
		{"nodes-4.16-compact", 3, 0, 0, false},
		{"nodes-4.16-single-node", 1, 0, 0, false},
	} {
		t.Run(tt.dump, func(t *testing.T) {
			s := mustRead(t, corpus(t, "dumps", tt.dump))
			got := [3]int{len(s.Objects(cluster.Nodes)), len(s.Objects(cluster.Pods)), len(s.MachineSets())}
			if want := [3]int{tt.nodes, tt.pods, tt.machineSets}; got != want {
				t.Errorf("nodes, pods and MachineSets = %v, want %v", got, want)
			}
			if s.Version() == nil || len(s.Origin().Warnings) > 0 {
				t.Errorf("version %v, warnings %q", s.Version(), s.Origin().Warnings)
			}
			checkCoverage(t, s, []coverageCase{
				{cluster.Nodes, "", true},
				{cluster.Pods, "", false},
				{cluster.Pods, "openshift-ingress", tt.mustGather},
				{cluster.MachineSets, "", tt.mustGather},
				{cluster.PersistentVolumes, "", tt.mustGather},
				{ingressControllers, "", tt.mustGather},
				{monitoringConfig, "openshift-monitoring", tt.mustGather},
			})
		})
	}
}

func TestCorpusInsights(t *testing.T) {
	for _, tt := range []struct {
		dump  string
		nodes int
		// The sample archive is not from a real cluster, and has fewer nodes and MachineConfigPools than its report counts.
		complete bool
	}{{"insights-4.18-gcp", 3, true}, {"insights-sample", 2, false}} {
		s := mustRead(t, corpus(t, "dumps", tt.dump))
		if len(s.Nodes()) != tt.nodes || s.Version() == nil || len(s.Pods()) == 0 || len(s.Origin().Warnings) > 0 {
			t.Errorf("%s: %d nodes, version %v, warnings %q", tt.dump, len(s.Nodes()), s.Version(), s.Origin().Warnings)
		}
		checkCoverage(t, s, []coverageCase{
			{cluster.Nodes, "", tt.complete},
			{cluster.MachineConfigPools, "", tt.complete},
			{monitoringConfig, "openshift-monitoring", true},
			{cluster.Pods, "openshift-etcd", false},
			{cluster.Deployments, "openshift-ingress", false},
		})
	}
}

func TestCorpusSnapshotRoundTrip(t *testing.T) {
	for _, name := range []string{"must-gather-4.18-gcp", "insights-sample", "nodes-4.16-compact"} {
		checkRoundTrip(t, mustRead(t, corpus(t, "dumps", name)))
	}
}

// Real manifests must not be reported as misspelled when they are read as plain files, outside their must-gather.
func TestCorpusHasNoMisspellings(t *testing.T) {
	for _, dir := range []string{
		"machinesets", "monitoring",
		"dumps/must-gather-4.18-gcp/cluster-scoped-resources", "dumps/must-gather-4.18-gcp/namespaces/openshift-monitoring",
	} {
		if warnings := mustRead(t, corpus(t, dir)).Origin().Warnings; len(warnings) > 0 {
			t.Errorf("%q", warnings)
		}
	}
}

func BenchmarkReadMustGather(b *testing.B) {
	path := corpus(b, "dumps", "must-gather-4.18-gcp")
	b.ReportAllocs()
	for b.Loop() {
		mustRead(b, path)
	}
}
