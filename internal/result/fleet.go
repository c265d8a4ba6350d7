package result

import "github.com/infranodes/oc-infra/internal/phrase"

// Fleet is the audit of many clusters.
type Fleet struct {
	// Clusters has an entry for each source, in the order given.
	Clusters []Member `json:"clusters"`
	Totals   Totals   `json:"totals"`
}

// Member is the outcome for one kubeconfig context or file. Exactly one of Error, SameAs and Audit is set.
type Member struct {
	Source string `json:"source"`
	// Error says why the cluster could not be read.
	Error string `json:"error,omitempty"`
	// SameAs names another source of the same cluster, under which the cluster is counted.
	SameAs string `json:"sameAs,omitempty"`
	*Audit
}

// Verdict returns the fleet's headline. A cluster that could not be read or counted makes it NotFullyChecked at best.
func (f *Fleet) Verdict() Verdict {
	counts := f.Totals.Counts
	counts.Unchecked += f.Totals.Unreachable + f.Totals.Uncounted
	return counts.verdict()
}

// Totals sums up a fleet, with each cluster counted once. Unless Complete is true, the sums are lower bounds.
type Totals struct {
	// Clusters counts the clusters that were audited.
	Clusters int `json:"clusters"`
	// Unreachable counts the sources that could not be read.
	Unreachable int `json:"unreachable"`
	// Repeats counts the sources that show a cluster which was audited under another source.
	Repeats int `json:"repeats"`
	// Uncounted counts the audited clusters whose core-pairs are not known, because their nodes or node sizes could not be read.
	Uncounted int `json:"uncounted"`
	Counts

	BillableNodes int `json:"billableNodes"`
	ExemptNodes   int `json:"exemptNodes"`
	UnknownNodes  int `json:"unknownNodes"`
	// LostExemptions counts the billable nodes that have the infra label or are storage nodes.
	LostExemptions int `json:"lostExemptions"`
	// BareMetalNodes counts the billable nodes that may be physical servers, for which a subscription can cover a whole
	// server instead of a core-pair.
	BareMetalNodes int `json:"bareMetalNodes"`
	// CorePairs adds up each cluster's count, which is rounded up.
	CorePairs int `json:"corePairs"`
	// CorePairsAtMost also includes the nodes that may be billable. It is nil if a cluster is missing from the sums.
	CorePairsAtMost *int `json:"corePairsAtMost"`
	// WindowsNodes need a separate subscription, and are not included in the other figures.
	WindowsNodes int `json:"windowsNodes,omitempty"`
	// Complete is true if every source was read and every node is known to be billable or exempt.
	Complete bool `json:"complete"`
}

// Caveat returns a sentence that says what the sums leave out, or "" if they are complete.
func (t Totals) Caveat() string {
	var missing []string
	if t.Unreachable > 0 {
		missing = append(missing, phrase.Count(t.Unreachable, "cluster")+" that could not be read")
	}
	if t.Uncounted > 0 {
		missing = append(missing, phrase.Count(t.Uncounted, "cluster")+" whose core-pairs could not be counted")
	}
	if t.UnknownNodes > 0 {
		missing = append(missing, phrase.Count(t.UnknownNodes, "node")+" that may be billable")
	}
	if len(missing) == 0 {
		return ""
	}
	return "The totals are a lower bound: they leave out " + phrase.List(missing) + "."
}
