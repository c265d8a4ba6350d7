package result

import (
	"fmt"
	"slices"

	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// Effect is what users notice of one component, or of the nodes, while a plan is carried out.
type Effect struct {
	Subject string `json:"subject"`
	Impact  Impact `json:"impact"`
	Summary string `json:"summary"`
}

// Impact is the worst that an Effect includes.
type Impact string

// The impacts.
const (
	Restart       Impact = "restart"      // Pods restart, and the service stays available.
	Interruption  Impact = "interruption" // A part that serves no application traffic is briefly unavailable.
	Outage        Impact = "outage"
	DataLoss      Impact = "data-loss"
	ImpactUnknown Impact = "unknown"
)

// Instruction is one command of a change request.
type Instruction struct {
	Title   string
	Command []string
	Note    string
}

// PlanCounts counts a plan's findings as an approver reads them. No finding is in two counts.
type PlanCounts struct {
	// Errors includes the risks that have not been accepted, and the errors that the cluster already has.
	Errors, AcceptedRisks, Warnings int
}

// Counts counts the plan's findings.
func (p *Plan) Counts() (c PlanCounts) {
	for _, f := range p.Findings {
		switch {
		case f.Accepted:
			c.AcceptedRisks++
		case f.Severity == finding.Error:
			c.Errors++
		case f.Severity == finding.Warning:
			c.Warnings++
		}
	}
	return c
}

// PlanVerdict is the headline of a change request.
type PlanVerdict struct {
	Headline  string
	Sentences []string
	// NeedsCare is true if the plan is not blocked, but has an error, a risk, a removal or something that is not known.
	NeedsCare bool
}

// Verdict returns the plan's headline, and the sentences that qualify it.
func (p *Plan) Verdict() (v PlanVerdict) {
	say := func(when bool, format string, args ...any) {
		if when {
			v.Sentences = append(v.Sentences, fmt.Sprintf(format, args...))
		}
	}
	say(len(p.Removes) > 0, "This plan removes %s: %s.", phrase.Count(len(p.Removes), "machine"), phrase.List(p.RemovedMachines()))
	switch next := p.Next(); {
	case p.Blocked():
		v.Headline = "Blocked"
		say(true, "%s must be resolved before this plan can be applied.", phrase.Count(len(p.Blockers()), "finding"))
	case len(p.Steps()) > 0:
		v.Headline = "Ready to apply"
		say(true, "Nothing has been changed yet.")
	case next != nil:
		v.Headline, v.NeedsCare = "Nothing to change, but not finished", true
		say(true, "At the %s stage, %s.", next.Stage, next.Gate.Message)
	default:
		v.Headline = "Nothing to change"
	}
	mayNotFit := lists.Filter(p.Forecast, func(r forecast.Result) bool { return !r.Fits() })
	sizeUnknown := slices.ContainsFunc(mayNotFit, func(r forecast.Result) bool { return r.SizeUnknown })
	say(sizeUnknown, "The size of the new machines is not known, so the pods may not fit.")
	say(!sizeUnknown && slices.ContainsFunc(mayNotFit, func(r forecast.Result) bool { return r.Uncertain && r.Placed == r.Pods }),
		"A pod may stay Pending, depending on the scheduler's choices.")
	remaining := lists.Count(p.Findings, func(f plan.Finding) bool { return f.Severity == finding.Error && !f.Blocks && !f.Accepted })
	say(remaining > 0, "%s %s not block this run.", phrase.Count(remaining, "error"), phrase.Plural(remaining, "does", "do"))
	say(len(p.External) > 0, "The plan needs work outside the cluster.")
	say(len(p.Deferred) > 0, "The figures include %s left for a later run.", phrase.Count(len(p.Deferred), "step"))
	say(len(p.Unchecked) > 0, "Some rules could not be checked.")
	counts := p.Counts()
	v.NeedsCare = v.NeedsCare || len(mayNotFit)+len(p.Unchecked)+len(p.Removes)+counts.Errors+counts.AcceptedRisks > 0
	return v
}
