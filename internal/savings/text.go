package savings

import (
	"fmt"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// Count returns text such as "3 core-pairs".
func (u Unit) Count(n int) string { return phrase.Count(n, string(u)) }

// Money formats an amount without a currency, as in "12,500".
func Money(amount float64) string {
	return strings.TrimSuffix(message.NewPrinter(language.English).Sprintf("%.2f", amount), ".00")
}

// Headline returns a sentence that compares two needs.
func Headline(unit Unit, today, best Need) string {
	switch {
	case today.Subscriptions == nil || best.Subscriptions == nil:
		return "The subscriptions could not be counted."
	case *today.Subscriptions <= *best.Subscriptions && best.Incomplete:
		return "The saving is not known, because the input does not show which workers could be removed."
	case *today.Subscriptions <= *best.Subscriptions:
		return "No saving was found."
	case best.Incomplete:
		return fmt.Sprintf("You could save at least %d of %s.", *today.Subscriptions-*best.Subscriptions, unit.Count(*today.Subscriptions))
	}
	return fmt.Sprintf("You could save %d of %s.", *today.Subscriptions-*best.Subscriptions, unit.Count(*today.Subscriptions))
}

// Caveats returns sentences about what the totals leave out.
func (t Totals) Caveats() (sentences []string) {
	if t.Missing > 0 {
		sentences = append(sentences, fmt.Sprintf("The totals leave out %s that could not be read or counted.", phrase.Count(t.Missing, "cluster")))
	}
	if t.Best.Incomplete {
		sentences = append(sentences, "For some clusters, the input does not show which workers could be removed.")
	}
	if t.Unit == Mixed {
		sentences = append(sentences, "The totals add up core-pair and bare-metal subscriptions, which have different prices.")
	}
	return sentences
}

// String returns the subscriptions as "4", "4–6", "at least 4" or "unknown".
func (n Need) String() string { return phrase.Range(n.Subscriptions, n.SubscriptionsAtMost) }

// Script returns the commands as lines for a shell. Each runs only if those before it succeeded, so that a machine is never
// removed after a failed drain.
func (a Action) Script() []string {
	lines := lists.Map(a.Commands(), func(argv []string) string { return phrase.Command(argv...) })
	for i := range len(lines) - 1 {
		lines[i] += " &&"
	}
	return lines
}
