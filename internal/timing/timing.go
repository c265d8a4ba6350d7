// Package timing defines how long a run and the operator wait for each thing. No flag changes these durations: --grace and
// --timeout are separate settings.
package timing

import "time"

// Timings holds the duration of each wait.
type Timings struct {
	// Poll is the pause between passes when nothing changes, and between attempts at a refused eviction.
	Poll time.Duration
	// Debounce is the minimum pause between a change and the next plan, because changes come in bursts.
	Debounce time.Duration
	// AuthRetry is how long a 401 or 403 is retried. An API server that has just restarted returns both until its caches fill.
	AuthRetry time.Duration
	// ConflictRetry is how long a write is retried if it keeps conflicting although its object was read again.
	ConflictRetry time.Duration
	// Rollback is how long a component that was rolled back has to become Ready again.
	Rollback time.Duration
	// SettleFactor multiplies the settle delay of each phase, so that tests can wait less.
	SettleFactor float64

	// Lease is the duration of a run's Lease. LeaseHandover is how long a revert waits for the operator to release it.
	Lease, LeaseHandover time.Duration

	// The operator retries after BlockedRetry when a person has to fix something, after BusyRetry when another run holds the
	// Lease, and after at most ErrorRetry when a request failed.
	BlockedRetry, BusyRetry, ErrorRetry time.Duration
	// These are the lease duration, the renew deadline and the retry period of the operator's leader election.
	ElectionLease, ElectionRenewDeadline, ElectionRetry time.Duration
}

// SettleDelay returns how long to wait after the writes of a phase whose controllers may take up to d to react.
func (t Timings) SettleDelay(d time.Duration) time.Duration {
	return time.Duration(float64(d) * t.SettleFactor)
}

// LabFlag is the linker flag that builds a binary with shorter waits, for the tests against the simulated cluster in lab/.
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
		// These are OpenShift's usual values, which outlast a restart of the API server. A new leader has to wait that long
		// only if the previous leader crashed.
		ElectionLease: 137 * time.Second, ElectionRenewDeadline: 107 * time.Second, ElectionRetry: 26 * time.Second,
	}
}

// lab returns Timings for simulated controllers, which react at once but may run on a busy machine.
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
