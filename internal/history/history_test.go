package history

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestOf(t *testing.T) {
	start := time.Date(2026, 11, 1, 12, 0, 0, 0, time.UTC)
	r := Range{start, start.Add(4 * day), time.Hour}
	hours := func(first, last int) (times []time.Time) {
		for hour := first; hour <= last; hour++ {
			times = append(times, start.Add(time.Duration(hour)*time.Hour))
		}
		return times
	}
	for name, c := range map[string]struct {
		series                  []Series
		periods, gaps           int
		daysWithoutData, phrase string
	}{
		"always exempt": {[]Series{{Times: hours(1, 96)}}, 0, 0, "[]", "was exempt whenever there was data."},
		"no data":       {nil, 0, 1, "[2026-11-01 2026-11-02 2026-11-03 2026-11-04 2026-11-05]", "it is not known whether"},
		"billable twice": {[]Series{{Times: hours(1, 96)}, {Node: "a", Status: "billable", Times: append(hours(3, 5), hours(7, 7)...)}},
			2, 0, "[]", "1 node was billable"},
		"a gap that covers one whole day": {[]Series{{Times: append(hours(1, 10), hours(50, 96)...)}}, 0, 1, "[2026-11-02]", "no data for 39 hours of the 4 days"},
		"a gap at the end":                {[]Series{{Times: hours(1, 84)}}, 0, 1, "[2026-11-05]", "no data for 12 hours"},
	} {
		h := Of(r, c.series)
		if len(h.NotExempt) != c.periods || len(h.Gaps) != c.gaps || fmt.Sprint(h.DaysWithoutData) != c.daysWithoutData || !strings.Contains(h.Summary(), c.phrase) {
			t.Errorf("%s: got %+v: %s", name, h, h.Summary())
		}
		if c.periods > 0 && h.NotExempt[0].String() != "2026-11-01 14:00 to 2026-11-01 17:00 (3 hours)" {
			t.Errorf("%s: got the period %s", name, h.NotExempt[0])
		}
	}
}

func TestSince(t *testing.T) {
	now := time.Date(2026, 12, 1, 9, 0, 0, 5, time.UTC)
	for length, step := range map[time.Duration]time.Duration{time.Minute: 10 * time.Minute, 90 * day: time.Hour, 365 * day: 6 * time.Hour, 3650 * day: day} {
		if r := Since(now, length); r.Step != step || r.To.Before(now) || r.To.Sub(r.From) < length || r.To.Sub(r.From)%step != 0 {
			t.Errorf("%s: got %+v", length, r)
		}
	}
}
