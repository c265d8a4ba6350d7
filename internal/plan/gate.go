package plan

import (
	"fmt"

	"github.com/infranodes/oc-infra/internal/finding"
)

// Gate is the condition to wait for after a phase's steps, as evaluated on one Snapshot. The zero value has passed.
type Gate struct {
	State  State
	Reason Reason
	// Message is a clause for display, such as "2 of 3 nodes are Ready".
	Message string
	// Fix says what to do if the gate stays in this state.
	Fix finding.Fix
}

// State is the state of a Gate.
type State int

// The states of a gate, from best to worst.
const (
	Passed State = iota
	Waiting
	// Stuck means that an administrator must act if the state lasts. It may also end by itself, as when a pod is unschedulable
	// until a controller catches up.
	Stuck
	// Failed means that the gate cannot pass until an administrator acts.
	Failed
)

// Reason says why a Gate has not passed.
type Reason string

// The reasons of a gate that is Waiting.
const (
	OperatorPending     Reason = "OperatorPending"
	RolloutInProgress   Reason = "RolloutInProgress"
	PodsTerminating     Reason = "PodsTerminating"
	MachineProvisioning Reason = "MachineProvisioning"
	MachineDeleting     Reason = "MachineDeleting"
	NodeStarting        Reason = "NodeStarting"
	NodeMetadataPending Reason = "NodeMetadataPending"
	ConfigPending       Reason = "ConfigPending"
	APIServersUpdating  Reason = "APIServersUpdating"
)

// The reasons of a gate that is Stuck.
const (
	PlacementIgnored   Reason = "PlacementIgnored"
	PodCreationRefused Reason = "PodCreationRefused"
	PodUnschedulable   Reason = "PodUnschedulable"
	NodeNotReady       Reason = "NodeNotReady"
	ConfigDegraded     Reason = "ConfigDegraded"
)

// MachineFailed is the reason of a gate that has Failed.
const MachineFailed Reason = "MachineFailed"

// Gate returns a gate that has not passed for this reason. The reason decides the state.
func (r Reason) Gate(fix finding.Fix, format string, args ...any) Gate {
	gate := Gate{State: Waiting, Reason: r, Message: fmt.Sprintf(format, args...), Fix: fix}
	switch r {
	case PlacementIgnored, PodCreationRefused, PodUnschedulable, NodeNotReady, ConfigDegraded:
		gate.State = Stuck
	case MachineFailed:
		gate.State = Failed
	}
	return gate
}

// Worse returns the gate with the worse state. If the states are equal, it returns a, unless a has no message.
func Worse(a, b Gate) Gate {
	if b.State > a.State || b.State == a.State && a.Message == "" {
		return b
	}
	return a
}
