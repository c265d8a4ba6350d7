// Package gitops turns a plan into files for Git: a kustomization for Argo CD, or a policy for Advanced Cluster
// Management.
//
// The files describe the state that the plan leads to, and never the way there. So nothing in them may depend on the
// plan's steps, or on what tells a cluster that has arrived from one that has not.
package gitops

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// Output is what a format makes of a plan.
type Output struct {
	Files []File
	// First is the apply to run before the files are synced, and Afterwards the one to run when they have been. Each is
	// nil if there is no need.
	First, Afterwards *ApplyRun
	// Refused are the objects that the files leave alone. Each has a warning.
	Refused []Refusal
	// Warnings are sentences about what may keep the files from working.
	Warnings []string
}

// File is a YAML file.
type File struct {
	// Path is relative, with forward slashes.
	Path string
	Text string
}

// add appends a file that opens with a comment, and has a document for each object.
func (o *Output) add(path, comment string, objects ...any) error {
	documents := make([]string, len(objects))
	for i, object := range objects {
		text, err := yaml.Marshal(object)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		documents[i] = string(text)
	}
	o.Files = append(o.Files, File{Path: path, Text: asComment(comment) + strings.Join(documents, "---\n")})
	return nil
}

// addCommentedOut appends a file that shows an object, but that no tool would apply.
func (o *Output) addCommentedOut(path, comment string, object any) error {
	text, err := yaml.Marshal(object)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return o.add(path, comment+"\n"+strings.TrimSuffix(string(text), "\n"))
}

// lineBreaks has every character that ends a comment in YAML 1.1.
var lineBreaks = strings.NewReplacer("\n", "\n# ", "\r", "\n# ", "\u0085", "\n# ", "\u2028", "\n# ", "\u2029", "\n# ")

func asComment(text string) string { return "# " + lineBreaks.Replace(text) + "\n" }

func (o *Output) warn(format string, args ...any) {
	o.Warnings = append(o.Warnings, fmt.Sprintf(format, args...))
}

// fields is a part of a manifest of a kind whose Go type is not worth a dependency.
type fields = map[string]any

// addKustomization lists the files so far as resources, apart from the refused ones.
func (o *Output) addKustomization(comment string) error {
	resources := []string{}
	for _, f := range o.Files {
		if !slices.ContainsFunc(o.Refused, func(r Refusal) bool { return r.File == f.Path }) {
			resources = append(resources, f.Path)
		}
	}
	return o.add("kustomization.yaml", comment+"\nTo change or add anything, use this directory as the base of an overlay.",
		fields{"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": resources})
}
