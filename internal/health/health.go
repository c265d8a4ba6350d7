// Package health says what is wrong with a node or a workload at the moment of a Snapshot, and why. It does no I/O.
package health

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

const (
	// startTime is how long a new pod or node may take to become Ready.
	startTime = 10 * time.Minute
	// maintenanceTime is how long a drain and a reboot may take. The machine config operator gives up on a drain after it.
	maintenanceTime = time.Hour

	maxQuote = 300
)

// within reports whether a moment is known to lie less than d before the Snapshot's.
func within(s *cluster.Snapshot, moment metav1.Time, d time.Duration) bool {
	now := s.Origin().CapturedAt
	return !now.IsZero() && !moment.IsZero() && now.Before(moment.Add(d))
}

// Quote returns a controller's words in brackets, on one line and after a space, or "" if there are none.
func Quote(text string) string {
	text = strings.TrimRight(strings.Join(strings.Fields(text), " "), ".")
	if runes := []rune(text); len(runes) > maxQuote {
		text = string(runes[:maxQuote]) + "…"
	}
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}
