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
	// Fix and Fixes hold the same alternatives. JSON shows Fix as one string and Fixes as a list. Set them with WithFix.
	Fix   Fix           `json:"fix"`
	Fixes []Alternative `json:"fixes"`

	// OffersCommands is copied from the rule.
	OffersCommands bool `json:"-"`
}

// WithFix returns a copy of the finding that has the given Fix. Unless the rule OffersCommands, the Fix is made manual.
func (f Finding) WithFix(fix Fix) Finding {
	if len(fix) == 0 {
		fix = Advice("Read what the rule checks and why:").Run("oc", "infra", "explain", f.Rule)
	}
	if !f.OffersCommands {
		fix = fix.Manual()
	}
	f.Fix = fix
	f.Fixes = fix
	return f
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
	// OffersCommands is true if a finding of the rule may have a command that resolves it. A test in lab/e2e
	// must then run that command.
	OffersCommands bool `json:"offersCommands"`
	// Summary says in one line what the rule reports.
	Summary string `json:"summary"`
	// Explanation says why the problem matters and what to do about it.
	Explanation string `json:"explanation"`
}

// On returns a finding of this rule on an object.
func (r Rule) On(object cluster.Ref, message string, fix Fix) Finding {
	return Finding{Rule: r.Name, Severity: r.Severity, Object: object, Message: message, OffersCommands: r.OffersCommands}.WithFix(fix)
}

// WithCommands returns the rule with OffersCommands set.
func (r Rule) WithCommands() Rule {
	r.OffersCommands = true
	return r
}
