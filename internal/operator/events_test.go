package operator

import (
	"fmt"
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
)

func TestEventsNameEveryMachineOfALargePool(t *testing.T) {
	var removals []plan.Removal
	for i := range 60 {
		removals = append(removals, plan.Removal{Object: cluster.Machines.Ref("ns", fmt.Sprintf("shop-infra-%02d", i)), Reason: "the layout no longer has pool infra"})
	}
	var all string
	for left := removals; len(left) > 0; {
		note, named := removalNote(left, len(removals))
		if len(note) > maxNoteBytes || named == 0 || !strings.Contains(note, "60 machines") {
			t.Fatalf("got %d machines in %q", named, note)
		}
		all, left = all+note, left[named:]
	}
	for _, removal := range removals {
		if n := strings.Count(all, removal.Object.Name); n != 1 {
			t.Errorf("%s is named %d times", removal.Object.Name, n)
		}
	}
}
