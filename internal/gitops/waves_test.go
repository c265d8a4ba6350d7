package gitops

import (
	"testing"

	"github.com/infranodes/oc-infra/internal/component"
)

func TestReleasedWavesAreFixed(t *testing.T) {
	released := map[string]int{
		"registry": 103, "monitoring": 104, "logging": 105, "gitops": 106, "pipelines": 107, "acm": 108, "acs": 109, "quay": 110,
		"service-mesh": 111, "network-observability": 112, "observability": 113, "oadp": 114, "cert-manager": 115, "keda": 116,
		"vpa": 117, "resource-override": 118, "router": waveShards,
	}
	for name, want := range released {
		if _, ok := component.Lookup(name); !ok || waveOf(component.Instance{Name: name}, false) != want {
			t.Errorf("%s is in wave %d, want %d; it is in the catalog: %t", name, waveOf(component.Instance{Name: name}, false), want, ok)
		}
	}
	if wave := waveOf(component.Instance{Name: "tempo"}, true); wave != 200 {
		t.Errorf("a layout's own tempo has moved to wave %d", wave)
	}
	taken := map[int]string{}
	for _, c := range component.Catalog() {
		wave := waveOf(component.Instance{Name: c.Name}, false)
		if other, ok := taken[wave]; ok {
			t.Errorf("%s has no wave of its own: it is in %d, with %q", c.Name, wave, other)
		}
		taken[wave] = c.Name
	}
}
