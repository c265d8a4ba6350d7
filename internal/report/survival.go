package report

import (
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/lists"
)

var outcomeStyles = map[audit.Outcome]style{
	audit.StaysUp: good, audit.Recovers: plain, audit.StaysDown: bad, audit.OutcomeUnknown: caution, audit.NotApplicable: faint,
}

// addSurvival shows what the loss of a node or a zone does to each component that has pods. The findings and the rules that
// were not checked give the reasons.
func addSurvival(p *page, all []audit.Survival) {
	all = lists.Filter(all, func(s audit.Survival) bool { return s.NodeLoss.Outcome != audit.NotApplicable })
	if len(all) == 0 {
		return
	}
	cell := func(loss audit.Loss) span {
		if loss.Outcome == audit.NotApplicable {
			return faint.of(orDash(""))
		}
		text := loss.Outcome.Phrase()
		if loss.Worst != "" {
			text += " (" + loss.Worst + ")"
		}
		return outcomeStyles[loss.Outcome].of(text)
	}
	p.heading("Loss of a node or a zone")
	p.table(2, withoutEmptyColumns(tableRows(all, func(s audit.Survival) []span {
		return []span{plain.of(s.Component), cell(s.NodeLoss), cell(s.ZoneLoss)}
	}, "COMPONENT", "WORST NODE", "WORST ZONE")))
}
