package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/result"
)

// PlanOptions say how to show a plan.
type PlanOptions struct {
	// Revert is true for the plan of the revert command.
	Revert bool
	// Replaces names the node, for the plan of the replace command.
	Replaces string
	// Diff adds a diff for each step, and shows long lists in full.
	Diff bool
	// Hints are printed last.
	Hints []Hint
}

// Plan prints a plan. The verdict is printed at the top and again at the bottom.
func (t Terminal) Plan(pl *result.Plan, o PlanOptions) error {
	title := "Plan for"
	pools := pl.Pools
	change := pl.Subscription
	if o.Revert {
		// The pools and the notes on savings describe a move to infra nodes, which a revert undoes.
		title = "Revert for"
		pools, change.Notes = nil, nil
	} else if o.Replaces != "" {
		title = "Replacement of node " + o.Replaces + " in"
		change.Notes = nil
	}
	p := t.newPage()
	addTitle(p, title, pl.Cluster, pl.Before.Origin().Live)
	addPlanVerdict(p, pl, o)
	headerLength := p.text.Len()

	addRemovals(p, pl.Removes)
	for _, pool := range pools {
		addPool(p, pool)
	}
	steps := stepList{page: p, componentNames: pl.ComponentNames, showAll: o.Diff}
	steps.add("Steps", pl.Steps())
	steps.add("Left for a later run", pl.Deferred)
	if o.Diff {
		if err := addDiffs(p, pl.Steps()); err != nil {
			return err
		}
	}
	p.listSection("Work outside the cluster", lists.Map(pl.External, func(task plan.ExternalTask) string {
		return fmt.Sprintf("%s the move: %s", task.When, task.Summary)
	}))
	addForecast(p, pl.Plan, o.Diff)
	addFindings(p, pl.Findings, o.Diff)
	addUnchecked(p, pl.Unchecked)
	addGuardRefusals(p, pl.GuardRefusals)
	if len(pl.Steps())+len(pl.Deferred) > 0 {
		addSubscriptionChange(p, change)
	}
	notes := slices.Clone(pl.Notes)
	if len(pl.Suggested) > 0 {
		notes = append(notes, fmt.Sprintf("You can also move %s. To do so, list them under components in a layout. `%s` prints one.",
			phrase.List(pl.Suggested), t.command("init")))
	}
	p.listSection("Notes", notes)

	if p.text.Len() > headerLength { // With nothing between them, the two verdicts would be next to each other.
		p.blankLine()
		addPlanVerdict(p, pl, o)
	}
	if pl.Digest != "" {
		p.paragraph(2, faint.span("Digest:"), plain.span(pl.Digest))
	}
	p.hints(o.Hints...)
	return p.flush()
}

// PublishedPlan prints the plan that the operator has published for approval.
func (t Terminal) PublishedPlan(digest string, steps []plan.Step, evictions []cluster.Ref, removals []plan.Removal, next Hint) error {
	p := t.newPage()
	p.line(bold.span("Plan " + digest))
	addRemovals(p, removals)
	stepList{page: p, showAll: true}.add("Steps", steps)
	p.listSection("Workloads whose pods may be evicted", lists.Map(evictions, cluster.Ref.String))
	p.blankLine()
	p.hints(next)
	return p.flush()
}

