package htmlpage

import (
	"cmp"
	"fmt"
	"html/template"
	"strings"
	"time"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// style is a class in page.css that gives an element its colour.
type style string

const (
	good  style = "good"
	warn  style = "warn"
	bad   style = "bad"
	note  style = "note"
	plain style = "plain"
)

// when returns the style if the condition holds, and otherwise plain.
func (s style) when(condition bool) style {
	if condition {
		return s
	}
	return plain
}

// tag is a short text on a coloured background.
type tag struct {
	Style style
	Text  string
}

var (
	pinStyles   = map[overview.Pin]style{overview.PinnedToInfra: good, overview.PinnedPartly: warn}
	classStyles = map[subscription.Class]style{subscription.Application: bad, subscription.Unknown: warn}
)

func functions() template.FuncMap {
	return template.FuncMap{
		"command":     func(argv []string) string { return phrase.Command(argv...) },
		"outcomeTag":  outcomeTag,
		"policy":      contentSecurityPolicy,
		"stylesheet":  func() template.CSS { return template.CSS(stylesheet) },
		"count":       phrase.Count,
		"join":        strings.Join,
		"lines":       func(text string) []string { return strings.Split(text, "\n") },
		"spans":       spans,
		"dateTime":    func(t time.Time) string { return t.Format("2 Jan 2006, 15:04 MST") },
		"number":      number,
		"numberRange": phrase.Range,
		"billable":    billable,
		"notice":      func() string { return subscription.Notice },
		"columns":     func(reports ...subscription.Report) []subscription.Report { return reports },
		"gauge":       newGauge,
		"title":       func(id overview.Identity) string { return cmp.Or(id.Name, id.ID, "Unnamed cluster") },
		"classTag":    func(c subscription.Class) tag { return tag{cmp.Or(classStyles[c], plain), string(c)} },
		"shortList":   phrase.ShortList,
		"pinTag":      func(p overview.Pin) tag { return tag{cmp.Or(pinStyles[p], plain), p.Phrase()} },
		"verdictTag":  verdictTag,
		"auditView":   newAuditView,
		"impactTag":   impactTag,
		"diffLine":    diffLine,
		"memberID":    memberID,
		"savingsView": newSavingsView,
		"timelines":   timelines,
		"periodTag":   periodTag,
		"plus":        func(a, b int) int { return a + b },
	}
}

const unknown = "unknown"

func number(n *int) string { return phrase.NumberOr(n, unknown) }

// textSpan is a part of a sentence that is either code or ordinary text.
type textSpan struct {
	Text string
	Code bool
	// Link, if set, is the ID of the element that the text links to.
	Link string
}

// spans splits a sentence at its backticks, unless one of them is unmatched.
func spans(sentence string) []textSpan {
	if strings.Count(sentence, "`")%2 == 1 {
		return []textSpan{{Text: sentence}}
	}
	var list []textSpan
	for i, text := range strings.Split(sentence, "`") {
		list = append(list, textSpan{Text: text, Code: i%2 == 1})
	}
	return list
}

// gauge is the share of a node's CPU or memory that pods request.
type gauge struct {
	Known   bool
	Percent int
}

func newGauge(u overview.Usage) gauge {
	percent, known := u.Percent()
	return gauge{Known: known, Percent: percent}
}

// fullPercent is the share of requested CPU or memory from which a bar is highlighted.
const fullPercent = 85

// Full reports whether the node has little capacity left for the pods of a node that fails.
func (g gauge) Full() bool { return g.Percent >= fullPercent }

// Length is the length of the bar, in percent.
func (g gauge) Length() int { return min(g.Percent, 100) }

func (g gauge) String() string {
	if !g.Known {
		return unknown
	}
	return fmt.Sprintf("%d%%", g.Percent)
}

// collapsible is a list whose Rest is hidden until the reader opens it.
type collapsible[T any] struct{ Shown, Rest []T }

func collapse[T any](list []T, shown int) collapsible[T] {
	first, rest := lists.Shorten(list, shown)
	return collapsible[T]{Shown: first, Rest: rest}
}

// Len counts the whole list.
func (c collapsible[T]) Len() int { return len(c.Shown) + len(c.Rest) }
