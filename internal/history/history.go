// Package history works out from the operator's metrics when nodes were not exempt from subscriptions. It does no I/O.
package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/infranodes/oc-infra/internal/lists"
)

// Metric is 1 for each node that is not a worker. Its labels are node, status and reason.
const Metric = "oc_infra_node_subscription"

const day = 24 * time.Hour

// MinStep is twice the interval at which a hub receives metrics, so that a step without a sample means that data is missing.
const MinStep = 10 * time.Minute

// Range is the time that a history covers. To is a whole number of steps after From.
type Range struct {
	From, To time.Time
	Step     time.Duration
}

// Since returns the Range that ends now. Longer steps keep the answer for a fleet small.
func Since(now time.Time, length time.Duration) Range {
	const maxSteps = 2500
	steps := []time.Duration{MinStep, time.Hour, 6 * time.Hour, day}
	step, found := lists.Find(steps, func(step time.Duration) bool { return length <= maxSteps*step })
	if !found {
		step = day
	}
	// The next whole second is used, so that the newest sample is included.
	to := now.UTC().Add(time.Second).Truncate(time.Second)
	return Range{to.Add(-(length + step - 1) / step * step), to, step}
}

// Series has the ends of the steps in which a node had a status. Without a Node, it has the steps that had data throughout.
type Series struct {
	Cluster, ClusterID   string
	Node, Status, Reason string
	Times                []time.Time
}

// History is the record of one cluster. A period or a gap is rounded outwards to whole steps.
type History struct {
	Span
	StepSeconds int `json:"stepSeconds"`
	// NotExempt is sorted by node and time.
	NotExempt []Period `json:"notExempt"`
	// Gaps are the times without data, and DaysWithoutData the days in UTC that are within a gap.
	Gaps            []Span   `json:"gaps"`
	DaysWithoutData []string `json:"daysWithoutData"`
	// Error says why the metrics could not be read in full.
	Error string `json:"error,omitempty"`
}

// Span is a stretch of time.
type Span struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Length returns the time from From to To.
func (s Span) Length() time.Duration { return s.To.Sub(s.From) }

// Period is a time in which a node was billable, or may have been.
type Period struct {
	Node string `json:"node"`
	Span
	// Status is billable or unknown.
	Status string `json:"status"`
	Reason string `json:"reason"`
}

// Of returns the History that the series of one cluster show.
func Of(r Range, series []Series) *History {
	h := &History{Span: Span{r.From, r.To}, StepSeconds: int(r.Step.Seconds()), NotExempt: []Period{}, Gaps: []Span{}, DaysWithoutData: []string{}}
	var covered []time.Time
	for _, s := range series {
		if s.Node == "" {
			covered = append(covered, s.Times...)
		} else {
			h.NotExempt = append(h.NotExempt, lists.Map(join(s.Times, r.Step), func(span Span) Period { return Period{s.Node, span, s.Status, s.Reason} })...)
		}
	}
	slices.SortFunc(h.NotExempt, func(a, b Period) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), a.From.Compare(b.From), cmp.Compare(a.Reason, b.Reason))
	})
	slices.SortFunc(covered, time.Time.Compare)
	start := r.From
	for _, span := range append(join(covered, r.Step), Span{r.To, r.To}) {
		if span.From.After(start) {
			h.Gaps = append(h.Gaps, Span{start, span.From})
		}
		start = span.To
	}
	for midnight := r.From.Truncate(day); midnight.Before(r.To); midnight = midnight.Add(day) {
		if slices.ContainsFunc(h.Gaps, func(gap Span) bool {
			return (gap.From.Equal(r.From) || !gap.From.After(midnight)) && midnight.Before(gap.To) &&
				(gap.To.Equal(r.To) || !gap.To.Before(midnight.Add(day)))
		}) {
			h.DaysWithoutData = append(h.DaysWithoutData, midnight.Format(time.DateOnly))
		}
	}
	return h
}

// join turns the sorted ends of steps into the spans that those steps cover.
func join(ends []time.Time, step time.Duration) (spans []Span) {
	for _, end := range ends {
		if last := len(spans) - 1; last >= 0 && end.Sub(spans[last].To) <= step {
			spans[last].To = end
		} else {
			spans = append(spans, Span{end.Add(-step), end})
		}
	}
	return spans
}
