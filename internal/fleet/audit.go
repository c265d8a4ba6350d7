// Package fleet gathers what a report says about one cluster, and audits many clusters at once.
package fleet

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/openshift3"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/pool"
)

// Options are what clusters are audited against.
type Options struct {
	// Layout is nil for the layout that each cluster's own objects record, if any.
	Layout *v1alpha1.InfraLayoutSpec
	// TargetVersion, if set, adds what an upgrade to it would run into.
	TargetVersion *version.Version
}

// Audit is the audit of one cluster. It does not hold on to the Snapshot, so a fleet's worth fits in memory.
type Audit struct {
	overview.Overview
	audit.Report
	// TargetVersion is the release that an upgrade was checked for, or "".
	TargetVersion string `json:"targetVersion,omitempty"`
	// Warnings name the parts of the input that could not be used.
	Warnings []string `json:"warnings,omitempty"`
	// MoreRules were run besides those of package audit.
	MoreRules []finding.Rule `json:"-"`
}

// AuditOf audits one cluster.
func AuditOf(s *cluster.Snapshot, options Options) *Audit {
	a := &Audit{Warnings: slices.Clone(s.Origin().Warnings)}
	if c := openshift3.Of(s); c != nil {
		a.Overview, a.Report, a.MoreRules = c.Overview(), c.Audit(), openshift3.Rules()
		return a
	}
	if options.TargetVersion != nil {
		a.TargetVersion = options.TargetVersion.String()
	}
	var layout v1alpha1.InfraLayoutSpec
	if options.Layout != nil {
		layout = *options.Layout
	} else if record, err := pool.Recorded(s); err != nil {
		a.Warnings = append(a.Warnings, "the recorded layout was not used: "+err.Error())
	} else if record != nil {
		layout = record.Layout
	}
	a.Overview = overview.Of(s, &layout)
	a.Report = audit.Run(s, audit.Options{Layout: layout, TargetVersion: options.TargetVersion})
	return a
}

// Fails reports whether a finding reaches the threshold. None reaches "".
func (a *Audit) Fails(threshold finding.Severity) bool {
	return slices.ContainsFunc(a.Findings, func(f finding.Finding) bool { return f.Severity.AtLeast(threshold) })
}

// Tally counts what an audit has to say.
type Tally struct {
	Errors   int `json:"errors"`
	Warnings int `json:"warnings"`
	// Unchecked counts rules, each of which may have several reasons.
	Unchecked int `json:"unchecked"`
}

// Tally counts the audit's findings.
func (a *Audit) Tally() Tally {
	var t Tally
	for _, f := range a.Findings {
		switch f.Severity {
		case finding.Error:
			t.Errors++
		case finding.Warning:
			t.Warnings++
		}
	}
	rules := map[string]bool{}
	for _, u := range a.Unchecked {
		rules[u.Rule] = true
	}
	t.Unchecked = len(rules)
	return t
}

// Verdict sums up an audit in a word.
type Verdict string

// The verdicts, from worst to best. What was not checked may hide an error, so it outranks a warning.
const (
	Faulty     Verdict = "faulty"
	Incomplete Verdict = "incomplete"
	Doubtful   Verdict = "doubtful"
	Sound      Verdict = "sound"
)

// Verdict sums up the audit.
func (a *Audit) Verdict() Verdict { return a.Tally().verdict() }

func (t Tally) verdict() Verdict {
	switch {
	case t.Errors > 0:
		return Faulty
	case t.Unchecked > 0:
		return Incomplete
	case t.Warnings > 0:
		return Doubtful
	default:
		return Sound
	}
}

// Phrase returns the verdict as a heading.
func (v Verdict) Phrase() string {
	switch v {
	case Faulty:
		return "Action needed"
	case Incomplete:
		return "Not fully checked"
	case Doubtful:
		return "Review advised"
	default:
		return "No faults found"
	}
}
