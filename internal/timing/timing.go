// Package timing names the waits of a run and of the operator. No flag changes them: --grace and --timeout are apart.
package timing

import "time"

// Timings has each wait.
type Timings struct {
	// Poll is the pause between passes when the cluster is quiet, and between tries of a refused eviction.
	Poll time.Duration
	// Debounce is the least pause between a change and the next plan, because changes come in bursts.
	Debounce time.Duration
	// AuthRetry is how long a 401 or 403 may last. A server that has just restarted gives both until its caches fill.
	AuthRetry time.Duration
	// ConflictRetry is how long the same write may conflict although its object was read again.
	ConflictRetry time.Duration
	// Rollback is how long a component that was rolled back has to become Ready again.
	Rollback time.Duration
	// SettleFactor is the share of a phase's settle delay that is waited.
	SettleFactor float64

	// Lease is the duration of a run's Lease, and LeaseHandover how long a revert waits for the operator to release it.
	Lease, LeaseHandover time.Duration

	// The operator tries again after BlockedRetry what a person has to fix, after BusyRetry when another run has the
	// Lease, and after at most ErrorRetry when a request failed.
	BlockedRetry, BusyRetry, ErrorRetry time.Duration
	// These time the operator's leader election.
	ElectionLease, ElectionRenewDeadline, ElectionRetry time.Duration
}

// SettleDelay returns how long to wait after a phase whose controllers may take this long to react.
func (t Timings) SettleDelay(d time.Duration) time.Duration {
	return time.Duration(float64(d) * t.SettleFactor)
}

// LabFlag is the linker flag with which the lab's tests build a binary that waits less.
const LabFlag = "-X github.com/infranodes/oc-infra/internal/timing.profile=lab"

// profile is set only by LabFlag.
var profile string

// Default returns the Timings of this binary.
func Default() Timings {
	if profile == "lab" {
		return lab()
	}
	return Timings{
		Poll: 2 * time.Second, Debounce: 200 * time.Millisecond,
		AuthRetry: 5 * time.Second, ConflictRetry: 20 * time.Second,
		Rollback: 5 * time.Minute, SettleFactor: 1,
		Lease: 15 * time.Second, LeaseHandover: 20 * time.Second,
		BlockedRetry: time.Minute, BusyRetry: 10 * time.Second, ErrorRetry: 20 * time.Second,
		// OpenShift's usual figures, which outlast a restart of the API server. A successor need not wait them out
		// unless the leader crashed.
		ElectionLease: 137 * time.Second, ElectionRenewDeadline: 107 * time.Second, ElectionRetry: 26 * time.Second,
	}
}

// lab suits controllers that react at once, on a machine that may be busy.
func lab() Timings {
	return Timings{
		Poll: 500 * time.Millisecond, Debounce: 100 * time.Millisecond,
		AuthRetry: 2500 * time.Millisecond, ConflictRetry: 10 * time.Second,
		Rollback: 150 * time.Second, SettleFactor: 0.5,
		Lease: 7 * time.Second, LeaseHandover: 10 * time.Second,
		BlockedRetry: 30 * time.Second, BusyRetry: 3 * time.Second, ErrorRetry: 10 * time.Second,
		ElectionLease: 68 * time.Second, ElectionRenewDeadline: 53 * time.Second, ElectionRetry: 13 * time.Second,
	}
}
