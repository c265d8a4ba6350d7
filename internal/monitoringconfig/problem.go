// Package monitoringconfig knows which keys each version of the
// cluster-monitoring-operator accepts in config.yaml, and what it does about
// the rest.
package monitoringconfig

// Scope is one of the two monitoring ConfigMaps.
type Scope int

const (
	// Platform is openshift-monitoring/cluster-monitoring-config.
	Platform Scope = iota
	// UserWorkload is openshift-user-workload-monitoring/user-workload-monitoring-config.
	UserWorkload
)

// Cause is what is wrong.
type Cause int

// The causes of a Problem. Go has one namespace for these and for functions,
// so the cause that goes with the function Obsolete is ObsoleteKey.
const (
	Syntax Cause = iota
	Unknown
	Duplicate
	WrongCase
	WrongType
	ObsoleteKey
	WrongValue
)

func (c Cause) String() string {
	return [...]string{"Syntax", "Unknown", "Duplicate", "WrongCase", "WrongType", "Obsolete", "WrongValue"}[c]
}

// Effect is what the operator does about a Problem, from mildest to worst.
type Effect int

const (
	// Ignored means that the operator carries on.
	Ignored Effect = iota
	// BlocksUpgrade means that it carries on, but reports Upgradeable=False.
	BlocksUpgrade
	// Degrades means that it takes the config, but fails to update one component and reports Degraded.
	Degrades
	// Refused means that it rejects the whole config and reports Degraded.
	Refused
)

func (e Effect) String() string {
	return [...]string{"Ignored", "BlocksUpgrade", "Degrades", "Refused"}[e]
}

// Problem is one fault in a config. Its words name keys, never values, which
// may be credentials.
type Problem struct {
	// Path leads to the key, and is empty for a fault of the whole text. A list item is "[0]".
	Path   []string
	Line   int
	Cause  Cause
	Effect Effect
	// Message says where the fault is, what it is, and what the version does.
	Message string
	// Fix is a sentence that says what to change.
	Fix string
	// UnlessGate, if set, names the feature gate with which this is no fault.
	UnlessGate string
}
