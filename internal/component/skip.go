package component

import (
	"fmt"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// Skip explains why no placement is written for some workloads: the operator would ignore, reject or overwrite it.
type Skip struct {
	// Workloads are the skipped workloads. The list is empty if the input has none of them.
	Workloads []cluster.Ref
	// Reason is a clause that can follow "because". Fix is one or more sentences.
	Reason, Fix string
}

// skip adds workloads to in.Skipped, which has one entry for each reason.
func (in *Instance) skip(why Skip, workloads []cluster.Ref) {
	i := slices.IndexFunc(in.Skipped, func(other Skip) bool { return other.Reason == why.Reason })
	if i < 0 {
		i = len(in.Skipped)
		in.Skipped = append(in.Skipped, why)
	}
	in.Skipped[i].Workloads = lists.AppendUnique(in.Skipped[i].Workloads, workloads...)
}

// NothingToPlace reports whether all of the instance's fields were skipped.
func (in Instance) NothingToPlace() bool { return len(in.PlacementFields) == 0 && len(in.Skipped) > 0 }

// SkipSummary combines an instance's Skips into the text of one finding.
type SkipSummary struct {
	Workloads    []cluster.Ref
	Message, Fix string
}

// SummarizeSkipped describes the skipped workloads for which include returns true. If the instance has NothingToPlace
// and no known workloads, it describes the object instead. It returns false if there is nothing to report.
func (in Instance) SummarizeSkipped(include func(cluster.Ref) bool) (SkipSummary, bool) {
	var workloads []cluster.Ref
	var messages, fixes []string
	for _, skip := range in.Skipped {
		var names []string
		for _, ref := range lists.Filter(skip.Workloads, include) {
			workloads = append(workloads, ref)
			names = append(names, ref.Name)
		}
		switch {
		case len(names) > 0:
			messages = append(messages, fmt.Sprintf("oc-infra does not place %s, because %s.", phrase.ShortList(names), skip.Reason))
		case len(skip.Workloads) == 0 && in.NothingToPlace():
			messages = append(messages, fmt.Sprintf("oc-infra does not edit this %s, because %s.", in.Kind.Kind, skip.Reason))
		default:
			continue
		}
		fixes = lists.AppendUnique(fixes, skip.Fix)
	}
	summary := SkipSummary{Workloads: workloads, Message: strings.Join(messages, " "), Fix: strings.Join(fixes, " ")}
	return summary, len(messages) > 0
}
