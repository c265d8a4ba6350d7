// Package monitoringconfig validates config.yaml in the two monitoring ConfigMaps. It knows which keys and values each
// version of the cluster-monitoring-operator accepts, and how that version reacts to any others.
package monitoringconfig

// Scope is one of the two monitoring ConfigMaps.
type Scope int

const (
	// Platform is openshift-monitoring/cluster-monitoring-config.
	Platform Scope = iota
	// UserWorkload is openshift-user-workload-monitoring/user-workload-monitoring-config.
	UserWorkload
)

// Cause is the kind of mistake that a Problem reports.
type Cause string

// The causes of a Problem.
const (
	Syntax      Cause = "Syntax"
	Unknown     Cause = "Unknown"
	Duplicate   Cause = "Duplicate"
	WrongCase   Cause = "WrongCase"
	WrongType   Cause = "WrongType"
	ObsoleteKey Cause = "Obsolete"
	WrongValue  Cause = "WrongValue"
)

// Effect is what the operator does about a Problem, from mildest to worst.
type Effect int

const (
	// Ignored means that the operator accepts the config.
	Ignored Effect = iota
	// BlocksUpgrade means that the operator accepts the config, but reports Upgradeable=False.
	BlocksUpgrade
	// Degrades means that the operator accepts the config, but fails to update one component and reports Degraded.
	Degrades
	// Refused means that the operator rejects the whole config and reports Degraded.
	Refused
)

// Problem is one mistake in a config. Its text names keys but never values, which may be credentials.
type Problem struct {
	// Path leads to the key, and is empty if the problem is in the whole text. A list item is "[0]".
	Path   []string
	Line   int
	Cause  Cause
	Effect Effect
	// Message says where the problem is, what it is, and how the operator reacts.
	Message string
	// Fix is a sentence that says what to change.
	Fix string
	// UnlessGate, if set, names the feature gate that makes the config valid.
	UnlessGate string
}
