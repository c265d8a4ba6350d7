package history

import (
	"fmt"
	"time"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// Summary returns sentences that say how many nodes were not exempt, and how much of the time has no data.
func (h *History) Summary() string {
	var missing time.Duration
	for _, gap := range h.Gaps {
		missing += gap.Length()
	}
	switch {
	case h.Error != "":
		return "The history is not known, because " + phrase.EndSentence(h.Error)
	case missing >= h.Length() && len(h.NotExempt) == 0:
		return "There is no data for this time, so it is not known whether the nodes were exempt. The data comes from the operator's metrics."
	}
	text := "Every infra, storage and control-plane node was exempt whenever there was data."
	if nodes := len(lists.GroupBy(h.NotExempt, func(p Period) string { return p.Node })); nodes > 0 {
		text = fmt.Sprintf("%s %s billable, or may have been, for some of the time.", phrase.Count(nodes, "node"), phrase.Plural(nodes, "was", "were"))
	}
	if missing > 0 {
		text += fmt.Sprintf(" There is no data for %s of the %s.", duration(missing), duration(h.Length()))
	}
	return text
}

// Precision returns a sentence that says how exact the times are.
func (h *History) Precision() string {
	return fmt.Sprintf("Times are in UTC, and are rounded outwards by up to %s.", duration(time.Duration(h.StepSeconds)*time.Second))
}

// String returns text such as "2026-11-03 09:00 to 2026-11-03 14:00 (5 hours)".
func (s Span) String() string {
	const layout = "2006-01-02 15:04"
	return fmt.Sprintf("%s to %s (%s)", s.From.Format(layout), s.To.Format(layout), duration(s.Length()))
}

func duration(d time.Duration) string {
	switch {
	case d >= 2*day:
		return phrase.Count(int(d.Round(day)/day), "day")
	case d >= time.Hour:
		return phrase.Count(int(d.Round(time.Hour).Hours()), "hour")
	}
	return phrase.Count(int(d.Minutes()), "minute")
}
