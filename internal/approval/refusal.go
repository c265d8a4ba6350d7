package approval

import (
	"fmt"
	"strings"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
)

// Refusal says that a run would go beyond the saved plan.
type Refusal struct {
	// Reasons has a clause for each way in which it would.
	Reasons []string
}

func (r *Refusal) Error() string {
	return "the saved plan does not cover this run: " + strings.Join(r.Reasons, "; ") + ". Save a new one with `oc infra plan --out`, and have that approved"
}

// Planner returns a function that plans with the saved options, and returns a *Refusal for a plan that goes beyond the file.
func (f *File) Planner() func(*cluster.Snapshot) (*plan.Plan, error) {
	return func(s *cluster.Snapshot) (*plan.Plan, error) {
		// On another cluster the options may not even make sense, and that would be the wrong thing to complain of.
		if id := clusterID(s); id != f.ClusterID {
			return nil, &Refusal{[]string{fmt.Sprintf("it is for another cluster, with the ID %q; this one has %q", f.ClusterID, id)}}
		}
		p, err := planner.Make(s, f.Options())
		if err != nil {
			return nil, err
		}
		if reasons := f.Exceeded(p); len(reasons) > 0 {
			return nil, &Refusal{reasons}
		}
		return p, nil
	}
}
