package operator

import (
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
)

func TestHealthMetricsNameTheirObjects(t *testing.T) {
	m, registry := newMetrics(), prometheus.NewRegistry()
	registry.MustRegister(m)
	wantSeries := func(want ...string) {
		t.Helper()
		families, err := registry.Gather()
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, family := range families {
			if family.GetName() != "oc_infra_health_finding" && family.GetName() != "oc_infra_unchecked" {
				continue
			}
			for _, series := range family.GetMetric() {
				words := []string{family.GetName()}
				for _, label := range series.GetLabel() {
					words = append(words, label.GetName()+"="+label.GetValue())
				}
				got = append(got, strings.Join(words, ","))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	node := cluster.Nodes.Ref("", "infra-2")
	m.setFindings([]finding.Finding{audit.InfraNodeUnhealthy.On(node, "", finding.Advice("")), audit.InfraNotIsolated.On(node, "", finding.Advice(""))})
	m.setStatus(&v1alpha1.InfraLayoutStatus{Unchecked: []v1alpha1.Unchecked{{Rule: audit.ComponentUnavailable.Name}}})
	wantSeries("oc_infra_health_finding,object=Node infra-2,rule=infra-node-unhealthy,severity=warning", "oc_infra_unchecked,rule=component-unavailable")
	m.clear()
	wantSeries()
}
