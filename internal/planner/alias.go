package planner

import "github.com/infranodes/oc-infra/internal/plan"

type (
	Plan    = plan.Plan
	Removal = plan.Removal
	Pool    = plan.Pool
	Finding = plan.Finding
	Phase   = plan.Phase
	Gate    = plan.Gate
	State   = plan.State
	Stage   = plan.Stage
	Action  = plan.Action
	Step    = plan.Step
)

const (
	Passed, Waiting, Stuck, Failed                       = plan.Passed, plan.Waiting, plan.Stuck, plan.Failed
	Create, Patch, Evict, Delete                         = plan.Create, plan.Patch, plan.Evict, plan.Delete
	StageCheck, StageAgents, StageConfigPool, StageNodes = plan.StageCheck, plan.StageAgents, plan.StageConfigPool, plan.StageNodes
	StageClear, StageComponents, StageSeal               = plan.StageClear, plan.StageComponents, plan.StageSeal
)

var Stages = plan.Stages

func phaseID(stage Stage, name string) plan.PhaseID {
	if stage == StageComponents || stage == StageAgents {
		return plan.PhaseID{Stage: stage, Task: plan.PlaceComponent, Target: name}
	}
	return plan.PhaseID{Stage: stage, Target: name}
}
