package plan

import (
	"strings"
	"time"
)

// Phase is a set of steps that may be written together, and the gate that must pass before the next phase starts.
type Phase struct {
	PhaseID
	Steps []Step
	// Gate is meaningful only when the phase has no steps left.
	Gate Gate
	// SettleDelay is how long a run waits after the steps before it trusts the gate. Until a controller has reacted to the
	// steps, the gate may pass although the work has not begun.
	SettleDelay time.Duration
	// RollBackIfStuck is true if the phase must be undone when its gate stays stuck, because users lose service meanwhile.
	RollBackIfStuck bool
	// RollbackSteps undo what an earlier run wrote in this phase. They are made from the object's undo record.
	RollbackSteps []Step
}

// MayNeedRollback reports whether the phase waits for a rollout that is rolled back if it is stuck. The phase may be nil.
func (p *Phase) MayNeedRollback() bool { return p != nil && p.RollBackIfStuck && len(p.Steps) == 0 }

// PhaseID identifies a phase from one Plan to the next.
type PhaseID struct {
	Stage Stage
	Task  Task
	// Target names the component instance, pool or object that the task is for. It is "" if the task occurs only once.
	Target string
}

// Title returns the phase's name for display, without its stage. It is "" for the main phase of a stage.
func (id PhaseID) Title() string {
	if id.Task == PlaceComponent {
		return id.Target
	}
	return strings.TrimSpace(string(id.Task) + " " + id.Target)
}

// Task is what a phase does. Its value is the start of the phase's title, and PhaseID.Target is the rest.
type Task string

// The tasks whose target is a component instance.
const (
	PlaceComponent        Task = "place" // A revert restores the placement in this task too.
	RemoveComponentRecord Task = "remove the undo record of"
)

// The tasks whose target is a pool.
const (
	WaitForMachines   Task = "wait for the machines of pool"
	EvictForNoExecute Task = "evict pods from pool"
	AddNoExecute      Task = "add NoExecute taints to pool"
	RemoveObsolete    Task = "remove old labels and taints from pool"
)

// The tasks whose target is an object.
const (
	RenderConfigPool    Task = "render MachineConfigPool"
	UseConfigPool       Task = "use MachineConfigPool"
	EmptyConfigPool     Task = "empty MachineConfigPool"
	DeleteConfigPool    Task = "delete MachineConfigPool"
	DeleteKubeletConfig Task = "delete KubeletConfig"
	AddReplacement      Task = "add a replacement for"
	DrainMachine        Task = "drain"
	DrainNode           Task = "drain node"
	ReleaseNode         Task = "release node"
	RemoveMachine       Task = "remove"
	WaitForScaleDown    Task = "wait for MachineSet"
	WaitForNodePools    Task = "wait for deleted NodePools"
	SetReplicas         Task = "set the replicas of"
	DeleteMachineSet    Task = "delete MachineSet"
	DeleteHealthCheck   Task = "delete MachineHealthCheck"
	StopAutoscaler      Task = "stop autoscaling"
	StartAutoscaler     Task = "autoscale"
	RemoveBounds        Task = "remove the recorded bounds of"
)

// The tasks that have no target.
const (
	// MainTask is the work that a stage is named for.
	MainTask Task = ""

	RecordLayout           Task = "record the layout"
	UncordonNodes          Task = "uncordon nodes"
	RestoreReplacedNodes   Task = "restore replaced nodes"
	RemoveReplaceRecords   Task = "remove the records of replacements"
	WaitForComponents      Task = "wait for the components"
	CancelDrains           Task = "cancel drains"
	CordonNodes            Task = "cordon nodes"
	WriteHealthChecks      Task = "write MachineHealthChecks"
	ExemptNamespaces       Task = "exempt namespaces"
	LabelApplicationNodes  Task = "label application nodes"
	SetDefaultSelector     Task = "set the default node selector"
	EvictApplications      Task = "evict applications"
	RestoreWorkerRole      Task = "restore the worker role"
	RestoreLabels          Task = "restore labels"
	RestoreTaints          Task = "restore taints"
	RestoreIsolation       Task = "restore application nodes and namespaces"
	RemoveIsolationRecords Task = "remove the undo records of isolation"
	RemoveCustomRecords    Task = "remove the undo records of custom components"
	RemoveComponentRecords Task = "remove the undo records of components"
	RemovePoolRecords      Task = "remove the records of pools"
)
