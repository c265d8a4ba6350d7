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

// MinStep is the shortest query step. It is twice the interval at which an ACM hub receives metrics, so a step without a sample
// means that data is missing.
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
	wholeSteps := (length + step - 1) / step
	return Range{From: to.Add(-wholeSteps * step), To: to, Step: step}
}

// Series is one time series of a range query. Times holds the end of each step in which Node had the Status. If Node is "",
// Times holds the end of each step for which the cluster has complete data.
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
	h := &History{Span: Span{r.From, r.To}, StepSeconds: int(r.Step.Seconds()), NotExempt: []Period{}, DaysWithoutData: []string{}}
	var stepsWithData []time.Time
	for _, s := range series {
		if s.Node == "" {
			stepsWithData = append(stepsWithData, s.Times...)
			continue
		}
		for _, span := range spansOfSteps(s.Times, r.Step) {
			h.NotExempt = append(h.NotExempt, Period{Node: s.Node, Span: span, Status: s.Status, Reason: s.Reason})
		}
	}
	slices.SortFunc(h.NotExempt, func(a, b Period) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), a.From.Compare(b.From), cmp.Compare(a.Reason, b.Reason))
	})
	slices.SortFunc(stepsWithData, time.Time.Compare)
	h.Gaps = h.gapsBetween(spansOfSteps(stepsWithData, r.Step))
	for midnight := r.From.Truncate(day); midnight.Before(r.To); midnight = midnight.Add(day) {
		// The range may cover only a part of its first and last day.
		if slices.ContainsFunc(h.Gaps, h.clip(Span{midnight, midnight.Add(day)}).isWithin) {
			h.DaysWithoutData = append(h.DaysWithoutData, midnight.Format(time.DateOnly))
		}
	}
	return h
}

// gapsBetween returns the parts of s that none of the sorted spans covers. The result is never nil.
func (s Span) gapsBetween(spans []Span) []Span {
	gaps := []Span{}
	start := s.From
	for _, span := range append(spans, Span{s.To, s.To}) {
		if span.From.After(start) {
			gaps = append(gaps, Span{start, span.From})
		}
		start = span.To
	}
	return gaps
}

// clip returns the part of other that is within s.
func (s Span) clip(other Span) Span {
	if other.From.Before(s.From) {
		other.From = s.From
	}
	if other.To.After(s.To) {
		other.To = s.To
	}
	return other
}

func (s Span) isWithin(other Span) bool { return !s.From.Before(other.From) && !s.To.After(other.To) }

// spansOfSteps merges consecutive steps into spans. The steps are given by their ends, in order.
func spansOfSteps(ends []time.Time, step time.Duration) (spans []Span) {
	for _, end := range ends {
		if last := len(spans) - 1; last >= 0 && end.Sub(spans[last].To) <= step {
			spans[last].To = end
		} else {
			spans = append(spans, Span{end.Add(-step), end})
		}
	}
	return spans
}
