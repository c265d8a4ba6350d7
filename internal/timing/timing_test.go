package timing

import (
	"testing"
	"time"
)

func TestAnOrdinaryBuildWaitsAsDocumented(t *testing.T) {
	timings := Default()
	for name, c := range map[string]struct{ got, want time.Duration }{
		"settle delay":    {timings.SettleDelay(45 * time.Second), 45 * time.Second},
		"rollback":        {timings.Rollback, 5 * time.Minute},
		"401s":            {timings.AuthRetry, 5 * time.Second},
		"Lease":           {timings.Lease, 15 * time.Second},
		"leader election": {timings.ElectionLease, 137 * time.Second},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %s, want %s", name, c.got, c.want)
		}
	}
}
