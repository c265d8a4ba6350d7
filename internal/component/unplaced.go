package component

import (
	"fmt"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// Skip is a share of an instance for which nothing is written, because the write could not work.
type Skip struct {
	// Workloads are those that stay as they are. It is empty if none was seen.
	Workloads []cluster.Ref
	// Reason is a clause that can follow "because". Fix is one or more sentences.
	Reason, Fix string
}

// SkipSummary is all that is Skip in an instance, worded for a finding on the instance's object.
type SkipSummary struct {
	Workloads    []cluster.Ref
	Message, Fix string
}

// SummarizeSkipped sums up the unplaced workloads that pass a test. If none was seen, it speaks for an instance that has
// NothingToPlace. It reports false if there is nothing to say.
func (in Instance) SummarizeSkipped(test func(cluster.Ref) bool) (SkipSummary, bool) {
	var all []cluster.Ref
	var messages, fixes []string
	for _, u := range in.Skipped {
		var names []string
		for _, ref := range filter.Where(u.Workloads, test) {
			all, names = append(all, ref), append(names, ref.Name)
		}
		switch {
		case len(names) > 0:
			messages = append(messages, fmt.Sprintf("oc-infra does not place %s, because %s.", phrase.Some(names), u.Reason))
		case len(u.Workloads) == 0 && in.NothingToPlace():
			messages = append(messages, "oc-infra writes no placement to it, because "+u.Reason+".")
		default:
			continue
		}
		fixes = filter.AppendNew(fixes, u.Fix)
	}
	return SkipSummary{all, strings.Join(messages, " "), strings.Join(fixes, " ")}, len(messages) > 0
}

// NothingToPlace reports whether the whole instance is Skip.
func (in Instance) NothingToPlace() bool { return len(in.PlacementFields) == 0 && len(in.Skipped) > 0 }

// addUnplaced keeps one entry for each reason.
func (in *Instance) addUnplaced(u Skip, workloads []cluster.Ref) {
	i := slices.IndexFunc(in.Skipped, func(other Skip) bool { return other.Reason == u.Reason })
	if i < 0 {
		i, in.Skipped = len(in.Skipped), append(in.Skipped, u)
	}
	in.Skipped[i].Workloads = filter.AppendNew(in.Skipped[i].Workloads, workloads...)
}

// refuseIfOwned leaves alone an object that another operator made, and would set back.
func refuseIfOwned(o object) *Skip {
	if owners := o.GetOwnerReferences(); len(owners) > 0 {
		owner := owners[0]
		return &Skip{
			Reason: fmt.Sprintf("%s %s owns the %s and sets its placement", owner.Kind, owner.Name, o.GetKind()),
			Fix:    fmt.Sprintf("Set the placement through %s %s.", owner.Kind, owner.Name),
		}
	}
	return nil
}
