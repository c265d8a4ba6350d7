// Package gitops turns a plan into files for Git: a kustomization for Argo CD, or a policy for Advanced Cluster
// Management.
//
// The files describe only the plan's end state. They must be the same before and after they are applied, so nothing in
// them may depend on the plan's steps.
package gitops

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// Output is the result of rendering a plan or a layout.
type Output struct {
	Files []File
	// BeforeSync must run before the files are synced, and AfterSync must run after the sync. Each is nil if it is not needed.
	BeforeSync, AfterSync *ApplyRun
	// Refused lists the objects that are left out of the kustomization. Each also has a warning.
	Refused []Refusal
	// Warnings are sentences about problems that may prevent the files from working.
	Warnings []string
}

// File is one rendered file.
type File struct {
	// Path is relative, with forward slashes.
	Path string
	Text string
}

// add appends a file that starts with a comment and has one YAML document for each object.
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

// addCommentedOut appends a file that has the object only as a comment, so that no tool applies it.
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

// fields holds part of a manifest for Argo CD, kustomize or ACM, whose Go types would be large dependencies.
type fields = map[string]any

// addKustomization adds a kustomization.yaml that lists every file added so far, except the files of refused objects.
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
