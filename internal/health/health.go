// Package health says what is wrong with a node or a workload at the time of a Snapshot, and why. It does no I/O.
package health

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

const (
	// startupTimeout is how long a new pod or node may take to become Ready.
	startupTimeout = 10 * time.Minute
	// maintenanceTimeout is how long a drain and a reboot may take. The machine config operator fails a drain after this long.
	maintenanceTimeout = time.Hour
	// maxDetailLength is the number of characters of a controller's message that InParentheses keeps.
	maxDetailLength = 300
)

// isRecent reports whether t is less than maxAge before the time of the Snapshot. It is false if either time is not known.
func isRecent(s *cluster.Snapshot, t metav1.Time, maxAge time.Duration) bool {
	now := s.Origin().CapturedAt
	return !now.IsZero() && !t.IsZero() && now.Before(t.Add(maxAge))
}

// InParentheses formats a controller's message for use inside a sentence, as " (message)" on one line. It returns "" for no message.
func InParentheses(message string) string {
	message = strings.TrimRight(strings.Join(strings.Fields(message), " "), ".")
	if runes := []rune(message); len(runes) > maxDetailLength {
		message = string(runes[:maxDetailLength]) + "…"
	}
	if message == "" {
		return ""
	}
	return " (" + message + ")"
}
