// Package finding defines rules, the findings that they report, and the fixes that they suggest.
package finding

import (
	"cmp"
	"slices"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// Severity is how much a finding matters.
type Severity string

// Only an Error can block a plan.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Severities lists every severity, the most severe first.
func Severities() []Severity { return []Severity{Error, Warning, Info} }

// AtLeast reports whether s is at least as severe as the threshold.
func (s Severity) AtLeast(threshold Severity) bool { return s.Compare(threshold) <= 0 }

// Compare orders severities with the most severe first.
func (s Severity) Compare(other Severity) int {
	return cmp.Compare(slices.Index(Severities(), s), slices.Index(Severities(), other))
}

// Finding is one problem in a cluster, or one risk of a planned change.
type Finding struct {
	Rule     string      `json:"rule"`
	Severity Severity    `json:"severity"`
	Object   cluster.Ref `json:"object"`
	// Message says what is wrong and what follows from it.
	Message string `json:"message"`
	// Fix says what to do, with a command where there is one.
	Fix Fix `json:"fix"`
}

// Compare orders findings by severity, rule and object.
func Compare(a, b Finding) int {
	return cmp.Or(a.Severity.Compare(b.Severity), cmp.Compare(a.Rule, b.Rule), a.Object.Compare(b.Object))
}

// Unchecked is a rule that could not be fully checked, because the input lacks something that the rule needs.
type Unchecked struct {
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
}

// Rule describes a rule. Its Name must never change, because scripts and layouts refer to it.
type Rule struct {
	Name     string   `json:"name"`
	Severity Severity `json:"severity"`
	// Risk is true for an error that only plan and revert report, and that the user can accept with --accept.
	Risk bool `json:"risk"`
	// Summary says in one line what the rule reports.
	Summary string `json:"summary"`
	// Explanation says why that matters and what to do.
	Explanation string `json:"explanation"`
}

// On returns a finding of this rule on an object.
func (r Rule) On(object cluster.Ref, message string, fix Fix) Finding {
	return Finding{Rule: r.Name, Severity: r.Severity, Object: object, Message: message, Fix: fix}
}
