package planner_test

import (
	"os"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
)

// replay makes the writes of the first release: the steps of `plan -o json`, as the binary of commit 7080e94 printed them.
// They hold its undo record, pool spec, created label and replacing annotation.
func (w *world) replay(path string) {
	text, err := os.ReadFile(path)
	must(w.t, err)
	var steps []plan.Step
	must(w.t, json.Unmarshal(text, &steps))
	for _, step := range steps {
		w.write(step)
	}
	w.settle()
	w.done = nil
}

func TestAMoveByTheFirstReleaseIsKeptAndReverted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sample(t))
	w.settle()
	before := w.s
	w.replay("testdata/released-apply.json")
	if p := mustPlan(t, w.s, making(planner.Options{})); len(p.Steps()) > 0 {
		t.Errorf("the plan has steps:\n%s", outline(p.Steps()))
	}
	w.run(revertAll)
	sameSetup(t, before, w.s)
}

func TestAResizeByTheFirstReleaseIsResumed(t *testing.T) {
	t.Parallel()
	const cases = "../cli/testdata/cases/"
	w := newWorld(t, read(t, cases+"field/base/hand-built.yaml", cases+"safety/base/sets-created.yaml"))
	w.replay("testdata/released-resize.json")
	p := mustPlan(t, w.s, making(planner.Options{}))
	var removed []string
	for _, r := range p.Removes {
		removed = append(removed, r.Object.Name)
	}
	// The first set has its extra machine already.
	if !slices.Equal(removed, []string{"infra-0", "infra-1", "infra-2"}) || p.Next().Title() != "drain infra-0" {
		t.Errorf("got the removals %v, and the steps\n%s", removed, outline(p.Steps()))
	}
}