func addPlanVerdict(p *page, pl *result.Plan, o PlanOptions) {
	symbol, headline := symbolGood, good
	uncertainty := ""
	if slices.ContainsFunc(pl.Forecast, func(r forecast.Result) bool { return !r.Fits() }) {
		symbol, headline = symbolCaution, caution
		uncertainty = forecastClause(pl.Forecast)
	}
	removal := func(verb string) span {
		if len(pl.Removes) == 0 {
			return span{}
		}
		return caution.span(fmt.Sprintf("It %s %s: %s.", verb, phrase.Count(len(pl.Removes), "machine"), phrase.List(pl.RemovedMachines())))
	}
	switch steps, next := len(pl.Steps()), pl.Next(); {
	case pl.Blocked():
		rules := lists.Map(pl.Blockers(), func(f plan.Finding) string { return f.Rule })
		slices.Sort(rules)
		p.bullet(0, symbolBad, bad.span("Blocked"), plain.span("by "+phrase.List(slices.Compact(rules))+"."), removal("would remove"))
	case steps > 0:
		if len(pl.Removes) > 0 {
			symbol = symbolCaution
		}
		summary := plain.span(phrase.Count(steps, "step") + forecastClause(pl.Forecast) + ".")
		p.bullet(0, symbol, headline.span("Ready:"), summary, removal("removes"), caveats(pl))
	case next != nil:
		p.bullet(0, symbolCaution, caution.span("Not finished:"),
			plain.span(sentence(fmt.Sprintf("no step is left, but at %s, %s", phaseName(next.Stage, next.Title()), next.Gate.Message))))
		p.fix("", next.Gate.Fix)
	case len(pl.Deferred) > 0:
		p.bullet(0, symbol, headline.span("Nothing to do in this run:"),
			plain.span(phrase.Count(len(pl.Deferred), "step")+" left for later"+uncertainty+"."))
	case o.Replaces != "":
		p.bullet(0, symbol, headline.span("Nothing to do:"), plain.span("the node has been replaced"+uncertainty+"."), caveats(pl))
	case o.Revert:
		p.bullet(0, symbol, headline.span("Nothing to restore"+uncertainty+"."), caveats(pl))
	default:
		p.bullet(0, symbol, headline.span("Nothing to do:"), plain.span("the cluster matches the layout"+uncertainty+"."), caveats(pl))
	}
}

// caveats counts the warnings, accepted risks and unchecked rules, so that a good verdict does not hide them.
func caveats(pl *result.Plan) span {
	var unaccepted []finding.Finding
	accepted := 0
	for _, f := range pl.Findings {
		if f.Accepted {
			accepted++
		} else if f.Severity.AtLeast(finding.Warning) {
			unaccepted = append(unaccepted, f.Finding)
		}
	}
	return caution.span(inParentheses(countPhrases(result.Count(unaccepted, pl.Unchecked), countIfAny(accepted, "accepted risk"))))
}

func phaseName(stage plan.Stage, name string) string {
	return strings.TrimSpace(string(stage) + " " + name)
}

func addRemovals(p *page, removals []plan.Removal) {
	if len(removals) > 0 {
		p.heading("Machines to remove")
	}
	for _, r := range removals {
		name := r.Object.Name
		if r.Node != "" && r.Node != name {
			name += " (node " + r.Node + ")"
		}
		p.bullet(2, symbolCaution, plain.span(name+":"), faint.span(r.Reason))
	}
}

func addPool(p *page, pool plan.Pool) {
	title := "Pool " + pool.Name
	if pool.Purpose == v1alpha1.PurposeStorage {
		title += " (storage)"
	}
	p.heading(title)
	p.table(2, slices.DeleteFunc([][]span{
		{faint.span("nodes"), plain.span(describePoolNodes(pool))},
		{faint.span("selector"), plain.span(pool.Selector.String())},
		{faint.span("taints"), plain.span(phrase.Taints(pool.Taints))},
		{faint.span("runs"), plain.span(phrase.List(pool.Components))},
	}, func(row []span) bool { return row[1].text == "" }))
}

func describePoolNodes(pool plan.Pool) string {
	var parts []string
	if len(pool.Nodes) > 0 {
		parts = append(parts, fmt.Sprintf("%d existing (%s)", len(pool.Nodes), phrase.ShortList(pool.Nodes)))
	}
	if len(pool.NewNodes) > 0 {
		parts = append(parts, fmt.Sprintf("%d new", len(pool.NewNodes)))
	}
	switch {
	case len(parts) == 0:
		return "none"
	case len(pool.Zones) == 0:
		return phrase.List(parts)
	}
	return phrase.List(parts) + ", in " + phrase.List(pool.Zones)
}
