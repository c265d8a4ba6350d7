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

// Impact is the most severe consequence of an Effect.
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

// PlanCounts counts a plan's findings for a change request. An accepted risk counts neither as an error nor as a warning.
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
	// NeedsCare is true if the plan has an error, an accepted risk, an unchecked rule or a pod that may not fit, if it removes a
	// Machine, or if it waits for an unfinished phase.
	NeedsCare bool
}

// Verdict returns the plan's headline, and the sentences that qualify it.
func (p *Plan) Verdict() (v PlanVerdict) {
	if len(p.Removes) > 0 {
		v.addSentence("This plan removes %s: %s.", phrase.Count(len(p.Removes), "machine"), phrase.List(p.RemovedMachines()))
	}
	switch next := p.Next(); {
	case p.Blocked():
		v.Headline = "Blocked"
		v.addSentence("%s must be resolved before this plan can be applied.", phrase.Count(len(p.Blockers()), "finding"))
	case len(p.Steps()) > 0:
		v.Headline = "Ready to apply"
		v.addSentence("Nothing has been changed yet.")
	case next != nil:
		v.Headline = "Nothing to change, but not finished"
		v.NeedsCare = true
		v.addSentence("At the %s stage, %s.", next.Stage, next.Gate.Message)
	default:
		v.Headline = "Nothing to change"
	}

	mayNotFit := lists.Filter(p.Forecast, func(r forecast.Result) bool { return !r.Fits() })
	if slices.ContainsFunc(mayNotFit, func(r forecast.Result) bool { return r.SizeUnknown }) {
		v.addSentence("The size of the new machines is not known, so the pods may not fit.")
	} else if slices.ContainsFunc(mayNotFit, func(r forecast.Result) bool { return r.Uncertain && r.Placed == r.Pods }) {
		v.addSentence("A pod may stay Pending, depending on the scheduler's choices.")
	}
	isNonBlockingError := func(f plan.Finding) bool { return f.Severity == finding.Error && !f.Blocks && !f.Accepted }
	if n := lists.Count(p.Findings, isNonBlockingError); n > 0 {
		v.addSentence("%s %s not block this run.", phrase.Count(n, "error"), phrase.Plural(n, "does", "do"))
	}
	if len(p.External) > 0 {
		v.addSentence("The plan needs work outside the cluster.")
	}
	if len(p.Deferred) > 0 {
		v.addSentence("The figures include %s left for a later run.", phrase.Count(len(p.Deferred), "step"))
	}
	if len(p.Unchecked) > 0 {
		v.addSentence("Some rules could not be checked.")
	}
	if counts := p.Counts(); len(mayNotFit)+len(p.Unchecked)+len(p.Removes)+counts.Errors+counts.AcceptedRisks > 0 {
		v.NeedsCare = true
	}
	return v
}

func (v *PlanVerdict) addSentence(format string, args ...any) {
	v.Sentences = append(v.Sentences, fmt.Sprintf(format, args...))
}
