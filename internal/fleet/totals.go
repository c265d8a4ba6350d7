package fleet

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/phrase"
)

// Totals sums up a fleet, with each cluster counted once. Unless Complete, the sums are only what is certain.
type Totals struct {
	// Clusters were audited. Unreachable sources could not be read, and Repeats led to a cluster that is counted already.
	Clusters    int `json:"clusters"`
	Unreachable int `json:"unreachable"`
	Repeats     int `json:"repeats"`
	// Uncounted clusters were audited, but their nodes, or the sizes of these, were not seen.
	Uncounted int `json:"uncounted"`
	Tally

	BillableNodes int `json:"billableNodes"`
	ExemptNodes   int `json:"exemptNodes"`
	UnknownNodes  int `json:"unknownNodes"`
	// CorePairs adds up the clusters' own counts, each rounded up.
	CorePairs int `json:"corePairs"`
	// CorePairsAtMost covers the unknown nodes too. It is nil if a cluster is missing from the sums.
	CorePairsAtMost *int `json:"corePairsAtMost"`
	// WindowsNodes take a subscription of their own, and are in none of the figures above.
	WindowsNodes int `json:"windowsNodes,omitempty"`
	// Complete says that every source was read, and every node found billable or exempt.
	Complete bool `json:"complete"`
}

func total(members []Member) Totals {
	t := Totals{}
	atMost, bounded := 0, true
	for _, m := range members {
		switch {
		case m.SameAs != "":
			t.Repeats++
		case m.Audit == nil:
			t.Unreachable++
		default:
			t.add(m.Audit)
			atMost += ptr.Deref(m.Subscription.CorePairsAtMost, 0)
			bounded = bounded && m.Subscription.CorePairsAtMost != nil
		}
	}
	if bounded && t.Unreachable == 0 {
		t.CorePairsAtMost = &atMost
	}
	t.Complete = t.Unreachable+t.Uncounted+t.UnknownNodes == 0
	return t
}

func (t *Totals) add(a *Audit) {
	t.Clusters++
	tally, count := a.Tally(), a.Subscription
	t.Errors += tally.Errors
	t.Warnings += tally.Warnings
	t.Unchecked += tally.Unchecked
	t.BillableNodes += ptr.Deref(count.BillableNodes, 0)
	t.ExemptNodes += ptr.Deref(count.ExemptNodes, 0)
	t.UnknownNodes += ptr.Deref(count.UnknownNodes, 0)
	t.WindowsNodes += count.WindowsNodes
	t.CorePairs += ptr.Deref(count.CorePairs, 0)
	if count.CorePairs == nil {
		t.Uncounted++
	}
}

// Caveat returns a sentence on what the sums leave out, or "" if they are Complete.
func (t Totals) Caveat() string {
	var gaps []string
	if t.Unreachable > 0 {
		gaps = append(gaps, phrase.Count(t.Unreachable, "cluster")+" that could not be read")
	}
	if t.Uncounted > 0 {
		gaps = append(gaps, phrase.Count(t.Uncounted, "cluster")+" whose core-pairs could not be counted")
	}
	if t.UnknownNodes > 0 {
		gaps = append(gaps, phrase.Count(t.UnknownNodes, "node")+" that may be billable")
	}
	if len(gaps) == 0 {
		return ""
	}
	return fmt.Sprintf("The totals are a lower bound: they leave out %s.", phrase.List(gaps))
}
