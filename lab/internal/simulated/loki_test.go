package simulated

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
)

func TestLokiPartsAddUpToTheDocumentedSizes(t *testing.T) {
	for size, want := range map[string]string{
		"1x.extra-small": "16 35Gi", "1x.small": "42 83Gi", "1x.medium": "70 171Gi", "1x.demo": "0 0",
	} {
		var cpu, memory resource.Quantity
		for _, part := range lokiParts {
			for range part.sized(size).replicas {
				cpu.Add(resource.MustParse(part.sized(size).cpu))
				memory.Add(resource.MustParse(part.sized(size).memory))
			}
		}
		if got := fmt.Sprint(&cpu, &memory); got != want {
			t.Errorf("%s: got %s, want %s", size, got, want)
		}
	}
}
