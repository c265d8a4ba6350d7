// Package approval holds a plan for change control: the file that is reviewed, and the check that a later run stays
// within it. It does no I/O.
//
// A saved plan is not replayed. The run plans afresh with the saved options, and may make only the changes that the
// file lists. So a partly applied plan resumes, and a change elsewhere in the cluster does not spoil it.
package approval

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/layout"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

const (
	fileKind    = "InfraPlan"
	fileVersion = 1
)

// File is a saved plan. People keep these: every later release must read it.
type File struct {
	Header
	ClusterID string `json:"clusterID"`
	// ClusterName is for the reader.
	ClusterName string  `json:"clusterName,omitempty"`
	Request     Request `json:"options"`
	Scope
}

// Header is the part of a File that every version has.
type Header struct {
	Kind    string `json:"kind"`
	Version int    `json:"version"`
}

// Request is planner.Options as it is stored.
type Request struct {
	Layout       *v1alpha1.InfraLayoutSpec `json:"layout,omitempty"`
	Replicas     *int32                    `json:"replicas,omitempty"`
	InstanceType string                    `json:"instanceType,omitempty"`
	Nodes        []string                  `json:"nodes,omitempty"`
	Accept       []string                  `json:"accept,omitempty"`
	Until        plan.Stage                `json:"until,omitempty"`
	Only         []string                  `json:"only,omitempty"`
}

// Write is an approved create, patch or delete.
type Write struct {
	Stage   plan.Stage  `json:"stage"`
	Action  plan.Action `json:"action"`
	Object  cluster.Ref `json:"object"`
	Summary string      `json:"summary,omitempty"`
	Changes
}

// New describes a plan, which was made with these options.
func New(p *plan.Plan, opts planner.Options) (*File, error) {
	if p.Blocked() {
		return nil, errors.New("a blocked plan cannot be saved")
	}
	f := &File{
		Header:    Header{fileKind, fileVersion},
		ClusterID: clusterID(p.Before), ClusterName: p.Before.Infrastructure().InfrastructureName,
		Request: Request{opts.Layout, opts.Replicas, opts.InstanceType, opts.Nodes, opts.Accept, opts.Until, opts.Only},
		Scope:   scopeOf(p),
	}
	if f.ClusterID == "" {
		return nil, errors.New("the plan cannot be saved: it is tied to a cluster's ID, and the input has no ClusterVersion that gives one")
	}
	return f, nil
}

// Marshal returns the file's content.
func (f *File) Marshal() ([]byte, error) {
	data, err := json.MarshalIndent(f, "", "  ")
	return append(data, '\n'), err
}

// Parse reads what Marshal wrote, or the same as YAML.
func Parse(data []byte) (*File, error) {
	if err := yamldoc.CheckAliasesInText(data); err != nil {
		return nil, fmt.Errorf("not a plan saved by plan --out: %w", err)
	}
	var header Header
	switch err := yaml.Unmarshal(data, &header); {
	case err != nil:
		return nil, fmt.Errorf("not a plan saved by plan --out: %s", yamldoc.SafeMessage(err))
	case header.Kind == v1alpha1.Kind:
		return nil, errors.New("this is a layout, not a plan saved by plan --out; pass it with -f")
	case header.Kind != fileKind || header.Version < 1:
		return nil, fmt.Errorf("not a plan saved by plan --out: it lacks the kind %s or its version", fileKind)
	case header.Version > fileVersion:
		return nil, fmt.Errorf("the plan has version %d, which needs a newer oc-infra", header.Version)
	}
	var f File
	err := yaml.UnmarshalStrict(data, &f)
	switch {
	case err != nil:
	case f.ClusterID == "":
		err = errors.New("it has no clusterID")
	case f.Request.Until != "" && !slices.Contains(plan.Stages(), f.Request.Until):
		err = fmt.Errorf("there is no stage %q", f.Request.Until)
	case f.Request.Layout != nil:
		err = layout.Validate(f.Request.Layout)
	}
	if err != nil {
		return nil, fmt.Errorf("the plan is damaged: %w", err)
	}
	return &f, nil
}

// Options returns those that the plan was made with.
func (f *File) Options() planner.Options {
	r := f.Request
	return planner.Options{Layout: r.Layout, Replicas: r.Replicas, InstanceType: r.InstanceType, Nodes: r.Nodes, Accept: r.Accept, Until: r.Until, Only: r.Only}
}

func clusterID(s *cluster.Snapshot) string {
	if cv := s.ClusterVersion(); cv != nil {
		return string(cv.Spec.ClusterID)
	}
	return ""
}
