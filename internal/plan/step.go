package plan

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// Stage is a part of a run.
type Stage string

// The stages of an apply, in order. A revert goes through them in another order.
const (
	StageCheck      Stage = "check"
	StageAgents     Stage = "agents"
	StageConfigPool Stage = "config-pool"
	StageNodes      Stage = "nodes"
	StageClear      Stage = "clear"
	StageComponents Stage = "components"
	StageSeal       Stage = "seal"
)

// Stages returns the stages of an apply, in order.
func Stages() []Stage {
	return []Stage{StageCheck, StageAgents, StageConfigPool, StageNodes, StageClear, StageComponents, StageSeal}
}

// Action is what a step does to its object.
type Action string

// The actions.
const (
	Create Action = "create"
	Patch  Action = "patch"
	Evict  Action = "evict"
	Delete Action = "delete"
)

// Step is one write.
type Step struct {
	Stage  Stage       `json:"stage"`
	Action Action      `json:"action"`
	Object cluster.Ref `json:"object"`
	// Body is the manifest of a Create, or the JSON merge patch of a Patch.
	Body map[string]any `json:"body"`
	// Summary says what the step does, without naming the object: "3 replicas of m6i.xlarge in us-east-1a".
	Summary string `json:"summary"`
	// Workload is the owner of the pod that an Evict removes.
	Workload cluster.Ref `json:"workload,omitzero"`

	// Resource is where to send the write.
	Resource schema.GroupVersionResource `json:"-"`
	// UID and ResourceVersion are those of the object when the step was planned. A Patch or Delete must fail if the
	// resource version has changed since, and an Evict if the UID has.
	UID             types.UID `json:"-"`
	ResourceVersion string    `json:"-"`
	// Before and After are the object as a Snapshot holds it, for a diff. Before is nil for a Create, and After for a Delete.
	Before, After map[string]any `json:"-"`
	// WaitReason says why the step must not be written yet, as when its pod is the last Ready one of its workload.
	WaitReason string `json:"-"`
}
