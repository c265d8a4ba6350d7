// Package approval checks that a run does only what was approved: in a saved plan (`plan --out`), or at the confirmation
// prompt. It does no I/O.
//
// A saved plan is not replayed. The run makes a new plan with the saved options, and may make only the changes that the file
// lists. So a partly applied plan can be resumed, and an unrelated change to the cluster does not invalidate it.
package approval

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/layout"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

const (
	fileKind    = "InfraPlan"
	fileVersion = 1
)

// File is a saved plan. Users keep these files, so every later release must be able to read them.
type File struct {
	Header
	// Digest is the ContentDigest at the time of saving. A file from the first release has none.
	Digest    string `json:"digest,omitempty"`
	ClusterID string `json:"clusterID"`
	// ClusterName is only for people who read the file.
	ClusterName  string       `json:"clusterName,omitempty"`
	SavedOptions SavedOptions `json:"options"`
	Scope
}

// Header is the part of a File that all versions of the format have.
type Header struct {
	Kind    string `json:"kind"`
	Version int    `json:"version"`
}

// SavedOptions is the stored form of planner.Options.
type SavedOptions struct {
	Layout       *v1alpha1.InfraLayoutSpec `json:"layout,omitempty"`
	Replicas     *int32                    `json:"replicas,omitempty"`
	InstanceType string                    `json:"instanceType,omitempty"`
	Nodes        []string                  `json:"nodes,omitempty"`
	Accept       []string                  `json:"accept,omitempty"`
	Until        plan.Stage                `json:"until,omitempty"`
	Only         []string                  `json:"only,omitempty"`
	// DefaultSizes has the machine sizes that the plan chose, by pool name and then by the name of the node group that is
	// cloned. The clone of a group that is not listed keeps that group's size.
	DefaultSizes map[string]map[string]v1alpha1.Size `json:"defaultSizes,omitempty"`
}

// Write is an approved create, patch or delete.
type Write struct {
	Stage   plan.Stage  `json:"stage"`
	Action  plan.Action `json:"action"`
	Object  cluster.Ref `json:"object"`
	Summary string      `json:"summary,omitempty"`
	Changes
}

// New returns the File for a plan that was made with opts.
func New(p *plan.Plan, opts planner.Options) (*File, error) {
	if p.Blocked() {
		return nil, errors.New("a blocked plan cannot be saved")
	}
	opts.DefaultSizes = p.DefaultSizes()
	f := &File{
		Header:    Header{Kind: fileKind, Version: fileVersion},
		ClusterID: clusterID(p.Before), ClusterName: p.Before.Infrastructure().InfrastructureName,
		SavedOptions: SavedOptions(opts),
		Scope:        scopeOf(p),
	}
	if f.ClusterID == "" {
		return nil, errors.New("the plan cannot be saved without the cluster's ID, and the input has no ClusterVersion with an ID")
	}
	f.Digest = f.ContentDigest()
	return f, nil
}

// DigestPrefix starts every digest.
const DigestPrefix = "sha256:"

// ContentDigest identifies what the file approves. It is computed from the parsed content, so that it stays the same if the file
// is saved again with other line endings or as YAML.
func (f *File) ContentDigest() string {
	content := *f
	content.Digest = ""
	// JSON sorts the keys of maps, so converting to maps makes the digest independent of the order of the Go fields.
	var plain any
	_ = edit.Convert(content, &plain) // A File always encodes.
	return fmt.Sprintf("%s%x", DigestPrefix, sha256.Sum256([]byte(toJSON(plain))))
}

// Steps returns the approved writes as steps without bodies, for display.
func (f *File) Steps() []plan.Step {
	return lists.Map(f.Writes, func(w Write) plan.Step {
		return plan.Step{Stage: w.Stage, Action: w.Action, Object: w.Object, Summary: w.Summary}
	})
}

// Marshal returns the file's content.
func (f *File) Marshal() ([]byte, error) {
	data, err := json.MarshalIndent(f, "", "  ")
	return append(data, '\n'), err
}

// Parse reads a File in JSON, as Marshal writes it, or in YAML.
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
	if err == nil {
		err = f.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("the plan is damaged: %w", err)
	}
	return &f, nil
}

func (f *File) validate() error {
	switch options := f.SavedOptions; {
	case f.ClusterID == "":
		return errors.New("it has no clusterID")
	case options.Until != "" && !slices.Contains(plan.Stages(), options.Until):
		return fmt.Errorf("there is no stage %q", options.Until)
	case options.Layout != nil:
		return layout.Validate(options.Layout)
	}
	return nil
}

// Options returns the options that the plan was made with.
func (f *File) Options() planner.Options {
	options := planner.Options(f.SavedOptions)
	if options.DefaultSizes == nil {
		// With nil, the planner would choose sizes. The saved plan chose none, so its run must choose none either.
		options.DefaultSizes = map[string]map[string]v1alpha1.Size{}
	}
	return options
}

// Plan makes a plan with the saved options. It returns a *NotCoveredError if that plan does more than the file approves.
// until and only, if set, replace the saved --until and --only, so that a part of the plan can be carried out.
func (f *File) Plan(s *cluster.Snapshot, until plan.Stage, only []string) (*plan.Plan, error) {
	// Check the cluster first. On another cluster the options may be invalid, and that error would be misleading.
	if id := clusterID(s); id != f.ClusterID {
		return nil, &NotCoveredError{[]string{fmt.Sprintf("it is for another cluster, with the ID %q, not %q", f.ClusterID, id)}}
	}
	if f.Digest != "" && f.Digest != f.ContentDigest() {
		return nil, &NotCoveredError{[]string{"it has been edited, and no longer has the digest " + f.Digest}}
	}
	options := f.Options()
	options.Until = cmp.Or(until, options.Until)
	if len(only) > 0 {
		options.Only = only
	}
	p, err := planner.Make(s, options)
	if err != nil {
		return nil, err
	}
	if violations := f.Violations(p); len(violations) > 0 {
		return nil, &NotCoveredError{violations}
	}
	return p, nil
}

// NotCoveredError means that a run would do more than the saved plan approves.
type NotCoveredError struct{ violations []string }

func (e *NotCoveredError) Error() string {
	return "the saved plan does not cover this run: " + strings.Join(e.violations, "; ") +
		". Save a new plan with `oc infra plan --out`, and have it approved"
}

func clusterID(s *cluster.Snapshot) string {
	if cv := s.ClusterVersion(); cv != nil {
		return string(cv.Spec.ClusterID)
	}
	return ""
}
