// Package result holds what the commands find out, as data. The packages inspect, fleet, starter and openshift3 fill
// it in, and the report packages render it.
package result

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/guard"
	"github.com/infranodes/oc-infra/internal/overview"
)

// Audit is the audit of one cluster. It does not refer to the Snapshot, so the audits of a whole fleet fit in memory.
type Audit struct {
	overview.Overview
	audit.Report
	// Survival says what the loss of a node or a zone does to each component, except the node agents. It is never nil.
	Survival []audit.Survival `json:"survival"`
	// UsageSource says where the CPU and memory figures for checking the size of the infra nodes came from. UsageNote says
	// the same in a sentence, and why no better source was used.
	UsageSource cluster.UsageSource `json:"usageSource,omitempty"`
	UsageNote   string              `json:"usageNote,omitempty"`
	// GuardRefusals is what `guard: Deny` would refuse today.
	GuardRefusals []guard.Refusal `json:"guardRefusals,omitempty"`
	// TargetVersion is the release for which an upgrade was checked, if any.
	TargetVersion string `json:"targetVersion,omitempty"`
	// Warnings name the parts of the input that could not be used.
	Warnings []string `json:"warnings,omitempty"`
	// Rules are the rules that the audit covers. Each has passed, has findings or is listed as unchecked.
	Rules []finding.Rule `json:"-"`
	// Live is true if the cluster was read from its API server.
	Live bool `json:"-"`
	// InfrastructureName and NodeUIDs let a fleet audit recognize one cluster in several sources.
	InfrastructureName string      `json:"-"`
	NodeUIDs           []types.UID `json:"-"`
}

// Fails reports whether a finding is at least as severe as the threshold. With an empty threshold it never fails.
func (a *Audit) Fails(threshold finding.Severity) bool {
	return slices.ContainsFunc(a.Findings, func(f finding.Finding) bool { return f.Severity.AtLeast(threshold) })
}

// Counts sums up an audit.
type Counts struct {
	Errors   int `json:"errors"`
	Warnings int `json:"warnings"`
	Infos    int `json:"-"`
	// Unchecked is the number of rules that could not be checked in full.
	Unchecked int `json:"unchecked"`
}

// Count counts findings by severity, and the distinct rules that were not checked.
func Count(findings []finding.Finding, unchecked []finding.Unchecked) Counts {
	bySeverity := map[finding.Severity]int{}
	for _, f := range findings {
		bySeverity[f.Severity]++
	}
	rules := sets.New[string]()
	for _, u := range unchecked {
		rules.Insert(u.Rule)
	}
	return Counts{
		Errors: bySeverity[finding.Error], Warnings: bySeverity[finding.Warning], Infos: bySeverity[finding.Info], Unchecked: len(rules),
	}
}

// Counts counts the audit's findings and unchecked rules.
func (a *Audit) Counts() Counts { return Count(a.Findings, a.Unchecked) }

// Verdict is the headline of an audit.
type Verdict string

// The verdicts, from worst to best. An unchecked rule may hide an error, so it counts as worse than a warning.
const (
	ActionNeeded    Verdict = "Action needed"
	NotFullyChecked Verdict = "Not fully checked"
	ReviewAdvised   Verdict = "Review advised"
	NoProblems      Verdict = "No problems found"
)

// Verdict returns the audit's headline.
func (a *Audit) Verdict() Verdict { return a.Counts().verdict() }

func (c Counts) verdict() Verdict {
	switch {
	case c.Errors > 0:
		return ActionNeeded
	case c.Unchecked > 0:
		return NotFullyChecked
	case c.Warnings > 0:
		return ReviewAdvised
	}
	return NoProblems
}
