// Package window decides whether a maintenance window is open. It reads schedules as Kubernetes reads those of CronJobs.
package window

import (
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // The operator's image has no time zone database.

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/infranodes/oc-infra/api/v1alpha1"
)

// maxWindows is the same limit as in the CRD.
const maxWindows = 32

// Windows are parsed maintenance windows.
type Windows []window

type window struct {
	schedule cron.Schedule
	duration time.Duration
	location *time.Location
}

// Parse returns the windows of a layout, and an error for each invalid field.
func Parse(specs []v1alpha1.Window) (windows Windows, errs field.ErrorList) {
	listPath := field.NewPath("spec", "windows")
	if len(specs) > maxWindows {
		return nil, field.ErrorList{field.TooMany(listPath, len(specs), maxWindows)}
	}
	for i, spec := range specs {
		path := listPath.Index(i)
		schedule, err := parseSchedule(spec.Schedule)
		if err != nil {
			errs = append(errs, field.Invalid(path.Child("schedule"), spec.Schedule, err.Error()))
		}
		if spec.Duration.Duration < time.Minute {
			errs = append(errs, field.Invalid(path.Child("duration"), spec.Duration.Duration.String(), "must be at least 1m"))
		}
		// Local would mean one zone on the administrator's machine, and another in the operator's pod.
		location, err := time.LoadLocation(spec.TimeZone)
		if err != nil || location == time.Local {
			errs = append(errs, field.Invalid(path.Child("timeZone"), spec.TimeZone, "must be the name of a time zone, such as Europe/Berlin"))
		}
		windows = append(windows, window{schedule: schedule, duration: spec.Duration.Duration, location: location})
	}
	return windows, errs
}

func parseSchedule(text string) (cron.Schedule, error) {
	if strings.Contains(text, "TZ=") {
		return nil, errors.New("give the time zone in timeZone")
	}
	schedule, err := cron.ParseStandard(strings.TrimSpace(text))
	if err != nil {
		return nil, err
	}
	if _, hasFixedTimes := schedule.(*cron.SpecSchedule); !hasFixedTimes {
		return nil, errors.New("an interval has no fixed start; give the minute, hour, day, month and weekday")
	}
	// Next returns the zero time if nothing matches within five years, as for February 30.
	if schedule.Next(time.Unix(0, 0).UTC()).IsZero() {
		return nil, errors.New("that date does not exist")
	}
	return schedule, nil
}

// IsOpen reports whether a window is open. With no windows, changes are always allowed.
func (ws Windows) IsOpen(now time.Time) bool {
	for _, w := range ws {
		// A window is open if it opened less than its duration ago.
		opening := w.schedule.Next(now.Add(-w.duration).In(w.location))
		if !opening.IsZero() && !opening.After(now) {
			return true
		}
	}
	return len(ws) == 0
}

// NextOpening returns the first time after now at which a window opens, in that window's time zone.
func (ws Windows) NextOpening(now time.Time) (first time.Time) {
	for _, w := range ws {
		next := w.schedule.Next(now.In(w.location))
		if !next.IsZero() && (first.IsZero() || next.Before(first)) {
			first = next
		}
	}
	return first
}
