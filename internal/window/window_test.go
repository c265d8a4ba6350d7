package window

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
)

func spec(schedule string, duration time.Duration, zone string) v1alpha1.Window {
	return v1alpha1.Window{Schedule: schedule, Duration: metav1.Duration{Duration: duration}, TimeZone: zone}
}

// In 2027, Berlin's clocks go forward at 01:00 UTC on 28 March, and back at 01:00 UTC on 31 October.
func TestOpenAndNext(t *testing.T) {
	saturdays := spec("0 22 * * sat", 6*time.Hour, "Europe/Berlin")
	nightly := spec("30 2 * * *", 15*time.Minute, "Europe/Berlin")
	for name, tc := range map[string]struct {
		windows   []v1alpha1.Window
		now, next string
		open      bool
	}{
		"just before":                    {[]v1alpha1.Window{saturdays}, "03-20 20:59:59", "03-20 21:00:00", false},
		"at the opening":                 {[]v1alpha1.Window{saturdays}, "03-20 21:00:00", "03-27 21:00:00", true},
		"after midnight":                 {[]v1alpha1.Window{saturdays}, "03-21 02:59:59", "03-27 21:00:00", true},
		"at the close":                   {[]v1alpha1.Window{saturdays}, "03-21 03:00:00", "03-27 21:00:00", false},
		"six hours in a short night":     {[]v1alpha1.Window{saturdays}, "03-28 02:59:59", "04-03 20:00:00", true},
		"an hour earlier in summer":      {[]v1alpha1.Window{saturdays}, "04-03 20:00:00", "04-10 20:00:00", true},
		"six hours in a long night":      {[]v1alpha1.Window{saturdays}, "10-31 02:00:00", "11-06 21:00:00", false},
		"a time that the clock skips":    {[]v1alpha1.Window{nightly}, "03-28 01:30:00", "03-29 00:30:00", false},
		"a time that the clock repeats":  {[]v1alpha1.Window{nightly}, "10-31 00:40:00", "10-31 01:30:00", true},
		"the earlier of two":             {[]v1alpha1.Window{saturdays, nightly}, "03-17 12:00:00", "03-18 01:30:00", false},
		"UTC by default, not local time": {[]v1alpha1.Window{spec("@daily", time.Hour, "")}, "06-01 00:30:00", "06-02 00:00:00", true},
	} {
		windows, errs := Parse(tc.windows)
		now, err := time.Parse(time.DateTime, "2027-"+tc.now)
		if err != nil || len(errs) > 0 {
			t.Fatal(err, errs)
		}
		now = now.In(time.FixedZone("elsewhere", -7*3600))
		if open, next := windows.IsOpen(now), windows.NextOpening(now).UTC().Format(time.DateTime); open != tc.open || next != "2027-"+tc.next {
			t.Errorf("%s: got open %t and next %s, want %t and %s", name, open, next, tc.open, tc.next)
		}
	}
}

func TestInvalid(t *testing.T) {
	for _, tc := range []struct {
		window v1alpha1.Window
		field  string
	}{
		{spec("", time.Hour, ""), "schedule"},
		{spec("0 22 * *", time.Hour, ""), "schedule"},
		{spec("0 25 * * *", time.Hour, ""), "schedule"},
		{spec("0 0 30 2 *", time.Hour, ""), "schedule"},
		{spec("@every 1h", time.Hour, ""), "schedule"},
		{spec("TZ=UTC", time.Hour, ""), "schedule"},
		{spec("@daily", 0, ""), "duration"},
		{spec("@daily", time.Hour, "Berlin"), "timeZone"},
		{spec("@daily", time.Hour, "Local"), "timeZone"},
	} {
		if _, errs := Parse([]v1alpha1.Window{tc.window}); len(errs) != 1 || !strings.HasSuffix(errs[0].Field, "[0]."+tc.field) {
			t.Errorf("%+v: got %v, want an error on %s", tc.window, errs, tc.field)
		}
	}
}
