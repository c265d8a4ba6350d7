// Package finding is the vocabulary that rules report in.
package finding

import (
	"cmp"
	"slices"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// Severity is how much a finding matters.
type Severity string

// The severities, gravest first.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Severities lists every severity, gravest first.
func Severities() []Severity { return []Severity{Error, Warning, Info} }

// AtLeast reports whether s is as grave as the threshold.
func (s Severity) AtLeast(threshold Severity) bool { return s.rank() <= threshold.rank() }

func (s Severity) rank() int { return slices.Index(Severities(), s) }

// Finding is one fault, or one risk of a change.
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
	return cmp.Or(cmp.Compare(a.Severity.rank(), b.Severity.rank()), cmp.Compare(a.Rule, b.Rule), a.Object.Compare(b.Object))
}

// Unchecked is a rule that could not be checked in full, because something that it needs was not seen.
type Unchecked struct {
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
}

// Rule describes a rule. Its Name is stable: scripts and layouts refer to it.
type Rule struct {
	Name     string   `json:"name"`
	Severity Severity `json:"severity"`
	// Risk marks an error of plan and revert only, which can be accepted by name.
	Risk bool `json:"risk"`
	// Summary says in one line when the rule fires.
	Summary string `json:"summary"`
	// Explanation says why that matters and what to do.
	Explanation string `json:"explanation"`
}

// On returns a finding of this rule.
func (r Rule) On(object cluster.Ref, message string, fix Fix) Finding {
	return Finding{Rule: r.Name, Severity: r.Severity, Object: object, Message: message, Fix: fix}
}
