package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// PlanOptions say how to show a plan.
type PlanOptions struct {
	// Revert says that the plan undoes an earlier one.
	Revert bool
	// Diff adds each step's diff, and names all that a short plan only counts.
	Diff bool
	// Hints close the page.
	Hints []Hint
}

// Hint is what to do next: a sentence, and perhaps a command.
type Hint struct {
	Text    string
	Command []string
}

// Plan prints a plan, with the verdict first and last.
func (t Terminal) Plan(pl *plan.Plan, o PlanOptions) error {
	p := t.page()
	title := "Plan"
	if o.Revert {
		title = "Revert"
	}
	p.title(title+" for", overview.Identify(pl.Before), pl.Before.Origin().Live)
	p.planVerdict(pl, o)
	opening := p.text.Len()

	p.removals(pl.Removes)
	if !o.Revert {
		p.pools(pl.Pools)
	}
	steps := p.stepList(pl, o.Diff)
	steps.print("Steps", pl.Steps())
	steps.print("Left for a later run", pl.Deferred)
	for _, step := range pl.Steps() {
		if o.Diff && step.Action != plan.Evict {
			if err := p.diff(step); err != nil {
				return fmt.Errorf("%s: %w", step.Object, err)
			}
		}
	}
	p.forecast(pl, o.Diff)
	p.findings(pl.Findings, o.Diff)
	p.unchecked(pl.Unchecked)
	if len(pl.Steps())+len(pl.Deferred) > 0 {
		change := compare(pl)
		if o.Revert {
			change.Notes = nil // They are about what a move saves.
		}
		p.subscriptionChange(change)
	}
	p.notes(pl)

	if p.text.Len() > opening {
		p.gap()
		p.planVerdict(pl, o)
	}
	p.hints(o.Hints)
	return p.flush()
}

func compare(pl *plan.Plan) subscription.Change {
	return subscription.Compare(pl.Before, pl.After, pl.Layout.ExemptWorkloads)
}

// title says which cluster a page is about and, unless that is now, as of when.
func (p *page) title(what string, id overview.Identity, live bool) {
	var details []string
	switch {
	case id.Version != "" && id.Platform != "" && id.Platform != "None":
		details = append(details, "OpenShift "+id.Version+" on "+id.Platform)
	case id.Version != "":
		details = append(details, "OpenShift "+id.Version)
	}
	if !live && !id.CapturedAt.IsZero() {
		details = append(details, "as of "+id.CapturedAt.Format("2006-01-02 15:04 MST"))
	}
	if id.Name == "" {
		id.Name = "an unnamed cluster"
	}
	name := strong.of(what + " " + id.Name)
	switch more := faint.of("(" + strings.Join(details, ", ") + ")"); {
	case len(details) == 0:
		p.line(name)
	case width(name, more) < p.Width:
		p.line(name, pad(1), more)
	default:
		p.line(name)
		p.prose(0, more)
	}
}

func (p *page) planVerdict(pl *plan.Plan, o PlanOptions) {
	steps, next := len(pl.Steps()), pl.Next()
	mark, headline := markGood, good
	doubt := ""
	if slices.ContainsFunc(pl.Forecast, func(r forecast.Result) bool { return !r.Fits() }) {
		mark, headline, doubt = markCaution, caution, fit(pl.Forecast)
	}
	switch {
	case pl.Blocked():
		rules := each(pl.Blockers(), func(f plan.Finding) string { return f.Rule })
		slices.Sort(rules)
		p.bullet(0, markBad, bad.of("Blocked"), plain.of("by "+phrase.List(slices.Compact(rules))+"."), caution.of(removalSentence(pl.Removes, "would remove")))
	case steps > 0:
		if len(pl.Removes) > 0 {
			mark = markCaution
		}
		p.bullet(0, mark, headline.of("Ready:"), plain.of(phrase.Count(steps, "step")+fit(pl.Forecast)+"."), caution.of(removalSentence(pl.Removes, "removes")), caution.of(caveats(pl)))
	case next != nil:
		p.bullet(0, markCaution, caution.of("Not finished:"),
			plain.of(sentence(fmt.Sprintf("no step is left, but at %s, %s", phaseName(next.Stage, next.Title()), next.Gate.Message))))
		p.advice(2, "", next.Gate.Fix.String())
	case len(pl.Deferred) > 0:
		p.bullet(0, mark, headline.of("Nothing to do in this run:"), plain.of(phrase.Count(len(pl.Deferred), "step")+" left for later"+doubt+"."))
	case o.Revert:
		p.bullet(0, mark, headline.of("Nothing to put back"+doubt+"."), caution.of(caveats(pl)))
	default:
		p.bullet(0, mark, headline.of("Nothing to do:"), plain.of("the cluster matches the layout"+doubt+"."), caution.of(caveats(pl)))
	}
}

