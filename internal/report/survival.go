package report

import (
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/lists"
)

var outcomeStyles = map[audit.Outcome]style{
	audit.StaysUp: good, audit.Recovers: plain, audit.StaysDown: bad, audit.OutcomeUnknown: caution, audit.NotApplicable: faint,
}

// addSurvival shows what the loss of a node or a zone does to each component that has pods. It leaves out the reasons,
// which the sections on findings and on unchecked rules give.
func addSurvival(p *page, components []audit.Survival) {
	components = lists.Filter(components, func(s audit.Survival) bool { return s.NodeLoss.Outcome != audit.NotApplicable })
	if len(components) == 0 {
		return
	}
	cell := func(loss audit.Loss) span {
		if loss.Outcome == audit.NotApplicable {
			return faint.span(emptyCell)
		}
		text := loss.Outcome.Phrase()
		if loss.Worst != "" {
			text += " (" + loss.Worst + ")"
		}
		return outcomeStyles[loss.Outcome].span(text)
	}
	p.heading("Loss of a node or a zone")
	p.table(2, withoutEmptyColumns(tableRows(components, func(s audit.Survival) []span {
		return []span{plain.span(s.Component), cell(s.NodeLoss), cell(s.ZoneLoss)}
	}, "COMPONENT", "WORST NODE", "WORST ZONE")))
}