// removalSentence says how many machines a plan takes away, and which.
func removalSentence(removes []plan.Removal, verb string) string {
	if len(removes) == 0 {
		return ""
	}
	return fmt.Sprintf("It %s %s: %s.", verb, phrase.Count(len(removes), "machine"), phrase.List(each(removes, func(r plan.Removal) string { return r.Object.Name })))
}

func (p *page) removals(removes []plan.Removal) {
	if len(removes) == 0 {
		return
	}
	p.heading("Machines to remove")
	for _, r := range removes {
		name := r.Object.Name
		if r.Node != "" && r.Node != name {
			name += " (node " + r.Node + ")"
		}
		p.bullet(2, markCaution, plain.of(name+":"), faint.of(r.Reason))
	}
}

func phaseName(stage plan.Stage, name string) string {
	return strings.TrimSpace(string(stage) + " " + name)
}

// fit is the forecast as the end of a sentence.
func fit(results []forecast.Result) string {
	pods, placed, uncertain := 0, 0, false
	for _, r := range results {
		pods, placed, uncertain = pods+r.Pods, placed+r.Placed, uncertain || r.Uncertain
	}
	switch {
	case pods == 0:
		return ""
	case placed < pods:
		return fmt.Sprintf(", but only %d of %s will schedule", placed, phrase.Count(pods, "pod"))
	case slices.ContainsFunc(results, func(r forecast.Result) bool { return r.SizeUnknown }):
		return ", but the size of the new machines is not known, so the pods may not fit"
	case uncertain:
		return ", but a pod may stay Pending: that depends on the scheduler's choices"
	case pods == 1:
		return ", and the one pod fits"
	}
	return fmt.Sprintf(", and all %d pods fit", pods)
}

// caveats counts what a good verdict must not hide.
func caveats(pl *plan.Plan) string {
	open := filter.Where(pl.Findings, func(f plan.Finding) bool { return !f.Accepted })
	parts := tally(each(open, func(f plan.Finding) finding.Finding { return f.Finding }), finding.Warning)
	if accepted := len(pl.Findings) - len(open); accepted > 0 {
		parts = append(parts, phrase.Count(accepted, "accepted risk"))
	}
	if rules := uncheckedRules(pl.Unchecked); rules > 0 {
		parts = append(parts, phrase.Count(rules, "rule")+" not checked")
	}
	if len(parts) == 0 {
		return ""
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func (p *page) pools(pools []plan.Pool) {
	for _, pool := range pools {
		title := "Pool " + pool.Name
		if pool.Purpose == v1alpha1.PurposeStorage {
			title += " (storage)"
		}
		p.heading(title)
		var rows [][]span
		add := func(name, value string) {
			if value != "" {
				rows = append(rows, []span{faint.of(name), plain.of(value)})
			}
		}
		add("nodes", poolNodes(pool))
		add("selector", pool.Selector.String())
		add("taints", phrase.Taints(pool.Taints))
		add("runs", phrase.List(pool.Components))
		p.table(2, rows)
	}
}

func poolNodes(pool plan.Pool) string {
	var parts []string
	if len(pool.Nodes) > 0 {
		parts = append(parts, fmt.Sprintf("%d existing (%s)", len(pool.Nodes), phrase.Some(pool.Nodes)))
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

func (p *page) notes(pl *plan.Plan) {
	notes := pl.Notes
	if len(pl.Suggested) > 0 {
		notes = append(slices.Clip(notes), fmt.Sprintf("Also installed, and free to move: %s. Name them under components in a layout; `%s init` prints one.",
			phrase.List(pl.Suggested), p.Program))
	}
	if len(notes) > 0 {
		p.heading("Notes")
		p.sentences(notes)
	}
}

func (p *page) sentences(texts []string) {
	for _, text := range texts {
		p.bullet(2, faint.of("-"), plain.of(sentence(text)))
	}
}

func (p *page) hints(hints []Hint) {
	for _, hint := range hints {
		p.prose(2, plain.of(hint.Text))
		if len(hint.Command) > 0 {
			p.command(4, phrase.Command(hint.Command...))
		}
	}
}

// Hints prints what to do next.
func (t Terminal) Hints(hints ...Hint) error {
	p := t.page()
	p.hints(hints)
	return p.flush()
}
